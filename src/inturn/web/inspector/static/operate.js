// What an operator does to an actor or a message. Each confirmation names its object.

import { about, post, ticket } from "./api.js";
import { confirm } from "./dialogs.js";
import { h, link, refresh, soft } from "./dom.js";
import { name } from "./format.js";
import { forgetKey } from "./outbox.js";
import { action, notice } from "./parts.js";
import { describe, messageHref, outcome, pairs, typeOf } from "./receipts.js";

const identify = (message) => notice("", null, describe(message), pairs(message.args), soft("id ", h("code", name(message.id))));
const isSkippable = (app, { type, handler }) => !typeOf(app, type)?.unskippable.includes(handler);

export function actorActions(app, actor, place) {
  if (app.read_only) return null;
  const button = (verb, explanation, options) => {
    const work = async () => {
      if (!(await confirm([`${verb} ${actor.type} `, name(actor.key, 80), "?"], h("p", explanation), verb, options))) return;
      await post(about(verb.toLowerCase(), actor));
      if (verb === "Erase") forgetKey(actor);
      refresh();
    };
    return action(`${verb}…`, work, place);
  };
  // A key that nobody can type is confirmed by its type.
  const typed = /^[\x21-\x7e]{1,60}$/.test(actor.key) ? actor.key : actor.type;
  return [
    actor.paused
      ? button("Resume", "The messages that have waited run, in order.", { style: "primary" })
      : button("Pause", "It handles nothing until it is resumed. Its messages are kept, in order."),
    typeOf(app, actor.type)?.erasable &&
      button("Erase", "Its state, its timers, and the arguments and replies of its messages are removed for good. Its key, its ids and what it sent to others stay.", { typed }),
  ];
}

export function cancelButton(app, message, place) {
  if (app.read_only || !isSkippable(app, message)) return null;
  const work = async () => {
    const body = [h("p", "It will never run, unless its turn comes first. This cannot be undone."), identify(message)];
    if (!(await confirm("Cancel this message?", body, "Cancel the message"))) return;
    const { cancelled } = await post(about("cancel", message, { id: message.id, handler: message.handler }));
    if (!cancelled) throw new Error("Its turn came first, so it was not cancelled. Refresh to see its outcome.");
    refresh();
  };
  return action("Cancel…", work, place);
}

/** A dead letter's `then` may have undone it, as a refund does. */
export function thenWarning({ then_sent: then }) {
  if (!then) return null;
  const said = h("p", link(messageHref(then), describe(then)), " was sent when this message died, and is not sent again. Check what it did. If it gave a refund, a retry pays twice.");
  return notice("warn", "Its failure has already been reported", said);
}

function revived(app, now) {
  const [tone, title] = {
    dead: ["bad", "It failed again"],
    skipped: ["", "Skipped"],
    refused: ["warn", "It ran, and was refused"],
    waiting: ["busy", "It is back in its mailbox, and has no outcome yet"],
    done: ["good", "It ran"],
  }[now.status] ?? ["warn", "It did not run"];
  return notice(tone, title, ["done", "refused"].includes(now.status) && outcome(app, now));
}

/** Retry and Skip for a dead letter. `then` gets a notice of how it stands a moment later, and its receipt. */
export function remedies(app, letter, place, then) {
  if (app.read_only) return null;
  const revive = async (how) => {
    await post(about("dead-letters", letter, { id: letter.id }, `/${how}`));
    const now = await ticket(letter, 5);
    then(revived(app, now), now);
  };
  const retry = async () => {
    const warning = thenWarning(letter);
    if (!warning || (await confirm("Retry this message?", [identify(letter), warning], "Retry it anyway"))) await revive("retry");
  };
  const skip = async () => {
    const body = [h("p", "It will never run, and this cannot be undone. Later messages for its key go on."), identify(letter)];
    if (await confirm("Skip this message for good?", body, "Skip it")) await revive("skip");
  };
  const skipButton = isSkippable(app, letter) ? action("Skip", skip, place) : soft("It may not be skipped.");
  return h("div.row", skipButton, action("Retry", retry, place, "primary"));
}
