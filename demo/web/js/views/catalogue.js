// The catalogue. Category, order, price range and page live in the address.

import { track } from "../analytics.js";
import { api, Refusal } from "../api.js";
import { h } from "../dom.js";
import { field, form, labelled, select } from "../forms.js";
import { notify } from "../notice.js";
import { CATEGORIES, emptyState, linkTabs, productCards } from "../parts.js";
import { planted } from "../planted.js";
import { navigate } from "../router.js";

const PAGE_SIZE = 8;
const BAND_DOLLARS = 10;
const MAX_BANDS = 12;

/** @type {{ key: string, label: string, compare: (a: Product, b: Product) => number }[]} */
const ORDERS = [
  { key: "featured", label: "Featured", compare: (a, b) => a.id - b.id },
  { key: "cheapest", label: "Price, low to high", compare: (a, b) => a.cents - b.cents },
  { key: "dearest", label: "Price, high to low", compare: (a, b) => b.cents - a.cents },
  { key: "name", label: "Name", compare: (a, b) => a.name.localeCompare(b.name) },
];

/** @param {Parameters<View>[0]} visit */
export async function cataloguePage({ query }) {
  /** @type {Product[]} */
  const all = await api("GET", "/products");
  const category = CATEGORIES.find((name) => name === query.get("category"));
  const order = ORDERS.find(({ key }) => key === query.get("sort")) ?? ORDERS[0];
  const [low, high] = priceRange(query.get("min"), query.get("max"));
  const products = all
    .filter((product) => !category || product.category === category)
    .filter(({ cents }) => cents / 100 >= low && cents / 100 <= high)
    .sort(order.compare);
  const pages = Array.from({ length: Math.ceil(products.length / PAGE_SIZE) }, (_, index) =>
    products.slice(index * PAGE_SIZE, (index + 1) * PAGE_SIZE),
  );
  const page = Math.max(1, Math.min(pages.length, Math.trunc(Number(query.get("page"))) || 1));
  const cards = productCards(pages[page - 1] ?? []);

  const sort = select(
    { name: "sort", onchange: () => navigate(address(query, { sort: sort.value })) },
    ORDERS.map(({ key, label }) => [key, label]),
    order.key,
  );
  const categories = ["", ...CATEGORIES].map((name) => [address(query, { category: name }), name || "All"]);
  return h(
    "div",
    { class: "stack" },
    h("h1", {}, "Catalogue"),
    linkTabs("Categories", categories, category ?? "All"),
    h(
      "div",
      { class: "row spread filters" },
      priceForm(query),
      priceBands(products, low, high),
      labelled("Sort by", sort),
      products.length > 0 && layoutSwitch(cards),
    ),
    products.length > 0 ? cards : emptyState("No products match these filters."),
    pages.length > 1 && pager(query, pages, page),
  );
}

/**
 * The current address with some settings changed, back on the first page unless `changes` names one.
 * @param {URLSearchParams} query
 * @param {Values} changes
 */
function address(query, changes) {
  const settings = Object.entries({ ...Object.fromEntries(query), page: "", ...changes }).filter(([, value]) => value);
  return settings.length > 0 ? `/catalogue?${new URLSearchParams(settings)}` : "/catalogue";
}

/**
 * @param {string | null} min
 * @param {string | null} max
 */
function priceRange(min, max) {
  const [low, high] = [min, max].map((text) => Number.parseFloat(text ?? ""));
  return [Number.isFinite(low) ? low : 0, Number.isFinite(high) ? high : Infinity];
}

/** @param {URLSearchParams} query */
function priceForm(query) {
  /** @param {Values} values */
  async function applyPrices(values) {
    const [low, high] = priceRange(values.min, values.max);
    if (low < 0 || high < 0) throw new Refusal("A price cannot be negative.", low < 0 ? "min" : "max");
    if (low > high && !planted("reversed-range")) throw new Refusal("The minimum must not exceed the maximum.", "min");
    await navigate(address(query, values));
    notify(values.min || values.max ? "Showing products in your price range." : "Showing products at every price.");
  }
  const [low, high] = priceRange(query.get("min"), query.get("max"));
  return form(
    { submit: "Filter", onSubmit: applyPrices, inline: true },
    field("Min price", { name: "min", type: "number", min: 0, value: low > 0 && low }),
    field("Max price", { name: "max", type: "number", min: 0, value: high < Infinity && high }),
  );
}

/**
 * A small histogram of the prices on offer.
 * @param {Product[]} products
 * @param {number} low
 * @param {number} high
 */
function priceBands(products, low, high) {
  const width = Math.min(MAX_BANDS, Math.floor((high - low) / BAND_DOLLARS));
  const counts = new Array(planted("reversed-range") ? Math.max(-1, width) : Math.max(0, width)).fill(0);
  for (const { cents } of products) {
    const band = Math.floor((cents / 100 - low) / BAND_DOLLARS);
    if (band < counts.length) counts[band]++;
  }
  return h(
    "div",
    { class: "bands", "aria-hidden": "true" },
    counts.map((count) => h("span", { style: `height: ${count * 6}px` })),
  );
}

/** @param {HTMLElement} cards */
function layoutSwitch(cards) {
  const grid = h("button", { class: "quiet", "aria-pressed": "true", onclick: () => setLayout(false) }, "Grid view");
  const list = h("button", { class: "quiet", "aria-pressed": "false", onclick: () => setLayout(true) }, "List view");

  /** @param {boolean} asList */
  function setLayout(asList) {
    if (cards.classList.contains("list") === asList) return;
    cards.classList.toggle("list", asList);
    grid.ariaPressed = String(!asList);
    list.ariaPressed = String(asList);
    track("layout_changed");
  }
  return h("div", { class: "row" }, grid, list);
}

/**
 * @param {URLSearchParams} query
 * @param {Product[][]} pages
 * @param {number} current
 */
function pager(query, pages, current) {
  /** @param {number} page */
  async function turnTo(page) {
    await navigate(address(query, { page: String(page) }));
    if (page < pages.length || planted("last-page")) notify(`${pages[page].length} more on the next page.`);
  }

  /**
   * @param {string} label
   * @param {number} page
   */
  function pageButton(label, page) {
    const disabled = page === current || page < 1 || page > pages.length;
    return h(
      "button",
      { class: "quiet", disabled, "aria-current": page === current && "page", onclick: () => turnTo(page) },
      label,
    );
  }
  return h(
    "nav",
    { class: "row pager", "aria-label": "Pages" },
    pageButton("Previous", current - 1),
    pages.map((_, index) => pageButton(String(index + 1), index + 1)),
    pageButton("Next", current + 1),
  );
}
