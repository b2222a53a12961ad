// How the inspector shows an order.

import { about, get } from "../api.js";
import { h } from "../dom.js";
import { addKind, addTones } from "../extensions.js";
import { reserver } from "../keeping/reserver.js";
import { refused } from "../sending.js";

const ORDER_CHECKS = 20;

addTones({ good: ["shipped"], busy: ["reserved"] });
addKind("order", {
  ...reserver,
  icon: "M8 2l5.5 3v6L8 14l-5.5-3V5zM2.5 5L8 8l5.5-3M8 8v6",
  parts: (app, { state }) => ({ isUnderWay: state.status === "reserving" }),
  verdict,
});

/** `Order.place` replies at once, and its outcome comes later, in its state. */
async function verdict(message) {
  if (message.handler !== "place") return null;
  for (let check = 0; check < ORDER_CHECKS; check++) {
    const { status, reason, line, short_by } = (await get(about("actors", message))).state;
    if (status === "refused") return refused(reason, { line, short_by });
    if (status !== "reserving") return ["good", "Done", h("p", `The order is ${status}.`)];
    await new Promise((resolve) => setTimeout(resolve, 250));
  }
  return ["busy", "Under way", h("p", "The order is not decided yet. Its page shows the outcome.")];
}
