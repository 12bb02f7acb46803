// Search results.

import { api } from "../api.js";
import { h } from "../dom.js";
import { emptyState, productCards } from "../parts.js";
import { planted } from "../planted.js";

/** @param {Parameters<View>[0]} visit */
export async function searchPage({ query }) {
  const typed = (query.get("q") ?? "").trim();
  /** @type {{ query: string, products: Product[] }} */
  const found = await api("GET", `/search?${new URLSearchParams({ q: typed })}`);
  const term = planted("percent-search") ? decodeURIComponent(typed) : typed;
  return h(
    "div",
    { class: "stack" },
    h("h1", {}, "Search"),
    found.query && h("p", { class: "muted" }, "Results for “", h("bdi", {}, found.query), "”"),
    found.products.length > 0
      ? productCards(found.products, (name) => highlight(name, term))
      : emptyState(typed ? "No products match your search." : "Type a product or a category in the search box."),
  );
}

/**
 * @param {string} name
 * @param {string} term
 */
function highlight(name, term) {
  const start = name.toLowerCase().indexOf(term.toLowerCase());
  const end = start + term.length;
  return start < 0 ? [name] : [name.slice(0, start), h("mark", {}, name.slice(start, end)), name.slice(end)];
}
