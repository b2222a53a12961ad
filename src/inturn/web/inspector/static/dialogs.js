// Dialogs, and the guard that keeps a double click from answering one.

import { h } from "./dom.js";
import { text } from "./format.js";
import { field, form } from "./parts.js";

const DOUBLE_CLICK = { milliseconds: 600, pixels: 6 };

/** Shows `build(close)` until it is closed or its page is left. Resolves to what `close` was given. */
export function dialog(title, build, style = "") {
  let answer;
  const close = (value) => {
    answer = value;
    element.close();
  };
  const element = h(`dialog.${style}`, { "aria-labelledby": "dialog-title" }, h("div.stack", h("h2", { id: "dialog-title" }, title), build(close)));
  const leave = () => element.close();
  addEventListener("hashchange", leave);
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) =>
    element.addEventListener("close", () => {
      removeEventListener("hashchange", leave);
      element.remove();
      resolve(answer);
    }),
  );
}

/** Resolves to true if the user agrees. The focus is never on `yes`. With `typed`, they must type that text first. */
export async function confirm(title, body, yes, { typed, style = "danger" } = {}) {
  const build = (close) => {
    const button = h(`button.${style}`, { disabled: typed != null }, yes);
    const input = typed != null && h("input", { spellcheck: "false", autofocus: true, oninput: () => (button.disabled = input.value.trim() !== typed) });
    const no = h("button", { type: "button", autofocus: !input, onclick: () => close() }, "Go back");
    const asked = input && field(["Type ", h("code", text(typed)), " to confirm"], input);
    return form(() => button.disabled || close(true), h("div.stack", body, asked, h("div.row.end", no, button)));
  };
  return (await dialog(title, build)) === true;
}

/**
 * The first click of a double click may move the page or open a dialog, and so put another control under the
 * pointer. The user has not seen that control, so the second click must not press it. Nor does it send a form
 * again, whose answer would then be that nothing happened.
 */
export function guardAgainstDoubleClicks() {
  let [pressed, last] = [null, null];
  const guard = (event) => {
    if (!event.isTrusted || !event.detail) return; // not from a pointer
    const control = event.target.closest("button, a, summary");
    const isSecond =
      last &&
      event.timeStamp - last.timeStamp < DOUBLE_CLICK.milliseconds &&
      Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) <= DOUBLE_CLICK.pixels;
    const isSame = (control === pressed && !(control?.form && control.type === "submit")) || (control?.matches("a") && control.textContent === pressed?.textContent);
    if (!isSecond) pressed = control;
    else if (control && !isSame) {
      event.preventDefault();
      event.stopPropagation();
    }
    last = pressed && event;
  };
  addEventListener("click", guard, { capture: true });
  addEventListener("input", () => (last = null)); // two clicks with typing between them are no double click
}
