// The contact form.

import { api } from "../api.js";
import { h } from "../dom.js";
import { form, field, labelled } from "../forms.js";
import { planted } from "../planted.js";

export function contactPage() {
  const attachment = h("input", { name: "attachment", type: "file", onchange: describeAttachment });
  const description = h("small", { class: "muted" });
  const outcome = h("p", { role: "status" });

  function describeAttachment() {
    const file = attachment.files?.[0];
    description.textContent = "";
    if (!file) return;
    const name = planted("attach-file") ? /** @type {any} */ (file).fileName : file.name;
    description.textContent = `${name.normalize()}, ${Math.ceil(file.size / 1024)} KB`;
  }

  /**
   * @param {Values} values
   * @param {HTMLFormElement} element
   */
  async function sendMessage(values, element) {
    outcome.textContent = "";
    const { subject } = await api("POST", "/messages", values);
    element.reset();
    description.textContent = "";
    outcome.replaceChildren("We will reply about “", h("bdi", {}, subject), "” within two days.");
  }
  return h(
    "div",
    { class: "narrow stack" },
    h("h1", {}, "Contact us"),
    h(
      "div",
      { class: "panel" },
      form(
        { submit: "Send message", onSubmit: sendMessage },
        field("Subject", { name: "subject", required: true, maxlength: 120 }),
        labelled("Message", h("textarea", { name: "message", required: true, maxlength: 2000 })),
        labelled("Attachment", attachment),
        description,
      ),
    ),
    outcome,
  );
}
