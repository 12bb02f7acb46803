// A gift note to preview and print. It is never stored.

import { Refusal } from "../api.js";
import { h } from "../dom.js";
import { form, labelled } from "../forms.js";
import { notify } from "../notice.js";
import { planted } from "../planted.js";

export function giftNotePage() {
  const note = h("div", { class: "note" }, "Your words will appear here.");

  /** @param {Values} values */
  function previewNote({ message }) {
    if (!message.trim()) throw new Refusal("Write a message first.", "message");
    note[planted("gift-note-markup") ? "innerHTML" : "textContent"] = message;
    notify("This is how your note will look.");
  }
  return h(
    "div",
    { class: "narrow stack" },
    h("h1", {}, "Write a gift note"),
    h("p", { class: "muted" }, "Print it and tuck it into the parcel. We keep no copy."),
    form(
      { submit: "Preview note", onSubmit: previewNote },
      labelled("Gift message", h("textarea", { name: "message", required: true, maxlength: 500 })),
    ),
    note,
  );
}
