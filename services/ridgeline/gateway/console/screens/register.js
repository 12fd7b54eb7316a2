// Registering a person, or adding new prints to one who is registered.

import { unready } from "../api.js";
import { ask } from "../dialog.js";
import { fill, h } from "../dom.js";
import { announce, working } from "../notices.js";
import {
  actions,
  button,
  card,
  checkbox,
  field,
  form,
  heading,
  input,
  subjectLink,
} from "../parts.js";
import { Captures } from "../prints/captures.js";
import { fileButton, readingOptions } from "../prints/files.js";
import { hands } from "../prints/hands.js";
import { captureList } from "../prints/list.js";
import { metadataFields } from "./metadata.js";
import { printsAdded, refused, registered } from "./outcomes.js";

const OVERRIDABLE = [
  "Duplicate",
  "UnusablePrint",
  "RepeatedFinger",
  "DataDamaged",
  "ConflictingPrints",
];
const HOLDING = { Duplicate: "Hold for review", AlreadyExists: "Add to a held registration" };

export async function register(page) {
  const captures = new Captures(page.api);
  const subject = input({ required: true, maxlength: 200, "data-start": true });
  const metadata = metadataFields();
  const noFingers = checkbox("Has no usable finger");

  async function send(options) {
    const no_fingers = noFingers.control.checked;
    if (no_fingers === Boolean(captures.list.length)) {
      throw unready(
        no_fingers
          ? "remove the prints, or clear the box “Has no usable finger”"
          : "add at least one print, or tick “Has no usable finger”",
      );
    }
    const person = { subject: subject.value, metadata: metadata.json(), no_fingers };
    // With "resume", sending it again after a lost answer is harmless.
    const fields = { ...person, check: !no_fingers, if_exists: "resume", ...options };
    const receipt = await page.api.post("/subjects", await captures.form(fields));
    captures.clear();
    metadata.clear();
    subject.value = "";
    noFingers.control.checked = false;
    return registered(
      page,
      receipt,
      button("Next person", () => subject.focus()),
    );
  }

  const fields = [field("Name or ID", subject), metadata.element, noFingers];
  return [heading("Register a person"), await desk(page, captures, { fields, isNew: true, send })];
}

export async function addPrints(page, subject) {
  const captures = new Captures(page.api);

  async function send(options) {
    if (!captures.list.length) throw unready("add at least one print");
    const body = await captures.form({ subject, check: true, ...options });
    const receipt = await page.api.patch("/subject", body);
    captures.clear();
    return printsAdded(page, receipt);
  }

  const about = h("p", {}, "The earlier prints of ", subjectLink(page, subject), " are kept.");
  return [heading("Add prints"), await desk(page, captures, { fields: about, isNew: false, send })];
}

/** The hands beside a form. `send` takes the check's options, and gives a notice. */
async function desk(page, captures, { fields, isNew, send }) {
  const least = await leastQuality(page);
  const outcome = h("div");
  const submit = h("button", { class: "primary" }, isNew ? "Register" : "Add prints");
  const attempt = (options) => working(submit, outcome, () => tryTo(options));

  async function tryTo(options) {
    fill(outcome, h("p", { class: "hint", role: "status" }, "Checking the gallery…"));
    try {
      announce(outcome, await send(options));
    } catch (error) {
      if (!OVERRIDABLE.includes(error.type) && error.type !== "AlreadyExists") throw error;
      const holding = isNew && !options.hold && HOLDING[error.type];
      const hold = holding && button(holding, () => attempt({ hold: true }));
      const mayOverride = page.may("review") && OVERRIDABLE.includes(error.type);
      announce(
        outcome,
        refused(page, error, actions(hold, mayOverride && button("Override…", override))),
      );
    }
  }

  function override() {
    ask({
      title: "Override the check?",
      body: h("p", {}, "The prints are stored whatever the check finds. Your reason is audited."),
      reasons: ["No better prints can be taken", "Documents show a different person"],
      confirm: "Override",
      act: (reason) => void attempt({ override: reason }),
    });
  }

  // An outcome is about what was sent, and must not stand beside other prints.
  captures.addEventListener("change", () => fill(outcome));
  const prints = card(
    "Prints",
    h("p", { class: "hint" }, "Drop a file on its finger, or press the finger to choose one."),
    hands(captures, least),
    actions(
      fileButton("Add a card or other files…", (files) => captures.add(files)),
      readingOptions(captures),
    ),
    captureList(captures, least),
  );
  const person = card(
    "Person",
    form({}, () => attempt({}), fields, actions(submit)),
  );
  return h("div", { class: "desk" }, prints, h("div", { class: "side" }, person, outcome));
}

async function leastQuality(page) {
  if (!page.may("search") && !page.may("review")) return 0; // the server will tell, on refusing
  return (await page.api.get("")).policy.min_quality;
}
