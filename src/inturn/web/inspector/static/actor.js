// One actor. Its kind may add parts of its own.

import { about, get } from "./api.js";
import { h, href, link, soft } from "./dom.js";
import { kindOf } from "./extensions.js";
import { name, plural, sentence, text, time } from "./format.js";
import { filterOf, historyCard, messageColumns } from "./history.js";
import { actorActions } from "./operate.js";
import { card, empty, facts, heading, notice, refreshButton, table } from "./parts.js";
import { actorBadge, messageHref, typeOf, whole } from "./receipts.js";

const MAIL_SENT = 50; // the most that the server lists

export async function actorPage(app, query, visit) {
  const address = { type: query.type ?? "", key: query.key ?? "" };
  const actor = await get(about("inspector/actor", address, filterOf(query)));
  const type = typeOf(app, actor.type);
  const problem = h("div.stack.problems");
  const kind = actor.state ? kindOf(type) : {};
  const { status, parts, actions, isUnderWay } = kind.parts?.(app, actor, query, problem) ?? {};
  visit.isLive = !query.whole && Boolean(actor.mail.length || actor.why_waiting);
  visit.watched = !query.whole && actor.state && { ...address, state: actor.state, isUnderWay };
  const timers = Object.entries(actor.timers);
  const canSend = !app.read_only && !actions && type?.public.length > 0;
  return [
    heading(name(actor.key), {
      above: link(href("keys", { type: actor.type }), actor.type),
      beside: [status, kind.badge?.(actor.state), actorBadge(actor)],
      actions: [refreshButton(), actorActions(app, actor, problem), actions, canSend && h("a.button.primary", { href: href("send", address) }, "Send a message")],
    }),
    problem,
    actor.why_waiting && trouble(actor),
    actor.mail.length > 0 && mailCard(actor.mail),
    parts ?? h("div.columns", card("State", state(actor, type)), timers.length > 0 && card("Timers", timersTable(timers))),
    actor.history && historyCard(app, actor, query),
    parts && h("details.card.folded", h("summary", "Stored state and timers"), state(actor, type), timers.length > 0 && timersTable(timers)),
  ];
}

function trouble(actor) {
  const { halted_by: id, why_waiting: why } = actor;
  const said = h("p", sentence(why[0].toUpperCase() + why.slice(1)), ". ", id && link(messageHref({ ...actor, id }), "See that dead letter"));
  return notice(id ? "bad" : "warn", id ? "Halted" : actor.paused ? "Paused" : "Its messages are blocked", said);
}

function state({ state }, type) {
  if (!state) return empty("This server cannot read the state", "Other code wrote it. Serve the app that did.");
  const fields = Object.entries(state).filter(([name]) => !type?.hidden.includes(name)).map(([name, value]) => [name, whole(value)]);
  return fields.length ? facts(...fields) : empty("This type has no fields");
}

const timersTable = (timers) => table([["Timer", ([name]) => text(name)], ["Due", ([, due]) => time(due), "tight"]], timers);

function mailCard(mail) {
  const columns = [...messageColumns, ["Sent", (message) => soft(time(message.sent_at)), "tight"]];
  return card("Waiting messages", table(columns, mail, "wide"), soft(mail.length < MAIL_SENT ? plural(mail.length, "message") : `the first ${mail.length}`));
}
