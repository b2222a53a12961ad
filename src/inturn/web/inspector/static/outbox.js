// The messages that this browser has sent, so that the same message gets the same id.
//
// An id never runs twice. So a double click, a reload after a lost answer, an edit that is taken back and a second
// tab all pay once, as long as they use the first id. A message is written down here before it leaves.
// Once the store has it, its arguments are dropped, so that they do not outlive an erase.

const PREFIX = `inturn sent ${location.pathname} `;
const KEPT_MILLISECONDS = 24 * 3600_000; // after its answer. A message with no answer is kept until it has one

export const newId = () => Array.from(crypto.getRandomValues(new Uint32Array(4)), (n) => n.toString(16).padStart(8, "0")).join("");

// Each has an item of its own, so that two tabs cannot overwrite each other's.
const place = ({ type, key, id }) => PREFIX + JSON.stringify([type, key, id]);

function all() {
  const sent = Object.keys(localStorage).filter((name) => name.startsWith(PREFIX)).map((name) => JSON.parse(localStorage.getItem(name)));
  const isOld = ({ answeredAt }) => answeredAt && Date.now() - answeredAt > KEPT_MILLISECONDS;
  sent.filter(isOld).forEach(forget);
  return sent.filter((message) => !isOld(message)).sort((a, b) => b.at - a.at);
}

/** FNV-1a. The browser's own hashes are missing on a page that is served without TLS. */
const digestOf = (meaning) => String(new TextEncoder().encode(meaning).reduce((hash, byte) => BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n), 0xcbf29ce484222325n));
const digest = (message) => message.digest ?? digestOf(message.meaning);

/** The latest message with the same `meaning`, in which 10 and 10.00 are alike. */
export function sentBefore({ type, key, handler, meaning }) {
  const wanted = digestOf(meaning);
  return all().find((sent) => sent.type === type && sent.key === key && sent.handler === handler && digest(sent) === wanted);
}

/** `wasLost` says that the user got no answer when they sent it. */
export function markAnswered(message, wasLost = false) {
  const { type, key, handler, id, at } = message;
  record({ type, key, handler, id, at, digest: digest(message), answeredAt: Date.now(), wasLost });
}

export const sentUnder = (message) => JSON.parse(localStorage.getItem(place(message)));
export const unanswered = () => all().filter(({ answeredAt }) => !answeredAt);
export const record = (message) => localStorage.setItem(place(message), JSON.stringify(message));
export const forget = (message) => localStorage.removeItem(place(message));
export const forgetKey = ({ type, key }) => all().filter((sent) => sent.type === type && sent.key === key).forEach(forget);
export const forgetAnswered = () => all().filter(({ answeredAt }) => answeredAt).forEach(forget);
