// Searching for a key or a message's id. The server searches a part at a time, and the page says how far it has got.

import { get } from "./api.js";
import { fill, go, h, href, link, soft } from "./dom.js";
import { count, plural, text, time } from "./format.js";
import { keyCell, summaryOf } from "./keys.js";
import { action, card, empty, heading, notice, select, table } from "./parts.js";
import { actorLink, messageHref, outcome, pairs, typeOf } from "./receipts.js";

const MOST_LISTED = 200;

export async function searchPage(app, { text: wanted = "", type = "" }, visit) {
  if (!wanted.trim()) return [heading("Search"), card(null, empty("Type a key or an id in the box above"))];
  const keys = new Map();
  const messages = [];
  let [searched, next, hasMoreKeys, isStopped] = [0, {}, false, false];

  async function searchOn() {
    const found = await get(`inspector/search?${new URLSearchParams({ text: wanted, type, ...next })}`);
    for (const actor of found.keys) {
      if (keys.size < MOST_LISTED) keys.set(JSON.stringify([actor.type, actor.key]), actor);
      else hasMoreKeys = true;
    }
    messages.push(...found.messages);
    hasMoreKeys ||= found.more_keys > 0;
    searched += found.searched;
    next = found.next;
  }

  async function searchTheRest() {
    isStopped = false;
    const listed = messages.length;
    try {
      while (next && !isStopped && visit.isCurrent() && messages.length - listed < MOST_LISTED) {
        draw(true);
        await searchOn();
      }
    } finally {
      draw(false);
    }
  }

  function extent(isRunning) {
    const where = `${plural(searched, "key")}${type ? ` of ${type}` : ""}`;
    if (isRunning) return notice("busy", `Searching: ${where} so far`, h("div", h("button", { onclick: () => (isStopped = true) }, "Stop")));
    if (next) {
      const rest = action("Search the rest", searchTheRest, problem, "primary");
      return notice("warn", `Only the first ${where} were searched`, h("p", "The others may have it. Choosing a type makes the search shorter."), h("div", rest));
    }
    const unseen = app.sees_waiting
      ? "A key's very first message shows here once it has had its turn."
      : "On AWS, a message shows here once it has had its turn, and a new key a moment later.";
    const said = `Searched all ${where}. An id must match exactly. ${unseen}`;
    return keys.size || messages.length ? h("p.soft", said) : card(null, empty("No key and no handled message matches", said));
  }

  const [results, problem] = [h("div.stack"), h("div.stack")];
  const draw = (isRunning) => fill(results, messages.length > 0 && messagesCard(app, messages), keys.size > 0 && keysCard(app, [...keys.values()], hasMoreKeys), extent(isRunning));
  await searchOn();
  draw(false);
  const types = [["", "All types"], ...app.types.filter((each) => !each.internal).map(({ name }) => name)];
  const onchange = ({ target }) => go(href("search", { text: wanted, type: target.value }));
  return [heading(text(wanted.trim(), 120), { above: "Search", actions: select(types, type, { name: "type", "aria-label": "Type", onchange }) }), results, problem];
}

function messagesCard(app, messages) {
  const columns = [
    ["Message", (message) => link(messageHref(message), message.handler), "tight.lead"],
    ["To", (message) => [soft(`${message.type} `), actorLink(message)]],
    ["Arguments", (message) => pairs(message.args)],
    ["Outcome", (message) => outcome(app, message)],
    ["Time", (message) => soft(time(message.at)), "tight"],
  ];
  return card("Messages with this id", table(columns, messages, "wide"), soft(count(messages.length)));
}

function keysCard(app, actors, hasMore) {
  const summary = ({ type, state }) => state && h("span.pairs", summaryOf(typeOf(app, type)).slice(0, 2).map(([title, cell]) => h("span", soft(`${title.toLowerCase()} `), cell(state))));
  const columns = [["Key", (actor) => keyCell(app, actor), "lead"], ["Type", (actor) => actor.type], ["State", summary]];
  return card("Keys", table(columns, actors, "wide"), soft(hasMore ? "more match; type more of the key" : count(actors.length)));
}
