// The parts that pages are made of. Text only ever enters the page as a text node.

/** `h("p.soft", {title: "…"}, "text", child)`. Children that are null, undefined or false are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (typeof value === "function") element.addEventListener(name.slice(2), value);
      else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
    }
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export const href = (page, query) => `#/${page}${query ? `?${new URLSearchParams(query)}` : ""}`;
export const link = (to, ...children) => h("a", { href: to }, children);
export const soft = (...children) => h("span.soft", children);
export const count = (number) => number.toLocaleString("en");
export const plural = (number, word) => `${count(number)} ${word}${number === 1 ? "" : "s"}`;
export const badge = (word, tone = "") => h(`span.badge.${tone}`, word);
export const empty = (title, ...more) => h("p.empty", h("strong", title), more);
export const refresh = () => dispatchEvent(new Event("refresh"));

/** Users' text: isolated, so that it cannot reorder its neighbours, and with control characters spelled out. */
export function text(value, longest = Infinity) {
  const cut = value.length > longest ? `${value.slice(0, longest)}…` : value;
  const hidden = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
  return h("bdi", cut.replace(hidden, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`));
}

/** A decimal string with its thousands marked. It never passes through a float. */
export function amount(decimal) {
  return decimal.replace(/^-?\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

export function time(iso) {
  const local = new Date(iso).toLocaleString("sv"); // year first, 24 hours
  return h("time", { datetime: iso, title: iso }, local);
}

export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.round(seconds / size)} ${unit}`;
}

export function heading(title, { above, below, actions } = {}) {
  return h(
    "div.heading",
    h("div", above && h("div.soft", above), h("h1", title), below && h("p.soft", below)),
    h("div.row", actions),
  );
}

export function card(title, body, aside) {
  return h("section.card", title && h("header", h("h2", title), aside), body);
}

export function notice(tone, title, ...more) {
  return h(`div.notice.${tone}`, { role: tone === "bad" ? "alert" : "status" }, h("strong", title), more);
}

export const failure = (title, error, ...more) => notice("bad", title, h("p", error.message), more);

export function figures(...items) {
  const one = ({ name, value, note, tone = "" }) => h(`div.${tone}`, h("dt", name), h("dd", value), note && h("dd", note));
  return h("dl.figures", items.filter(Boolean).map(one));
}

export function facts(...pairs) {
  return h("dl.facts", pairs.filter(Boolean).map(([name, value]) => [h("dt", name), h("dd", value)]));
}

/** Columns are `[title, item => cell, "class.class"]`. */
const row = (columns, item) => h("tr", columns.map(([, cell, style = ""]) => h(`td.${style}`, cell(item))));

export function table(columns, items) {
  const head = columns.map(([title, , style = ""]) => h(`th.${style}`, { scope: "col" }, title));
  return h("div.scroll", h("table", h("thead", h("tr", head)), h("tbody", items.map((item) => row(columns, item)))));
}

export function pagedTable(columns, page, load) {
  const whole = table(columns, page.items);
  return [whole, more(page, load, whole.querySelector("tbody"), (item) => row(columns, item))];
}

/** A button that appends the next page to `list`, and hands the focus to its first item. */
export function more(page, load, list, render) {
  if (page.next === null) return null;
  const problem = h("div.stack");
  const show = async () => {
    page = await load(page.next);
    const added = page.items.map(render);
    list.append(...added);
    added[0]?.querySelector("a")?.focus();
    if (page.next === null) footer.remove();
  };
  const footer = h("div.more.stack", h("div", action("Show more", show, problem)), problem);
  return footer;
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

export function ask(title, question, yes) {
  const answer = (label, style, value) => h(`button.${style}`, { onclick: () => dialog.close(value) }, label);
  const dialog = h(
    "dialog",
    { "aria-label": title },
    h("div.stack", h("h2", title), h("p", question), h("div.row", answer("Cancel", "", ""), answer(yes, "danger", "yes"))),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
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

export const refreshButton = () => h("button", { onclick: refresh, "data-keeps-focus": "refresh" }, "Refresh");
