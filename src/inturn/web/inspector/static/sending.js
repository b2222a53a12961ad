// Sending a message once, and saying truly what came of it.

import { about, asHeader, parse, post, ticket } from "./api.js";
import { confirm } from "./dialogs.js";
import { fill, h, link, soft } from "./dom.js";
import { kindOf } from "./extensions.js";
import { inWords, name, text, time } from "./format.js";
import * as outbox from "./outbox.js";
import { action, failure, notice } from "./parts.js";
import { actorHref, describe, isOpen, messageHref, outcome, pairs, reply, typeOf, whole } from "./receipts.js";

const WAIT_SECONDS = 5;

const summary = (message) => h("div.stack.close", describe(message), pairs(parse(message.body)), soft("id ", h("code", name(message.id))));

/** Sends drafts one at a time, and shows each one's outcome in `place`. */
export function sender(app, place, button) {
  let edits = 0;
  let fresh = null; // the message that the form, as it stands, has sent for the first time

  async function send(draft, isAnother = false) {
    if (button.ariaDisabled === "true") return;
    const earlier = !isAnother && outbox.sentBefore(draft);
    const isRepeat = earlier && (!draft.id || draft.id === earlier.id);
    // The same message under another id of the user's may be meant, but it may also be a second payment.
    if (earlier && !isRepeat && !outbox.sentUnder(draft) && !(await confirmAnother(earlier))) return;
    const message = isRepeat ? earlier : { ...draft, id: draft.id || outbox.newId(), at: Date.now() };
    const began = edits;
    const show = (...nodes) => fill(place, began !== edits && h("p.soft", "The form was edited since. This is about the earlier message."), nodes);
    const another = async () => (await confirmAnother(message)) && send({ ...draft, id: "" }, true);
    const ending = () => [summary(message), links(message), h("div", h("button", { onclick: another }, "Send it a second time…"))];
    button.ariaDisabled = "true";
    show(notice("busy", "Sending…"));
    let [hasLeft, hasArrived] = [false, false];
    try {
      const before = await ticket(message);
      const isReplay = before !== null && "handler" in before && fresh !== message.id;
      if (!isReplay) fresh = message.id;
      const isNew = !outbox.sentUnder(message);
      if (isNew) outbox.record(message);
      hasLeft = true;
      await deliver(message, isNew);
      hasArrived = true;
      show(await report(app, message, isReplay, ending));
    } catch (error) {
      const isCertain = !hasLeft || (error.status >= 400 && error.status < 500);
      if (hasArrived) show(failure("It was sent, but its outcome cannot be read", error, summary(message), links(message)));
      else if (error.status === 409) show(failure("Not sent: another message has this id", error, links(message)));
      else if (isCertain) show(failure("Not sent", error));
      else show(failure("It may or may not have been sent", error, h("p", "Press Send again. That is safe, also after a reload: it keeps its id."), summary(message)));
    }
    button.ariaDisabled = null;
    place.scrollIntoView({ block: "nearest" });
  }

  function clear() {
    edits += 1;
    fresh = null;
    if (button.ariaDisabled !== "true") fill(place);
  }

  return { send, clear };
}

/** Returns once the store has the message. */
async function deliver(message, isFirstTry) {
  const headers = { "Content-Type": "application/json", "Idempotency-Key": asHeader(message.id), Prefer: `wait=${WAIT_SECONDS}` };
  try {
    await post(about("actors", message, {}, `/${encodeURIComponent(message.handler)}`), { headers, body: message.body });
  } catch (error) {
    const hadTurn = error.status === 422 || (error.status === 500 && error.body.ticket);
    // A rejected second try says nothing about the first, so only a first try is forgotten.
    if (!hadTurn && error.status >= 400 && error.status < 500 && isFirstTry) outbox.forget(message);
    if (!hadTurn) throw error;
  }
  outbox.markAnswered(message);
}

function confirmAnother(message) {
  const body = [h("p", "This browser sent the same message at ", time(message.at), ". A second one takes effect as well, so a payment is made twice."), notice("", null, summary(message))];
  return confirm("Send it a second time?", body, "Yes, send another");
}

const links = (message) => h("p", link(messageHref(message), "See what it caused"), " · ", link(actorHref(message), "See the actor"));

async function report(app, message, isReplay, ending) {
  const receipt = (await ticket(message)) ?? { status: "waiting" };
  const [tone, title, said] = await verdict(app, message, receipt);
  if (!isReplay) return notice(tone, title, said, ending());
  return notice("warn", "Sent before, so nothing happened this time", h("p", "Its turn was at ", time(receipt.at), `. Outcome then: ${title.toLowerCase()}.`), said, ending());
}

export const refused = (code, details) => ["warn", "Refused", h("div.pairs", text(code), pairs(details))];

async function verdict(app, message, receipt) {
  if (isOpen(receipt)) return ["busy", receipt.status === "deferred" ? "Under way" : "Stored, and waiting for its turn", h("p", "It needs no second try.")];
  if (receipt.refusal) return refused(receipt.refusal.code, receipt.refusal.details);
  if (receipt.status !== "done") return ["bad", receipt.status === "dead" ? "It failed" : inWords(receipt.status), outcome(app, receipt)];
  return (await kindOf(typeOf(app, message.type)).verdict?.(message)) ?? ["good", "Done", reply(app, receipt, whole)];
}

/** For each message whose answer was lost: what the store knows of it. */
export function unansweredCards(app) {
  return Promise.all(outbox.unanswered().map(async (message) => {
    const receipt = await ticket(message).catch(() => null);
    const sent = ["A message of ", time(message.at)];
    if (receipt && "handler" in receipt) {
      outbox.markAnswered(message);
      return notice("warn", [sent, " did arrive, though its answer was lost"], summary(message), outcome(app, receipt), links(message));
    }
    const [holder, problem] = [h("div"), h("div.stack")];
    const again = async () => {
      await deliver(message, false);
      fill(holder, await report(app, message, false, () => [summary(message), links(message)]));
    };
    const drop = async () => {
      if (!(await confirm("Forget this message?", [h("p", "It may still arrive. If you then type it again, it takes effect twice."), summary(message)], "Forget it"))) return;
      outbox.forget(message);
      holder.remove();
    };
    const buttons = h("div.row", action("Finish sending it", again, problem), action("Forget it…", drop, problem));
    return fill(holder, notice("warn", [sent, " has no answer yet"], summary(message), h("p", "It takes effect at most once, however often you send it."), buttons, problem));
  }));
}
