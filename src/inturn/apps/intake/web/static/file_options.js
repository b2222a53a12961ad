// A file's options: in words, as controls, and as profiles.

import { download, h } from "../dom.js";
import { count, inWords, sentence } from "../format.js";
import { field, select } from "../parts.js";

// The options that say how files are written. The others are about one run, and a profile must not carry them.
const IN_PROFILES = [
  "order", "columns", "kinds", "type", "positive", "set", "skip_invalid", "encoding", "decimal_comma", "date_format",
  "sheet", "ignore", "rest", "where", "no_header", "calendar", "opening_balance", "overdraft", "allow_refusals", "keep_keys", "cents",
];
const LARGEST_PROFILE_BYTES = 64 * 1024;
const ROWS_NAMED = 5;

const rowsNamed = (rows) => `row${rows.length > 1 ? "s" : ""} ${rows.slice(0, ROWS_NAMED).join(", ")}${rows.length > ROWS_NAMED ? ` and ${count(rows.length - ROWS_NAMED)} more` : ""}`;

const WORDS = {
  columns: (role, header) => (header ? `Column “${header}” is the ${role}` : `No column is the ${role}`),
  kinds: (word, kind) => `“${word}” means ${kind}`,
  set: (role, value) => `Every row's ${role} is “${value}”`,
  where: (header, values) => `Only rows whose “${header}” is ${values.map((value) => `“${value}”`).join(" or ")}`,
  ignore: (_, header) => `Column “${header}” does not matter`,
  rest: (_, header) => `Column “${header}” does not matter, unless it suggests otherwise`,
  skip_rows: (rows) => `Left out: ${rowsNamed(rows)}`,
  keep_rows: (rows) => `Right as they stand: ${rowsNamed(rows)}`,
  opening: (amount) => `Its opening balance is ${amount}`,
  overdraft: (amount) => `Its accounts may go ${amount} below zero`,
  allow_refusals: () => "Rows may be refused",
  keep_keys: () => "Keys that look alike are different ones",
  as_before: () => "It is read as it was when it was applied",
  order: (order) => (order === "file" ? "Rows go in the file's order" : "Each day's credits go first"),
  type: (kind) => `Every row is of the kind ${kind}`,
  positive: (kind) => `A positive number is of the kind ${kind}`,
  skip_invalid: () => "Invalid rows are passed over",
  amend: () => "It corrects an earlier file, so only its new rows apply",
  batch: (name) => `It counts as the batch “${name}”`,
  overlap: (how) => (how === "skip" ? "Rows that another file has applied are skipped" : "Rows that another file has applied are applied again"),
  retry_refused: () => "Rows that were refused are tried again",
  decimal_comma: (isComma) => `The decimal mark is a ${isComma ? "comma" : "point"}`,
  cents: (isCents) => `Amounts are ${isCents ? "" : "not "}in cents`,
  no_header: () => "The first row is data",
  opening_balance: () => "Its opening balance is booked, where there is no history",
};

