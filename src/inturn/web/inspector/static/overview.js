// How the whole store is doing.

import { get } from "./api.js";
import { chart } from "./chart.js";
import { go, h, href, link, soft } from "./dom.js";
import { count, duration, localTime, plural, text } from "./format.js";
import { card, empty, figures, heading, refreshButton, select, table } from "./parts.js";
import { actorBadge, actorLink } from "./receipts.js";

const PERIODS = { hour: "Last hour", day: "Last 24 hours", month: "Last 30 days" };

export async function overviewPage(app, query, visit) {
  visit.isLive = true;
  const offset = -new Date().getTimezoneOffset();
  const period = Object.hasOwn(PERIODS, query.period) ? query.period : "hour";
  const [status, activity] = await Promise.all([get("status"), get(`inspector/activity?period=${period}&offset=${offset}`)]);
  const oldest = status.backlog > 0 && status.oldest_wait_seconds !== null;
  return [
    heading("Overview", { actions: refreshButton() }),
    figures(
      { name: "Backlog", value: count(status.backlog), note: oldest ? `oldest has waited ${duration(status.oldest_wait_seconds)}` : "messages waiting" },
      { name: "Timers", value: count(status.timers), note: "not due yet" },
      { name: "Halted keys", value: count(status.halted), note: "waiting for an operator", tone: status.halted ? "bad" : "" },
      {
        name: "Dead letters",
        value: count(status.dead_letters),
        note: status.dead_letters ? link(href("dead-letters"), "Retry or skip them") : "out of attempts",
        tone: status.dead_letters ? "bad" : "",
      },
    ),
    status.notes.length > 0 && h("p.soft", status.notes.join(" ")),
    status.stuck.length > 0 && stuckCard(status.stuck),
    turnsCard(activity, period),
    typesCard(app, activity),
  ];
}

function stuckCard(actors) {
  const columns = [
    ["Key", actorLink, "lead"],
    ["Type", (actor) => actor.type],
    ["Status", actorBadge, "tight"],
    ["Why", (actor) => text(actor.why_waiting, 200)],
  ];
  return card("Keys whose messages wait", table(columns, actors, "wide"));
}

function turnsCard(activity, period) {
  if (!activity) {
    return card("Turns", empty("Turns over time are in CloudWatch", "See this stack's metrics in the namespace “inturn”."));
  }
  const onchange = ({ target }) => go(href("", { period: target.value }));
  const chooser = select(Object.entries(PERIODS), period, { "aria-label": "Period", name: "period", onchange });
  const total = activity.spans.reduce((sum, { turns }) => sum + turns, 0);
  if (!total) {
    return card("Turns", empty("No turns in this period", "Each message that an actor handles is one turn."), chooser);
  }
  const about = activity.sampled ? "about " : "";
  const points = activity.spans.map(({ at, turns }, x) => {
    // A day is named by its noon, since after a change of the clocks its bar starts an hour off midnight.
    const from = period === "month" ? localTime(Date.parse(at) + 12 * 3600_000).slice(0, 10) : localTime(at).slice(0, 16);
    return { x, y: turns, label: period === "month" ? from : from.slice(11), says: `${from}: ${about}${plural(turns, "turn")}` };
  });
  return card("Turns", chart("bars", "Turns over time", points, `In all, ${about}${plural(total, "turn")}`), chooser);
}

function typesCard(app, activity) {
  const columns = [
    ["Type", ({ name }) => link(href("keys", { type: name }), name), "tight"],
    ["About", ({ about }) => soft(about.split(/(?<=\.)\s/)[0].replaceAll("`", "")), "not-on-phone"],
    activity && ["Keys", ({ name }) => count(activity.keys[name]), "number"],
  ];
  return card("Actor types", table(columns, app.types.filter((type) => !type.internal)));
}
