// How the inspector shows an account or a product.

import { addKind, addTones } from "../extensions.js";
import { amount, inWords } from "../format.js";
import { badge } from "../parts.js";
import { keeperParts } from "./statement.js";

const REPLY_IS_TOTAL = ["deposit", "withdraw", "transfer", "capture", "arrive", "depart", "move", "ship"];
const OTHER_REPLIES = new Map(Object.entries({ hold: "available", reserve: "available", release: "freed", count: "difference" }));

addTones({ good: ["applied"] });
addKind("keeper", {
  icon: "M2 4.5h12v8.5H2zM2 4.5l9-2v2M11 8.8h.5",
  summary: ({ words }) => [[inWords(words.total), (state) => amount(state.total), "number"]],
  badge: (state) => state.frozen === true && badge("frozen", "busy"),
  parts: keeperParts,
  view: "statement",
  trims: true,
  replyLabel: ({ words }, handler) => (REPLY_IS_TOTAL.includes(handler) ? words.total : OTHER_REPLIES.get(handler)),
});
