// An account's or a product's figures, chart, holds and statement.

import { about, request } from "../api.js";
import { chart } from "../chart.js";
import { downloadCsv, go, h, href, link, soft } from "../dom.js";
import { amount, count, inWords, isZero, localTime, name, plural, text } from "../format.js";
import { filterBar, filterOf, isFiltered } from "../history.js";
import { action, badge, card, empty, figures, pager, table } from "../parts.js";
import { actorLink, idLink, statusBadge } from "../receipts.js";

const DAY_MILLISECONDS = 86_400_000;
const AXIS_MARKS = 48;

export function keeperParts(app, actor, query) {
  const { words } = app.types.find(({ name }) => name === actor.type);
  const { statement, state, figures: now } = actor;
  const holds = now.holds.map((hold) => [hold, state.holds[hold]]);
  const points = statement?.summary?.points ?? [];
  const overdraft = state.overdraft === null ? "no limit on overdraft" : state.overdraft && !isZero(state.overdraft) && `overdraft of ${amount(state.overdraft)}`;
  const parts = [
    figures(
      { name: words.total, value: amount(now.total), note: overdraft, tone: now.total.startsWith("-") ? "warn" : "" },
      { name: words.held, value: amount(now.held), note: holds.length > 0 && plural(holds.length, words.hold) },
      { name: "Available", value: amount(now.available) },
    ),
    h("div.columns.uneven", points.length > 1 && chartCard(words, points), holds.length > 0 && holdsCard(words, holds)),
    statement && statementCard(app, words, actor, query),
  ];
  return { parts, isUnderWay: statement?.items.some((line) => line.is_on_its_way) };
}

/** The axis is time, in days. A day's movements share its width. */
function chartCard(words, points) {
  const dayOf = (date) => Date.parse(date) / DAY_MILLISECONDS;
  const steps = [...Map.groupBy(points, ({ date }) => date)].flatMap(([date, ofDay]) =>
    ofDay.map(({ total, title }, index) => ({ x: dayOf(date) + index / ofDay.length, y: Number(total), says: `${date}, ${title.toLowerCase()}: ${amount(total)}` })),
  );
  const first = steps[0].x;
  const days = dayOf(points.at(-1).date) + 1 - first;
  const marks = Array.from({ length: AXIS_MARKS }, (_, index) => first + Math.floor((index * days) / AXIS_MARKS))
    .map((x) => ({ x, label: new Date(x * DAY_MILLISECONDS).toISOString().slice(0, 10) }));
  const title = `${inWords(words.total)} over time`;
  // A little room at the end, so that the last level can be seen.
  return card(title, chart("steps", title, steps, plural(points.at(-1).number, "movement"), { marks, end: first + days * 1.03 }));
}

function holdsCard(words, holds) {
  const expiry = ([, [, expires]]) => (!expires ? soft("never") : localTime(expires).slice(0, 16));
  const columns = [["Name", ([hold]) => name(hold, 40), "lead"], [words.amount, ([, [held]]) => amount(held), "number"], ["Expires", expiry, "tight"]];
  return card(`Open ${words.hold}s`, h("div.short", table(columns, holds)));
}

function statementCard(app, words, actor, query) {
  const { items, next, summary } = actor.statement;
  // A credit has an id of its own, but people know the payment by the payer's.
  const messageOf = (line) => (line.operation === "credit" && line.name ? { type: actor.type, key: line.counterparty, id: line.name } : { ...actor, id: line.id });
  const columns = [
    ["Date", (line) => h("span", { title: `Handled ${localTime(line.at)}` }, line.date), "tight.date"],
    ["Details", (line) => details(app, actor.type, line), "details"],
    ["Id", (line) => idLink(messageOf(line)), "tight.reference"],
    [words.amount, (line) => change(words, line), "number.change"],
    [words.total, (line) => amount(line.total), "number.total"],
  ];
  const filter = filterBar(query, "Id, memo, name or amount");
  const save = async () => {
    const typed = filter.read();
    if (!typed) return;
    const response = await request(about("inspector/statement", actor, filterOf(typed)));
    downloadCsv(await response.blob(), `${actor.key.replace(/[^\p{L}\p{N}]+/gu, "-")}-statement.csv`);
    if (["since", "until", "find"].some((name) => typed[name] !== (query[name] ?? ""))) go(href("actor", typed));
  };
  const sums = summary
    ? [soft(query.since || query.until ? "Whole period:" : "All time:"), Object.entries(summary.sums).map(([label, sum]) => h("span", soft(`${label} `), amount(sum)))]
    : [soft(`The sums and the chart need all ${count(actor.turns)} turns.`), link(href("actor", { ...query, whole: true }), "Work them out")];
  const body = [
    filter.nodes,
    items.length ? table(columns, items, "statement") : empty(isFiltered(query) ? "No line matches" : "No lines yet"),
    h("div.more.pairs.sums", sums),
    pager("actor", query, next),
  ];
  const everyTurn = link(href("actor", { type: actor.type, key: actor.key, view: "history" }), "Every turn");
  const title = ["Statement ", summary && soft(plural(summary.matches, "line"))];
  return h("div.paged", card(title, body, h("div.row.spaced", everyTurn, action("Download CSV", save, filter.problem))));
}

function details(app, type, line) {
  const { operation, counterparty, status, reason, memo } = line;
  // Where a subclass has a name of its own, one number can be two orders. The line's id then leads to the right one.
  const ownerKind = /^(post|reverse)(_|$)/.test(operation) ? "transaction" : operation.startsWith("order_") && "order";
  const owners = app.types.filter(({ kind }) => ownerKind && kind === ownerKind);
  const owner = owners.length === 1 && owners[0].name;
  const isIncoming = operation === "credit" || (!isZero(line.change) && !line.change.startsWith("-"));
  const other = counterparty && actorLink({ type, key: counterparty });
  const isRefusedThere = reason === "transaction_refused";
  const what = h(
    "div",
    h("strong", line.title),
    line.name && operation !== "credit" && [" ", owner ? actorLink({ type: owner, key: line.name }) : name(line.name, 60)],
    other && !isRefusedThere && [isIncoming ? " from " : " to ", other],
    reason === "forced" && status === "applied" && [" ", badge("forced", "warn")],
    line.is_on_its_way && [" ", badge("not credited yet", "busy")],
  );
  const said = h("span", text(line.why, 200), isRefusedThere && [" at ", other], line.short_by && `, short by ${amount(line.short_by)}`);
  return [what, status !== "applied" && h("span.pairs", statusBadge(status), said), memo && h("div.soft", text(memo))];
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
