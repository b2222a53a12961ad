// Making elements. Text only ever enters the page as a text node.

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
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false && child !== ""));
  return element;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, children);
}

/** The address of a page. Empty members of the query are left out. */
export function href(page, query = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null && value !== ""));
  return `#/${page}${search.size ? `?${search}` : ""}`;
}

export const link = (to, ...children) => h("a", { href: to }, children);
export const soft = (...children) => h("span.soft", children);
export const refresh = () => dispatchEvent(new Event("refresh"));
/** Read the page anew, and show this notice of what was just done above it. */
export const announce = (news) => dispatchEvent(new CustomEvent("refresh", { detail: news }));

/** Go to an address, and read it anew if it is the present one. */
export function go(address) {
  if (location.hash === address) refresh();
  else location.hash = address;
}

/** Without a byte-order mark, Excel reads a CSV file in the system's own encoding. */
export const downloadCsv = (blob, name) => download(new Blob(["\ufeff", blob], { type: "text/csv" }), name);

export function download(blob, name) {
  const url = URL.createObjectURL(blob);
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
