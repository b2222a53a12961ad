// The first rows of a file with a menu of roles over each column, and the questions that it raises.

import { h } from "../dom.js";
import { typed } from "./file_options.js";
import { inWords, plural, sentence, text } from "../format.js";
import { card, field, form, select } from "../parts.js";

const IGNORED = "-";

/** How options name each column. One whose header is missing, or is another's too, goes by its number. */
export function columnNames(preview) {
  const headers = preview?.header.map((name) => name.trim().toLowerCase()) ?? [];
  return headers.map((name, index) => (name && headers.indexOf(name) === headers.lastIndexOf(name) ? preview.header[index] : String(index + 1)));
}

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
    const header = preview.header[index];
    const title = name === header ? name : `${header} (column ${name})`.trim();
    const menu = select(roles, role, { name: `column ${index}`, "aria-label": `Role of ${title}`, onchange: ({ target }) => choose(index, target.value) });
    return h(`th.${asked.has(name) || asked.has(header) ? "asked" : roleOf(index) ? "read" : ""}`, { scope: "col" }, menu, h("div", text(header, 40), name !== header && h("span.soft", ` (column ${name})`)));
  });
  const rows = preview.rows.map((cells) => h("tr", cells.map((cell, index) => h(`td.${roleOf(index) ? "" : "soft"}`, text(cell, 40)))));
  return h("div.scroll", h("table.mapping", h("thead", h("tr", head)), h("tbody", rows)));
}

/** Messages are shared with the command line. Here a flag is a button or a field, so its sentence is left out. */
export function withoutFlags(message) {
  const lines = message.split("\n").map((line) => line.split(/(?<=[.?] )(?=[A-Z-])/).filter((sentence) => !/(^|[\s(])--[a-z]/.test(sentence)).join("").trimEnd());
  return lines.filter(Boolean).join("\n") || message;
}

const capital = (label) => label.replace(/^./, (first) => first.toUpperCase());
const paragraphs = (message) => message.split("\n").map((line) => h("p", sentence(line)));

function choiceLabel({ label, change }, question) {
  const [role, header] = Object.entries(change.columns ?? {})[0] ?? [];
  const subject = change.sheet ?? (question.columns.length !== 1 && header && Object.keys(change.columns).length === 1 && role && header);
  const only = change.where && Object.values(change.where)[0].join(", ");
  const about = subject || only;
  return about ? `${inWords(label)}: “${about}”` : capital(label);
}

function typedAnswer(label, use, choices) {
  const control = choices ? select([["", "Choose…"], ...choices], "", { required: true }) : h("input", { required: true, spellcheck: "false" });
  return form(() => use(choices ? control.value : typed(control)), h("div.answer", field(label, control), h("button", "Use it")));
}

/** The options of a choice that `asks` for a value, with that value in the place of the word that stands for it. */
function withValue({ asks, change, options }, value) {
  const put = (each) => (each === asks ? value : each);
  const members = Object.entries(change).map(([name, each]) => [
    name,
    each?.constructor === Object ? { ...options[name], ...Object.fromEntries(Object.entries(each).map(([key, inner]) => [key, put(inner)])) } : put(options[name]),
  ]);
  return { ...options, ...Object.fromEntries(members) };
}

/** Each question has its choices in the server's order: the first acts on the doubt, and the last overrules it. */
export function questionsCard(book, preview, questions, options, change) {
  const asked = questions.filter(({ topic, printed }) => topic !== "kind" || !printed); // each word has a question of its own
  const menus = { HEADER: preview && columnNames(preview), KIND: book.kinds };
  const one = (question) => {
    const control = (choice) =>
      choice.asks
        ? typedAnswer(capital(choice.label), (value) => change(withValue(choice, value)), menus[choice.asks])
        : h("button", { onclick: () => change(choice.options) }, sentence(choiceLabel(choice, question)));
    const shown = (choice) => (choice.books ? h("div.outcome", control(choice), h("small", choice.books)) : control(choice));
    const ownName = ["batch", "known file"].includes(question.topic) && typedAnswer("A new batch name, under which all its rows are new", (batch) => change({ ...options, batch }));
    const doubt = question.is_unproved && h("p", sentence(`${question.example} The file proves no answer, so check before you choose.`.trim()));
    return h("li", paragraphs(withoutFlags(question.text)), doubt, h("div.row", question.choices.map(shown), ownName));
  };
  return h("div.questions.warn", card(plural(asked.length, "question"), h("ol", asked.map(one))));
}
