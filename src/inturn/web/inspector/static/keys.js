// The keys of a type, filtered and sorted by their fields. In the address, `is.FIELD=VALUE` is a condition.

import { get } from "./api.js";
import { go, h, href, link, soft } from "./dom.js";
import { kindOf } from "./extensions.js";
import { count, inWords, time } from "./format.js";
import { card, empty, failure, field, form, heading, pager, refreshButton, select, table } from "./parts.js";
import { actorBadge, actorLink, brief, typeOf } from "./receipts.js";

const FIELDS_LISTED = 4;
const IS = "is.";

/** The columns that sum up a type's state, as `[title, actor => cell, style, field]`. */
export function summaryOf(type) {
  return kindOf(type).summary?.(type) ?? type.fields.slice(0, FIELDS_LISTED).map((name) => [inWords(name), ({ state }) => brief(state[name]), "", name]);
}

export const keyCell = (app, actor) => h("span.pairs", actorLink(actor), actorBadge(actor), actor.state && kindOf(typeOf(app, actor.type)).badge?.(actor.state));

const conditionsOf = (query) => Object.entries(query).filter(([name]) => name.startsWith(IS)).map(([name, value]) => [name.slice(IS.length), value]);
const sortedBy = ({ order_by: order = "" }) => order.replace(/^-/, "");

export async function keysPage(app, query) {
  const { type: name = "", prefix = "" } = query;
  const conditions = conditionsOf(query);
  const asked = new URLSearchParams([
    ...["prefix", "order_by", "start", "stop", "after"].map((member) => [member, query[member] ?? ""]),
    ...conditions.map((pair) => ["where", pair.join("=")]),
  ]);
  // A value that does not fit its field must leave the filter there to be mended.
  const mendable = (error) => (error.status === 400 ? { error } : Promise.reject(error));
  const route = encodeURIComponent(name);
  const [findable, page] = await Promise.all([get(`inspector/fields/${route}`), get(`inspector/keys/${route}?${asked}`).catch(mendable)]);
  const type = typeOf(app, name);
  const fields = findable.filter((each) => !type.hidden.includes(each));
  const input = h("input", { type: "search", name: "prefix", value: prefix, placeholder: "Key starts with…", "aria-label": "Key starts with" });
  const find = form(() => go(href("keys", { type: name, prefix: input.value.trim() })), h("div.row", input, h("button", "Find")));
  const none = prefix
    ? empty("No key starts with exactly that", link(href("search", { text: prefix, type: name }), "Search for it anywhere in a key, in any letter case"))
    : conditions.length || query.start || query.stop ? empty("No key matches") : empty("No keys yet", "The first message to a key creates it.");
  const list = page.error ? h("div.padded", failure("This filter cannot be used", page.error)) : page.items.length ? keysTable(app, type, fields, query, page.items) : none;
  const canSend = !app.read_only && type.public.length > 0;
  return [
    heading(name, { above: "Actors", actions: [find, refreshButton(), canSend && h("a.button.primary", { href: href("send", { type: name }) }, "Send a message")] }),
    h("div.paged", card(null, [views(type, query), filterBar(fields, query), list, pager("keys", query, page.next)])),
  ];
}

function keysTable(app, type, fields, query, actors) {
  const sorted = sortedBy(query);
  const head = (title, name, style) => {
    // The longest wait has the lowest time.
    const isAge = name.endsWith("_since");
    const isDown = name === sorted ? query.order_by === name : style === "number" && !isAge;
    const bounds = name === sorted ? {} : { start: "", stop: "" };
    const to = href("keys", { ...query, ...bounds, prefix: "", after: "", before: "", order_by: isDown ? `-${name}` : name });
    return h(`a.${name === sorted ? "sorted" : ""}`, { href: to, title: "Sort by this" }, title, name === sorted && (isDown !== isAge ? " ↑" : " ↓"));
  };
  const values = summaryOf(type);
  const sortValue = ({ sorted_by: value }) => (sorted === "changed_at" && value ? time(value) : brief(value));
  if (sorted && sorted !== "key" && !values.some((column) => column[3] === sorted)) values.push([inWords(sorted), sortValue, "", sorted]);
  const columns = [
    ["Key", (actor) => keyCell(app, actor), "lead"],
    ...values.map(([title, cell, style, name]) => [title, (actor) => (actor.state ? cell(actor) : soft("unreadable")), style, fields.includes(name) && head(title, name, style)]),
    ["Turns", (actor) => soft(count(actor.turns)), "number.not-on-phone"],
  ];
  return table(columns, actors, values.length > 1 ? "wide" : "");
}

function views(type, query) {
  const own = kindOf(type).views?.(type) ?? [];
  if (!own.length) return null;
  const here = href("keys", { ...query, after: "", before: "" });
  const one = ([label, view]) => {
    const to = href("keys", { type: type.name, ...view });
    return h("a", { href: to, "aria-current": to === here && "true" }, label);
  };
  return h("div.views.row", [["All", {}], ...own].map(one));
}

function filterBar(fields, query) {
  const choices = fields.map((name) => [name, inWords(name)]);
  const line = (name, value) => h("input", { name, value, spellcheck: "false" });
  const apply = () => {
    const { where, value, sort, direction, start, stop, ...conditions } = Object.fromEntries(new FormData(bar));
    const order = (sort || direction || start || stop) && direction + (sort || "key");
    // An address has no empty members, so empty text cannot be asked for.
    go(href("keys", { type: query.type, ...conditions, ...(where && { [IS + where]: value.trim() }), order_by: order, start: start.trim(), stop: stop.trim() }));
  };
  const conditions = conditionsOf(query);
  const [chosen, wanted] = [select([["", ""], ...choices], "", { name: "where" }), line("value")];
  const oninput = () => (chosen.required = wanted.required = Boolean(chosen.value || wanted.value)); // both or neither
  const bar = form(
    apply,
    h(
      "div.filters.even",
      { oninput },
      conditions.map(([name, value]) => field(`${inWords(name)} is`, line(IS + name, value))),
      field(conditions.length ? "And where" : "Where", chosen),
      field("Equals", wanted),
      field("Sort by", select([["", "Key"], ...choices.filter(([name]) => name !== "key")], sortedBy(query), { name: "sort" })),
      field("Order", select([["", "Lowest first"], ["-", "Highest first"]], query.order_by?.startsWith("-") ? "-" : "", { name: "direction" })),
      field("At least", line("start", query.start)),
      field("Below", line("stop", query.stop)),
      h("div.row", h("button", "Filter"), (conditions.length > 0 || query.order_by) && link(href("keys", { type: query.type }), "Clear")),
    ),
  );
  return bar;
}
