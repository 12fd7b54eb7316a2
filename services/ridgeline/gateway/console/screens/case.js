// One case: a pair of its people side by side, and the decision on them.

import { commas, h, text } from "../dom.js";
import { failureNotice } from "../notices.js";
import { card, chip, heading, subjectLink, table } from "../parts.js";
import { comparison } from "../prints/comparison.js";
import { ORIGINS, VERDICTS, count, points, rarity, sentence, standing, when } from "../words.js";
import { decisionBar } from "./deciding.js";

const TONES = { open: "warn", capture_again: "plain", decided: "good" };

/** The pair is the two who are named, or else the first that is open. */
export async function oneCase(page, number, ...named) {
  const path = `/cases/${encodeURIComponent(number)}`;
  const found = await page.api.get(path);
  const isNamed = ({ first, second }) => first === named[0] && second === named[1];
  const pair = found.pairs.find(isNamed) ?? found.pairs[0];
  const people = [pair.first, pair.second].map((name) =>
    found.subjects.find((s) => s.subject === name),
  );
  const sides = { first: pair.first, second: pair.second };
  const evidence = await page.api.get(`${path}/evidence`, sides).catch((error) => ({ error }));
  const opened = `${ORIGINS[found.origin] ?? found.origin}, ${when(found.opened_at)}`;
  const back = h(
    "a",
    { href: page.link("review", found.state), class: "end" },
    "Back to the queue",
  );
  return [
    heading(
      `Case ${found.id}`,
      chip(TONES[found.state], standing(found)),
      h("span", { class: "hint" }, opened),
      back,
    ),
    evidence.notes?.map((note) => h("p", { class: "caution warn" }, sentence(note))),
    h(
      "div",
      { class: "case" },
      h(
        "div",
        { class: "about" },
        found.decisions.length > 0 && card("Decisions", decisions(found)),
        card(null, !evidence.error && score(evidence), sideBySide(page, people)),
        found.pairs.length > 1 && pairChoice(page, found, pair),
      ),
      evidence.error
        ? failureNotice(evidence.error)
        : card(null, comparison(evidence, page.signal)),
    ),
    decisionBar(page, found, pair, people),
  ];
}

function score(evidence) {
  const headline = h("h2", { class: "score" }, `Score ${points(evidence.score)}`);
  return [headline, h("p", { class: "hint" }, rarity(evidence.score))];
}

function sideBySide(page, people) {
  const names = [...new Set(people.flatMap(({ metadata }) => Object.keys(metadata)))].sort();
  const line = (label, cells, differs) =>
    h(
      "tr",
      { class: differs && "differs" },
      h(
        "th",
        { scope: "row" },
        label,
        differs && h("span", { role: "img", "aria-label": "differs" }, " ≠"),
      ),
      cells.map((cell) => h("td", {}, cell)),
    );
  const metadata = names.map((name) => {
    const values = people.map(({ metadata }) =>
      Object.hasOwn(metadata, name) ? metadata[name] : "",
    );
    return line(
      text(name),
      values.map((value) => text(value || "—")),
      values[0] !== values[1],
    );
  });
  const heads = people.map(({ subject }) => h("th", { scope: "col" }, subjectLink(page, subject)));
  return h(
    "table",
    { class: "people", "aria-label": "The two people" },
    h("thead", {}, h("tr", {}, h("td"), heads)),
    h(
      "tbody",
      {},
      metadata,
      line("Status", people.map(status)),
      line(
        "Since",
        people.map(({ enrolled_at }) => when(enrolled_at)),
      ),
    ),
  );
}

function status({ held, merged_into }) {
  if (merged_into) return ["Merged into ", text(merged_into)];
  return held ? chip("warn", "Held") : "Registered";
}

function pairChoice(page, found, current) {
  const rows = found.pairs.map((pair) => {
    const href = page.link("review", found.id, pair.first, pair.second);
    const names = [text(pair.first), " and ", text(pair.second)];
    const link = h("a", { href, "aria-current": pair === current && "true" }, names);
    return [link, points(pair.score), VERDICTS[pair.verdict] ?? "Open"];
  });
  const title = `${count(found.size, "person", "people")} in this case`;
  return card(title, table("Pairs", ["Pair", "Score", "Decision"], rows));
}

function decisions(found) {
  const signed = ({ author, at, reason }) => [
    reason && h("q", {}, text(reason)),
    h("p", { class: "hint" }, author && [text(author), ", "], when(at)),
  ];
  const items = found.decisions.map(({ verdict, subjects, made, ended }) =>
    h(
      "li",
      {},
      h(
        "p",
        {},
        h(ended ? "s" : "b", {}, VERDICTS[verdict]),
        found.size > 2 && [": ", commas(subjects.map(text))],
      ),
      signed(made),
      ended && [h("p", {}, "No longer stands"), signed(ended)],
    ),
  );
  return h("ol", { class: "decisions" }, items);
}
