// The pages of the balances and the trial balance.

import { soft } from "../dom.js";
import { figureColumn, holderLink, sheetPage, textColumn, totalsFilters } from "../keeping/sheet.js";

const OTHER_ROWS = { outside: "Outside the ledger", in_flight: "On its way between accounts" };

const account = ["Account", (row) => (row.account ? holderLink("Account", row.account, row.currency) : soft(OTHER_ROWS[row.kind])), "lead"];
const columnsOf = (...figures) => ({
  columns: [account, textColumn("currency"), ...figures.map(figureColumn)],
  sumColumns: [textColumn("currency", "lead"), ...figures.map(figureColumn)],
});

export const balancesPage = (_, query) =>
  sheetPage(query, {
    page: "balances",
    route: "ledger/totals",
    title: "Balances",
    about: "Each account's balance, and how much of it is held.",
    filters: totalsFilters(query, "Currency", "Highest balance first"),
    ...columnsOf("balance", "held", "available"),
  });

export const trialBalancePage = (_, query) =>
  sheetPage(query, {
    page: "trial-balance",
    route: "ledger/trial-balance",
    title: "Trial balance",
    about: "Every account's debits and credits. Each currency's balances sum to zero.",
    ...columnsOf("debits", "credits", "balance"),
  });
