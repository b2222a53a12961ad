// The controls for a handler's arguments, made from their JSON schemas.
//
// A control is `{node, hint, read}`. `read(meaning)` gives its value as JSON text, so that no digit is lost, or
// null if it was left empty. With `meaning`, equal values get equal text, such as 10 and 10.00.

import { h } from "./dom.js";
import { field, select } from "./parts.js";

const HINTS = { decimal: "such as 12.50", duration: "a duration, such as PT15M", "date-time": "such as 2030-01-31T09:00:00Z" };
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;

export class BadArgument extends Error {}

/** The fields of an object. `settings` has `resolve` for a `$ref`, and `trims` for text whose outer spaces are mistakes, and may have `presets`. */
export function record({ properties, required = [] }, settings, isCompact = false) {
  const members = Object.entries(properties).map(([name, schema]) => {
    const isRequired = required.includes(name);
    const isPreset = Object.hasOwn(settings.presets ?? {}, name);
    const own = isPreset ? decimals(settings.presets[name]) : control(name, schema, isRequired, settings);
    const usual = schema.default == null || schema.default === "" ? "optional" : `default ${JSON.stringify(schema.default)}`;
    const hint = isCompact ? null : [schema.description, !isRequired && !isPreset && usual, own.hint].filter(Boolean).join("; ");
    const node = own.isGroup ? h("fieldset.field.whole", h("legend", name), own.node, h("small", hint)) : field(name, own.node, hint);
    node.classList.toggle("whole", own.isGroup || own.node.matches("textarea"));
    return { name, node, read: own.read };
  });
  const read = (meaning) => {
    const given = members.map(({ name, read }) => [JSON.stringify(name), read(meaning)]).filter(([, value]) => value !== null);
    return `{${given.map((pair) => pair.join(":")).join(",")}}`;
  };
  return { node: h("div.fields", members.map(({ node }) => node)), read };
}

function control(name, schema, isRequired, settings) {
  const all = (schema.anyOf ?? [schema]).map(settings.resolve);
  const kinds = all.filter(({ type }) => type !== "null");
  const isNullable = kinds.length < all.length;
  const mayBeEmpty = kinds.length === 1 && kinds[0].type === "string" && !kinds[0].format;
  const own = pick(name, kinds, isRequired && !isNullable && !mayBeEmpty, settings);
  const ifEmpty = !isRequired ? null : isNullable ? "null" : (own.ifEmpty ?? '""');
  return { ...own, read: (meaning) => own.read(meaning) ?? ifEmpty };
}

function pick(name, kinds, required, settings) {
  const [kind = {}] = kinds;
  const choices = kinds.length === 1 && (kind.type === "boolean" ? [true, false] : kind.enum);
  if (choices) {
    const node = select([["", ""], ...choices.map((choice) => [JSON.stringify(choice), String(choice)])], "", { required });
    return { node, read: () => node.value || null };
  }
  if (kinds.some(({ type }) => ["string", "integer", "number"].includes(type))) return line(name, kinds, required, settings);
  const isFlat = (schema) => (schema.anyOf ?? [schema]).map(settings.resolve).every(({ type, enum: choices }) => choices || (type && type !== "array" && type !== "object"));
  const item = kinds.length === 1 && kind.items && !kind.prefixItems && settings.resolve(kind.items);
  if (item?.properties && Object.values(item.properties).every(isFlat)) return rows(() => record(item, settings, true), "[]", required);
  if (item && isFlat(item)) return rows(() => entry(name, null, item, settings), "[]", required);
  const value = kinds.length === 1 && kind.additionalProperties;
  if (value && isFlat(value)) return rows(() => entry(name, { type: "string" }, value, settings), "{}", required);
  return json(name, kind, required, settings);
}

