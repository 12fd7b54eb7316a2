// The pieces that several screens are made of.

import { commas, fill, h, text } from "./dom.js";
import { working } from "./notices.js";

export function heading(title, ...beside) {
  return h("div", { class: "heading" }, h("h1", { tabindex: -1 }, title), beside);
}

export function card(title, ...body) {
  return h("section", { class: "card" }, title && h("h2", {}, title), body);
}

export function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, label);
}

export function actions(...buttons) {
  return h("div", { class: "actions" }, buttons);
}

/** An input that the browser neither remembers nor corrects, since it holds people's details. */
export function input(attributes = {}) {
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: "false", dir: "auto" };
  return h("input", { ...plain, ...attributes });
}

export function field(label, control) {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

export function checkbox(label, checked = false, onchange = () => {}) {
  const box = h("input", { type: "checkbox", checked, onchange: () => onchange(box.checked) });
  return h("label", { class: "check" }, box, label);
}

export function form(attributes, submit, ...children) {
  function onsubmit(event) {
    event.preventDefault();
    submit();
  }
  return h("form", { ...attributes, onsubmit }, children);
}

export function chip(tone, label) {
  return h("span", { class: `chip ${tone}` }, label);
}

export function empty(message) {
  return h("p", { class: "empty" }, message);
}

/** A subject's name: a link to their page, if the key may read it. */
export function subjectLink(page, name, attributes = {}) {
  if (!page.may("amend") && !page.may("review")) return text(name);
  return h("a", { href: page.link("subjects", name), ...attributes }, text(name));
}

export function details(metadata = {}) {
  const entries = Object.entries(metadata).sort();
  return commas(entries.map(([name, value]) => [text(name), ": ", text(value)]));
}

/** Rows of a name and its value. */
export function facts(entries) {
  const rows = entries.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]);
  return h("dl", { class: "facts" }, rows);
}

export function table(label, columns, rows) {
  const head = h(
    "tr",
    {},
    columns.map((column) => h("th", { scope: "col" }, column)),
  );
  const parts = [h("thead", {}, head), h("tbody", {}, rows.map(row))];
  return h("table", { "aria-label": label }, parts);
}

export function row(cells) {
  return h(
    "tr",
    {},
    cells.map((cell) => h("td", {}, cell)),
  );
}

/** A table of `first`, a page of a listing, which grows by the pages that `next` fetches. */
export function pagedTable({ label, columns, first, next, rowsOf, none }) {
  const rows = rowsOf(first);
  if (!rows.length && !first.next_page) return empty(none);
  const shown = table(label, columns, rows);
  const problem = h("div");
  let page = first.next_page;
  const more = button("Show more", () => working(more, problem, grow), { hidden: !page });

  async function grow() {
    const found = await next(page);
    const added = rowsOf(found).map(row);
    shown.tBodies[0].append(...added);
    page = found.next_page;
    more.hidden = !page;
    fill(problem);
    added[0]?.querySelector("a")?.focus();
  }
  return [shown, problem, actions(more)];
}
