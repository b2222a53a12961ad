// How the inspector shows an order, and the stock's levels.

import { h } from "../dom.js";
import { addKind, addPage, addReports, addTones } from "../extensions.js";
import { amount, isZero } from "../format.js";
import { reserver } from "../keeping/reserver.js";
import { figureColumn, holderLink, REPORT_ICON, sheetPage, textColumn, totalsFilters } from "../keeping/sheet.js";
import { orderParts } from "./order.js";

addTones({ good: ["shipped"], busy: ["reserved"] });
addKind("order", {
  ...reserver("reserved", "shipped", "refused", "expired"),
  icon: "M8 2l5.5 3v6L8 14l-5.5-3V5zM2.5 5L8 8l5.5-3M8 8v6",
  parts: orderParts,
});

const levelsPage = (_, query) =>
  sheetPage(query, {
    page: "levels",
    route: "stock/totals",
    title: "Stock levels",
    about: "Each product's level at each location, and how much of it is not reserved.",
    filters: totalsFilters(query, "Location", "Highest level first"),
    columns: [
      ["Product", (row) => holderLink("Product", row.product, row.location), "lead"],
      textColumn("location"),
      ...["level", "reserved"].map(figureColumn),
      ["Available", ({ available }) => h(`span.${isZero(available) ? "run-out" : ""}`, amount(available)), "number"],
    ],
  });

addPage("levels", levelsPage);
addReports((app) => (app.has_stock ? [{ icon: REPORT_ICON, label: "Stock levels", page: "levels" }] : []));
