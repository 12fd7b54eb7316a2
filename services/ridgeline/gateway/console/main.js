// Signing in, and showing the screen that the address names: #/GALLERY/SCREEN/...

import { Api, key } from "./api.js";
import { fill, h, text } from "./dom.js";
import { failureNotice } from "./notices.js";
import { actions, button, empty, heading } from "./parts.js";
import { audit } from "./screens/audit.js";
import { review } from "./screens/queue.js";
import { register } from "./screens/register.js";
import { identify, verify } from "./screens/search.js";
import { signIn } from "./screens/sign-in.js";
import { subjects } from "./screens/subjects.js";

// Any one of a screen's scopes shows it. The server checks every call all the same.
const SCREENS = [
  { name: "register", title: "Register", scopes: ["enrol"], draw: register },
  { name: "identify", title: "Identify", scopes: ["search"], draw: identify },
  { name: "verify", title: "Verify", scopes: ["search"], draw: verify },
  { name: "review", title: "Review", scopes: ["review"], draw: review },
  { name: "subjects", title: "Subjects", scopes: ["amend", "review"], draw: subjects },
  { name: "audit", title: "Audit trail", scopes: ["audit"], draw: audit },
];

const [main, nav, account] = ["main", "nav", ".account"].map((s) => document.querySelector(s));
let visit = new AbortController(); // of the screen that is shown; leaving cancels its calls

/** Draw the screen at the address, under a notice from the last one if there is any. */
async function show(carried) {
  const { signal } = leave();
  let title = SCREENS.find(({ name }) => name === address().name)?.title ?? "Console";
  let content;
  try {
    const caller = await new Api("v1", signal).get("/caller");
    const { screen, page, path } = route(caller, signal);
    title = screen.title;
    content = await screen.draw(page, ...path);
  } catch (error) {
    if (signal.aborted) return;
    if (error.type === "Unauthenticated") return askForKey();
    content = [heading(title), failureNotice(error, actions(button("Try again", () => show())))];
  }
  if (!signal.aborted) present(title, carried, content);
}

function leave() {
  visit.abort();
  visit = new AbortController();
  fill(main, empty("Loading…")).ariaBusy = "true";
  return visit;
}

function present(title, ...content) {
  fill(main, content).ariaBusy = null;
  document.title = `${title} · Ridgeline`; // never a name, which the browser's history would keep
  for (const link of nav.children) link.ariaCurrent = link.text === title ? "page" : null;
  scrollTo(0, 0);
  (main.querySelector("[data-start]") ?? main.querySelector("h1")).focus({ preventScroll: true });
}

function askForKey() {
  const refused = Boolean(key.get());
  key.forget();
  leave();
  fill(nav);
  fill(account);
  present("Sign in", signIn(refused, show));
}

/** The screen to draw, what it works with, and the rest of its address. */
function route(caller, signal) {
  const { named, name, path } = address();
  const gallery = named || caller.galleries.find((g) => g === "default") || caller.galleries[0];
  const may = (scope) => caller.scopes.includes(scope);
  const link = (...parts) => `#/${[gallery, ...parts].map(encodeURIComponent).join("/")}`;
  const allowed = SCREENS.filter(({ scopes }) => scopes.some(may));
  const screen = allowed.find((each) => each.name === name) ?? allowed[0];
  const page = {
    may,
    link,
    signal,
    root: new Api("v1", signal, askForKey),
    api: new Api(`v1/galleries/${encodeURIComponent(gallery)}`, signal, askForKey),
    go(parts, notice) {
      if (link(...parts) !== location.hash) history.pushState(null, "", link(...parts));
      show(notice);
    },
  };
  fill(
    nav,
    allowed.map((each) => h("a", { href: link(each.name) }, each.title)),
  );
  fill(account, galleryChoice(caller.galleries, gallery, screen), signedIn(caller));
  return { screen, page, path: screen.name === name ? path : [] };
}

function address() {
  const [, named, name, ...path] = location.hash.split("/").map(decoded);
  return { named, name, path };
}

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // typed by hand, with a bare %
  }
}

function galleryChoice(galleries, current, screen) {
  const names = [...new Set([...galleries, current])];
  const onchange = ({ target }) => (location.hash = `/${target.value}/${screen.name}`);
  const options = names.map((name) => h("option", { selected: name === current }, name));
  if (names.length === 1) return h("span", {}, "Gallery ", h("b", {}, current));
  return h("label", {}, "Gallery ", h("select", { onchange }, options));
}

function signedIn(caller) {
  function signOut() {
    key.forget();
    history.replaceState(null, "", location.pathname);
    show();
  }
  if (!key.get()) return h("span", {}, "No key in use");
  return [text(caller.name), button("Sign out", signOut)];
}

// A file that misses its target would otherwise be opened in place of the console.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
addEventListener("hashchange", () => show());
// A link to the screen that is shown loads it afresh.
addEventListener("click", ({ target }) => target.closest("a")?.href === location.href && show());
show();
