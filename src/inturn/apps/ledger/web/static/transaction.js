// A transaction's legs and reversals.

import { h, soft } from "../dom.js";
import { amount, inWords, isZero, name, text, time } from "../format.js";
import { isUnderWay, reserverBadge, unbookedNotice } from "../keeping/reserver.js";
import { badge, card, empty, facts, notice, table } from "../parts.js";
import { actorLink, idLink, pairs, statusBadge } from "../receipts.js";
import { sendInDialog } from "../send.js";

export function transactionParts(app, actor) {
  const { state, transaction: { legs, reversals, has_older: hasOlder } } = actor;
  const unbooked = new Set(actor.unbooked.filter(({ handler, args }) => handler === "post" && !args.run).map(({ key }) => key));
  const side = (key, verb) => (key === null ? soft("outside the ledger") : h("span.pairs", actorLink({ type: "Account", key }), unbooked.has(key) && badge(`not ${verb} yet`, "busy")));
  const isPosted = state.status === "posted";
  const figure = (decimal) => (isZero(decimal) ? soft("–") : amount(decimal));
  const columns = [
    ["Leg", (leg) => soft(legs.indexOf(leg) + 1), "tight.not-on-phone"],
    ["From", (leg) => side(leg.source, "debited")],
    ["To", (leg) => side(leg.to, "credited")],
    ["Amount", (leg) => amount(leg.amount), "number"],
    isPosted && ["Reversed", (leg) => figure(leg.reversed), "number"],
    isPosted && ["Left", (leg) => figure(leg.left), "number"],
  ];
  const canReverse = !app.read_only && legs.some((leg) => !isZero(leg.left));
  const backFrom = ({ source, to, left }) => ({ label: [name(to ?? "outside", 40), " back to ", name(source ?? "outside", 40)], value: left });
  const reverse = () => sendInDialog(app, actor, "reverse", ["Reverse transaction ", text(actor.key, 80)], { amounts: legs.map(backFrom) });
  return {
    status: [reserverBadge(state), state.forced && badge("forced", "warn")],
    isUnderWay: isUnderWay(state),
    actions: [canReverse && h("button.primary", { onclick: reverse }, "Reverse…")],
    parts: [
      state.refusal && notice("warn", `Refused: ${inWords(state.refusal.code).toLowerCase()}`, h("p", "No leg was booked. ", pairs(state.refusal.details))),
      unbookedNotice(actor),
      state.date && card(null, facts(["Date", state.date], state.memo && ["Memo", text(state.memo)])),
      card("Legs", legs.length ? table(columns, legs, "wide") : empty("Nothing was posted under this id")),
      (reversals.length > 0 || hasOlder) && reversalsCard(reversals, hasOlder),
    ],
  };
}

export function legAmounts(amounts) {
  if (amounts.every(isZero)) return soft("nothing");
  return h("span.pairs", amounts.map((decimal, leg) => !isZero(decimal) && h("span", soft(`leg ${leg + 1} `), amount(decimal))));
}

function reversalsCard(reversals, hasOlder) {
  const amounts = ({ reply, args }) => {
    const each = reply ?? args.amounts;
    return h("span.pairs", each ? legAmounts(each) : "all that was left", args.force && badge("forced", "warn"));
  };
  const columns = [
    ["Id", idLink, "tight.lead"],
    ["Amounts", amounts],
    ["Memo", ({ args }) => text(args.memo ?? "")],
    ["Outcome", ({ status, refusal }) => h("span.pairs", statusBadge(status), refusal && [text(inWords(refusal.code)), pairs(refusal.details)])],
    ["Time", (receipt) => soft(time(receipt.at)), "tight"],
  ];
  return card("Reversals", table(columns, reversals, "wide"), hasOlder && soft("the latest; the history has all"));
}
