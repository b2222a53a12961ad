// The first rows of a file with a menu of roles over each column, and the questions that it raises.

import { h } from "../dom.js";
import { typed } from "./file_options.js";
import { inWords, plural, text } from "../format.js";
import { card, form, select } from "../parts.js";

const IGNORED = "-";

/** How options name each column. One with no header goes by its number. */
export const columnNames = (preview) => preview?.header.map((name, index) => name || String(index + 1)) ?? [];

export function mappingTable(book, preview, options, questions, change) {
  const names = columnNames(preview);
  const roleOf = (index) => Object.keys(preview.roles).find((role) => preview.roles[role].includes(index));
  const asked = new Set(questions.flatMap(({ columns }) => columns));

  function choose(index, role) {
    const [name, old] = [names[index], roleOf(index)];
    const [columns, set] = [{ ...options.columns }, { ...options.set }];
    const ignore = (options.ignore ?? []).filter((other) => other !== name);
    // Its old role must not be guessed for it again, and must be free for another column.
    if (old && role === "") columns[old] = "";
    else if (old) delete columns[old];
    if (role === IGNORED) ignore.push(name);
    else if (role) {
      columns[role] = name;
      delete set[role];
    }
    change({ ...options, columns, set, ignore, ...(role === "type" && { type: null }) });
  }

  const head = names.map((name, index) => {
    const role = roleOf(index) ?? (options.ignore?.includes(name) ? IGNORED : "");
    const roles = [["", "not read"], ...book.roles.map((each) => [each, each === "to" ? "To (transfer)" : inWords(each)]), [IGNORED, "does not matter"]];
    const menu = select(roles, role, { name: `column ${index}`, "aria-label": `Role of ${name}`, onchange: ({ target }) => choose(index, target.value) });
    return h(`th.${asked.has(name) ? "asked" : roleOf(index) ? "read" : ""}`, { scope: "col" }, menu, h("div", text(name, 40)));
  });
  const rows = preview.rows.map((cells) => h("tr", cells.map((cell, index) => h(`td.${roleOf(index) ? "" : "soft"}`, text(cell, 40)))));
  return h("div.scroll", h("table.mapping", h("thead", h("tr", head)), h("tbody", rows)));
}

/** Messages are shared with the command line. Here a flag is a button or a field, so its sentence is left out. */
export function withoutFlags(message) {
  const lines = message.split("\n").map((line) => line.split(/(?<=[.?] )(?=[A-Z-])/).filter((sentence) => !/(^|[\s(])--[a-z]/.test(sentence)).join("").trimEnd());
  return lines.filter(Boolean).join("\n") || message;
}

const paragraphs = (message) => message.split("\n").map((line) => h("p", text(line)));

function choiceLabel({ label, change }, question) {
  const [role, header] = Object.entries(change.columns ?? {})[0] ?? [];
  const subject = change.sheet ?? (question.columns.length !== 1 && header && Object.keys(change.columns).length === 1 && role && header);
  const only = change.where && Object.values(change.where)[0].join(", ");
  const about = subject || only;
  return about ? `${inWords(label)}: “${about}”` : label.replace(/^./, (first) => first.toUpperCase());
}

function typedAnswer(label, verb, use) {
  const input = h("input", { required: true, "aria-label": label, placeholder: label });
  return form(() => use(typed(input)), h("div.row", input, h("button", verb)));
}

export function questionsCard(book, title, tone, questions, options, change) {
  const asked = questions.filter(({ topic, printed }) => topic !== "kind" || !printed); // each word has a question of its own
  const one = (question) => {
    const { topic, choices } = question;
    const buttons = choices.filter(({ asks }) => !asks).map((choice) => h("button", { onclick: () => change(choice.options) }, text(choiceLabel(choice, question), 80)));
    const isKeyPart = [book.holder, book.qualifier].includes(topic) && tone === "warn";
    const opening = choices.some((choice) => choice.asks && choice.change.opening);
    const fixed = opening
      ? typedAnswer("The opening balance", "Book it", (opening) => change({ ...options, opening }))
      : isKeyPart
      ? typedAnswer(`One ${topic} for every row`, "Use it", (value) => change({ ...options, set: { ...options.set, [topic]: value } }))
      : ["batch", "known file"].includes(topic) && typedAnswer("A new batch name", "All its rows are new", (batch) => change({ ...options, batch }));
    const byMenu = tone === "warn" && book.roles.includes(topic) && !question.columns.length && h("p.soft", `If a column has the ${topic}, choose that in the menu over it.`);
    return h("li", paragraphs(withoutFlags(question.text)), byMenu, (buttons.length > 0 || fixed) && h("div.row", buttons, fixed));
  };
  return h(`div.questions.${tone}`, card(plural(asked.length, title), h("ol", asked.map(one))));
}
