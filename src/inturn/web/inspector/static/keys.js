// The keys of a type.

import { get } from "./api.js";
import { go, h, href, link, soft } from "./dom.js";
import { kindOf } from "./extensions.js";
import { count, inWords } from "./format.js";
import { card, empty, form, heading, pager, refreshButton, table } from "./parts.js";
import { actorBadge, actorLink, brief, typeOf } from "./receipts.js";

const FIELDS_LISTED = 4;

/** The columns that sum up a type's state, as `[title, state => cell, style]`. */
export function summaryOf(type) {
  return kindOf(type).summary?.(type) ?? type.fields.slice(0, FIELDS_LISTED).map((name) => [inWords(name), (state) => brief(state[name])]);
}

export const keyCell = (app, actor) => h("span.pairs", actorLink(actor), actorBadge(actor), actor.state && kindOf(typeOf(app, actor.type)).badge?.(actor.state));

export async function keysPage(app, query) {
  const { type = "", prefix = "", after = "" } = query;
  const page = await get(`actors/${encodeURIComponent(type)}?${new URLSearchParams({ prefix, after })}`);
  const values = summaryOf(typeOf(app, type));
  const columns = [
    ["Key", (actor) => keyCell(app, actor), "lead"],
    ...values.map(([title, cell, style]) => [title, ({ state }) => (state ? cell(state) : soft("unreadable")), style]),
    ["Turns", (actor) => soft(count(actor.turns)), "number"],
  ];
  const input = h("input", { type: "search", name: "prefix", value: prefix, placeholder: "Key starts with…", "aria-label": "Key starts with" });
  const find = form(() => go(href("keys", { type, prefix: input.value.trim() })), h("div.row", input, h("button", "Find")));
  const none = prefix
    ? empty("No key starts with exactly that", link(href("search", { text: prefix, type }), "Search for it anywhere in a key, in any letter case"))
    : empty("No keys yet", "The first message to a key creates it.");
  const canSend = !app.read_only && typeOf(app, type).public.length > 0;
  return [
    heading(type, { above: "Actors", actions: [find, refreshButton(), canSend && h("a.button.primary", { href: href("send", { type }) }, "Send a message")] }),
    h("div.paged", card(null, [page.items.length ? table(columns, page.items, values.length > 1 ? "wide" : "") : none, pager("keys", query, page.next)])),
  ];
}
