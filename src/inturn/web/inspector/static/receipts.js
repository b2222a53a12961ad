// How actors, messages, outcomes and values are shown, on every page.

import { h, href, link, soft } from "./dom.js";
import { addTones, kindOf, toneOf } from "./extensions.js";
import { name, plain, plural, text } from "./format.js";
import { badge, facts } from "./parts.js";

const MEMBERS_LISTED = 50;
const WAITING_LISTED = 5;
const STATUS_WORDS = { dropped: "cancelled timer", deferred: "under way", dead: "dead letter", open: "waiting" };

addTones({
  good: ["done"],
  warn: ["refused", "timed_out", "expired", "full", "too_large"],
  bad: ["dead", "failed", "conflict"],
  busy: ["waiting", "deferred", "running", "open"],
});

export const statusBadge = (status) => badge(STATUS_WORDS[status] ?? status.replaceAll("_", " "), toneOf(status));
export const isOpen = ({ status }) => status === "waiting" || status === "deferred";
export const typeOf = (app, type) => app.types.find(({ name }) => name === type);

export const actorHref = ({ type, key }) => href("actor", { type, key });
export const actorLink = (actor) => link(actorHref(actor), name(actor.key, 80));
export const messageHref = ({ type, key, id }) => href("message", { type, key, id });
export const idLink = (message) => h("a.id", { href: messageHref(message) }, name(message.id, 24));

export function actorBadge(actor) {
  if (actor.halted) return badge("halted", "bad");
  return actor.paused ? badge("paused", "warn") : actor.why_waiting && badge("blocked", "warn");
}

/** A value in one line. */
export function brief(value) {
  const written = typeof value === "string" ? plain(value) : JSON.stringify(value);
  return isNothing(value) ? soft("–") : text(written, 80);
}

const isNothing = (value) => ['""', "{}", "[]", "null", undefined].includes(JSON.stringify(value));

/** A value in full. */
export function whole(value, isInner = false) {
  const members = !isInner && value && Object.getPrototypeOf(value) === Object.prototype ? Object.entries(value) : [];
  if (members.length > 0 && members.length <= MEMBERS_LISTED) {
    return facts(...members.map(([name, member]) => [text(name), whole(member, true)]));
  }
  if (typeof value === "string") return value ? text(plain(value)) : soft('""');
  const line = JSON.stringify(value);
  return line.length < 80 ? h("code", text(line)) : h("pre", JSON.stringify(value, null, 2));
}

export function pairs(object) {
  const given = Object.entries(object).filter(([, value]) => value !== null && value !== "");
  return h("span.pairs", given.map(([name, value]) => h("span", soft(text(name, 40)), " ", brief(value), " ")));
}

function replyLabel(app, receipt) {
  const type = typeOf(app, receipt.type);
  return kindOf(type).replyLabel?.(type, receipt.handler) ?? "reply";
}

export function reply(app, receipt, show = brief) {
  if (receipt.reply == null) return null;
  return kindOf(typeOf(app, receipt.type)).reply?.(receipt) || h("span", soft(`${replyLabel(app, receipt)} `), show(receipt.reply));
}

export function outcome(app, receipt) {
  const { status, refusal, failure } = receipt;
  const said = refusal ? [text(refusal.code), pairs(refusal.details)] : failure ? text((status === "skipped" && failure.original?.error) || failure.error, 200) : reply(app, receipt);
  return h("span.pairs", statusBadge(status), said);
}

/** A message in one line, such as "add to Cart ann". */
export const describe = (message) => h("span", h("strong", text(message.handler)), ` to ${message.type} `, h("strong", name(message.key, 80)));

/** Of a trace: what its first message has caused that should have run by now, and has not. */
export const unfinished = (steps) => steps.filter(({ depth, status, due }) => depth > 0 && (status === "dead" || (status === "waiting" && !due)));

export function waitingList(messages) {
  const one = (message) => h("li", link(messageHref(message), describe(message)), message.status === "dead" ? " has failed" : " has not run yet");
  const more = messages.length - WAITING_LISTED;
  return h("ul.plain", messages.slice(0, WAITING_LISTED).map(one), more > 0 && h("li", `and ${more} more`));
}

export function traceback({ error, traceback: frames, attempts, original }, open) {
  if (original) return [h("p", h("code", text(error)), soft(" It had failed with:")), ...traceback(original, open)];
  const summary = `Traceback${attempts ? `, after ${plural(attempts, "attempt")}` : ""}`;
  return [h("p", h("code", text(error))), frames && h("details", { open }, h("summary", summary), h("pre", frames))];
}
