// Calls to the server. URLs are relative, so the pages work under any prefix.

import { askForToken, token } from "./token.js";

export class Problem extends Error {
  constructor(status, body) {
    super(body.detail);
    this.status = status;
    this.body = body;
  }
}

/** The key goes in the query, since a browser would rewrite a path segment such as `..`. */
export function about(route, { type, key }, query = {}, tail = "") {
  return `${route}/${encodeURIComponent(type)}/-${tail}?${new URLSearchParams({ ...query, key })}`;
}

/** A header carries bytes, which `fetch` takes as one character each. */
export const asHeader = (text) => String.fromCharCode(...new TextEncoder().encode(text));

export async function request(url, options = {}) {
  const headers = { ...options.headers };
  const sent = token();
  if (sent !== null) headers.Authorization = `Bearer ${asHeader(sent)}`;
  let response;
  try {
    response = await fetch(url, { ...options, headers });
  } catch {
    throw new Problem(0, { detail: "The server does not answer. Is it still running?" });
  }
  if (response.ok) return response;
  if (response.status === 401) {
    // The server did nothing with the request, so it is safe to make it again.
    if (token() !== sent || (await askForToken())) return request(url, options);
    throw new Problem(401, { detail: "This needs a token. Try again, and sign in." });
  }
  const isOurs = response.headers.get("content-type") === "application/problem+json";
  // A proxy, or a Lambda function URL, refuses a large body before the server sees it.
  const detail = `The server answered ${response.status}.${response.status === 413 ? " That is more than it takes." : ""}`;
  const body = isOurs ? parse(await response.text()) : { detail };
  throw new Problem(response.status, body);
}

export const get = async (url) => parse(await (await request(url)).text());
export const post = async (url, options) => parse(await (await request(url, { ...options, method: "POST" })).text());

/** The receipt of a message, `{status: "waiting"}` while it has none, or null if the store knows that it never came. */
export function ticket(message, wait = 0) {
  return get(about("tickets", message, { id: message.id, wait })).catch((error) => {
    if (error.status !== 404) throw error;
    return null;
  });
}

/** A message and the first of all that it has caused, or nothing if the store cannot see it. */
export function trace(message) {
  return get(about("traces", message, { id: message.id, limit: 200 })).then(({ items }) => items, (error) => {
    if (error.status !== 404) throw error;
    return [];
  });
}

/** Calls `hear` with a key's state now and after each change, until the stream ends or `signal` stops it. */
export async function watch(address, signal, hear) {
  const reader = (await request(about("watch", address), { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const events = (rest + chunk.value).split("\n\n");
    rest = events.pop();
    for (const event of events) if (event.startsWith("data: ")) hear(parse(event.slice("data: ".length)));
  }
}

/** Whole numbers too large for a double keep their digits. */
export function parse(text) {
  return JSON.parse(text, (_, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && context ? JSON.rawJSON(context.source) : value,
  );
}
