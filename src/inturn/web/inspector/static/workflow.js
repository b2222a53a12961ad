// A workflow's run: what it waits for, and its steps on a timeline.

import { about, get, parse, post } from "./api.js";
import { confirm } from "./dialogs.js";
import { announce, h, link, soft } from "./dom.js";
import { addKind, toneOf } from "./extensions.js";
import { count, duration, inWords, name, since, text, time } from "./format.js";
import { action, card, empty, facts, notice } from "./parts.js";
import { actorLink, brief, messageHref, outcome, pairs, statusBadge, typeOf, whole } from "./receipts.js";
import { sendInDialog } from "./send.js";

const STEPS_SHOWN = 200;
const RUN_FIELDS = ["journal", "waiting_for", "status", "started_at", "waiting_since", "unread"];
const KEY_KEPT = 40; // a step's name has only this much of its message's key

addKind("workflow", {
  icon: "M2 2.5h4.5V7H2zM9.5 9H14v4.5H9.5zM4.2 7v4.2h5.3",
  summary: () => [
    ["Status", ({ state }) => statusBadge(state.journal.status ?? "new"), "tight"],
    ["Waits for", ({ state }) => text(state.waiting_for, 120)],
    ["Has waited", ({ state }) => (state.waiting_since ? since(state.waiting_since) : soft("–")), "number", "waiting_since"],
    ["Started", ({ state }) => soft(state.started_at ? time(state.started_at) : "–"), "tight", "started_at"],
  ],
  views,
  parts: workflowParts,
  verdict,
  isDueAgain,
});

function views({ fields }) {
  if (fields.includes("status")) return []; // its own field hides the run's
  const longest = { "is.status": "running", order_by: "waiting_since" };
  const over = (hours) => ({ ...longest, stop: `${new Date(Date.now() - hours * 3600_000).toISOString().slice(0, 16)}Z` });
  const newest = (status) => [inWords(status), { "is.status": status, order_by: "-changed_at" }];
  return [["Running", longest], ["Waiting over an hour", over(1)], ["Waiting over a day", over(24)], ...["failed", "refused", "done"].map(newest)];
}

/** For the reply of a cancel, which is undefined while it has none. */
function cancelVerdict(reply) {
  if (reply === false) return ["warn", "The run had ended, so nothing was cancelled"];
  return reply ? ["good", "The run was cancelled"] : ["busy", "The cancel is stored, and has not reached the run yet"];
}

function verdict({ handler, status, reply }) {
  if (handler === "cancel") return cancelVerdict(reply ?? undefined);
  return status === "deferred" && ["busy", "The run has started, and is under way"];
}

/** A run that waits for a signal has read the earlier ones. One with a number in it may be a payment, so it is not sent again unasked. */
async function isDueAgain(type, message) {
  if (!type.signals.includes(message.handler) || /\d/.test(message.body)) return false;
  return awaitedBy((await get(about("inspector/actor", message))).run).includes(message.handler);
}

const awaitedBy = (run) => run.steps.find((step) => step.kind === "signal" && step.status === "open")?.name.split(" or ") ?? [];
const hasEnded = (run) => ["done", "refused"].includes(run.status);

function workflowParts(app, actor, query, problem) {
  const { run, state } = actor;
  const type = typeOf(app, actor.type);
  const isRunning = run.status === "running";
  const may = (handler) => isRunning && !app.read_only && type.public.includes(handler);
  const awaited = awaitedBy(run);
  const signalButton = (signal) => {
    const onclick = () => sendInDialog(app, actor, signal, [`Signal ${signal} to `, name(actor.key, 80)]);
    return h(`button.${awaited.includes(signal) ? "primary" : ""}`, { onclick }, `Signal ${signal}…`);
  };
  const progress = Object.entries(state).filter(([field]) => !RUN_FIELDS.includes(field) || (field === "status" && state.status !== run.status));
  return {
    status: statusBadge(run.status),
    isUnderWay: isRunning || run.status === "failed",
    actions: [may("cancel") && !run.cancel && action("Cancel the run…", () => cancel(actor), problem), type.signals.filter(may).map(signalButton)],
    parts: [
      isRunning && waiting(app, actor, type),
      hasEnded(run) && run.early_signals.length > 0 && notice("warn", ["Signals that it ended without reading: ", text(run.early_signals.join(", "), 200)], h("p", "The history has their values.")),
      h(
        "div.columns.uneven",
        card("Steps", !run.started_at ? empty("There is no run", "It has not started, or it was erased.") : timeline(app, run), hasEnded(run) && soft("an ended run keeps no replies")),
        h(
          "div.stack",
          state.started_at && card(null, facts(["Started", time(state.started_at)], state.waiting_since && ["Waiting since", [time(state.waiting_since), soft(` (${since(state.waiting_since)})`)]])),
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
  const { reply } = await post(about("actors", actor, {}, "/cancel"), { headers: { Prefer: "wait=2" } });
  announce(notice(...cancelVerdict(reply)));
}

function timeline(app, run) {
  const after = (at) => h("span", { title: time(at).textContent }, `+${duration(Math.max(Date.parse(at) - Date.parse(run.started_at), 0) / 1000)}`);
  const item = (tone, title, when, ...more) => h(`li.${tone}`, h("div.row", title, h("span.soft.when", when)), more);
  const step = (each) => item(toneOf(each.status), [stepTitle(app, each), statusBadge(each.status)], after(each.at), result(each));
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
