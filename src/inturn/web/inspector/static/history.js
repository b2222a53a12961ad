// An actor's turns, and the filters that an extension's view of them may share.

import { fill, go, h, href, link, soft } from "./dom.js";
import { kindOf } from "./extensions.js";
import { count, plural, time } from "./format.js";
import { card, empty, field, form, notice, pager, select, table } from "./parts.js";
import { idLink, messageHref, outcome, pairs, typeOf } from "./receipts.js";

const FILTERS = ["since", "until", "show", "find"];

/** The members of an address that the server takes. */
export function filterOf(query) {
  const names = [...FILTERS, "order", "after", "view", "whole"];
  return Object.fromEntries(names.filter((name) => query[name]).map((name) => [name, query[name]]));
}

export const isFiltered = (query) => FILTERS.some((name) => query[name]);

/** `read()` gives the query as it is typed. If that is impossible, it says so in `problem`, and gives null. */
export function filterBar(query, findHint) {
  const problem = h("div.stack.padded.problems");
  const read = () => {
    const typed = { ...query, after: "", before: "", ...Object.fromEntries(new FormData(bar)) };
    const isReversed = typed.since && typed.until && typed.since > typed.until;
    fill(problem, isReversed && notice("bad", `The first day, ${typed.since}, is after the last, ${typed.until}`));
    return !isReversed && bar.reportValidity() ? typed : null;
  };
  const apply = () => {
    const typed = read();
    if (typed) go(href("actor", typed));
  };
  const day = (name) => h("input", { type: "date", name, value: query[name], max: "9999-12-31" });
  const bar = form(
    apply,
    h(
      "div.filters",
      field("Find", h("input", { type: "search", name: "find", value: query.find, placeholder: findHint })),
      field("From", day("since")),
      field("To", day("until")),
      field("Show", select([["", "All"], ["applied", "Applied"], ["refused", "Refused or failed"]], query.show, { name: "show", onchange: apply })),
      field("Order", select([["", "Newest first"], ["oldest", "Oldest first"]], query.order, { name: "order", onchange: apply })),
      h("div.row", h("button", "Filter"), isFiltered(query) && link(href("actor", { type: query.type, key: query.key, view: query.view, whole: query.whole }), "Clear")),
    ),
  );
  return { nodes: [bar, problem], read, problem };
}

export const messageColumns = [
  ["Message", (message) => link(messageHref(message), message.handler), "tight.lead"],
  ["Id", idLink, "tight"],
  ["Arguments", (message) => pairs(message.args)],
];

export function historyCard(app, actor, query) {
  const { items, next, read } = actor.history;
  const columns = [
    ["Turn", (receipt) => soft(count(receipt.turn)), "number.tight.not-on-phone"],
    ...messageColumns,
    ["Outcome", (receipt) => outcome(app, receipt)],
    ["Time", (receipt) => soft(time(receipt.at)), "tight"],
  ];
  const none = next ? empty(`None of these ${count(read)} turns matches`, "The next page searches further.") : empty(actor.turns ? "No turn here matches" : "No turns yet");
  const body = [
    (actor.turns > 5 || isFiltered(query)) && filterBar(query, "Id, message or argument").nodes,
    items.length ? table(columns, items, "wide") : none,
    pager("actor", query, next),
  ];
  const { view } = kindOf(typeOf(app, actor.type));
  const back = view && query.view && link(href("actor", { type: actor.type, key: actor.key }), `Show the ${view}`);
  const days = query.since || query.until ? "; the filter's days are in UTC" : "";
  return h("div.paged", card("History", body, h("div.row", back, soft(plural(actor.turns, "turn"), days))));
}
