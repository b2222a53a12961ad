// Keeping a page current. A page asks for that on its `visit`:
//
// - `watched = {type, key, state, isUnderWay}`: it shows one key. The server then tells of each new state. Where it
//   cannot, as in a Lambda function or behind a proxy that holds answers back, a key that is under way is polled.
// - `isLive`: it waits for something that no state tells of, such as a message in a mailbox. It is polled.

import { watch } from "./api.js";

const POLL_MILLISECONDS = 3000;
// A halt and a pause change no state, so a key that is under way is also read this often.
const POLL_BESIDE_STREAM_MILLISECONDS = 15_000;
const TICK_MILLISECONDS = 250;

let stream = null; // {name, stop, isOpen, state, hasNews}

/** Whether replacing the page would take something from under the user's hands. */
export function isInUse() {
  const isTyping = document.activeElement.matches("main :is(input, select, textarea)");
  const hasTyped = [...document.querySelectorAll("main input")].some((input) => input.value !== input.defaultValue);
  const busy = "dialog[open], main [aria-disabled=true], main :is(a, button):active, main .problems:not(:empty)";
  return isTyping || hasTyped || !getSelection().isCollapsed || document.querySelector(busy) !== null;
}

/** A browser has only six connections to a server, so only a tab that is seen holds one. */
function follow(watched) {
  const name = watched && !document.hidden ? JSON.stringify([watched.type, watched.key]) : null;
  if (name === (stream?.name ?? null)) return;
  stream?.stop.abort();
  const own = (stream = name && { name, stop: new AbortController() });
  if (!own) return;
  const hear = (state) => Object.assign(own, { isOpen: true, hasNews: true, state: JSON.stringify(state) });
  // After a failure the page is polled, and that shows whether the server is still there.
  watch(watched, own.stop.signal, hear).catch(() => {}).then(() => Object.assign(own, { wasCut: own.isOpen, isOpen: false }));
}

/** Calls `update` once, when the page should be read again. A page that `took` long to read is read less often. */
export function keepCurrent(visit, took, update) {
  const { watched, isLive } = visit;
  if (stream?.wasCut) follow(null); // the server answers again, so a new stream may last
  follow(watched);
  if (!watched && !isLive) return;
  const [shown, rested] = [JSON.stringify(watched?.state), performance.now() + 4 * Math.min(took, 10_000)];
  const timer = setInterval(() => {
    if (!visit.isCurrent()) return clearInterval(timer);
    follow(watched);
    const isPolled = isLive || stream?.wasCut || (watched.isUnderWay && !stream?.isOpen);
    const hasNews = stream?.hasNews && stream.state !== shown;
    const wait = hasNews ? 0 : isPolled ? POLL_MILLISECONDS : watched.isUnderWay ? POLL_BESIDE_STREAM_MILLISECONDS : Infinity;
    if (performance.now() < rested + wait || document.hidden || isInUse()) return;
    clearInterval(timer);
    if (hasNews) stream.hasNews = false;
    update();
  }, TICK_MILLISECONDS);
}
