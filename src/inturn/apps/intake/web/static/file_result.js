// What a file would do, the confirmation, and what it did.

import { confirm } from "../dialogs.js";
import { downloadCsv, h, href, soft } from "../dom.js";
import { toneOf } from "../extensions.js";
import { describeOptions } from "./file_options.js";
import { amount, count, inWords, plural, sentence, text } from "../format.js";
import { card, empty, figures, notice, table } from "../parts.js";
import { statusBadge } from "../receipts.js";

const kindCell = ({ kind, qualifier }) => [inWords(kind), " ", soft(text(qualifier))];
const readFrom = (mapping) => Object.entries(mapping).map(([role, source], index) => [index > 0 && "; ", `${role}: `, text(source)]);

/** Resolves to whether the user wants exactly this to move. */
export function confirmFile(book, name, result, options) {
  const moves = result.totals.filter((total) => total.new_rows);
  const chosen = describeOptions(options);
  const columns = [["Will move", kindCell], ["Rows", (total) => count(total.new_rows), "number"], ["Sum", (total) => amount(total.new_amount), "number"]];
  const [{ refused }, { replayed }] = [result.fresh, result.counts];
  const body = [
    moves.length ? card(null, table(columns, moves)) : h("p", "Nothing will move."),
    result.more_totals > 0 && h("p", `And ${plural(result.more_totals, "more total")}, for which there is no room here.`),
    refused > 0 && h("p", `${plural(refused, "row")} will be refused, and applying the file again does not retry a refused row.`),
    replayed > 0 && h("p", `${plural(replayed, "row")} ran before, and will not run again.`),
    h("div", h("strong", "Options"), chosen.length ? h("ul.plain", chosen.map(({ said }) => h("li", sentence(said)))) : h("p", "None")),
    h("div", h("strong", "Read as"), h("p", readFrom(result.mapping))),
    h("p.soft", "These figures are from the check. If others have moved something since, outcomes may differ."),
  ];
  return confirm(["Apply ", text(name, 80), ` to the ${book.name}?`], body, "Yes, apply it", { style: "primary" });
}

/** `apply` is given after a dry run. */
export function resultParts(book, name, { result, report, warnings }, apply) {
  const { ok, counts, fresh, totals, others, mapping } = result;
  const { replayed, applied, refused, ...rest } = counts;
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  const rows = applied + refused + sum(Object.values(rest));
  const toSend = fresh.applied + fresh.refused;
  const save = () => downloadCsv(report, `${name.replace(/\.\w+$/, "")}-${apply ? "dry-run" : "report"}.csv`);
  const checked = !ok ? "It cannot go through whole" : toSend ? "Ready to apply. Nothing has changed yet" : "Nothing in it is new";
  const done = [text(name), !ok ? " did not go through whole" : !toSend ? " had nothing new" : " was applied", ok && fresh.refused > 0 && `, with ${plural(fresh.refused, "row")} refused`];
  const buttons = h(
    "div.row",
    apply && toSend > 0 && h("button.primary", { onclick: apply }, `Apply ${plural(toSend, "row")}…`),
    h("button", { onclick: save }, "Download the report"),
    !apply && h("a.button", { href: href("keys", { type: book.type }) }, `See the ${book.holder}s`),
  );
  const figure = (name, number, status) => ({ name, value: count(number), tone: number ? toneOf(status) : "" });
  const totalColumns = [
    ["Kind", kindCell, "lead"],
    ["Rows", (total) => count(total.rows), "number"],
    ["In the file", (total) => amount(total.amount), "number"],
    [apply ? "Would move" : "Moved now", (total) => h("strong", amount(total.new_amount)), "number"],
  ];
  const rowColumns = [
    ["Row", ([row]) => count(row), "number.tight"],
    ["Id", ([, id]) => text(id, 40)],
    ["Status", ([, , status]) => statusBadge(status), "tight"],
    ["Reason", ([, , , reason]) => text(reason, 300)],
  ];
  const left = rows - applied;
  return [
    notice(
      !ok ? "bad" : apply ? "busy" : fresh.refused || !toSend ? "warn" : "good",
      apply ? checked : done,
      warnings.map((warning) => h("p", sentence(warning))),
      replayed > 0 && h("p", `${count(replayed)} of its rows ran before, and do not run again.`),
      apply && h("p", !mapping.balance ? "No column is read as a running balance, so none is checked." : `The running balances agree with the ${book.name}.`),
      buttons,
    ),
    figures(
      figure("Rows", rows),
      figure(apply ? "Would be applied" : "Applied now", fresh.applied, "applied"),
      figure(apply ? "Would be refused" : "Refused now", fresh.refused, "refused"),
      replayed > 0 && figure("Ran before", replayed),
      ...Object.entries(rest).map(([status, number]) => number > 0 && figure(status, number, status)),
    ),
    h(
      "div.stack",
      card("Totals", totals.length ? table(totalColumns, totals) : empty("No rows to add up")),
      left > 0 && card("Rows not applied", table(rowColumns, others, "wide"), left > others.length && soft(`the first ${others.length}; the report has all`)),
    ),
  ];
}
