// What transactions and orders have in common in the inspector.

import { addTones } from "../extensions.js";
import { brief, statusBadge } from "../receipts.js";

addTones({ busy: ["reserving"] });

export const reserver = {
  summary: () => [["Status", (state) => statusBadge(state.status), "tight"], ["Date", (state) => brief(state.date), "tight"], ["Memo", (state) => brief(state.memo)]],
  trims: true,
};
