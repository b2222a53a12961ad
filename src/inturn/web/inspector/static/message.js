// One message, with the tree of turns that it caused.

import { about, get } from "./api.js";
import { announce, h, link, soft } from "./dom.js";
import { count, duration, name, text, time } from "./format.js";
import { cancelButton, remedies, thenWarning } from "./operate.js";
import { badge, card, empty, facts, heading, notice, pager, refreshButton } from "./parts.js";
import { actorLink, isOpen, messageHref, outcome, pairs, reply, statusBadge, traceback, unfinished, waitingList, whole } from "./receipts.js";

const DEEPEST_INDENT = 12;

export async function messagePage(app, query, visit) {
  const { type = "", key = "", id = "", after = 0 } = query;
  const load = (more) => get(about("traces", { type, key }, { id, ...more }));
  const page = await load({ after });
  const [message] = (after ? await load({ limit: 1 }) : page).items;
  const { cause, refusal, failure, status } = message;
  const problem = h("div.stack.problems");
  const args = Object.entries(message.args).map(([name, value]) => [name, whole(value)]);
  visit.isLive = page.items.some((step) => isOpen(step) && !(step.depth && step.due));
  const waiting = unfinished(page.items);
  visit.watched = isOpen(message) && { type, key };
  return [
    heading(message.handler, {
      above: [`Message to ${type} `, actorLink(message)],
      beside: status === "done" && waiting.length > 0 ? badge("not finished", "busy") : statusBadge(status),
      actions: [refreshButton(), status === "waiting" && cancelButton(app, message, problem), status === "dead" && remedies(app, message, problem, announce)],
    }),
    problem,
    status === "waiting" && (await whyItWaits(message)),
    waiting.length > 0 && notice("busy", "Not all that it caused has run", waitingList(waiting)),
    status === "dead" && thenWarning(message),
    failure && card("Failure", h("div.padded.stack", traceback(failure, true))),
    h(
      "div.columns",
      card("Receipt", facts(
        ["Id", h("code", name(id))],
        message.reply !== null && ["Outcome", reply(app, message, whole)],
        refusal && ["Refusal", [text(refusal.code), Object.keys(refusal.details).length > 0 && h("div", whole(refusal.details))]],
        ["Sent by", cause ? link(messageHref(cause), `a turn of ${cause.type} `, name(cause.key, 80)) : "a caller"],
        ["Sent", time(message.sent_at)],
        message.due && ["Due", time(message.due)],
        message.turn > 0 && [`Turn ${count(message.turn)}`, time(message.at)],
      )),
      card("Arguments", args.length ? facts(...args) : empty(status === "erased" ? "They were erased" : "It has none")),
    ),
    h("div.paged", card(
      "What it caused",
      [h("ol.tree", page.items.map((step) => branch(app, step, message))), pager("message", query, page.next)],
      !after && page.items.length === 1 && soft("no other turns"),
    )),
  ];
}

async function whyItWaits(message) {
  const waits = (...why) => notice("busy", "Why it waits", h("p", why));
  if (Date.parse(message.due) > Date.now()) return waits("It is not due until ", time(message.due), ".");
  const actor = await get(about("inspector/actor", message)).catch(() => null);
  if (actor?.why_waiting) {
    const letter = actor.halted_by && link(messageHref({ ...message, id: actor.halted_by }), "See that dead letter");
    return waits(actorLink(message), " takes no messages: ", text(actor.why_waiting), ". ", letter);
  }
  const ahead = actor?.mail.findIndex(({ id }) => id === message.id);
  return waits(ahead > 0 ? `${count(ahead)} earlier for this key must run first.` : `Nothing blocks it. If it stays here, check that some process runs ${message.type}.`);
}

function branch(app, step, root) {
  const after = Math.max(new Date(step.at) - new Date(root.at), 0) / 1000;
  const when = step.status === "waiting" ? step.due && ["due ", time(step.due)] : step.turn > 0 && (step.depth ? `+${duration(after)}` : time(step.at));
  const item = h(
    "li",
    { "aria-level": step.depth + 1 },
    h(
      "div.row",
      h("strong", step.depth ? link(messageHref(step), step.handler) : step.handler),
      h("span", soft(`${step.type} `), actorLink(step)),
      outcome(app, step),
      h("span.soft.when", when),
    ),
    pairs(step.args),
  );
  item.style.setProperty("--depth", Math.min(step.depth, DEEPEST_INDENT));
  return item;
}
