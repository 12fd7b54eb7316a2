// Each file with its prints, their quality, and what to do about it.

import { fill, h, text } from "../dom.js";
import { button, chip } from "../parts.js";
import { POSITIONS, grade, sentence } from "../words.js";
import { isUnanswered, isWaiting } from "./captures.js";
import { thumbnail } from "./picture.js";

/** `least` is the lowest quality that the gallery takes. */
export function captureList(captures, least = 0) {
  const list = h("ul", { class: "captures", "aria-label": "Prints", tabindex: -1 });
  const items = new WeakMap(); // kept, so that the focus stays where it is while others are read

  captures.watch(() => {
    const wanted = captures.list.map((capture) => {
      if (!items.has(capture)) items.set(capture, item(captures, capture, least, list));
      items.get(capture).update();
      return items.get(capture).element;
    });
    for (const gone of [...list.children].filter((child) => !wanted.includes(child))) gone.remove();
    list.append(...wanted.filter((element) => !element.parentNode));
  });
  return list;
}

function item(captures, capture, least, list) {
  const onchange = () => captures.move(capture, Number(position.value));
  const options = [...POSITIONS].map(([value, name]) =>
    h("option", { value, selected: value === capture.position }, value ? name : "As the file says"),
  );
  const position = h("select", { "aria-label": `Finger in ${capture.name}`, onchange }, options);
  const remove = () => (captures.remove(capture), list.focus());
  const controls = h(
    "div",
    { class: "file" },
    text(capture.name),
    position,
    button("Remove", remove, { "aria-label": `Remove ${capture.name}` }),
  );
  const findings = h("div", { class: "findings", role: "status" });
  let shown;

  function update() {
    const state = capture.prints ?? capture.error;
    if (state !== shown) fill(findings, findingsOf(captures, capture, least));
    shown = state;
  }
  return { element: h("li", {}, findings, controls), update };
}

function findingsOf(captures, capture, least) {
  if (isWaiting(capture)) return h("p", { class: "hint" }, "Reading…");
  if (capture.error) {
    const final = !isUnanswered(capture);
    const again = button("Read it again", () => captures.read(capture));
    const cause = final
      ? withoutName(capture.error.message, capture)
      : "the server could not read it just now";
    return h("div", {}, chip("bad", "Not read"), h("p", {}, sentence(cause)), !final && again);
  }
  return [
    capture.prints.map((print) => printFindings(print, least)),
    capture.notes.map((note) => h("p", { class: "hint" }, sentence(withoutName(note, capture)))),
  ];
}

function printFindings(print, least) {
  const { tone, word, advice } = grade(print, least);
  const name = h("b", {}, POSITIONS.get(print.position));
  const verdict = h("p", {}, name, " ", chip(tone, `${word} · ${print.quality}`));
  const words = h(
    "div",
    {},
    verdict,
    advice.map((line) => h("p", {}, line)),
  );
  return h("div", { class: "print" }, thumbnail(print), words);
}

function withoutName(message, { name }) {
  return message.startsWith(`${name}: `) ? message.slice(name.length + 2) : message;
}
