// The inspector's page for applying a file.

import { addActions, addPage, addTones } from "../extensions.js";
import { filesPage } from "./files.js";

const ICON = "M3.5 2h6l3 3v9h-9zM6 8h4M6 11h4";

addTones({ good: ["applied"], warn: ["invalid"], busy: ["planned"] });
addPage("files", filesPage);
addActions(({ books = [] }) => books.map(({ name }) => ({ icon: ICON, label: `Apply a ${name} file`, page: "files", query: { book: name } })));

// A file dropped beside its target would otherwise replace the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
