// The search box in the header, and the products it suggests.

import { api } from "./api.js";
import { find, h } from "./dom.js";
import { notifyRefusal } from "./notice.js";
import { navigate } from "./router.js";

const MAX_SUGGESTIONS = 5;

const box = find("#search");
const input = /** @type {HTMLInputElement} */ (find("#search input"));
const list = find("#suggestions");
let latest = 0;

export function startSearch() {
  box.addEventListener("submit", submitSearch);
  box.addEventListener("keydown", (event) => event.key === "Escape" && dismiss());
  box.addEventListener(
    "focusout",
    (event) => list.contains(/** @type {Node | null} */ (event.relatedTarget)) || dismiss(),
  );
  input.addEventListener("input", () => suggest().catch(notifyRefusal));
  addEventListener("popstate", dismiss);
}

function queryString() {
  return new URLSearchParams({ q: input.value.slice(0, input.maxLength) });
}

/** @param {Event} event */
function submitSearch(event) {
  event.preventDefault();
  dismiss();
  navigate(`/search?${queryString()}`);
}

async function suggest() {
  const request = ++latest;
  /** @type {{ products: Product[] }} */
  const { products } = await api("GET", `/search?${queryString()}`);
  if (request !== latest) return;
  list.replaceChildren(...products.slice(0, MAX_SUGGESTIONS).map(suggestion));
  setOpen(products.length > 0);
}

/** @param {Product} product */
function suggestion({ id, name }) {
  return h("a", { href: `/products/${id}`, role: "option", class: "ellipsis", onclick: dismiss }, name);
}

function dismiss() {
  latest++;
  setOpen(false);
}

/** @param {boolean} open */
function setOpen(open) {
  list.hidden = !open;
  input.ariaExpanded = String(open);
}
