// Telling the user how something went.

import { Failure } from "./api.js";
import { fill, h } from "./dom.js";
import { sentence } from "./words.js";

const HEADLINES = {
  Unready: "Not ready yet",
  Offline: "The server cannot be reached",
  Unavailable: "Part of the service is down",
  Overloaded: "The server is busy",
  DeadlineExceeded: "The server took too long",
  Unauthenticated: "That key was not accepted",
  PermissionDenied: "Your key does not allow this",
  NotFound: "Not found",
  Conflict: "Someone else changed this first",
  UnusablePrint: "The prints are too poor",
  LimitExceeded: "That is too much at once",
  RepeatedFinger: "One finger was captured twice",
  ConflictingPrints: "These prints do not seem to be one person's",
  DataDamaged: "A stored record is damaged",
  BadInput: "That cannot be used",
};
const FOR_THE_OPERATOR = ["Unavailable", "Misconfigured", "DataDamaged", "RidgelineError"];

/** The tone is good, warn, bad or plain. */
export function notice(tone, headline, ...body) {
  const attributes = { class: `notice ${tone}`, role: tone === "bad" ? "alert" : "status" };
  return h("div", { ...attributes, tabindex: -1 }, h("h2", {}, headline), body);
}

export function failureNotice(error, ...more) {
  if (!(error instanceof Failure)) {
    if (error.name !== "AbortError") reportError(error);
    return notice("bad", "The console failed", h("p", {}, "Reload the page, and try again."));
  }
  const headline = HEADLINES[error.type] ?? "The server failed";
  if (!FOR_THE_OPERATOR.includes(error.type)) {
    return notice("bad", headline, h("p", {}, sentence(error.message)), more);
  }
  const request = error.requestId ? ` (request ${error.requestId})` : "";
  return notice(
    "bad",
    headline,
    h(
      "p",
      {},
      error.type === "Unavailable" ? "Try again in a moment. If it goes on, tell" : "Tell",
      " whoever runs Ridgeline.",
    ),
    h("details", {}, h("summary", {}, "What to tell them"), h("p", {}, error.message, request)),
    more,
  );
}

export function notes(list) {
  return (
    list.length > 0 &&
    h(
      "ul",
      {},
      list.map((note) => h("li", {}, sentence(note))),
    )
  );
}

/** Put a notice in its place, and take the user to it. */
export function announce(place, shown, ...rest) {
  fill(place, shown, rest);
  shown.focus();
}

/** Run a button's job, once at a time. A failure is shown in `place`. */
export async function working(button, place, job) {
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = "true"; // unlike `disabled`, it keeps the focus
  try {
    await job();
  } catch (error) {
    if (error.name !== "AbortError") announce(place, failureNotice(error));
  } finally {
    button.ariaDisabled = null;
  }
}
