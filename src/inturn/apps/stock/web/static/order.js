// An order's lines.

import { h, soft } from "../dom.js";
import { amount, inWords, isZero, text, time } from "../format.js";
import { isUnderWay, reserverBadge, unbookedNotice } from "../keeping/reserver.js";
import { card, empty, facts, notice, table } from "../parts.js";
import { actorLink } from "../receipts.js";

export function orderParts(_, actor) {
  const { state } = actor;
  const lines = Object.entries(state.lines);
  const product = (key) => actorLink({ type: "Product", key });
  const shipped = ([key, whole]) => (state.status === "shipped" ? whole : (state.shipped[key] ?? "0"));
  const columns = [
    ["Product", ([key]) => product(key), "lead"],
    ["Ordered", ([, whole]) => amount(whole), "number"],
    ["Shipped", (line) => (isZero(shipped(line)) ? soft("–") : amount(shipped(line))), "number"],
  ];
  const where = state.line && [" It was refused at ", product(state.line), state.short_by && `, which was short by ${amount(state.short_by)}`, "."];
  return {
    status: reserverBadge(state),
    isUnderWay: isUnderWay(state),
    parts: [
      state.status === "refused" && notice("warn", `Refused: ${inWords(state.reason).toLowerCase()}`, h("p", "No line was shipped.", where)),
      unbookedNotice(actor),
      state.date && card(null, facts(["Date", state.date], state.memo && ["Memo", text(state.memo)], state.status === "reserved" && state.expires && ["Expires", time(state.expires)])),
      card("Lines", lines.length ? table(columns, lines) : empty("Nothing was ordered under this number")),
    ],
  };
}
