// The frame: which page the address names, the navigation, and the token.

import { actorPage, keysPage } from "./actors.js";
import { get, hasToken, setToken } from "./api.js";
import { card, empty, failure, field, fill, form, h, heading, href, link, notice } from "./dom.js";
import { filesPage } from "./files.js";
import { deadLettersPage, messagePage } from "./messages.js";
import { overviewPage } from "./overview.js";
import { sendPage } from "./send.js";

// Each is `async (app, query) => nodes`.
const PAGES = new Map([
  ["", overviewPage],
  ["keys", keysPage],
  ["actor", actorPage],
  ["message", messagePage],
  ["dead-letters", deadLettersPage],
  ["send", sendPage],
  ["files", filesPage],
]);

const main = document.querySelector("main");
let app = null;
let visits = 0;

function navigation(page, query) {
  const item = (label, to, isHere) => h("a", { href: to, "aria-current": isHere && "page" }, label);
  const isAbout = (type) => ["keys", "actor", "message"].includes(page) && query.type === type;
  const books = app.books.map(({ name }) =>
    item(`Apply a ${name} file`, href("files", { book: name }), page === "files" && query.book === name),
  );
  return [
    item("Overview", href(""), page === ""),
    item("Dead letters", href("dead-letters"), page === "dead-letters"),
    h("p", "Actors"),
    app.types.filter((type) => !type.internal).map(({ name }) => item(name, href("keys", { type: name }), isAbout(name))),
    h("p", "Actions"),
    item("Send a message", href("send"), page === "send"),
    books,
    h("p", "Reference"),
    item("OpenAPI document", "openapi.json", false),
  ];
}

function signIn() {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const submit = () => {
    setToken(input.value.trim());
    show(true);
  };
  const body = h(
    "div.stack.padded",
    hasToken() && notice("bad", "That token was not accepted"),
    field("Token", input, "The server's INTURN_TOKEN. It is kept in this tab until you close it."),
    h("div", h("button.primary", "Sign in")),
  );
  return [heading("Sign in"), h("div.narrow", card(null, form(submit, body)))];
}

function unknownPage() {
  return [heading("No such page"), card(null, empty("This address names no page", link(href(""), "Go to the overview")))];
}

async function show(moveFocus) {
  const visit = ++visits;
  const [, page, search] = location.hash.match(/^#?\/?([^?]*)\??(.*)/);
  const query = Object.fromEntries(new URLSearchParams(search));
  main.ariaBusy = "true";
  let content;
  try {
    app ??= await get("inspector/app");
    content = await (PAGES.get(page) ?? unknownPage)(app, query);
  } catch (error) {
    const again = h("button", { onclick: () => show(true) }, "Try again");
    const title = error.status === 404 ? "Not found" : "This page cannot be shown";
    content = error.status === 401 ? signIn() : [heading(title), failure("What went wrong", error, again)];
  }
  if (visit !== visits) return;
  const kept = main.contains(document.activeElement) && document.activeElement.dataset.keepsFocus;
  fill(document.querySelector("nav"), app && navigation(page, query));
  fill(main, content);
  main.ariaBusy = "false";
  document.title = `${main.querySelector("h1").textContent} · inturn`;
  const wanted = main.querySelector(kept ? `[data-keeps-focus="${kept}"]` : "[type=password]");
  (wanted ?? (moveFocus ? main : null))?.focus({ preventScroll: true });
}

addEventListener("hashchange", () => show(true).then(() => scrollTo(0, 0)));
addEventListener("refresh", () => show(true));
document.getElementById("skip").addEventListener("click", () => main.focus());
// A file dropped beside its target would otherwise replace the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
show(false);
