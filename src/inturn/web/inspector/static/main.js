// Which page the address names, and keeping it current.

import { actorPage } from "./actor.js";
import { get } from "./api.js";
import { deadLettersPage } from "./dead_letters.js";
import { guardAgainstDoubleClicks } from "./dialogs.js";
import { fill, h, href, link, refresh } from "./dom.js";
import { loadExtensions, pages } from "./extensions.js";
import { drawFrame, showFreshness } from "./frame.js";
import { keysPage } from "./keys.js";
import { isInUse, keepCurrent } from "./live.js";
import { messagePage } from "./message.js";
import { overviewPage } from "./overview.js";
import { card, empty, failure, heading } from "./parts.js";
import { searchPage } from "./search.js";
import { sendPage } from "./send.js";
import "./workflow.js";

// Each is `async (app, query, visit) => nodes`. live.js says how a page asks to be kept current.
const PAGES = new Map([
  ["", overviewPage],
  ["search", searchPage],
  ["keys", keysPage],
  ["actor", actorPage],
  ["message", messagePage],
  ["dead-letters", deadLettersPage],
  ["send", sendPage],
]);
const CONTROLS = "a, button, input, select, summary, [tabindex='0']";

const main = document.querySelector("main");
let latest = null;

function unknownPage() {
  return [heading("No such page"), card(null, empty("This address names no page", link(href(""), "Go to the overview")))];
}

/** Reads and draws the page. An update that nobody asked for leaves the page as it is if it fails. */
async function show({ isUpdate = false, isMove = false, news = isUpdate && latest.news } = {}) {
  const [, page, search] = location.hash.match(/^#?\/?([^?]*)\??(.*)/);
  const query = Object.fromEntries(new URLSearchParams(search));
  const previous = latest;
  const subject = JSON.stringify([page, query.type, query.key, query.id, query.text]);
  const visit = (latest = { subject, news, isLive: false, isCurrent: () => latest === visit });
  const update = () => show({ isUpdate: true });
  if (!isUpdate) main.ariaBusy = "true";
  let app, content, began;
  try {
    app = await get("inspector/app"); // each time, since the server may have been restarted with another app
    await loadExtensions(app);
    began = performance.now();
    content = await (PAGES.get(page) ?? pages.get(page) ?? unknownPage)(app, query, visit);
  } catch (error) {
    if (!visit.isCurrent()) return;
    if (isUpdate && error.status !== 401) {
      showFreshness("stale");
      Object.assign(visit, { text: previous.text, after: previous.after, isLive: true, watched: null });
      return keepCurrent(visit, 0, update);
    }
    const title = { 404: "Not found", 401: "Signed out" }[error.status] ?? "This page cannot be shown";
    const again = h("div.row", h("button", { onclick: refresh }, "Try again"), query.key && link(href("search", { text: query.key }), "Search for this key"));
    content = [heading(title), failure("What went wrong", error, again)];
    Object.assign(visit, { isLive: false, watched: null });
  }
  if (!visit.isCurrent()) return;
  const drawn = h("div", content);
  if (news) drawn.firstChild.after(news.cloneNode(true));
  if (isUpdate && (isInUse() || drawn.textContent === previous.text)) {
    visit.text = previous.text;
    visit.isLive ||= drawn.textContent !== previous.text; // the change is yet to be shown
  } else {
    visit.text = drawn.textContent;
    if (!isUpdate) drawFrame(app, page, query);
    replacePage([...drawn.childNodes], previous?.subject === subject, isUpdate);
    if (isMove && history.state?.place) returnTo(history.state.place);
    else if (query.after !== previous?.after) startAt(main.querySelector(".paged"));
  }
  visit.after = query.after;
  showFreshness(visit.isLive || visit.watched?.isUnderWay ? "live" : "");
  keepCurrent(visit, began ? performance.now() - began : 0, update);
}

function startAt(part) {
  if (!part) return;
  part.tabIndex = -1;
  part.focus({ preventScroll: true });
  part.scrollIntoView({ block: "start" });
}

/** Back leads to the link that was followed. The browser cannot do that, since the page is drawn later. */
function notePlace({ target }) {
  const followed = target.closest("a[href^='#']");
  if (followed) history.replaceState({ ...history.state, place: { top: scrollY, link: followed.hash } }, "");
}

function returnTo({ top, link }) {
  scrollTo(0, top);
  [...main.querySelectorAll("a")].find(({ hash }) => hash === link)?.focus({ preventScroll: true });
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

history.scrollRestoration = "manual";
main.addEventListener("click", notePlace);
addEventListener("hashchange", () => show({ isMove: true }));
addEventListener("refresh", ({ detail }) => show({ news: detail }));
document.getElementById("skip").addEventListener("click", () => main.focus());
guardAgainstDoubleClicks();
show();
