// How a registration went, in plain words.

import { commas, h } from "../dom.js";
import { failureNotice, notes, notice } from "../notices.js";
import { actions, subjectLink } from "../parts.js";

// So that the prints are not lost. With an opener, the new tab has the key too.
const NEW_TAB = { target: "_blank", rel: "opener" };

export function printsAdded(page, receipt) {
  const added = h("p", {}, subjectLink(page, receipt.subject), " has the new prints.");
  const waiting =
    receipt.case > 0 &&
    h("p", {}, "An adjudicator will see them in ", caseLink(page, receipt), ".");
  return notice("good", "Prints added", added, waiting, notes(receipt.notes));
}

export function registered(page, receipt, next) {
  const who = subjectLink(page, receipt.subject);
  const others = receipt.review.map((match) => subjectLink(page, match.subject));
  const whom = others.length ? commas(others) : "someone in the gallery";
  const say = (tone, headline, ...words) =>
    notice(tone, headline, h("p", {}, words), notes(receipt.notes), actions(next));
  if (receipt.held) {
    const until = [
      " Until an adjudicator decides ",
      caseLink(page, receipt),
      ", it does not count.",
    ];
    return say(
      "warn",
      "Held for review",
      "The registration of ",
      who,
      " seems to repeat that of ",
      whom,
      ".",
      until,
    );
  }
  if (receipt.unchanged)
    return say("good", "Registered already", who, " has these very prints. Nothing changed.");
  if (receipt.case) {
    const look = [" An adjudicator will look at ", caseLink(page, receipt), "."];
    return say(
      "warn",
      "Registered, and sent for review",
      who,
      " is registered, but resembles ",
      whom,
      ".",
      look,
    );
  }
  return say("good", "Registered", who, " is now in the gallery.");
}

export function refused(page, error, choices) {
  if (error.type === "Duplicate") {
    const words = [
      "These prints match ",
      subjectLink(page, error.duplicate_of, NEW_TAB),
      ". Nothing was stored.",
    ];
    return notice("warn", "This person is registered already", h("p", {}, words), choices);
  }
  if (error.type === "AlreadyExists") {
    const words =
      "Nothing was stored. Check what you typed, unless they were sent back for new prints.";
    return notice("bad", "That name or ID is taken", h("p", {}, words), choices);
  }
  return failureNotice(error, choices);
}

function caseLink(page, receipt) {
  const label = `case ${receipt.case}`;
  return page.may("review") ? h("a", { href: page.link("review", receipt.case) }, label) : label;
}
