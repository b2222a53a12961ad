// Searching for a key or a message's id. The server searches a part at a time, and the page says how far it has got.

import { get } from "./api.js";
import { fill, go, h, href, link, soft } from "./dom.js";
import { count, plural, text, time } from "./format.js";
import { keyCell, summaryOf } from "./keys.js";
import { action, card, empty, heading, notice, select, table } from "./parts.js";
import { actorLink, idLink, messageHref, outcome, pairs, typeOf } from "./receipts.js";

const MOST_LISTED = 200; // more messages than this are searched for only on request

export async function searchPage(app, { text: wanted = "", type = "" }, visit) {
  if (!wanted.trim()) return [heading("Search"), card(null, empty("Type a key or an id in the box above"))];
  const [keys, messages] = [new Map(), new Map()];
  const byKey = { route: "search", unit: "key", searched: 0, next: {} };
  const byTurn = { route: "search-histories", unit: "turn", searched: 0, next: {} };
  const withMoreKeys = []; // the queries that give the next keys of each step
  let isStopped = false;

  async function read(route, place) {
    const found = await get(`inspector/${route}?${new URLSearchParams({ text: wanted, type, ...place })}`);
    for (const actor of found.keys ?? []) keys.set(JSON.stringify([actor.type, actor.key]), actor);
    for (const message of found.messages) messages.set(JSON.stringify([message.type, message.key, message.id]), message);
    if (found.more_keys) withMoreKeys.push({ ...place, skip: (place.skip ?? 0) + found.keys.length });
    return found;
  }

  async function step(pass) {
    const { searched, next } = await read(pass.route, pass.next);
    Object.assign(pass, { searched: pass.searched + searched, next, hasBegun: true });
  }

  /** Where nothing has the exact id, another spelling of it is looked for unasked. */
  async function stepOn(pass) {
    await step(pass);
    if (pass === byKey && !byKey.next && !keys.size && !messages.size) await step(byTurn);
  }

  async function searchTheRest(pass) {
    isStopped = false;
    const listed = messages.size;
    try {
      while (pass.next && !isStopped && visit.isCurrent() && messages.size - listed < MOST_LISTED) {
        draw(pass);
        await stepOn(pass);
      }
    } finally {
      draw();
    }
  }

  async function moreKeys() {
    await read(byKey.route, withMoreKeys[0]);
    withMoreKeys.shift();
    draw();
    results.querySelector(".more button")?.focus();
  }

  function extent(running) {
    const where = ({ searched, unit }) => `${plural(searched, unit)}${type ? ` of ${type}` : ""}`;
    if (running) return notice("busy", `Searching: ${where(running)} so far`, h("div", h("button", { onclick: () => (isStopped = true) }, "Stop")));
    const open = [byKey, byTurn].find(({ hasBegun, next }) => hasBegun && next);
    if (open) {
      const title = `Only the first ${where(open)} were searched${open === byTurn ? " for other spellings of the id" : ""}`;
      const rest = action("Search the rest", () => searchTheRest(open), problem, "primary");
      return notice("warn", title, h("p", "The others may have it. Choosing a type makes the search shorter."), h("div", rest));
    }
    const unseen = app.sees_waiting
      ? "A key's very first message shows here once it has had its turn."
      : "On AWS, a message shows here once it has had its turn, and a new key a moment later.";
    const said = `Searched all ${where(byKey)}${byTurn.hasBegun ? " and their histories" : ", and for exactly this id"}. ${unseen}`;
    if (!keys.size && !messages.size) return card(null, empty("No key and no handled message matches", said));
    return h("div.row", soft(said), !byTurn.hasBegun && action("Search for ids that contain it", () => searchTheRest(byTurn), problem));
  }

  function draw(running) {
    const actors = [...keys.values()].sort((a, b) => a.rank - b.rank);
    const more = withMoreKeys.length > 0 && h("div.more", action("Show more keys", moreKeys, problem));
    fill(results, messages.size > 0 && messagesCard(app, [...messages.values()]), keys.size > 0 && keysCard(app, actors, more), extent(running));
  }

  const [results, problem] = [h("div.stack"), h("div.stack")];
  await stepOn(byKey);
  draw();
  const types = [["", "All types"], ...app.types.filter((each) => !each.internal).map(({ name }) => name)];
  const onchange = ({ target }) => go(href("search", { text: wanted, type: target.value }));
  return [heading(text(wanted.trim(), 120), { above: "Search", actions: select(types, type, { name: "type", "aria-label": "Type", onchange }) }), results, problem];
}

function messagesCard(app, messages) {
  const columns = [
    ["Message", (message) => link(messageHref(message), message.handler), "tight.lead"],
    ["Id", idLink, "tight"],
    ["To", (message) => [soft(`${message.type} `), actorLink(message)]],
    ["Arguments", (message) => pairs(message.args)],
    ["Outcome", (message) => outcome(app, message)],
    ["Time", (message) => soft(time(message.at)), "tight"],
  ];
  return card("Messages with this id", table(columns, messages, "wide"), soft(count(messages.length)));
}

function keysCard(app, actors, more) {
  const summary = (actor) => actor.state && h("span.pairs", summaryOf(typeOf(app, actor.type)).slice(0, 3).map(([title, cell]) => h("span", soft(`${title.toLowerCase()} `), cell(actor))));
  const columns = [["Key", (actor) => keyCell(app, actor), "lead"], ["Type", (actor) => actor.type], ["State", summary]];
  return card("Keys", [table(columns, actors, "wide"), more], soft(more ? `the best ${count(actors.length)}` : count(actors.length)));
}
