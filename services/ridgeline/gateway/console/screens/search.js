// Identify and verify.

import { unready } from "../api.js";
import { fill, h, text } from "../dom.js";
import { announce, notes, notice, working } from "../notices.js";
import {
  actions,
  button,
  card,
  details,
  empty,
  facts,
  field,
  form,
  heading,
  input,
  row,
  subjectLink,
  table,
} from "../parts.js";
import { Captures } from "../prints/captures.js";
import { fileButton, readingOptions } from "../prints/files.js";
import { captureList } from "../prints/list.js";
import { count, percent, points, rarity } from "../words.js";

export function identify(page) {
  async function search(api, body, place) {
    const progress = h("progress", {
      max: 1,
      value: 0,
      "aria-label": "Share of the gallery searched",
    });
    const rounds = table("Rounds", ["Round", "People", "Searched", "Best score"], []);
    const searched = card("Search, likeliest people first", progress, rounds);
    fill(place, searched);
    for await (const step of api.stream("/identify/rounds", body)) {
      progress.value = step.penetration;
      if (step.decision) {
        const total = `Searched ${percent(step.penetration)} of the gallery in ${Math.ceil(step.timing_ms.total)} ms.`;
        searched.append(h("p", { class: "hint" }, total));
        rounds.hidden = !step.rounds.length;
        announce(place, identified(page, step), candidates(page, step), searched);
        return step.decision;
      }
      rounds.tBodies[0].append(row(roundCells(rounds.rows.length, step)));
    }
  }
  return [heading("Identify a person"), station(page, null, "Search", search)];
}

export function verify(page) {
  const subject = input({ required: true, maxlength: 200, name: "subject", "data-start": true });

  async function search(api, body, place) {
    body.append("subject", subject.value);
    const found = await api.post("/verify", body);
    announce(place, verified(page, found));
    return found.decision;
  }
  return [
    heading("Verify a person"),
    station(page, field("Name or ID that they give", subject), "Verify", search),
  ];
}

/** The prints beside the answer. `search` fills in the answer, and gives the decision. */
function station(page, claim, label, search) {
  const captures = new Captures(page.api);
  const answer = h("div", { class: "side" });
  const submit = h("button", { class: "primary" }, label);
  let [searching, settled] = [new AbortController(), false];

  /** An answer must not stand beside prints, or a name, that it is not about. */
  function reset() {
    searching.abort();
    searching = new AbortController();
    fill(answer, card(null, empty("The answer will appear here.")));
  }

  async function run() {
    if (!captures.list.length) throw unready("add at least one print");
    const body = await captures.form({});
    reset();
    settled = (await search(page.api.until(searching.signal), body, answer)) !== "inconclusive";
  }

  captures.addEventListener("change", () => ((settled = false), reset()));
  captures.addEventListener("adding", () => settled && captures.clear()); // it is the next person
  claim?.addEventListener("input", reset);
  reset();
  const zone = fileButton(
    [h("b", {}, "Drop one person's prints here"), " or press to choose files"],
    (files) => captures.add(files),
    { class: "zone", "data-start": !claim },
  );
  const buttons = actions(
    submit,
    button("Clear", () => captures.clear()),
    readingOptions(captures),
  );
  const given = form(
    {},
    () => working(submit, answer, run),
    claim,
    zone,
    captureList(captures),
    buttons,
  );
  return h("div", { class: "desk even" }, card("Prints", given), answer);
}

function roundCells(number, { subjects, penetration, candidates: [best] }) {
  return [
    number,
    subjects.toLocaleString("en"),
    percent(penetration),
    best ? points(best.score) : "None",
  ];
}

function identified(page, { decision, candidates: [best], threshold, notes: remarks }) {
  if (decision === "match") {
    const headline = ["Match: ", subjectLink(page, best.subject)];
    return notice("good", headline, person(best), strength(best.score, threshold), notes(remarks));
  }
  if (decision === "no_match") {
    return notice(
      "plain",
      "No match",
      h("p", {}, "Everyone was searched, and nobody is registered with these fingers."),
      notes(remarks),
    );
  }
  return cannotTell(remarks);
}

function verified(page, { decision, candidate, subject, threshold, notes: remarks }) {
  if (decision === "match") {
    const headline = ["Match: this is ", subjectLink(page, candidate.subject)];
    return notice(
      "good",
      headline,
      person(candidate),
      strength(candidate.score, threshold),
      notes(remarks),
    );
  }
  if (decision === "no_match") {
    const words = h(
      "p",
      {},
      "These prints match none that ",
      subjectLink(page, subject),
      " registered.",
    );
    return notice("bad", "No match", words, page.may("review") && notes(remarks));
  }
  return cannotTell(remarks);
}

function cannotTell(remarks) {
  const advice = remarks.length ? remarks : ["add more fingers, or capture them again"];
  return notice(
    "warn",
    "Cannot tell",
    h("p", {}, "This is neither a yes nor a no."),
    notes(advice),
  );
}

function person({ metadata = {} }) {
  const entries = Object.entries(metadata).sort();
  return entries.length > 0 && facts(entries.map((entry) => entry.map(text)));
}

function strength(score, threshold) {
  return h(
    "p",
    {},
    `Score ${points(score)}, where a match needs ${Math.ceil(threshold)}. ${rarity(score)}`,
  );
}

/** Whoever else was listed. Those who do not match are folded away, so that none is taken for it. */
function candidates(page, found) {
  const others = found.candidates.slice(found.decision === "match" ? 1 : 0);
  const matches = others.filter(({ score }) => score >= found.threshold);
  const misses = others.filter(({ score }) => score < found.threshold);
  const cells = (each) => [
    subjectLink(page, each.subject),
    points(each.score),
    details(each.metadata),
  ];
  const listed = (label, list) => table(label, ["Name or ID", "Score", "Details"], list.map(cells));
  const also =
    found.decision === "match" ? "Also matching" : "People who share one of these fingers";
  const summary = h(
    "summary",
    {},
    `${count(misses.length, "nearest person", "nearest people")}, not matching`,
  );
  return [
    matches.length > 0 && card(also, listed(also, matches)),
    misses.length > 0 && card(null, h("details", {}, summary, listed("Not matching", misses))),
  ];
}
