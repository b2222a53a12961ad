// Sending a message once, and saying truly what came of it.
//
// The outbox only chooses the id. What the page says comes from the server's answer to this press, which tells
// whether the store had that id already, and from the message's receipts.

import { about, asHeader, parse, post, ticket, trace } from "./api.js";
import { confirm } from "./dialogs.js";
import { fill, h, link, soft } from "./dom.js";
import { kindOf } from "./extensions.js";
import { inWords, name, text, time } from "./format.js";
import * as outbox from "./outbox.js";
import { action, failure, notice } from "./parts.js";
import { actorHref, describe, isOpen, messageHref, outcome, pairs, reply, typeOf, unfinished, waitingList, whole } from "./receipts.js";

const WAIT_SECONDS = 2;
const FOLLOW_MILLISECONDS = 2000;
const SAME_PRESS_MILLISECONDS = 1500; // a key that is held down, or pressed twice
const GIVEN_UP = ["cancelled", "skipped", "erased"];

const summary = (message) => h("div.stack.close", describe(message), pairs(parse(message.body)), soft("id ", h("code", name(message.id))));
const links = (message) => h("p", link(messageHref(message), "See what it caused"), " · ", link(actorHref(message), "See the actor"));
const isRejected = (error) => error.status >= 400 && error.status < 500;

/** Sends drafts one at a time, and shows each one's outcome in `place`. `dropId` empties the form's own id. */
export function sender(app, place, button, dropId) {
  let edits = 0;

  async function send(draft, isAnother = false) {
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true";
    const began = edits;
    const show = (...nodes) => fill(place, began !== edits && h("p.soft", "The form was edited since. This is about the earlier message."), nodes);
    let [message, hasArrived] = [null, false];
    try {
      message = isAnother ? asNew(draft) : await identify(app, draft);
      if (!message) return;
      show(notice("busy", "Sending…"));
      const isReplay = await deliver(message, message.id !== draft.id);
      hasArrived = true;
      show(await report(app, message, isReplay, (receipt) => h("div", anotherButton(draft, message, receipt))));
    } catch (error) {
      if (hasArrived) show(failure("It was sent, but its outcome cannot be read", error, summary(message), links(message)));
      else if (error.status === 409) show(failure("Not sent: another message has this id", error, links(message)));
      else if (!message || isRejected(error)) show(failure("Not sent", error));
      else show(failure("It may or may not have been sent", error, h("p", "Press Send again. That is safe, also after a reload: it keeps its id."), summary(message)));
    } finally {
      button.ariaDisabled = null;
      place.scrollIntoView({ block: "nearest" });
    }
  }

  function anotherButton(draft, message, { status }) {
    const hadNoEffect = status === "refused";
    const onclick = async () => {
      if (!hadNoEffect && !(await confirmAnother(message))) return;
      dropId(); // from now on, Send means the new message
      await send({ ...draft, id: "" }, true);
    };
    return h("button", { onclick }, hadNoEffect ? "Try it again as a new message" : "Send it a second time…");
  }

  function clear() {
    edits += 1;
    if (button.ariaDisabled !== "true") fill(place);
  }

  return { send, clear };
}

const asNew = (draft) => ({ ...draft, id: draft.id || outbox.newId(), at: Date.now() });

/** The draft with its id: that of the same message before, or a new one. Null if the user goes back. */
async function identify(app, draft) {
  const type = typeOf(app, draft.type);
  const { isDueAgain, doubt } = kindOf(type);
  const earlier = outbox.sentBefore(draft);
  if (!earlier) {
    const question = await doubt?.(app, draft, parse(draft.body));
    if (question && !(await confirm(...question))) return null;
    // Another tab may have sent it meanwhile.
    return outbox.sentBefore(draft) ? identify(app, draft) : asNew(draft);
  }
  const same = { ...draft, ...earlier };
  if (draft.id === earlier.id) return same;
  const isLater = Date.now() - earlier.answeredAt > SAME_PRESS_MILLISECONDS && !earlier.wasLost;
  // The receipt is read first: only a turn that came before can have led to what the actor waits for now.
  const mayBeDue = isDueAgain && isLater && (await ticket(earlier))?.turn > 0;
  if (mayBeDue && (await isDueAgain(type, draft))) return asNew(draft);
  if (!draft.id) return same;
  // The same message under another id of the user's may be meant, but it may also be a second payment.
  return outbox.sentUnder(draft) || (await confirmAnother(same)) ? asNew(draft) : null;
}

