// The token: kept in this tab, and asked for whenever the server wants one.

import { dialog } from "./dialogs.js";
import { h } from "./dom.js";
import { field, form, notice } from "./parts.js";

const NAME = `inturn token ${location.pathname}`;
let asking = null;

export const token = () => sessionStorage.getItem(NAME);
export const forgetToken = () => sessionStorage.removeItem(NAME);

/** Resolves to whether the user gave a token. Requests that are refused together share one dialog. */
export function askForToken() {
  const build = (close) => {
    const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
    const submit = () => {
      sessionStorage.setItem(NAME, input.value.trim());
      close(true);
    };
    const hint = "The server's INTURN_TOKEN, or its INTURN_READ_TOKEN. It is kept in this tab until you close it or sign out.";
    const refused = token() !== null && notice("bad", "That token was not accepted");
    return form(submit, h("div.stack", refused, field("Token", input, hint), h("div.row.end", h("button.primary", "Sign in"))));
  };
  asking ??= dialog("Sign in", build).finally(() => (asking = null));
  return asking;
}
