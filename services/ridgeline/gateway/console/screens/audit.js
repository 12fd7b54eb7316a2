// The audit trail.

import { commas, fill, h, text } from "../dom.js";
import { announce, notes, notice, working } from "../notices.js";
import { button, card, field, form, heading, input, pagedTable } from "../parts.js";
import { count, points, when } from "../words.js";

const MAX_NAMES = 3;

export async function audit(page) {
  const [subject, actor, since] = [input(), input(), input({ type: "date" })];
  const submit = h("button", { class: "primary" }, "Show");
  const [entries, verdict] = [h("div"), h("div")];
  const check = button("Check for tampering", () =>
    working(check, verdict, () => verify(page, verdict)),
  );

  async function show() {
    const start = since.value && new Date(`${since.value}T00:00`).toISOString();
    const filters = { subject: subject.value.trim(), actor: actor.value.trim(), since: start };
    fill(entries, await trail(page, filters));
  }

  await show();
  const fields = [
    field("About (name or ID)", subject),
    field("By (key)", actor),
    field("From", since),
  ];
  const filters = form(
    { class: "fields", role: "search" },
    () => working(submit, entries, show),
    fields,
    submit,
  );
  return [heading("Audit trail", check), verdict, card(null, filters, entries)];
}

/** The gallery's entries that fit the filters, oldest first. */
export async function trail(page, filters) {
  const next = (after) => page.api.get("/audit", { ...filters, page: after });
  return pagedTable({
    label: "Audit trail",
    columns: ["When", "By", "Action", "About", "Detail", "Shown to them"],
    first: await next(""),
    next,
    rowsOf: ({ entries }) => entries.map(cells),
    none: "There is no such entry.",
  });
}

function cells({ at, actor, action, subject, detail, score, disclosed }) {
  const more = disclosed.length > MAX_NAMES && ` and ${disclosed.length - MAX_NAMES} more`;
  const remarks = [detail && text(detail), score !== null && `score ${points(score)}`].filter(
    Boolean,
  );
  return [
    when(at),
    text(actor),
    action,
    text(subject),
    commas(remarks),
    [commas(disclosed.slice(0, MAX_NAMES).map(text)), more],
  ];
}

async function verify(page, place) {
  const { entries, anchor, problems } = await page.root.get("/audit/verification");
  if (problems.length)
    return announce(place, notice("bad", "The trail is not whole", notes(problems)));
  const checked = h(
    "p",
    {},
    `No entry was removed or altered, of ${count(entries, "entry", "entries")} in all galleries.`,
  );
  const keep =
    anchor &&
    h("p", {}, "Keep this anchor elsewhere, to prove that later: ", h("code", {}, anchor));
  announce(place, notice("good", "The trail is whole", checked, keep));
}
