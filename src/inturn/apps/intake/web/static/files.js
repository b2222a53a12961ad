// Applying a file: choose it, say what its columns are, answer its questions, check it, and confirm.

import { fill, h, soft } from "../dom.js";
import { columnNames, mappingTable, questionsCard, withoutFlags } from "./file_mapping.js";
import { chips, optionFields, profileButtons } from "./file_options.js";
import { confirmFile, resultParts } from "./file_result.js";
import { count, sentence, text } from "../format.js";
import { card, empty, failure, heading, notice } from "../parts.js";
import { readOnlyPage } from "../send.js";
import { upload } from "./upload.js";

const LARGEST_BYTES = 100 * 1024 * 1024;
// By book. They outlive their page, so that leaving it loses neither the progress nor the result.
const jobs = new Map();

export async function filesPage(app, query) {
  if (app.read_only) return readOnlyPage("Apply a file");
  const book = app.books?.find(({ name }) => name === query.book);
  if (!book) return [heading("Apply a file"), card(null, empty("This app has no such ledger or stock"))];
  if (!jobs.has(book.name)) jobs.set(book.name, job(book));
  return [heading(`Apply a ${book.name} file`), jobs.get(book.name)];
}

function job(book) {
  const page = h("div.stack");
  const bar = h("progress", { "aria-label": "Rows done" });
  const rowsDone = soft();
  const input = h("input", { type: "file", hidden: true, "data-for": "rows", onchange: () => choose(input.files) });
  let [file, options, preview] = [null, {}, null];
  let answer = null; // the server's last line, for exactly `file` and `options`
  let phase = "idle"; // or "checking", "applying", "applied"
  let [complaint, areOptionsOpen, focused] = [null, false, null];

  async function choose(files) {
    const [chosen, ...others] = files;
    if (!chosen || phase === "applying") return;
    // Nothing of another file may stay. Its batch name or its answers could make known rows look new.
    [file, options, preview, answer, complaint] = [null, {}, null, null, null];
    try {
      if (others.length) throw new Error("Drop one file at a time.");
      if (chosen.size > LARGEST_BYTES) throw new Error(`This page takes up to 100 MB. Use: inturn ${book.name} apply FILE`);
      file = new File([await chosen.arrayBuffer()], chosen.name); // a copy, since the original may be edited meanwhile
    } catch (error) {
      complaint = failure("The file cannot be read", error);
    }
    input.value = ""; // so that the same file can be chosen again, once it is fixed
    change(options);
  }

  async function change(changed) {
    [options, answer] = [changed, null];
    if (file) complaint = null;
    if (phase === "checking") return draw(); // the check under way sees the change, and starts again
    phase = "checking";
    while (file && !answer) {
      const asked = [file, options];
      const found = await run({ ...options, dry_run: true });
      if (asked[0] === file && asked[1] === options) [answer, preview] = [found, found.preview ?? (found.isLost ? preview : null)];
    }
    phase = "idle";
    draw();
  }

  async function apply() {
    const checked = answer;
    if (!(await confirmFile(book, file.name, checked.result, options)) || answer !== checked) return;
    const warn = (event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    [phase, answer] = ["applying", null];
    answer = await run({ ...options, dry_run: false });
    removeEventListener("beforeunload", warn);
    phase = "applied";
    draw();
  }

  async function run(all) {
    bar.removeAttribute("value");
    fill(rowsDone);
    draw();
    let reached = null;
    const progress = (now) => {
      const { done, total } = (reached = now);
      if (!total) return;
      Object.assign(bar, { max: total, value: done });
      fill(rowsDone, `${count(done)} of ${count(total)} rows`);
    };
    return upload(book, file, all, progress).catch((error) => ({ error: error.message, isLost: error.status !== 400, progress: !(error.status >= 400 && error.status < 500) && (reached ?? {}) }));
  }

  function draw() {
    if (document.activeElement !== document.body) focused = page.contains(document.activeElement) && document.activeElement.name;
    const across = page.querySelector(".mapping")?.parentElement.scrollLeft;
    const isMapping = file && phase !== "applying" && phase !== "applied";
    const questions = answer?.questions ?? [];
    const asked = questions.length > 0 && isMapping && questionsCard(book, preview, questions, options, change);
    fill(
      page,
      steps(!file ? 0 : !isMapping ? (answer?.result ? 4 : 3) : answer?.result ? 2 : 1),
      dropZone(),
      complaint,
      asked ? !preview && asked : answer?.error && stopped(),
      isMapping && mappingCard(questions),
      file && !answer && card([phase === "applying" ? "Applying " : "Checking ", text(file.name, 80)], h("div.padded", bar), rowsDone),
      preview && asked,
      answer?.result && resultParts(book, file.name, answer, isMapping && apply),
    );
    if (across) page.querySelector(".mapping")?.parentElement.scrollTo(across, 0);
    if (focused) [...page.querySelectorAll("[name]")].find(({ name }) => name === focused)?.focus({ preventScroll: true });
  }

  function stopped() {
    const again = h("div", h("button", { onclick: () => change({ ...options }) }, "Check again"));
    const said = withoutFlags(answer.error).split("\n").map((line) => h("p", sentence(line)));
    if (phase === "applied" && !answer.progress) return notice("bad", [text(file.name), " was not applied"], said, again);
    if (phase === "applied") {
      const { done, total } = answer.progress;
      const known = done ? `At least ${count(done)} of its ${count(total)} rows were booked or refused, and more may have been.` : "Some of its rows may have been booked.";
      return notice("bad", [text(file.name), " may be applied only in part"], said, h("p", known), h("p", "Check it again to see how many ran. Applying it again finishes it, and books no row twice."), again);
    }
    if (!answer.is_bad_file) return notice("bad", "The file was not checked", said, again);
    return notice("bad", [text(file.name), " cannot be applied as it is"], said, h("p.soft", "Nothing was applied. Fix the file, or change its options."));
  }

  function dropZone() {
    const events = {
      ondragover: () => zone.classList.add("over"),
      ondragleave: () => zone.classList.remove("over"),
      ondrop: ({ dataTransfer }) => choose(dataTransfer.files),
    };
    const said = file ? h("p", h("strong", text(file.name, 80)), " ", soft(`${count(Math.ceil(file.size / 1024))} KB`)) : h("p", h("strong", "Drop a CSV, Excel or JSON file here"), soft("Nothing changes until you confirm it."));
    const chooser = h(`button.${file ? "" : "primary"}`, { disabled: phase === "applying", onclick: () => input.click() }, file ? "Choose another file" : "Choose a file");
    const zone = h(`div.drop.${file ? "filled" : ""}`, events, said, chooser, input);
    return zone;
  }

  function mappingCard(questions) {
    const complain = (why) => {
      complaint = notice("bad", "The profile cannot be read", h("p", text(why)));
      draw();
    };
    const ontoggle = ({ target }) => (areOptionsOpen = target.open);
    const more = h("details", { open: areOptionsOpen || answer?.is_bad_file === true, ontoggle }, h("summary", "More options"), optionFields(book, options, columnNames(preview), change));
    // Until the check has ended, the menus show the roles from before the last change.
    const table = preview && h("fieldset", { inert: !answer }, mappingTable(book, preview, options, questions, change));
    return card("Columns", [table, h("div.more.stack.close", chips(options, change), more)], profileButtons(book, options, change, complain));
  }

  draw();
  return page;
}

function steps(current) {
  const step = (name, index) => h(`li.${index < current ? "past" : ""}`, { "aria-current": index === current && "step" }, name);
  return h("ol.steps", ["Choose", "Map", "Check", "Apply"].map(step));
}
