import { key } from "../api.js";
import { h } from "../dom.js";
import { notice } from "../notices.js";
import { actions, card, field, form, heading, input } from "../parts.js";

/** `refused` says that the last key was not accepted. */
export function signIn(refused, proceed) {
  const secret = input({
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    title: "A key has no spaces or accents.",
    "data-start": true,
  });

  function submit() {
    key.set(secret.value.trim());
    proceed();
  }

  const content = form(
    {},
    submit,
    heading("Sign in"),
    refused && notice("bad", "That key was not accepted", h("p", {}, "It is mistyped or revoked.")),
    field("API key", secret),
    h(
      "p",
      { class: "hint" },
      "Whoever runs Ridgeline can give you one. This tab keeps it until you sign out.",
    ),
    actions(h("button", { class: "primary" }, "Sign in")),
  );
  return h("div", { class: "narrow" }, card(null, content));
}
