// Finding subjects.

import { fill, h } from "../dom.js";
import { working } from "../notices.js";
import {
  card,
  chip,
  details,
  field,
  form,
  heading,
  input,
  pagedTable,
  subjectLink,
} from "../parts.js";
import { when } from "../words.js";
import { addPrints } from "./register.js";
import { oneSubject } from "./subject.js";

const PAGE = 50;

/** After subjects/ may come a name, and after that "prints". */
export function subjects(page, name, part) {
  if (!name) return finder(page);
  return part === "prints" && page.may("amend") ? addPrints(page, name) : oneSubject(page, name);
}

async function finder(page) {
  const sought = input({ type: "search", maxlength: 200, "data-start": true });
  const submit = h("button", { class: "primary" }, "Find");
  const results = h("div", { "aria-live": "polite" });
  const cells = (found) => [
    [
      subjectLink(page, found.subject),
      found.held && [" ", chip("warn", "held")],
      found.damaged.length > 0 && [" ", chip("bad", "damaged")],
    ],
    details(found.metadata),
    found.prints.length || "None",
    when(found.enrolled_at),
  ];

  async function find() {
    const containing = sought.value.trim();
    const next = (after) => page.api.get("/subjects", { containing, page: after, limit: PAGE });
    const first = await next("");
    if (containing && !first.subjects.length) first.subjects = await byAlias(page, containing);
    const none = containing ? "No name or ID has that in it." : "Nobody is registered yet.";
    const columns = ["Name or ID", "Details", "Prints", "Registered"];
    const rowsOf = (found) => found.subjects.map(cells);
    fill(results, pagedTable({ label: "Subjects", columns, first, next, rowsOf, none }));
  }

  await find();
  const search = () => working(submit, results, find);
  const query = form(
    { class: "fields", role: "search" },
    search,
    field("Name or ID, or part of it", sought),
    submit,
  );
  return [heading("Subjects"), card(null, query, results)];
}

async function byAlias(page, subject) {
  try {
    return [await page.api.get("/subject", { subject })];
  } catch (error) {
    if (error.type === "NotFound") return [];
    throw error;
  }
}
