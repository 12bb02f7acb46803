// The home page and its newsletter form.

import { api, Refusal } from "../api.js";
import { h } from "../dom.js";
import { field, form } from "../forms.js";
import { notify } from "../notice.js";
import { picture, productCards } from "../parts.js";
import { planted } from "../planted.js";

const FEATURED = 4;

export async function homePage() {
  /** @type {Product[]} */
  const products = await api("GET", "/products");
  const pitch = h(
    "div",
    {},
    h("h1", {}, "Useful things, made slowly"),
    h("p", { class: "muted" }, "Pottery, lamps and paper goods from a small workshop on a green hill."),
    h("a", { class: "button", href: "/catalogue" }, "Shop the collection"),
  );
  return h(
    "div",
    { class: "stack" },
    h("section", { class: "hero columns" }, pitch, picture({ id: 3, shape: "teapot" })),
    h("h2", {}, "This season’s favourites"),
    productCards(products.slice(0, FEATURED)),
    h("section", { class: "panel" }, h("h2", {}, "Letters from the workshop"), newsletterForm()),
  );
}

function newsletterForm() {
  /** @type {AbortController | undefined} */
  let pending;

  /** @param {Values} values */
  async function subscribe(values) {
    if (!/^\S+@\S+\.\S+$/.test(values.email))
      throw new Refusal("Enter a valid email address, such as name@example.com.", "email");
    pending?.abort();
    pending = new AbortController();
    await api("POST", "/newsletter", values, pending.signal);
    notify("Thank you. The next letter goes out in spring.");
  }
  return form(
    { submit: "Subscribe", onSubmit: subscribe, inline: true, overlap: planted("double-subscribe") },
    field("Email address", { name: "email", type: "email", required: true, maxlength: 120 }),
  );
}
