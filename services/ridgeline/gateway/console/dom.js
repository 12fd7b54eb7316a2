// Building elements. A string always becomes text, and never markup.

/** An element. Attributes named on... are listeners; false, null and undefined are left out. */
export function h(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replace an element's children. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isGiven));
  return element;
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isGiven(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

function isGiven(value) {
  return value !== false && value !== null && value !== undefined;
}

/** A user's text, which cannot reorder the words around it. */
export function text(value) {
  return h("bdi", {}, value);
}

/** The items, with commas between. */
export function commas(items) {
  return items.flatMap((item, index) => (index ? [", ", item] : [item]));
}