function line(name, kinds, required, { trims }) {
  const has = (...types) => kinds.some(({ type }) => types.includes(type));
  const { format } = kinds.find(({ type }) => type === "string") ?? {};
  const isNumber = has("integer", "number");
  const mustBeDigits = format === "decimal" || !has("string");
  const node = h("input", { type: kinds.length === 1 && format === "date" ? "date" : "text", required, spellcheck: "false", inputmode: format === "decimal" && "decimal" });
  const read = (meaning) => {
    const typed = format || isNumber || trims ? node.value.trim() : node.value;
    if (typed === "") return null;
    // Python would read 1_0 and 1e1 as 10, and nobody can tell whether 1,250 has a decimal comma.
    if (mustBeDigits && !/^-?\d+(\.\d+)?$/.test(typed)) {
      node.focus();
      throw new BadArgument(`Write ${name} in digits, with a point before any decimals and no other mark, such as 1250.50. It is “${typed}”.`);
    }
    const value = mustBeDigits ? typed.replace(/^(-?)0+(?=\d)/, "$1") : typed;
    if (meaning) return JSON.stringify(mustBeDigits && value.includes(".") ? value.replace(/\.?0*$/, "") : value.trim());
    return isNumber && format !== "decimal" && NUMBER.test(value) ? value : JSON.stringify(value);
  };
  const hint = format === "decimal" ? HINTS.decimal : format === "duration" && isNumber ? "seconds, or a duration such as PT15M" : (HINTS[format] ?? (has("integer") ? "a whole number" : isNumber && "a number"));
  return { node, hint, read };
}

/** One row of a list, or of a mapping if it has a `key` schema. */
function entry(name, key, schema, settings) {
  const parts = [key && control("key", key, true, settings), control(name, schema, true, settings)].filter(Boolean);
  parts.forEach(({ node }, index) => (node.ariaLabel = node.placeholder = key && !index ? "key" : "value"));
  const read = (meaning) => parts.map((part) => part.read(meaning)).join(":");
  return { node: h("div.fields", parts.map(({ node }) => node)), read, key: key && (() => parts[0].read(false)) };
}

function rows(make, [open, close], required) {
  const made = new Set();
  const list = h("ol.rows");
  const add = () => {
    const row = make();
    const item = h("li", row.node, h("button.quiet", { type: "button", onclick: () => remove(row, item) }, "Remove"));
    made.add(row);
    list.append(item);
    return item;
  };
  const remove = (row, item) => {
    made.delete(row);
    item.remove();
    list.dispatchEvent(new Event("input", { bubbles: true }));
  };
  if (required) add();
  const read = (meaning) => {
    const keys = [...made].filter(({ key }) => key).map(({ key }) => key());
    const twice = keys.find((key, index) => keys.indexOf(key) < index);
    if (twice) throw new BadArgument(`The key ${twice} is in two rows. Give it once.`);
    const values = [...made].map((row) => row.read(meaning));
    return made.size ? open + (meaning && keys.length ? values.sort() : values).join(",") + close : null;
  };
  const more = h("button", { type: "button", onclick: () => add().querySelector("input, select").focus() }, "Add a row");
  return { node: h("div", list, more), read, isGroup: true, ifEmpty: open + close };
}

/** A list of a fixed length, from `{label, value}` for each of its decimals. */
function decimals(presets) {
  const parts = presets.map(({ value }) => {
    const part = line("each amount", [{ type: "string", format: "decimal" }], true, {});
    part.node.value = value;
    return part;
  });
  const node = h("div.fields", parts.map((part, index) => field(presets[index].label, part.node)));
  return { node, isGroup: true, read: (meaning) => `[${parts.map((part) => part.read(meaning)).join(",")}]` };
}

function json(name, kind, required, { resolve }) {
  const node = h("textarea", { rows: 3, required, spellcheck: "false" });
  const read = (meaning) => {
    if (!node.value.trim()) return null;
    try {
      JSON.parse(node.value);
    } catch (error) {
      throw new BadArgument(`${name} is not JSON: ${error.message}`);
    }
    return meaning ? node.value.replace(/("(?:\\.|[^"\\])*")|\s+/g, "$1") : node.value;
  };
  return { node, read, hint: `JSON, such as ${JSON.stringify(sample(kind, resolve, 3))}` };
}

function sample(schema, resolve, depth) {
  const { type, format, properties, additionalProperties, items, prefixItems, enum: choices } = resolve(schema.anyOf?.[0] ?? schema);
  const inner = (part) => sample(part, resolve, depth - 1);
  if (!depth) return null;
  if (choices) return choices[0];
  if (properties) return Object.fromEntries(Object.entries(properties).map(([name, part]) => [name, inner(part)]));
  if (type === "object") return { key: inner(additionalProperties || {}) };
  if (type === "array") return (prefixItems ?? [items || {}]).map(inner);
  return format === "decimal" ? "1.50" : ({ integer: 1, number: 1.5, boolean: true }[type] ?? format ?? "text");
}
