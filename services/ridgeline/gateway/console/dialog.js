// Asking before something is done.

import { h } from "./dom.js";
import { working } from "./notices.js";
import { actions, button, field, form, input } from "./parts.js";

const MAX_REASON = 200;

/**
 * Show a dialog whose `act` is run on confirmation, with the reason if `reasons` suggests some.
 * It stays open if that fails, and shows why.
 */
export function ask({ title, body, confirm, danger = false, reasons, act }) {
  const reason = input({ required: true, maxlength: MAX_REASON, list: "reasons", autofocus: true });
  const problem = h("div");
  const submit = h("button", { class: danger ? "danger" : "primary" }, confirm);
  const cancel = button("Cancel", () => dialog.close(), { autofocus: !reasons });

  async function confirmed() {
    await act(reason.value.trim());
    dialog.close();
  }

  const dialog = h(
    "dialog",
    { "aria-labelledby": "question", onclose: () => dialog.remove() },
    form(
      {},
      () => working(submit, problem, confirmed),
      h("h2", { id: "question" }, title),
      body,
      reasons && [
        field("Reason", reason),
        h(
          "datalist",
          { id: "reasons" },
          reasons.map((value) => h("option", { value })),
        ),
      ],
      problem,
      actions(submit, cancel),
    ),
  );
  document.querySelector("main").append(dialog);
  dialog.showModal();
}
