// What an app adds to the inspector. Each extension's `main.js` is loaded once, and calls the `add` functions.

import { h } from "./dom.js";

/** By the first part of the address. Each is `async (app, query, visit) => nodes`. */
export const pages = new Map();
/** Each is `app => [{icon, label, page, query}]`, for the menu's "Actions". An icon is the path of a 16 by 16 SVG. */
export const actions = [];
/** The same for its "Reports". */
export const reports = [];
const kinds = new Map();
const tones = new Map();
const loaded = new Map();

export const addPage = (name, page) => pages.set(name, page);
export const addActions = (list) => actions.push(list);
export const addReports = (list) => reports.push(list);

/**
 * How the types with this `kind` are shown. Every member is optional.
 *
 * - `icon`
 * - `summary(type)`: the columns for a list of keys, as `[title, actor => cell, style, field to sort by]`.
 * - `views(type)`: `[label, query]` for the usual ways to filter and sort that list.
 * - `badge(state)`: shown beside a key.
 * - `parts(app, actor, query, problem)`: `{status, parts, actions, isUnderWay}` for an actor's page.
 * - `view`: what that page calls the part that stands in place of the history.
 * - `trims`: whether outer spaces in a typed argument are mistakes.
 * - `replyLabel(type, handler)`: what a reply means.
 * - `reply(receipt)`: what to show in place of a reply.
 * - `verdict(receipt)`: `[tone, title]` where "Done" or "Under way" would mislead.
 * - `isDueAgain(type, message)`: resolves to whether a message that has had its turn is a new act if it is typed again.
 * - `doubt(app, message, args)`: resolves to `[question, nodes, yes]` if the user must confirm a new message.
 */
export const addKind = (name, kind) => kinds.set(name, kind);
export const kindOf = (type) => kinds.get(type?.kind) ?? {};

/** The statuses that are `good`, `warn`, `bad` and `busy`. */
export function addTones(byTone) {
  for (const [tone, statuses] of Object.entries(byTone)) statuses.forEach((status) => tones.set(status, tone));
}

export const toneOf = (status) => tones.get(status) ?? "";

export function loadExtensions(app) {
  const load = ({ name, has_style: hasStyle }) => {
    const style = hasStyle && new Promise((resolve) => document.head.append(h("link", { rel: "stylesheet", href: `static/${name}/style.css`, onload: resolve, onerror: resolve })));
    // A browser remembers a failed import until the page is loaded again.
    const script = import(`./${name}/main.js`).catch((error) => Promise.reject(new Error(`Reload this page. A part of it was not loaded: ${error.message}`)));
    return Promise.all([style, script]);
  };
  for (const extension of app.extensions) if (!loaded.has(extension.name)) loaded.set(extension.name, load(extension));
  return Promise.all(app.extensions.map(({ name }) => loaded.get(name)));
}
