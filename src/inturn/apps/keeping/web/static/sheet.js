// A report's page: its filters, its sums, a page of its rows, and all of it as CSV.

import { get, request } from "../api.js";
import { downloadCsv, go, h, href, link, soft } from "../dom.js";
import { amount, inWords, isZero, name, plural } from "../format.js";
import { action, card, empty, failure, field, form, heading, pager, refreshButton, select, table } from "../parts.js";
import { actorHref } from "../receipts.js";

export const REPORT_ICON = "M2.5 3h11v10h-11zM2.5 6.5h11M6.5 3v10";

export const figureColumn = (member) => [inWords(member), (row) => (isZero(row[member]) ? soft(amount(row[member])) : amount(row[member])), "number"];
export const textColumn = (member, style) => [inWords(member), (row) => (row[member] ? name(row[member], 60) : soft("none")), style];

/** The same key as `make_key` gives. */
export function holderLink(type, holder, qualifier) {
  const key = qualifier || holder.includes("|") ? `${holder}|${qualifier.replaceAll("%", "%25").replaceAll("|", "%7C")}` : holder;
  return link(actorHref({ type, key }), name(holder, 80));
}

/** The filters of a table of totals. `query` has their values. */
export const totalsFilters = (query, qualifier, most) => [
  field(qualifier, h("input", { name: "qualifier", value: query.qualifier, placeholder: "all", spellcheck: "false" })),
  field("Available below", h("input", { name: "below", value: query.below, inputmode: "decimal", pattern: "\\s*-?\\d+(\\.\\d+)?\\s*", title: "Digits, such as 1250.50" })),
  field("Order", select([["", "By name"], ["most", most], ["least", "Least available first"]], query.order, { name: "order", onchange: ({ target }) => target.form.requestSubmit() })),
];

/** `page` is its name in the address, and `route` is the server's. `sumColumns` is for a report that has sums. */
export async function sheetPage(query, { page, route, title, about, filters, columns, sumColumns }) {
  const url = (members) => `inspector/${route}?${new URLSearchParams(Object.entries(members).filter(([member, value]) => value && member !== "before"))}`;
  const found = await get(url(query)).catch((error) => (error.status === 400 ? { error } : Promise.reject(error)));
  const typed = () => Object.fromEntries([...new FormData(bar)].map(([member, value]) => [member, value.trim()]));
  const day = field("At the end of", h("input", { type: "date", name: "as_of", value: query.as_of, max: "9999-12-31" }));
  const isFiltered = Object.keys(query).some((member) => !["after", "before"].includes(member));
  const bar = form(() => go(href(page, typed())), h("div.filters.even", day, filters, h("div.row", h("button", "Show"), isFiltered && link(href(page), "Clear"))));
  const problem = h("div.stack.problems");
  const save = async () => {
    if (!bar.reportValidity()) return;
    const asked = typed();
    downloadCsv(await (await request(url({ ...asked, format: "csv" }))).blob(), `${page}${asked.as_of ? `-${asked.as_of}` : ""}.csv`);
    if (Object.entries(asked).some(([member, value]) => value !== (query[member] ?? ""))) go(href(page, asked));
  };
  const { error, items, sums, count, next } = found;
  return [
    heading(title, { above: "Reports", below: about, actions: [refreshButton(), action("Download CSV", save, problem)] }),
    problem,
    h("div.sheet-filters", card(null, bar)),
    error ? failure("This report cannot be shown", error) : [
      sumColumns && sums.length > 0 && h("div.sheet-sums", card("Totals", table(sumColumns, sums, "wide"), soft(`of all ${plural(count, "row")}`))),
      h("div.paged", card(query.as_of ? `At the end of ${query.as_of}` : "Now", [
        items.length ? table(columns, items, "wide") : empty(isFiltered ? "Nothing matches" : "Nothing has been booked yet"),
        pager(page, query, next),
      ], soft(plural(count, "row")))),
    ],
  ];
}
