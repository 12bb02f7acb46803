// The cart and its coupon.

import { api, Refusal } from "../api.js";
import { h } from "../dom.js";
import { actionButton, field, form } from "../forms.js";
import { refreshHeader } from "../header.js";
import { notify } from "../notice.js";
import { emptyState, fact, money, picture } from "../parts.js";
import { planted } from "../planted.js";
import { refresh } from "../router.js";

export async function cartPage() {
  /** @type {Cart} */
  const cart = await api("GET", "/cart");
  const title = h("h1", {}, "Your cart");
  if (cart.lines.length === 0) return h("div", {}, title, emptyState("Your cart is empty."));
  const summary = h(
    "aside",
    { class: "panel stack" },
    fact("Subtotal", money(cart.subtotal)),
    cart.coupon ? appliedCoupon(cart) : couponForm(),
    fact("Total", money(cart.total)),
    h("a", { class: "button", href: "/checkout/address" }, "Checkout"),
  );
  return h(
    "div",
    {},
    title,
    h("div", { class: "columns" }, h("ul", { class: "panel rows" }, cart.lines.map(cartLine)), summary),
  );
}

/**
 * Changes the cart and redraws it, if the visitor is still there.
 * @param {string} method
 * @param {string} path
 * @param {Values} [values]
 * @returns {Promise<Cart>}
 */
async function changeCart(method, path, values) {
  const cart = await api(method, path, values);
  await Promise.all([location.pathname === "/cart" && refresh(), refreshHeader()]);
  return cart;
}

/** @param {Line} line */
function cartLine(line) {
  /** @param {Values} values */
  async function updateQuantity(values) {
    await changeCart("PUT", `/cart/${line.id}`, values);
    notify("Quantity updated.");
  }

  async function removeLine() {
    const { lines } = await changeCart("DELETE", `/cart/${line.id}`);
    notify(`Removed. Items left in your cart: ${countItems(lines)}.`);
  }
  const quantity = form(
    { submit: "Update", onSubmit: updateQuantity, inline: true },
    field("Quantity", { name: "quantity", type: "number", value: line.quantity, required: true }),
  );
  const name = h(
    "div",
    {},
    h("a", { href: `/products/${line.id}` }, line.name),
    h("div", { class: "muted" }, money(line.cents)),
  );
  return h("li", { class: "row line filters" }, picture(line), name, quantity, actionButton("Remove", removeLine));
}

/** @param {Line[]} lines */
function countItems(lines) {
  const quantities = lines.map((line) => line.quantity);
  return planted("emptied-cart") ? quantities.reduce((a, b) => a + b) : quantities.reduce((a, b) => a + b, 0);
}

function couponForm() {
  /** @param {Values} values */
  async function applyCoupon(values) {
    const word = /(?<code>\S+)/.exec(values.code);
    if (!word && !planted("blank-coupon")) throw new Refusal("Enter a coupon code.", "code");
    const code = /** @type {RegExpExecArray} */ (word).groups?.code ?? "";
    await changeCart("PUT", "/coupon", { code });
    notify("Coupon applied.");
  }
  return form(
    { submit: "Apply coupon", onSubmit: applyCoupon },
    field("Coupon code", { name: "code", maxlength: 40 }, "New here? Use code WELCOME10 for 10% off."),
  );
}

/** @param {Cart} cart */
function appliedCoupon(cart) {
  const discounts = h("div", {}, fact(`Coupon ${cart.coupon}`, money(-cart.discount)));

  async function removeCoupon() {
    const rows = [...discounts.children];
    while (rows.length > 0) (planted("remove-coupon") ? rows.at(-1) : rows.pop())?.remove();
    await changeCart("DELETE", "/coupon");
    notify("Coupon removed.");
  }
  return h("div", { class: "stack" }, discounts, actionButton("Remove coupon", removeCoupon));
}
