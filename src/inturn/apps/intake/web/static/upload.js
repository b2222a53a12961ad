// Sending a file to the server, and reading its answer.

import { request } from "../api.js";

/**
 * The answer is lines of JSON: progress, then a last one with `error` or `result`, and after that the report.
 * Resolves to that last line, with the report as a Blob.
 */
export async function upload(book, file, options, progress) {
  const query = new URLSearchParams({ name: file.name, options: JSON.stringify(options) });
  // As text, a Lambda function's URL would replace every byte that is not UTF-8.
  const body = new Blob([file], { type: "application/octet-stream" });
  const response = await request(`inspector/files/${book.name}?${query}`, { method: "POST", body }).catch((error) => {
    // An answer with no title is not the server's own, which gives this advice itself.
    if (error.status === 413 && !error.body.title) error.message += " Apply a large file with the command line, or put it in the stack's bucket.";
    throw error;
  });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let [rest, last] = ["", null];
  const stopped = () => Promise.reject(new Error("The server stopped answering."));
  for (let chunk; !(chunk = await reader.read().catch(stopped)).done; ) {
    rest += chunk.value;
    for (let end; !last && (end = rest.indexOf("\n")) >= 0; rest = rest.slice(end + 1)) {
      const line = JSON.parse(rest.slice(0, end));
      if ("total" in line) progress(line);
      else last = line;
    }
  }
  if (!last) return stopped();
  return { ...last, report: new Blob([rest], { type: "text/csv" }) };
}
