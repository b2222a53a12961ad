// A form for any public handler, made from its schema in the OpenAPI document.

import { get } from "./api.js";
import { BadArgument, record } from "./arguments.js";
import { dialog } from "./dialogs.js";
import { fill, h, refresh } from "./dom.js";
import { kindOf } from "./extensions.js";
import { card, empty, failure, field, form, heading, select } from "./parts.js";
import { typeOf } from "./receipts.js";
import { sender, unansweredCards } from "./sending.js";

export const readOnlyPage = (title) => [heading(title), card(null, empty("This token may only read", "Sign out, and sign in with the full token to change anything."))];

async function publicHandlers() {
  const api = await get("openapi.json");
  const resolve = (schema) => (schema.$ref ? api.components.schemas[schema.$ref.split("/").at(-1)] : schema);
  return Object.entries(api.paths).filter(([path, { post }]) => path.startsWith("/actors/") && post?.requestBody).map(([path, { post }]) => {
    const [, , type, , name] = path.split("/");
    return { type, name, resolve, about: post.description.split("\n\n")[0], schema: resolve(post.requestBody.content["application/json"].schema) };
  });
}

export async function sendPage(app, query) {
  if (app.read_only) return readOnlyPage("Send a message");
  const handlers = await publicHandlers();
  const types = [...new Set(handlers.map(({ type }) => type))];
  if (!types.length || (query.type && !types.includes(query.type))) {
    const advice = ["Mark one with ", h("code", "@handler(public=True)"), " to call it from here."];
    return [heading("Send a message"), card(null, empty(`${query.type ?? "This app"} has no public handlers`, advice))];
  }
  const type = select(types, query.type, { onchange: chooseType });
  const name = select([], "", { onchange: chooseHandler });
  const key = h("input", { required: true, value: query.key, spellcheck: "false" });
  // Outer spaces come from pasting, unless the key is that of the page which led here.
  const readKey = () => (key.value === query.key ? key.value : key.value.trim());
  const message = messageForm(app, [h("div.fields", field("Type", type), field("Handler", name)), field("Key", key)], readKey);

  function chooseType() {
    fill(name, handlers.filter((handler) => handler.type === type.value).map((handler) => h("option", handler.name)));
    chooseHandler();
  }

  function chooseHandler() {
    message.use(handlers.find((handler) => handler.type === type.value && handler.name === name.value));
  }

  chooseType();
  return [heading("Send a message"), await unansweredCards(app), h("div.columns", card(null, h("div.padded", message.form)), message.result)];
}

/** The form of one handler of one actor, over its page. */
export async function sendInDialog(app, { type, key }, name, title, presets) {
  const content = h("div.stack");
  const closed = dialog(title, (close) => [content, h("div.row.end", h("button", { onclick: () => close() }, "Close"))], "roomy");
  try {
    const message = messageForm(app, [], () => key, presets);
    message.use((await publicHandlers()).find((handler) => handler.type === type && handler.name === name));
    fill(content, await unansweredCards(app), message.form, message.result).querySelector("input, select, textarea")?.focus();
  } catch (error) {
    fill(content, failure("The form cannot be shown", error));
  }
  await closed;
  refresh();
}

function messageForm(app, address, readKey, presets) {
  const [purpose, details, result] = [h("p.soft"), h("div"), h("div.stack.result")];
  const id = h("input", { spellcheck: "false" });
  const button = h("button.primary", "Send");
  const { send, clear } = sender(app, result, button, () => (id.value = ""));
  let handler, args;

  function use(chosen) {
    handler = chosen;
    args = record(handler.schema, { resolve: handler.resolve, presets, trims: kindOf(typeOf(app, handler.type)).trims });
    fill(purpose, handler.about.replace(/\s+/g, " ").split("`").map((part, index) => (index % 2 ? h("code", part) : part)));
    fill(details, args.node);
  }

  function submit() {
    try {
      send({ type: handler.type, key: readKey(), handler: handler.name, id: id.value.trim(), body: args.read(false), meaning: args.read(true) });
    } catch (error) {
      if (!(error instanceof BadArgument)) throw error;
      fill(result, failure("Not sent", error)).scrollIntoView({ block: "nearest" });
    }
  }

  const ownId = field("Message id", id, "optional; your own reference. One id never runs twice");
  // An outcome must not stand beside a form that says something else.
  const body = h("div.stack", { oninput: clear }, address, purpose, details, ownId, h("div", button));
  return { form: form(submit, body), result, use };
}
