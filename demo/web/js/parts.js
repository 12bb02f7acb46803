// Pieces that several pages share.

import { track } from "./analytics.js";
import { api } from "./api.js";
import { h } from "./dom.js";
import { actionButton } from "./forms.js";
import { refreshHeader } from "./header.js";
import { notify } from "./notice.js";

const SVG = "http://www.w3.org/2000/svg";
const HUES = [200, 32, 18, 150, 350, 95, 225];
const dollars = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });

export const CATEGORIES = ["Kitchen", "Living", "Garden", "Studio"];

/** @param {number} cents */
export function money(cents) {
  return dollars.format(cents / 100);
}

/**
 * @param {{ id: number, shape: string }} product
 * @param {number} [finish] Which of the product's colours to show.
 */
export function picture({ id, shape }, finish = 0) {
  const svg = document.createElementNS(SVG, "svg");
  svg.classList.add("picture");
  svg.ariaHidden = "true";
  svg.style.setProperty("--hue", String(HUES[(id - 1 + finish) % HUES.length]));
  svg.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", `#${shape}`);
  return svg;
}

/**
 * @param {{ id: number, name: string }} product
 * @param {string} quantity
 */
export async function addToCart({ id, name }, quantity) {
  await api("POST", "/cart", { product: String(id), quantity });
  track("cart_added");
  notify(`${name} is in your cart.`);
  await refreshHeader();
}

/**
 * @param {Product[]} products
 * @param {(name: string) => Child[]} [decorate] Marks up each name.
 */
export function productCards(products, decorate = (name) => [name]) {
  /** @param {Product} product */
  function card(product) {
    const name = h("span", { class: "ellipsis", title: product.name }, decorate(product.name));
    const add = actionButton("Add to cart", () => addToCart(product, "1"));
    return h(
      "li",
      { class: "card panel" },
      h("a", { href: `/products/${product.id}` }, picture(product), name),
      h("div", { class: "row spread" }, h("span", {}, money(product.cents)), add),
    );
  }
  return h("ul", { class: "cards" }, products.map(card));
}

/**
 * @param {string} label
 * @param {string} value
 */
export function fact(label, value) {
  return h("div", { class: "row spread" }, h("span", { class: "muted" }, label), h("span", {}, value));
}

/** @param {Line[]} lines */
export function lineFacts(lines) {
  return lines.map((line) => fact(`${line.quantity} × ${line.name}`, money(line.cents * line.quantity)));
}

/** @param {string} text */
export function spinner(text) {
  return h("p", { class: "loading", role: "progressbar", "aria-label": text }, text);
}

/** @param {string} message */
export function emptyState(message) {
  return h(
    "div",
    { class: "empty" },
    h("p", {}, message),
    h("a", { class: "button", href: "/catalogue" }, "Browse the catalogue"),
  );
}

/**
 * A row of links, with the current one marked.
 * @param {string} label
 * @param {string[][]} links Pairs of address and text.
 * @param {string} current The text of the current link.
 */
export function linkTabs(label, links, current) {
  return h(
    "nav",
    { class: "tabs", "aria-label": label },
    links.map(([href, text]) => h("a", { href, "aria-current": text === current && "page" }, text)),
  );
}
