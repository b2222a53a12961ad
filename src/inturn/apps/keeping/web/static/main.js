// How the inspector shows an account or a product.

import { addKind, addTones } from "../extensions.js";
import { amount, inWords, isZero } from "../format.js";
import { badge } from "../parts.js";
import { doubtAboutKeys } from "./new_keys.js";
import { keeperParts } from "./statement.js";

const REPLY_IS_TOTAL = ["deposit", "withdraw", "transfer", "capture", "arrive", "depart", "move", "ship"];
const OTHER_REPLIES = new Map(Object.entries({ hold: "available", reserve: "available", release: "freed", count: "difference" }));
// These set a condition, so the same one again does no harm.
const SETTINGS = ["freeze", "unfreeze", "open"];

addTones({ good: ["applied"] });
addKind("keeper", {
  icon: "M2 4.5h12v8.5H2zM2 4.5l9-2v2M11 8.8h.5",
  summary: ({ words, figure_fields: fields }) =>
    Object.entries(fields).map(([figure, field]) => [inWords(words[figure] ?? figure), ({ figures }) => amount(figures[figure]), "number", field]),
  badge: (state) => state.frozen === true && badge("frozen", "busy"),
  parts: keeperParts,
  view: "statement",
  trims: true,
  isDueAgain: (_, { handler }) => SETTINGS.includes(handler),
  doubt: (app, { type, key }, { to }) => doubtAboutKeys(app, type, [key, to]),
  verdict: ({ handler, reply }) => handler === "release" && reply !== null && isZero(reply) && ["warn", "Nothing was held under that name, so nothing was freed"],
  replyLabel: ({ words }, handler) => (REPLY_IS_TOTAL.includes(handler) ? words.total : OTHER_REPLIES.get(handler)),
});
