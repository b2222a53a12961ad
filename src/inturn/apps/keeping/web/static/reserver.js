// What transactions and orders have in common in the inspector.

import { h } from "../dom.js";
import { addTones } from "../extensions.js";
import { inWords } from "../format.js";
import { badge, notice } from "../parts.js";
import { brief, statusBadge, waitingList } from "../receipts.js";

addTones({ busy: ["reserving"] });

export const isUnderWay = (state) => state.status === "reserving" || Object.keys(state.runs).length > 0;

/** A status changes when the outcome is decided, which is before every key has booked its part. */
export function reserverBadge({ status, runs }) {
  const isBooking = (status === "posted" && 0 in runs) || (status === "shipped" && Object.keys(runs).length > 0);
  return isBooking ? badge("being booked", "busy") : statusBadge(status);
}

export const unbookedNotice = ({ unbooked }) =>
  unbooked.length > 0 && notice("busy", "Not booked everywhere yet", waitingList(unbooked), h("p", "It is decided, and each key books its part in its next turn. Open one to see why it waits."));

export const reserver = (...statuses) => ({
  summary: () => [
    ["Status", ({ state }) => reserverBadge(state), "tight", "status"],
    ["Date", ({ state }) => brief(state.date), "tight", "date"],
    ["Memo", ({ state }) => brief(state.memo), "", "memo"],
  ],
  views: () => statuses.map((status) => [inWords(status), { "is.status": status, order_by: "-date" }]),
  trims: true,
});
