import { unready } from "../api.js";
import { h } from "../dom.js";
import { button, field, input } from "../parts.js";

/** Rows of a detail's name and value. The names stay for the next person. */
export function metadataFields() {
  const rows = [];
  const list = h("div");

  function add() {
    const row = [input({ placeholder: rows.length ? "" : "such as: born" }), input()];
    rows.push(row);
    list.append(h("div", { class: "fields" }, field("Detail", row[0]), field("Value", row[1])));
    return row[0];
  }

  function json() {
    const given = rows
      .map((row) => row.map(({ value }) => value.trim()))
      .filter(([, value]) => value);
    const names = new Set(given.map(([name]) => name));
    if (names.has("") || names.size < given.length) {
      throw unready("give each detail a name of its own");
    }
    return JSON.stringify(Object.fromEntries(given));
  }

  add();
  const another = button("Add a detail", () => add().focus(), { class: "quiet" });
  return {
    element: [list, another],
    json,
    clear: () => rows.forEach(([, value]) => (value.value = "")),
  };
}