/** Once the store has the message, returns whether it had it before. `isOurId` says that the user did not type the id. */
async function deliver(message, isOurId) {
  const isFirstTry = !outbox.sentUnder(message);
  if (isFirstTry) outbox.record(message);
  const headers = { "Content-Type": "application/json", "Idempotency-Key": asHeader(message.id), Prefer: `wait=${WAIT_SECONDS}` };
  const answer = await post(about("actors", message, {}, `/${encodeURIComponent(message.handler)}`), { headers, body: message.body }).catch(async (error) => {
    if (error.status === 422 || (error.status === 500 && error.body.ticket)) return error.body;
    // A message that an operator has given up has no outcome to answer with.
    if (error.status === 503 && GIVEN_UP.includes((await ticket(message).catch(() => null))?.status)) return { replayed: !isFirstTry };
    // The store has this id for the same message in another spelling, or has erased its arguments.
    if (error.status === 409 && isOurId && !isFirstTry) return { replayed: true };
    // A rejected second try says nothing about the first, so only a first try is forgotten.
    if (isRejected(error) && isFirstTry) outbox.forget(message);
    throw error;
  });
  outbox.markAnswered(message);
  return answer.replayed === true;
}

function confirmAnother(message) {
  const said = ["This browser sent the same message at ", time(message.at), ". A second one takes effect as well. If it is a payment, it is made twice."];
  return confirm("Send it a second time?", [h("p", said), notice("", null, summary(message))], "Yes, send another");
}

/** A notice of how the message stands, which follows it to its end while it is shown. */
async function report(app, message, isReplay, ending = () => null) {
  let steps = await trace(message);
  // What a turn has sent most often runs a moment later.
  const [next] = unfinished(steps);
  if (next && steps[0].status === "done") steps = await ticket(next, WAIT_SECONDS).then(() => trace(message));
  const holder = h("div");
  const draw = () => {
    const [receipt = { status: "waiting" }] = steps;
    const [tone, title, said] = verdict(app, receipt, unfinished(steps));
    const rest = [said, summary(message), links(message), ending(receipt)];
    const first = () => h("p", "It was first sent at ", time(receipt.sent_at ?? message.at), ". What came of that: ", h("strong", title.toLowerCase()), ".");
    const drawn = isReplay ? notice("warn", "Sent before, so nothing happened this time", first(), rest) : notice(tone, title, rest);
    if (drawn.textContent !== holder.textContent) fill(holder, drawn);
    if (isOpen(receipt) || unfinished(steps).length) setTimeout(follow, FOLLOW_MILLISECONDS);
  };
  const follow = async () => {
    if (!holder.isConnected) return;
    if (!document.hidden) steps = await trace(message).catch(() => steps);
    draw();
  };
  draw();
  return holder;
}

function verdict(app, receipt, waiting) {
  const { status, refusal } = receipt;
  if (status === "waiting") {
    const unseen = !receipt.type && " If it was sent before, this is the same message, and it runs once.";
    return ["busy", "Stored, and waiting for its turn", h("p", "It needs no second try.", unseen)];
  }
  if (refusal) return ["warn", "Refused", h("div.pairs", text(refusal.code), pairs(refusal.details))];
  if (status !== "done" && status !== "deferred") return ["bad", status === "dead" ? "It failed" : inWords(status), outcome(app, receipt)];
  const usual = status === "deferred" ? ["busy", "Under way"] : waiting.length ? ["busy", "Not finished yet"] : ["good", "Done"];
  const [tone, title] = kindOf(typeOf(app, receipt.type)).verdict?.(receipt) || usual;
  return [tone, title, [reply(app, receipt, whole), waiting.length > 0 && waitingList(waiting), tone === "busy" && h("p", "It needs no second try.")]];
}

/** For each message whose answer was lost: what the store knows of it. */
export function unansweredCards(app) {
  return Promise.all(outbox.unanswered().map(async (message) => {
    const [receipt] = await trace(message).catch(() => []);
    const sent = ["A message of ", time(message.at)];
    if (receipt) {
      outbox.markAnswered(message, true);
      return notice("warn", [sent, " did arrive, though its answer was lost"], summary(message), outcome(app, receipt), links(message));
    }
    const [holder, problem] = [h("div"), h("div.stack")];
    const again = async () => fill(holder, await report(app, message, await deliver(message, false)));
    const drop = async () => {
      if (!(await confirm("Forget this message?", [h("p", "It may still arrive. If you then type it again, it takes effect twice."), summary(message)], "Forget it"))) return;
      outbox.forget(message);
      holder.remove();
    };
    const buttons = h("div.row", action("Finish sending it", again, problem), action("Forget it…", drop, problem));
    return fill(holder, notice("warn", [sent, " has no answer yet"], summary(message), h("p", "It takes effect at most once, however often you send it."), buttons, problem));
  }));
}
