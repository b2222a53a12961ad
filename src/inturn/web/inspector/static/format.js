// Text, numbers and times as people read them.

import { h } from "./dom.js";

export const count = (number) => number.toLocaleString("en");
export const plural = (number, word) => `${count(number)} ${word}${number === 1 ? "" : "s"}`;

/** A name from the code as words: "too_large" gives "Too large". */
export const inWords = (name) => name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());

/**
 * Users' text: isolated, so that it cannot reorder its neighbours, and with control characters spelled out.
 * Long text loses its middle, because similar names most often differ at their end.
 */
export function text(value, longest = Infinity) {
  const isCut = value.length > longest;
  const shown = isCut ? `${value.slice(0, longest * 0.55)}…${value.slice(-longest * 0.45)}`.toWellFormed() : value;
  const hidden = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
  const spelled = shown.replace(hidden, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return h("bdi", { title: isCut && value.slice(0, 1000) }, spelled);
}

/** English text with users' text in quotes. Each of those is isolated, so that two names cannot change places. */
export const sentence = (value) =>
  h("span", value.split(/(“[^”]*”|"[^"]*")/).map((part, index) => (index % 2 ? [part[0], text(part.slice(1, -1), 120), part.at(-1)] : text(part))));

/** A key or an id, with its outer spaces made visible. */
export const name = (value, longest) => text(value.replace(/^ +| +$/g, (spaces) => "␣".repeat(spaces.length)), longest);

/** Python writes some decimals with an exponent, such as 0E-8. This writes them out, and leaves other text alone. */
export function plain(decimal) {
  const [, sign, first, rest = "", exponent] = decimal.match(/^(-?)(\d)(?:\.(\d+))?E([-+]\d{1,2})$/) ?? [];
  if (!first) return decimal;
  const [digits, point] = [first + rest, Number(exponent) + 1];
  if (point <= 0) return `${sign}0.${"0".repeat(-point)}${digits}`;
  return point < digits.length ? decimal : sign + digits.padEnd(point, "0").replace(/^0+(?=\d)/, "");
}

/** A decimal string with its thousands marked. It never passes through a float. */
export const amount = (decimal) => plain(decimal).replace(/^-?\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
export const isZero = (decimal) => !/[1-9]/.test(plain(decimal));

/** Year first, 24 hours, in the browser's zone. */
export const localTime = (at) => new Date(at).toLocaleString("sv");
export const time = (at) => h("time", { datetime: new Date(at).toISOString(), title: new Date(at).toISOString() }, localTime(at));

export const since = (at) => duration(Math.max(Date.now() - Date.parse(at), 1000) / 1000);

export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.round(seconds / size)} ${unit}`;
}
