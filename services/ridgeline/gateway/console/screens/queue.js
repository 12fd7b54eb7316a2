// The queue of cases.

import { commas, fill, h, text } from "../dom.js";
import { notice, working } from "../notices.js";
import { button, card, chip, heading, pagedTable } from "../parts.js";
import { ORIGINS, STATES, count, points, standing, when } from "../words.js";
import { oneCase } from "./case.js";

const PAGE = 50;
const MAX_NAMES = 4;
const NONE = {
  open: "No case is waiting for a decision.",
  capture_again: "No case is waiting for new prints.",
  decided: "No case has been decided yet.",
};

/** After review/ comes a state, or a case's number. */
export function review(page, which = "open", ...pair) {
  return Object.hasOwn(STATES, which) ? queue(page, which) : oneCase(page, which, ...pair);
}

async function queue(page, state) {
  const next = (after) => page.api.get("/cases", { state, page: after, limit: PAGE });
  const first = await next("");
  const tabs = Object.entries(STATES).map(([name, label]) =>
    h(
      "a",
      { href: page.link("review", name), "aria-current": name === state && "page" },
      `${label} `,
      chip("plain", first.counts[name].toLocaleString("en")),
    ),
  );
  const progress = h("div");
  const search = button("Look for duplicates", () =>
    working(search, progress, () => dedupe(page, progress)),
  );
  const cases = caseTable(page, first, next, NONE[state], state !== "open");
  return [
    heading("Review", search),
    progress,
    card(null, h("nav", { class: "tabs", "aria-label": "Cases by state" }, tabs), cases),
  ];
}

export function caseTable(page, first, next, none, withState) {
  const cells = (found) => [
    h("a", { href: page.link("review", found.id), class: "whole" }, `Case ${found.id}`),
    people(found),
    points(bestScore(found)),
    ORIGINS[found.origin] ?? found.origin,
    when(found.opened_at),
    ...(withState ? [standing(found)] : []),
  ];
  const columns = [
    "Case",
    "People",
    "Score",
    "Found by",
    "Opened",
    ...(withState ? ["Decision"] : []),
  ];
  return pagedTable({
    label: "Cases",
    columns,
    first,
    next,
    none,
    rowsOf: ({ cases }) => cases.map(cells),
  });
}

function people({ subjects, size }) {
  const shown = subjects.slice(0, MAX_NAMES);
  const names = shown.map(({ subject, held }) => [
    text(subject),
    held && [" ", chip("warn", "held")],
  ]);
  return [commas(names), size > shown.length && ` and ${size - shown.length} more`];
}

function bestScore({ pairs }) {
  const scores = pairs.map(({ score }) => score).filter((score) => score !== null);
  return scores.length ? Math.max(...scores) : null;
}

async function dedupe(page, place) {
  const bar = h("progress", { "aria-label": "People searched for" });
  const words = h(
    "p",
    {},
    "Everyone is compared with everyone else. Leaving this screen stops it.",
  );
  fill(place, notice("plain", "Looking for duplicates", words, bar));
  let [total, pairs, groups] = [0, 0, 0];
  for await (const report of page.api.stream("/dedupe", {})) {
    Object.assign(bar, { max: report.total || 1, value: report.done });
    [total, pairs, groups] = [report.total, pairs + report.pairs.length, report.groups.length];
  }
  const found = count(pairs, "pair") + (groups ? ` and ${count(groups, "group")}` : "");
  const summary = `Searched for ${count(total, "person", "people")}, and found ${found} for the queue.`;
  page.go(["review"], notice("good", "The search is done", h("p", {}, summary)));
}
