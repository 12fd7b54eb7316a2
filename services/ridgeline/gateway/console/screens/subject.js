// One subject: what is stored, their history, and erasing them.

import { ask } from "../dialog.js";
import { commas, h, text } from "../dom.js";
import { failureNotice, notice } from "../notices.js";
import { button, card, chip, details, empty, facts, heading, table } from "../parts.js";
import { POSITIONS, when } from "../words.js";
import { trail } from "./audit.js";
import { caseTable } from "./queue.js";

export async function oneSubject(page, name) {
  const found = await page.api.get("/subject", { subject: name }).catch((error) => ({ error }));
  if (found.error?.type === "DataDamaged") return damaged(page, name, found.error);
  if (found.error) throw found.error;
  const { subject } = found;
  const [cases, history] = await Promise.all([
    page.may("review") && casesOf(page, subject),
    page.may("audit")
      ? trail(page, { subject })
      : empty("The full history needs a key for the audit trail."),
  ]);
  const changes = page.may("amend") && [
    h("a", { href: page.link("subjects", subject, "prints"), class: "button end" }, "Add prints"),
    button("Erase…", () => erase(page, found), { class: "danger" }),
  ];
  const metadata = Object.entries(found.metadata)
    .sort()
    .map((entry) => entry.map(text));
  return [
    heading(text(subject), found.held && chip("warn", "Held for review"), changes),
    h(
      "div",
      { class: "desk even" },
      card("Details", facts([...metadata, ["Registered", when(found.enrolled_at)]])),
      card("Prints", prints(found)),
    ),
    found.aliases.length > 0 && card("Also registered as", aliases(page, found)),
    cases && card("Cases", cases),
    card("History", history),
  ];
}

/** One whose record cannot be read can still be erased. */
function damaged(page, subject, error) {
  const erasing = button("Erase…", () => erase(page, { subject, merged: [] }), { class: "danger" });
  return [
    heading(text(subject), page.may("amend") && erasing),
    failureNotice(error, h("p", {}, "They may be able to restore it, but not once it is erased.")),
  ];
}

function prints(found) {
  if (found.no_fingers) return empty("Registered with no usable finger.");
  const merged = found.aliases.length > 0;
  const rows = found.prints.map(({ position, quality, origin }) => [
    POSITIONS.get(position),
    quality,
    ...(merged ? [text(origin || found.subject)] : []),
  ]);
  return table("Prints", ["Finger", "Quality", ...(merged ? ["From"] : [])], rows);
}

function aliases(page, found) {
  const rows = found.aliases.map(({ name, metadata, enrolled_at }) => [
    text(name),
    details(metadata),
    when(enrolled_at),
  ]);
  return table("Aliases", ["Name or ID", "Details", "Registered"], rows);
}

async function casesOf(page, subject) {
  const next = (after) => page.api.get("/cases", { subject, page: after });
  return caseTable(page, await next(""), next, "They are in no case.", true);
}

function erase(page, { subject, merged }) {
  async function act() {
    await page.api.delete("/subject", { subject });
    page.go(["subjects"], notice("good brief", [text(subject), " is erased"]));
  }
  const body = [
    h("p", {}, "Their prints, their details and their part in any case are erased."),
    merged.length > 0 && h("p", {}, "So is what was registered as ", commas(merged.map(text)), "."),
    h("p", {}, h("b", {}, "This cannot be undone.")),
    h("p", { class: "hint" }, "The audit trail keeps the name, and records who erased it."),
  ];
  ask({ title: ["Erase ", text(subject), "?"], body, confirm: "Erase", danger: true, act });
}
