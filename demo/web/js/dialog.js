// A form in a modal dialog. One is open at a time.

import { h } from "./dom.js";
import { form } from "./forms.js";

/**
 * Opens the dialog, which closes once `onSubmit` succeeds.
 * @param {{ title: string, submit: string, onSubmit: (values: Values) => Promise<unknown> }} options
 * @param {...Child} fields
 */
export function openDialog({ title, submit, onSubmit }, ...fields) {
  closeDialog();
  const body = form({ submit, onSubmit: submitDialog }, ...fields);
  const cancel = h("button", { type: "button", class: "quiet", onclick: closeDialog }, "Cancel");
  body.append(h("div", { class: "row" }, body.lastChild, cancel));
  const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title), body);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();

  /** @param {Values} values */
  async function submitDialog(values) {
    await onSubmit(values);
    dialog.close();
  }
}

export function closeDialog() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}
