// An account's or a product's figures, chart, holds and statement.

import { about, request } from "../api.js";
import { chart } from "../chart.js";
import { download, h, href, link, soft } from "../dom.js";
import { amount, count, inWords, isZero, localTime, name, plural, text } from "../format.js";
import { filterBar, filterOf, isFiltered } from "../history.js";
import { action, card, empty, figures, notice, pager, table } from "../parts.js";
import { actorLink, idLink, statusBadge } from "../receipts.js";

const OPERATIONS = {
  withdraw: "Withdrawal", credit: "Transfer", post: "Transaction", post_reserve: "Transaction", reverse: "Reversal",
  reverse_reserve: "Reversal", expire: "Expiry", open: "Terms set", arrive: "Arrival", depart: "Departure", reserve: "Reservation",
  ship: "Shipment", order_reserve: "Reserved for order", order_ship: "Shipped for order", order_release: "Released by order",
};

export function keeperParts(app, actor, query, problem) {
  const { words } = app.types.find(({ name }) => name === actor.type);
  const { statement, state, figures: now } = actor;
  const holds = Object.entries(state.holds);
  const overdraft = state.overdraft === null ? "no limit on overdraft" : state.overdraft && !isZero(state.overdraft) && `overdraft of ${amount(state.overdraft)}`;
  const tooLong = () => notice("", "This history is long", h("p", `Its statement is worked out from all ${count(actor.turns)} turns. `, link(href("actor", { ...query, after: "", whole: true }), "Read the statement")));
  const parts = [
    figures(
      { name: words.total, value: amount(now.total), note: overdraft, tone: now.total.startsWith("-") ? "warn" : "" },
      { name: words.held, value: amount(now.held), note: holds.length > 0 && plural(holds.length, words.hold) },
      { name: "Available", value: amount(now.available) },
    ),
    h("div.columns.uneven", statement?.points.length > 1 && chartCard(words, statement.points), holds.length > 0 && holdsCard(words, holds)),
    statement ? statementCard(words, actor, query, problem) : !query.view && tooLong(),
  ];
  return { parts };
}

function chartCard(words, points) {
  const marks = points.map(({ number, date, total, operation }) => ({
    x: number,
    y: Number(total),
    label: date,
    says: `${date}, ${operationName(operation).toLowerCase()}: ${amount(total)}`,
  }));
  const title = `${inWords(words.total)} after each movement`;
  return card(title, chart("steps", title, marks, plural(points.at(-1).number, "movement")));
}

function holdsCard(words, holds) {
  const expiry = ([, [, expires]]) => (!expires ? soft("never") : Date.parse(expires) < Date.now() ? soft("expired") : localTime(expires).slice(0, 16));
  const columns = [["Name", ([hold]) => name(hold, 40), "lead"], [words.amount, ([, [held]]) => amount(held), "number"], ["Expires", expiry, "tight"]];
  return card(`Open ${words.hold}s`, h("div.short", table(columns, holds)));
}

const operationName = (operation) => (Object.hasOwn(OPERATIONS, operation) ? OPERATIONS[operation] : inWords(operation));

function statementCard(words, actor, query, problem) {
  const { items, next, matches, sums } = actor.statement;
  const columns = [
    ["Date", (line) => h("span", { title: `Handled ${localTime(line.at)}` }, line.date), "tight.date"],
    ["Details", (line) => details(actor.type, line), "details"],
    ["Id", (line) => idLink({ ...actor, id: line.id }), "tight.reference"],
    [words.amount, (line) => change(words, line), "number.change"],
    [words.total, (line) => amount(line.total), "number.total"],
  ];
  const save = async () => {
    const response = await request(about("inspector/statement", actor, filterOf(query)));
    download(await response.blob(), `${actor.key.replace(/[^\p{L}\p{N}]+/gu, "-")}-statement.csv`);
  };
  const sum = (label, value) => h("span", soft(`${label} `), amount(value));
  const body = [
    filterBar(query, "Id, memo, name or amount"),
    items.length ? table(columns, items, "statement") : empty(isFiltered(query) ? "No line matches" : "No lines yet"),
    h("div.more.pairs.sums", soft(query.since || query.until ? "Whole period:" : "All time:"), sum("opening", sums.opening), sum("in", sums.in), sum("out", sums.out), sum("closing", sums.closing)),
    pager("actor", query, next),
  ];
  const everyTurn = link(href("actor", { type: actor.type, key: actor.key, view: "history" }), "Every turn");
  return h("div.paged", card(["Statement ", soft(plural(matches, "line"))], body, h("div.row.spaced", everyTurn, action("Download CSV", save, problem))));
}

function details(type, line) {
  const { operation, counterparty, status, reason, memo } = line;
  const owner = /^(post|reverse)(_|$)/.test(operation) ? "Transaction" : operation.startsWith("order_") && "Order";
  const isIncoming = operation === "credit" || (!isZero(line.change) && !line.change.startsWith("-"));
  const what = h(
    "div",
    h("strong", operationName(operation)),
    line.name && [" ", owner ? actorLink({ type: owner, key: line.name }) : name(line.name, 60)],
    counterparty && [isIncoming ? " from " : " to ", actorLink({ type, key: counterparty })],
  );
  const why = status !== "applied" && h("span.pairs", statusBadge(status), text(status === "refused" ? inWords(reason) : reason, 200));
  return [what, why, memo && h("div.soft", text(memo))];
}

/** What moved, with its sign. An amount that was only set aside, freed or asked for says so. */
function change(words, line) {
  const { operation, status } = line;
  if (!isZero(line.change)) return line.change.startsWith("-") ? h("span", amount(line.change)) : h("span.incoming", `+${amount(line.change)}`);
  if (line.amount === null) return soft("–");
  if (status !== "applied") return h("s.soft", amount(line.amount));
  const label = /release|expire/.test(operation) ? "freed" : /hold|reserve/.test(operation) ? words.held : operation === "count" ? "counted" : "";
  return soft(`${amount(line.amount)} ${label}`);
}
