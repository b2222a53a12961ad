// A workflow's run: what it waits for, and its steps on a timeline.

import { about, parse, post } from "./api.js";
import { confirm } from "./dialogs.js";
import { h, link, refresh, soft } from "./dom.js";
import { addKind, toneOf } from "./extensions.js";
import { count, duration, inWords, name, text, time } from "./format.js";
import { action, card, empty, facts, notice } from "./parts.js";
import { actorLink, brief, messageHref, outcome, pairs, statusBadge, typeOf, whole } from "./receipts.js";
import { sendInDialog } from "./send.js";

const STEPS_SHOWN = 200;
const RUN_FIELDS = ["journal", "waiting_for", "status", "started_at", "waiting_since", "unread"];
const KEY_KEPT = 40; // a step's name has only this much of its message's key

addKind("workflow", {
  icon: "M2 2.5h4.5V7H2zM9.5 9H14v4.5H9.5zM4.2 7v4.2h5.3",
  summary: () => [["Status", ({ journal }) => statusBadge(journal.status ?? "new"), "tight"], ["Waits for", (state) => text(state.waiting_for, 120)]],
  parts: workflowParts,
});

const hasEnded = (run) => ["done", "refused"].includes(run.status);

function workflowParts(app, actor, query, problem) {
  const { run, state } = actor;
  const type = typeOf(app, actor.type);
  const isRunning = run.status === "running";
  const may = (handler) => isRunning && !app.read_only && type.public.includes(handler);
  const awaited = run.steps.find((step) => step.kind === "signal" && step.status === "open")?.name.split(" or ") ?? [];
  const signalButton = (signal) => {
    const onclick = () => sendInDialog(app, actor, signal, [`Signal ${signal} to `, name(actor.key, 80)]);
    return h(`button.${awaited.includes(signal) ? "primary" : ""}`, { onclick }, `Signal ${signal}…`);
  };
  const progress = Object.entries(state).filter(([field]) => !RUN_FIELDS.includes(field) || (field === "status" && state.status !== run.status));
  return {
    status: run.status,
    isUnderWay: isRunning,
    actions: [may("cancel") && !run.cancel && action("Cancel the run…", () => cancel(actor), problem), type.signals.filter(may).map(signalButton)],
    parts: [
      isRunning && waiting(app, actor, type),
      hasEnded(run) && run.early_signals.length > 0 && notice("busy", ["Signals that it ended without reading: ", text(run.early_signals.join(", "), 200)]),
      h(
        "div.columns.uneven",
        card("Steps", !run.started_at ? empty("The run has not started") : timeline(app, run)),
        h(
          "div.stack",
          run.start && card("Started with", Object.keys(run.start.args).length ? whole(run.start.args) : empty("No arguments")),
          progress.length > 0 && card("Progress", facts(...progress.map(([field, value]) => [field, whole(value)]))),
        ),
      ),
    ],
  };
}

function waiting(app, { run, state }, type) {
  const step = run.steps.find(({ status }) => status === "open");
  const what = step?.kind === "signal" ? `the signal ${step.name}` : step?.kind === "sleep" ? "the end of a sleep" : state.waiting_for;
  return notice(
    "busy",
    ["Waiting for ", text(what)],
    step && h("p", "Since ", time(step.at), step.due && [step.kind === "sleep" ? ", until " : ". It times out at ", time(step.due)], "."),
    run.cancel && h("p", run.cancel === "raised" ? "It was cancelled, and may be undoing its work." : "A cancel waits for its next sleep or wait for a signal."),
    run.early_signals.length > 0 && h("p", "Signals that came early and are kept: ", text(run.early_signals.join(", "), 200)),
    !app.read_only && !type.public.includes("cancel") && h("p.soft", "To signal or cancel it here, declare it with ", h("code", "@workflow(public=True)"), "."),
  );
}

async function cancel(actor) {
  const body = h("p", "Its function is told to stop, and may undo what it has done. A message that it has already sent still takes effect.");
  if (!(await confirm([`Cancel ${actor.type} `, name(actor.key, 80), "?"], body, "Cancel the run"))) return;
  await post(about("actors", actor, {}, "/cancel"), { headers: { Prefer: "wait=5" } });
  refresh();
}

function timeline(app, run) {
  const since = (at) => h("span", { title: time(at).textContent }, `+${duration(Math.max(Date.parse(at) - Date.parse(run.started_at), 0) / 1000)}`);
  const item = (tone, title, when, ...more) => h(`li.${tone}`, h("div.row", title, h("span.soft.when", when)), more);
  const step = (each) => item(toneOf(each.status), [stepTitle(app, each), statusBadge(each.status)], since(each.at), result(each));
  const [earlier, latest] = [run.steps.slice(0, -STEPS_SHOWN), run.steps.slice(-STEPS_SHOWN)];
  return h(
    "ol.timeline",
    item("good", h("strong", run.start ? link(messageHref(run.start), "Started") : "Started"), time(run.started_at)),
    earlier.length > 0 && h("li", h("details", h("summary", `${count(earlier.length)} earlier steps`), h("ol.timeline", earlier.map(step)))),
    latest.map(step),
    hasEnded(run) && item(toneOf(run.status), [h("strong", "Ended"), run.start ? outcome(app, run.start) : statusBadge(run.status)]),
  );
}

function stepTitle(app, { kind, name: subject, batch }) {
  const [, type, handler, key] = (["ask", "send"].includes(kind) && subject.match(/^([^ ]+)\.([^. ]+) (.*)$/s)) || [];
  if (!type) return h("span", h("strong", inWords(kind)), " ", text(subject));
  const target = typeOf(app, type) && [...key].length < KEY_KEPT ? actorLink({ type, key }) : text(`${key}…`);
  return h("span", h("strong", inWords(kind)), ` ${type} `, target, " to ", h("code", handler), batch && `, and ${count(batch - 1)} more`);
}

function result({ kind, status, result }) {
  const value = result ? parse(result) : null;
  if (value === null) return null;
  if (status === "refused") return h("span.pairs", text(value.code ?? ""), pairs(value.details ?? {}));
  return kind === "signal" ? pairs(value) : h("span", soft("reply "), brief(value));
}
