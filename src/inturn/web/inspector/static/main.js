// Which page the address names, and keeping it current.

import { actorPage } from "./actor.js";
import { get } from "./api.js";
import { deadLettersPage } from "./dead_letters.js";
import { guardAgainstDoubleClicks } from "./dialogs.js";
import { fill, h, href, link, refresh } from "./dom.js";
import { loadExtensions, pages } from "./extensions.js";
import { drawFrame, showFreshness } from "./frame.js";
import { keysPage } from "./keys.js";
import { messagePage } from "./message.js";
import { overviewPage } from "./overview.js";
import { card, empty, failure, heading } from "./parts.js";
import { searchPage } from "./search.js";
import { sendPage } from "./send.js";
import "./workflow.js";

// Each is `async (app, query, visit) => nodes`. A page sets `visit.isLive` while what it shows may change soon.
const PAGES = new Map([
  ["", overviewPage],
  ["search", searchPage],
  ["keys", keysPage],
  ["actor", actorPage],
  ["message", messagePage],
  ["dead-letters", deadLettersPage],
  ["send", sendPage],
]);
const UPDATE_MILLISECONDS = 3000;
const CONTROLS = "a, button, input, select, summary, [tabindex='0']";

const main = document.querySelector("main");
let latest = null;

function unknownPage() {
  return [heading("No such page"), card(null, empty("This address names no page", link(href(""), "Go to the overview")))];
}

/** Reads and draws the page. An update that nobody asked for leaves the page as it is if it fails. */
async function show({ isUpdate = false } = {}) {
  const [, page, search] = location.hash.match(/^#?\/?([^?]*)\??(.*)/);
  const query = Object.fromEntries(new URLSearchParams(search));
  const previous = latest;
  const subject = JSON.stringify([page, query.type, query.key, query.id, query.text]);
  const visit = (latest = { subject, isLive: false, isCurrent: () => latest === visit });
  if (!isUpdate) main.ariaBusy = "true";
  const began = performance.now();
  let app, content;
  try {
    app = await get("inspector/app"); // each time, since the server may have been restarted with another app
    await loadExtensions(app);
    content = await (PAGES.get(page) ?? pages.get(page) ?? unknownPage)(app, query, visit);
  } catch (error) {
    if (!visit.isCurrent()) return;
    if (isUpdate && error.status !== 401) {
      showFreshness("stale");
      return updateLater(visit, 0);
    }
    const title = { 404: "Not found", 401: "Signed out" }[error.status] ?? "This page cannot be shown";
    const again = h("div.row", h("button", { onclick: refresh }, "Try again"), query.key && link(href("search", { text: query.key }), "Search for this key"));
    content = [heading(title), failure("What went wrong", error, again)];
    visit.isLive = false;
  }
  if (!visit.isCurrent()) return;
  const drawn = h("div", content);
  if (isUpdate && (isInUse() || drawn.textContent === previous.text)) {
    visit.text = previous.text;
    visit.isLive ||= drawn.textContent !== previous.text; // the change is yet to be shown
  } else {
    visit.text = drawn.textContent;
    if (!isUpdate) drawFrame(app, page, query);
    replacePage([...drawn.childNodes], previous?.subject === subject, isUpdate);
    if (query.after !== previous?.after) main.querySelector(".paged")?.scrollIntoView({ block: "start" });
  }
  visit.after = query.after;
  showFreshness(visit.isLive ? "live" : "");
  if (visit.isLive) updateLater(visit, performance.now() - began);
}

/** On the same subject, the focus, the open details and the scroll position stay. */
function replacePage(nodes, isSameSubject, isUpdate) {
  const identify = (control) => control.name || control.textContent;
  const focused = main.contains(document.activeElement) && document.activeElement !== main && identify(document.activeElement);
  const open = [...main.querySelectorAll("details")].map((details) => details.open);
  fill(main, nodes);
  main.ariaBusy = "false";
  document.title = `${main.querySelector("h1").textContent} · inturn`;
  if (isSameSubject) {
    main.querySelectorAll("details").forEach((details, index) => (details.open = open[index] ?? details.open));
    if (focused) ([...main.querySelectorAll(CONTROLS)].find((control) => identify(control) === focused) ?? main).focus({ preventScroll: true });
  } else if (!isUpdate) {
    scrollTo(0, 0);
    if (!document.activeElement.matches("input")) main.focus({ preventScroll: true });
  }
}

/** Whether replacing the page would take something from under the user's hands. */
function isInUse() {
  const isTyping = main.contains(document.activeElement) && document.activeElement.matches("input, select, textarea");
  const busy = "dialog[open], main [aria-disabled=true], main :is(a, button):active, main .problems:not(:empty)";
  return isTyping || !getSelection().isCollapsed || document.querySelector(busy) !== null;
}

/** A page that is slow to read is read less often. A hidden tab reads nothing. */
function updateLater(visit, took) {
  setTimeout(() => {
    if (!visit.isCurrent()) return;
    if (document.hidden || isInUse()) updateLater(visit, 0);
    else show({ isUpdate: true });
  }, UPDATE_MILLISECONDS + 4 * Math.min(took, 10_000));
}

addEventListener("hashchange", () => show());
addEventListener("refresh", () => show());
document.getElementById("skip").addEventListener("click", () => main.focus());
guardAgainstDoubleClicks();
show();
