// Two people's prints side by side, a finger at a time.

import { fill, h, text } from "../dom.js";
import { onKeys } from "../keys.js";
import { button, checkbox, empty } from "../parts.js";
import { POSITIONS, count, points } from "../words.js";
import { Viewer } from "./viewer.js";

const ALIKE = 20; // a score; under it, the paired minutiae and the turn are mostly chance
const STEP = 1.4; // of zoom

export function comparison(evidence, signal) {
  const fingers = fingersOf(evidence);
  if (!fingers.length) return empty("Neither has any print.");
  const isDrawn = fingers.some(({ prints }) => prints.some(lacksImage));
  const viewer = new Viewer({ paired: true, others: isDrawn, flow: isDrawn }, signal);
  const captions = [h("figcaption"), h("figcaption")];
  const summary = h("p", { class: "hint", role: "status" });
  const tabs = fingers.map((finger, index) => button(tabLabel(finger), () => choose(index)));
  let current;

  function choose(index) {
    current = (index + fingers.length) % fingers.length;
    const finger = fingers[current];
    tabs.forEach((tab, each) => (tab.ariaPressed = String(each === current)));
    [evidence.first, evidence.second].forEach((name, side) => {
      const print = finger.prints[side];
      const about = print
        ? `${POSITIONS.get(print.position)}, quality ${print.quality}`
        : "No such print";
      fill(captions[side], h("b", {}, text(name)), h("span", { class: "hint" }, about));
    });
    fill(summary, described(finger));
    viewer.show(finger);
  }

  const tools = [
    ["-", "−", "Zoom out", () => viewer.zoomBy(1 / STEP)],
    ["+", "+", "Zoom in", () => viewer.zoomBy(STEP)],
    ["0", "Fit", "Fit", () => viewer.fit()],
    ["T", "Turn", "Turn", () => viewer.turn()],
  ];
  const shortcuts = Object.fromEntries(tools.map(([key, , , run]) => [key, run]));
  onKeys({ ...shortcuts, "=": shortcuts["+"], F: () => choose(current + 1) }, signal);
  const layer = (label, name) =>
    checkbox(label, viewer.layers[name], (on) => viewer.setLayer(name, on));
  choose(0);
  return [
    h(
      "div",
      { class: "fingers", role: "group", "aria-label": "Fingers", "aria-keyshortcuts": "F" },
      tabs,
    ),
    h(
      "div",
      { class: "pair" },
      viewer.canvases.map((canvas, side) => h("figure", {}, captions[side], canvas)),
    ),
    h(
      "div",
      { class: "tools" },
      tools.map(([key, label, name, run]) =>
        button(label, run, { "aria-label": name, title: `${name} (${key})` }),
      ),
      layer("Paired minutiae", "paired"),
      layer("Other minutiae", "others"),
      layer("Ridge flow", "flow"),
    ),
    summary,
  ];
}

/** The pairs of prints that were compared, and then each print that has no counterpart. */
function fingersOf({ fingers, first_prints, second_prints }) {
  const compared = fingers.map(({ prints: { first, second, score }, pairs, transform }) => ({
    prints: [first_prints[first], second_prints[second]],
    score,
    ...(score >= ALIKE ? { pairs, transform } : { pairs: [], transform: [] }),
  }));
  const isAlone = (print) => !compared.some(({ prints }) => prints.includes(print));
  const alone = [
    ...first_prints.filter(isAlone).map((print) => [print, null]),
    ...second_prints.filter(isAlone).map((print) => [null, print]),
  ];
  return [
    ...compared,
    ...alone.map((prints) => ({ prints, score: null, pairs: [], transform: [] })),
  ];
}

function lacksImage(print) {
  return Boolean(print) && !print.image;
}

function tabLabel({ prints, score }) {
  const names = new Set(prints.filter(Boolean).map(({ position }) => POSITIONS.get(position)));
  return [[...names].join(" / "), " ", h("b", {}, score === null ? "alone" : points(score))];
}

function described({ prints, score, pairs, transform }) {
  const drawn = prints.some(lacksImage) ? " No image was kept." : "";
  if (score === null) return `Only one of them has this print.${drawn}`;
  if (!transform.length)
    return `These prints do not match, so they lie as they were captured.${drawn}`;
  const [a, b, c, d] = transform;
  const degrees = Math.round(Math.abs(Math.atan2(-c, d) * (180 / Math.PI)));
  const mirrored = a * d < b * c ? "mirrored and " : "";
  const paired = count(pairs.length, "paired minutia", "paired minutiae");
  return `${paired}. The second print is ${mirrored}turned by ${degrees}° to lie as the first does.${drawn}`;
}