/** An input's text. Messages show names in quotes, and people copy those too. */
export const typed = ({ value }) => value.trim().replace(/^["“'](.*)["”']$/, "$1");

const without = (object, name) => Object.fromEntries(Object.entries(object).filter(([other]) => other !== name));

/** Every option that is set, as `{said, undone}`: its words, and the options without it. */
export function describeOptions(options) {
  return Object.entries(without(options, "dry_run")).flatMap(([name, value]) => {
    const say = WORDS[name] ?? ((...parts) => `${inWords(name)}: ${parts.join(" ")}`);
    if (value === null || (value === false && !["decimal_comma", "cents"].includes(name))) return [];
    if (typeof value !== "object" || name.endsWith("_rows")) return [{ said: say(value), undone: without(options, name) }];
    return Object.entries(value).map(([key, each]) => ({
      said: say(key, each),
      undone: { ...options, [name]: Array.isArray(value) ? value.filter((other) => other !== each) : without(value, key) },
    }));
  });
}

/** The options that are set, each with a button that takes it back. So none can be in force unseen. */
export function chips(options, change) {
  const chip = ({ said, undone }) => h("li", sentence(said), h("button", { "aria-label": `Take back: ${said}`, onclick: () => change(undone) }, "×"));
  const all = describeOptions(options);
  return all.length > 0 && h("ul.chips", { "aria-label": "Your choices" }, all.map(chip));
}

export function optionFields(book, options, header, change) {
  const set = (name, value, base = options) => change(value === "" ? without(base, name) : { ...base, [name]: value });
  const line = (name, placeholder) => h("input", { name, value: options[name], placeholder, spellcheck: "false", onchange: ({ target }) => set(name, typed(target)) });
  const menu = (name, unset, choices, base) => {
    const onchange = ({ target }) => set(name, target.value && JSON.parse(target.value), base);
    return select([["", unset], ...choices.map(([value, label]) => [JSON.stringify(value), label])], JSON.stringify(options[name]), { name, onchange });
  };
  const fixed = (role) => {
    const onchange = ({ target }) => {
      const others = without(options.set ?? {}, role);
      change({ ...options, columns: without(options.columns ?? {}, role), set: typed(target) ? { ...others, [role]: typed(target) } : others });
    };
    return field(`Every row's ${role}`, h("input", { name: role, value: options.set?.[role], placeholder: "from the file", onchange }));
  };
  const kinds = book.kinds.map((kind) => [kind, kind]);
  const [column, values] = [select(header, null, { "aria-label": "Column to filter by" }), h("input", { "aria-label": "Value to keep", placeholder: "is this value" })];
  const only = () => change({ ...options, where: { ...options.where, [column.value]: [...(options.where?.[column.value] ?? []), values.value.trim()] } });
  return h(
    "div.fields",
    fixed(book.holder),
    fixed(book.qualifier),
    field("Every row is", menu("type", "from the file", kinds, without(options, "positive"))),
    field("A positive number is", menu("positive", "from the file", kinds.slice(0, 2), without(options, "type"))),
    field("Order", menu("order", "each day's credits first", [["file", "as written"]])),
    field("Invalid rows", menu("skip_invalid", "stop the file", [[true, "are passed over"]])),
    field("First row", menu("no_header", "is the header", [[true, "is data"]])),
    field("Opening balance", menu("opening_balance", "is not booked", [[true, "is booked"]])),
    field("Decimal mark", menu("decimal_comma", "from the file", [[true, "comma"], [false, "point"]])),
    book.qualifier === "currency" && field("Amounts", menu("cents", "from the file", [[true, "are in cents"], [false, "are not in cents"]])),
    field("Calendar", menu("calendar", "from the file", [["gregorian", "Gregorian"], ["jalali", "Persian"]])),
    field("Date format", line("date_format", "from the file"), "such as %d/%m/%Y"),
    field("Encoding", line("encoding", "utf-8"), "such as cp1252"),
    field("Sheet", line("sheet", "from the file")),
    field("A changed copy of a file", menu("amend", "is refused", [[true, "adds its new rows"]])),
    field("Rows refused before", menu("retry_refused", "stay refused", [[true, "are tried again"]])),
    field("Batch name", line("batch", "the file's name"), "Under a new name, rows count as new"),
    header.length > 0 && h("fieldset.field.whole", h("legend", "Only rows whose column"), h("div.row", column, values, h("button", { onclick: only }, "Keep only those"))),
  );
}

const asProfile = (options) => Object.fromEntries(Object.entries(options).filter(([name]) => IN_PROFILES.includes(name)));

/** A profile is the JSON file that `--profile` and the bucket take. */
export function profileButtons(book, options, change, problem) {
  const load = async () => {
    const [file] = input.files;
    input.value = "";
    let loaded = null;
    try {
      if (file.size <= LARGEST_PROFILE_BYTES) loaded = JSON.parse(await file.text());
    } catch {
      // reported below
    }
    if (loaded?.constructor === Object && Object.keys(asProfile(loaded)).length) change(asProfile(loaded));
    else problem(`${file.name} is no profile. A profile is a small JSON file of options, as “Save as a profile” makes.`);
  };
  const input = h("input", { type: "file", accept: ".json", hidden: true, "data-for": "profile", onchange: load });
  const save = () => download(new Blob([`${JSON.stringify(asProfile(options), null, 2)}\n`], { type: "application/json" }), `${book.name}-profile.json`);
  return h("div.row", input, h("button", { onclick: () => input.click() }, "Load a profile"), h("button", { onclick: save, disabled: !describeOptions(asProfile(options)).length }, "Save as a profile"));
}
