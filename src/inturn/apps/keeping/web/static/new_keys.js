// A first message makes a key. So "eva" for "eva|EUR" would make a second account, with no currency.

import { about, get } from "../api.js";
import { h } from "../dom.js";
import { name } from "../format.js";
import { typeOf } from "../receipts.js";

/** The question to ask if one of these keys is new and looks like a mistake for another. */
export async function doubtAboutKeys(app, type, keys) {
  const words = typeOf(app, type)?.words;
  const given = words ? [...new Set(keys.filter((key) => key && typeof key === "string"))] : [];
  const found = await Promise.all(given.map(async (key) => [key, await get(about("inspector/alike", { type, key }))]));
  const doubted = found.filter(([, alike]) => alike.length);
  if (!doubted.length) return null;
  const code = (key) => h("code", name(key, 80));
  const one = ([key, alike]) => h("p", "There is no ", code(key), " yet, but there is ", alike.map((other, index) => [index > 0 && ", ", code(other)]), ".");
  const advice = h("p", `A key has its ${words.qualifier} after a “|”. To use one of those, go back and type it in full.`);
  return [`Use a new ${words.holder}?`, [doubted.map(one), advice], `Yes, a new ${words.holder}`];
}
