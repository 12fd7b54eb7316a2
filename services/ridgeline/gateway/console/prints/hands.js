// The diagram of two hands, seen from above as they lie on a table.

import { fill, h, svg } from "../dom.js";
import { POSITIONS, grade } from "../words.js";
import { isWaiting } from "./captures.js";
import { fileButton, takingDrops } from "./files.js";
import { thumbnail } from "./picture.js";

// A right hand, from the thumb to the little finger. The left is its mirror image.
const [WIDTH, HEIGHT] = [350, 300];
const FINGERS = [
  { tip: [34, 176], line: "M34 168V196Q40 250 130 268" },
  { tip: [110, 60], line: "M110 52V200" },
  { tip: [179, 42], line: "M179 34V200" },
  { tip: [248, 60], line: "M248 52V200" },
  { tip: [317, 100], line: "M317 92V200" },
];
const PALM = "M78 160H349V205Q349 300 270 300H130L78 250Z";
const PALM_CENTRE = [208, 226];
const HANDS = [
  { side: "Left", thumb: 6, slap: 14, mirrored: true },
  { side: "Right", thumb: 1, slap: 13, mirrored: false },
];

export function hands(captures, least) {
  const both = h(
    "div",
    { class: "hands" },
    HANDS.map((each) => hand(each, captures, least)),
  );
  return takingDrops(both, (files) => captures.add(files));
}

function hand({ side, thumb, slap, mirrored }, captures, least) {
  function placed(element, [x, y]) {
    element.style.left = `${(100 * (mirrored ? WIDTH - x : x)) / WIDTH}%`;
    element.style.top = `${(100 * y) / HEIGHT}%`;
    return element;
  }
  const tips = FINGERS.map(({ tip }, index) =>
    placed(fingertip(thumb + index, captures, least), tip),
  );
  const palm = fileButton(
    [h("b", {}, `${side} hand`), " four fingers at once"],
    (files) => captures.add(files, slap),
    { class: "palm" },
  );
  const inReadingOrder = mirrored ? tips.reverse() : tips;
  return h("div", { class: "hand" }, outline(mirrored), inReadingOrder, placed(palm, PALM_CENTRE));
}

function outline(mirrored) {
  const fingers = FINGERS.map(({ line }) => svg("path", { class: "digit", d: line }));
  const transform = mirrored && `matrix(-1 0 0 1 ${WIDTH} 0)`;
  const shape = svg("g", { transform }, fingers, svg("path", { d: PALM }));
  return svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-hidden": "true" }, shape);
}

function fingertip(position, captures, least) {
  const name = POSITIONS.get(position);
  const tip = fileButton("", (files) => captures.add(files, position), { class: "tip" });

  function show(tone, state, ...content) {
    tip.dataset.tone = tone;
    tip.ariaLabel = `${name}: ${state}`;
    fill(tip, content);
  }

  captures.watch(() => {
    const isHere = (each) => each.position === position;
    const capture = captures.list.findLast((each) => isHere(each) || each.prints?.some(isHere));
    const print = capture?.prints?.find(isHere);
    if (print) {
      const { tone, word } = grade(print, least);
      show(tone, `${word}, quality ${print.quality}`, thumbnail(print), h("span", {}, word));
    } else if (capture?.error) {
      show("bad", "Not read", h("span", {}, "Not read"));
    } else if (capture && isWaiting(capture)) {
      show("none", "reading", "…");
    } else {
      show("none", "add a print", h("i", { "aria-hidden": "true" }), name.split(" ")[1]);
    }
  });
  return tip;
}
