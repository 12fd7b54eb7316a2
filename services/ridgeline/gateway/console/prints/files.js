// Giving files: by dropping them, or through the system's chooser.

import { h } from "../dom.js";
import { button, field, input } from "../parts.js";

/** Let files be dropped on an element. */
export function takingDrops(element, take) {
  function mark(event, over) {
    event.preventDefault();
    event.stopPropagation(); // a finger lies inside the diagram, which takes files too
    element.classList.toggle("over", over);
  }
  element.addEventListener("dragover", (event) => mark(event, true));
  element.addEventListener("dragleave", (event) => mark(event, false));
  element.addEventListener("drop", (event) => {
    mark(event, false);
    take([...event.dataTransfer.files]);
  });
  return element;
}

/** A button that opens the chooser, and takes drops. */
export function fileButton(label, take, attributes) {
  function choose() {
    const chooser = h("input", { type: "file", multiple: true });
    chooser.addEventListener("change", () => take([...chooser.files]));
    chooser.click();
  }
  return takingDrops(button(label, choose, attributes), take);
}

/** The resolution and size, for files that do not give their own. */
export function readingOptions(captures) {
  const [ppi, width, height] = [0, 1, 2].map(() => input({ type: "number", min: 1, onchange }));

  function onchange() {
    const size = width.value && height.value ? { width: width.value, height: height.value } : {};
    captures.readAs({ ppi: ppi.value, ...size });
  }

  const fields = [
    field("Resolution (ppi)", ppi),
    field("Raw width", width),
    field("Raw height", height),
  ];
  return h(
    "details",
    {},
    h("summary", {}, "Scanner settings"),
    h("div", { class: "fields" }, fields),
  );
}
