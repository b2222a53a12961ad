// The messages that used up their attempts.

import { get } from "./api.js";
import { fill, h, link, soft } from "./dom.js";
import { time } from "./format.js";
import { remedies, thenWarning } from "./operate.js";
import { card, empty, heading, pager, refreshButton } from "./parts.js";
import { actorLink, idLink, messageHref, pairs, traceback } from "./receipts.js";

export async function deadLettersPage(app, query) {
  const page = await get(`dead-letters?${new URLSearchParams({ after: query.after || 0, limit: 20 })}`);
  const none = card(null, empty(query.after ? "No later dead letters" : "No dead letters", "A message that keeps failing is kept here, with its traceback."));
  return [
    heading("Dead letters", { below: "Messages that used up their attempts, oldest first. Fix the cause, then retry.", actions: refreshButton() }),
    h("div.stack.paged", page.items.length ? page.items.map((letter) => letterCard(app, letter)) : none, pager("dead-letters", query, page.next)),
  ];
}

function letterCard(app, letter) {
  const problem = h("div.stack");
  const holder = h("div", { tabindex: -1 });
  const draw = (letter, news) => {
    const title = [link(messageHref(letter), letter.handler), soft(` to ${letter.type} `), actorLink(letter)];
    const isDead = letter.status === "dead";
    const facts = h("div.pairs", soft(time(letter.at)), h("span", soft("id "), idLink(letter)), pairs(letter.args));
    const body = h("div.padded.stack.close", news, problem, isDead && [facts, thenWarning(letter), traceback(letter.failure, false)]);
    fill(holder, card(title, body, isDead && remedies(app, letter, problem, report)));
  };
  const report = (news, now) => {
    draw({ ...letter, ...now }, news);
    holder.focus();
  };
  draw(letter);
  return holder;
}
