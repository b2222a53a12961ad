// The parts that pages are made of: headings, cards, notices, figures and tables.

import { fill, h, href, refresh, soft } from "./dom.js";

export const badge = (word, tone = "") => h(`span.badge.${tone}`, word);
export const empty = (title, ...more) => h("p.empty", h("strong", title), more);
export const refreshButton = () => h("button", { onclick: refresh }, "Refresh");

export function heading(title, { above, beside, below, actions } = {}) {
  return h(
    "div.heading",
    h("div", above && h("div.soft", above), h("div.row", h("h1", title), beside), below && h("p.soft", below)),
    h("div.row", actions),
  );
}

export function card(title, body, aside) {
  return h("section.card", title && h("header", h("h2", title), aside), body);
}

export function notice(tone, title, ...more) {
  return h(`div.notice.${tone}`, { role: title && (tone === "bad" ? "alert" : "status") }, title && h("strong", title), more);
}

export const failure = (title, error, ...more) => notice("bad", title, h("p", error.message), more);

export function figures(...items) {
  const one = ({ name, value, note, tone = "" }) => h(`div.${tone}`, h("dt", name), h("dd", value), note && h("dd", note));
  return h("dl.figures", items.filter(Boolean).map(one));
}

export function facts(...pairs) {
  return h("dl.facts", pairs.filter(Boolean).map(([name, value]) => [h("dt", name), h("dd", value)]));
}

/** Columns are `[title, item => cell, "class.class", what to show as its head]`. On a phone, the rows of a `wide` table become blocks. */
export function table(columns, items, style = "") {
  const shown = columns.filter(Boolean);
  const head = shown.map(([title, , style = "", own]) => h(`th.${style}`, { scope: "col" }, own || title));
  const row = (item) => h("tr", shown.map(([title, cell, style = ""]) => h(`td.${style}`, { "data-label": title }, cell(item))));
  return h("div.scroll", h(`table.${style}`, h("thead", h("tr", head)), h("tbody", items.map(row))));
}

const PAGES_REMEMBERED = 10;

/** Links to other pages. The position is in the address, so Back and Refresh keep it. So are those of the pages before. */
export function pager(page, query, next, note) {
  if (!next && !query.after) return null;
  const before = query.after ? new URLSearchParams(query.before).getAll("p") : [];
  const to = (label, after, earlier = []) => {
    const kept = new URLSearchParams(earlier.slice(-PAGES_REMEMBERED).map((each) => ["p", each]));
    return h("a.button", { href: href(page, { ...query, after, before: String(kept) }) }, label);
  };
  return h(
    "div.more.row",
    query.after && to("First page", ""),
    before.length > 0 && to("Previous page", before.at(-1), before.slice(0, -1)),
    next && to("Next page", next, [...before, query.after ?? ""]),
    note && soft(note),
  );
}

/** A button that runs `work` one click at a time, and shows a failure in `place`. It keeps the focus meanwhile. */
export function action(label, work, place, style = "") {
  const button = h(`button.${style}`, { type: "button" }, label);
  button.addEventListener("click", async () => {
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true";
    fill(place);
    try {
      await work();
    } catch (error) {
      fill(place, failure("That did not work", error));
    } finally {
      button.ariaDisabled = null;
    }
  });
  return button;
}

let fields = 0;

export function field(label, control, hint) {
  const id = (control.id = `field-${++fields}`);
  if (hint) control.setAttribute("aria-describedby", `${id}-hint`);
  return h("div.field", h("label", { for: id }, label), control, hint && h("small", { id: `${id}-hint` }, hint));
}

/** Options are values, or `[value, label]`. */
export function select(options, chosen, attributes = {}) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  return h("select", attributes, pairs.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
}

export function form(submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return h("form", { onsubmit, autocomplete: "off" }, children);
}
