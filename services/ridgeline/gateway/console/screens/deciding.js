// Deciding a pair, and undoing a decision: one key press and a reason.

import { ask } from "../dialog.js";
import { h, text } from "../dom.js";
import { onKeys } from "../keys.js";
import { failureNotice, notice } from "../notices.js";
import { button, checkbox, field } from "../parts.js";
import { VERDICTS } from "../words.js";

const CHOICES = [
  {
    verdict: "same",
    key: "S",
    effect:
      "The two registrations become one, with all the prints. The other name stays as an alias.",
    reasons: ["The prints agree", "The prints and the details agree"],
  },
  {
    verdict: "different",
    key: "D",
    effect: "Both are registered, and they are never paired again.",
    reasons: ["The prints differ", "A finger of the clerk was captured"],
  },
  {
    verdict: "capture_again",
    key: "C",
    effect: "The case waits, and opens again when either has new prints.",
    reasons: ["The prints are too poor to tell"],
  },
];

export function decisionBar(page, found, pair, people) {
  const choices = CHOICES.filter(({ verdict }) => isUndecided(pair) && verdict !== pair.verdict);
  const commands = [
    ...choices.map((choice) => [
      choice.key,
      VERDICTS[choice.verdict],
      () => decide(page, found, people, choice),
    ]),
    ...(found.decisions.some(({ ended }) => !ended)
      ? [["U", "Undo", () => undo(page, found)]]
      : []),
    ["N", "Next case", () => nextCase(page, found)],
  ];
  onKeys(Object.fromEntries(commands.map(([key, , run]) => [key, run])), page.signal);
  const buttons = commands.map(([key, label, run], index) =>
    button([label, h("kbd", { "aria-hidden": "true" }, key)], run, {
      class: index < choices.length ? "primary" : key === "N" && "end",
      "aria-keyshortcuts": key,
    }),
  );
  return h("div", { class: "decide", role: "group", "aria-label": "Decision" }, buttons);
}

function isUndecided({ verdict }) {
  return !verdict || verdict === "capture_again";
}

function decide(page, found, people, { verdict, effect, reasons }) {
  // One who has been merged since is decided about under the name that they have now.
  const heldLast = people.toSorted((one, other) => one.held - other.held);
  const names = heldLast.map(({ subject, merged_into }) => merged_into || subject);
  const stays = h(
    "select",
    {},
    names.map((name) => h("option", {}, name)),
  );
  const everyone = checkbox("The same for every undecided pair of this case");
  const others = found.pairs.filter(isUndecided).length > 1;

  async function act(reason) {
    const two = stays.selectedIndex ? names.toReversed() : names;
    const subjects = everyone.control.checked ? [] : two;
    const now = await change(page, found, "decision", { verdict, reason, subjects });
    if (!now) return;
    const link = h("a", { href: page.link("review", found.id) }, "Look at it again");
    const done = notice("good brief", `Case ${found.id}: ${VERDICTS[verdict].toLowerCase()}`, link);
    if (now.state === "open") page.go(["review", found.id], done);
    else await nextCase(page, found, done);
  }

  const body = [
    h("p", {}, h("b", {}, text(names[0])), " and ", h("b", {}, text(names[1]))),
    h("p", {}, effect),
    verdict === "same" ? field("Name that stays", stays) : others && everyone,
  ];
  ask({ title: `${VERDICTS[verdict]}?`, body, reasons, confirm: "Decide", act });
}

function undo(page, found) {
  const { verdict, subjects } = found.decisions.findLast(({ ended }) => !ended);
  const about = subjects.slice(0, 2).map(text);

  async function act(reason) {
    if (!(await change(page, found, "undo", { reason }))) return;
    page.go(["review", found.id], notice("good brief", "The decision is undone"));
  }

  const body = h(
    "p",
    {},
    `This takes back “${VERDICTS[verdict]}” for `,
    about[0],
    " and ",
    about[1],
    subjects[2] && " and others",
    ".",
  );
  ask({ title: "Undo the decision?", body, reasons: ["Decided by mistake"], confirm: "Undo", act });
}

/** The case after a change. If a colleague came first it is null, and their decision is shown. */
async function change(page, found, route, fields) {
  try {
    return await page.api.post(`/cases/${found.id}/${route}`, {
      ...fields,
      version: found.version,
    });
  } catch (error) {
    if (error.type !== "Conflict") throw error;
    const words = h("p", {}, "Yours was not recorded. This is the case as it is now.");
    page.go(["review", found.id], notice("bad", "Someone else changed this case first", words));
    return null;
  }
}

/** Go to the next open case, or else to the queue. */
async function nextCase(page, found, carried) {
  try {
    const { cases } = await page.api.get("/cases", {
      state: "open",
      page: String(found.id),
      limit: 1,
    });
    page.go(cases.length ? ["review", cases[0].id] : ["review"], carried);
  } catch (error) {
    if (!page.signal.aborted) page.go(["review"], carried ?? failureNotice(error));
  }
}
