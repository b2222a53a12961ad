// What surrounds every page: the navigation, the search box, and who is signed in.

import { fill, go, h, href, svg } from "./dom.js";
import { actions, kindOf, reports } from "./extensions.js";
import { forgetAnswered } from "./outbox.js";
import { badge } from "./parts.js";
import { forgetToken, token } from "./token.js";

const ICONS = {
  overview: "M2 13.5h12M4 11V7.5M8 11V3M12 11V6",
  dead: "M8 2.2l6.3 11.1H1.7zM8 6.5v3M8 11.3v.1",
  actor: "M8 2.5a5.5 5.5 0 100 11 5.5 5.5 0 000-11zM8 7.5v1",
  send: "M14 2L2 7l4.7 2.3L9 14zM14 2L6.7 9.3",
  code: "M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5",
};

const box = document.querySelector("search input");
const menu = document.getElementById("menu");

export function drawFrame(app, page, query) {
  menu.ariaExpanded = "false";
  box.value = page === "search" ? (query.text ?? "") : document.activeElement === box ? box.value : "";
  const signOut = token() !== null && h("button.quiet", { onclick: leave }, "Sign out");
  fill(document.getElementById("who"), app?.read_only && badge("Read only"), signOut);
  if (app) fill(document.querySelector("nav"), navigation(app, page, query));
}

export function showFreshness(state) {
  const note = document.getElementById("freshness");
  note.className = state;
  fill(note, { live: "Live", stale: "Out of date: no answer" }[state]);
}

function navigation(app, page, query) {
  const item = (icon, label, to, isHere) =>
    h("a", { href: to, "aria-current": isHere && "page" }, svg("svg", { viewBox: "0 0 16 16", "aria-hidden": true }, svg("path", { d: icon })), label);
  const isAbout = (type) => ["keys", "actor", "message"].includes(page) && query.type === type;
  const types = app.types.filter((type) => !type.internal);
  const isAt = (to) => page === to.page && Object.entries(to.query ?? {}).every(([name, value]) => query[name] === value);
  const added = (lists) => lists.flatMap((list) => list(app)).sort((a, b) => a.label.localeCompare(b.label)).map((to) => item(to.icon, to.label, href(to.page, to.query), isAt(to)));
  const reportItems = added(reports);
  return [
    item(ICONS.overview, "Overview", href(""), page === ""),
    item(ICONS.dead, "Dead letters", href("dead-letters"), page === "dead-letters"),
    h("p", "Actors"),
    types.map((type) => item(kindOf(type).icon ?? ICONS.actor, type.name, href("keys", { type: type.name }), isAbout(type.name))),
    reportItems.length > 0 && [h("p", "Reports"), reportItems],
    !app.read_only && [h("p", "Actions"), item(ICONS.send, "Send a message", href("send"), page === "send"), added(actions)],
    h("p", "Reference"),
    item(ICONS.code, "OpenAPI document", "openapi.json", false),
  ];
}

function leave() {
  forgetToken();
  forgetAnswered();
  location.reload();
}

box.form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (box.value.trim()) go(href("search", { text: box.value }));
});
menu.addEventListener("click", () => (menu.ariaExpanded = String(menu.ariaExpanded !== "true")));
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, select, textarea")) return;
  event.preventDefault();
  box.select();
});
