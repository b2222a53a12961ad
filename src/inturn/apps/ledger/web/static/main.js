// How the inspector shows a transaction, and the ledger's reports.

import { h, soft } from "../dom.js";
import { addKind, addPage, addReports, addTones } from "../extensions.js";
import { isZero } from "../format.js";
import { doubtAboutKeys } from "../keeping/new_keys.js";
import { reserver } from "../keeping/reserver.js";
import { REPORT_ICON } from "../keeping/sheet.js";
import { balancesPage, trialBalancePage } from "./reports.js";
import { legAmounts, transactionParts } from "./transaction.js";

addTones({ good: ["posted"] });
addKind("transaction", {
  ...reserver("posted", "refused", "reserving"),
  icon: "M2.5 5.5h11l-3-3M13.5 10.5h-11l3 3",
  parts: transactionParts,
  reply: ({ handler, reply }) => handler === "reverse" && h("span.pairs", soft("reversed"), legAmounts(reply)),
  verdict: ({ handler, reply }) => handler === "reverse" && reply?.every(isZero) && ["warn", "Nothing was reversed"],
  doubt: (app, { handler }, { legs }) => handler === "post" && doubtAboutKeys(app, "Account", legs.flatMap(({ source, to }) => [source, to])),
});

addPage("balances", balancesPage);
addPage("trial-balance", trialBalancePage);
addReports((app) => (app.has_ledger ? [{ icon: REPORT_ICON, label: "Balances", page: "balances" }, { icon: REPORT_ICON, label: "Trial balance", page: "trial-balance" }] : []));
