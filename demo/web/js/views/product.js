// One product, with its picture, tabs and reviews.

import { api } from "../api.js";
import { h } from "../dom.js";
import { actionButton, field, form, labelled, select } from "../forms.js";
import { notify } from "../notice.js";
import { addToCart, fact, money, picture, spinner } from "../parts.js";
import { planted } from "../planted.js";

/** @type {Record<string, { days: string }>} */
const LEAD_TIMES = {
  kitchen: { days: "3 to 4" },
  living: { days: "4 to 5" },
  garden: { days: "3 to 5" },
  studio: { days: "3 to 4" },
};

/** @param {Parameters<View>[0]} visit */
export async function productPage({ id }) {
  /** @type {{ product: Product, reviews: Review[] }} */
  const { product, reviews } = await api("GET", `/products/${id}`);
  const reviewsPanel = reviewSection(product, reviews);
  const purchase = h(
    "div",
    { class: "stack" },
    h("a", { href: `/catalogue?category=${product.category}` }, product.category),
    h("h1", {}, product.name),
    h("p", { class: "price" }, money(product.cents)),
    form(
      { submit: "Add to cart", inline: true, onSubmit: ({ quantity }) => addToCart(product, quantity) },
      field("Quantity", { name: "quantity", type: "number", min: 1, value: 1, required: true }),
    ),
    storeStock(product),
  );
  return h(
    "div",
    { class: "stack" },
    h("div", { class: "columns" }, gallery(product), purchase),
    tabs({
      Description: () => h("p", {}, product.summary),
      Specifications: () => specifications(product),
      Delivery: () => deliveryEstimate(product),
      Reviews: () => reviewsPanel,
    }),
  );
}

/**
 * Tabs whose selection survives a reload, so that a review just posted is still in sight.
 * @param {Record<string, () => Node>} panels
 */
function tabs(panels) {
  const panel = h("div", { role: "tabpanel", class: "panel" });
  const names = Object.keys(panels);
  const buttons = names.map((name) => h("button", { role: "tab", onclick: () => chooseTab(name) }, name));

  /** @param {string} name */
  function selectTab(name) {
    if (panel.ariaLabel === name) return;
    panel.replaceChildren(panels[name]());
    panel.ariaLabel = name;
    for (const button of buttons) button.ariaSelected = String(button.textContent === name);
  }

  /** @param {string} name */
  function chooseTab(name) {
    selectTab(name);
    history.replaceState({ tab: name }, "");
  }
  selectTab(names.includes(history.state?.tab) ? history.state.tab : names[0]);
  return h("div", { class: "stack" }, h("div", { role: "tablist", class: "tabs" }, buttons), panel);
}

/** @param {Product} product */
function gallery(product) {
  let finish = 0;
  const frame = h(
    "button",
    { class: "gallery", "aria-label": "Product picture", onclick: nextFinish, ondblclick: toggleZoom },
    picture(product),
  );

  function nextFinish() {
    const shown = /** @type {SVGElement} */ (frame.firstChild);
    shown.style.cssText = picture(product, ++finish).style.cssText;
  }

  function toggleZoom() {
    if (planted("zoom-picture")) /** @type {any} */ (frame).toggleClass("zoomed");
    else frame.classList.toggle("zoomed");
  }
  return h("div", {}, frame, h("small", { class: "muted" }, "Click for another finish. Double-click to zoom."));
}

/** @param {Product} product */
function storeStock(product) {
  const answer = h("div", { role: "status" });

  async function checkStock() {
    answer.replaceChildren(spinner("Asking the store…"));
    try {
      const { stock } = await api("GET", `/products/${product.id}/stock`);
      answer.append(`${stock} on the shelf at the workshop store.`);
    } finally {
      answer.firstChild?.remove();
    }
  }
  return h("div", { class: "stack" }, h("div", {}, actionButton("Check store stock", checkStock)), answer);
}

/** @param {Product} product */
function specifications(product) {
  const packed = `${300 + (product.id % 9) * 150} g`;
  const grams = planted("weight-nan") ? Number(packed) : Number.parseInt(packed);
  return h(
    "div",
    { class: "stack" },
    fact("Item number", `FH-${product.id}`),
    fact("Weight", `${(grams / 1000).toFixed(2)} kg`),
    fact("Care", "Wipe with a damp cloth"),
  );
}

/** @param {Product} product */
function deliveryEstimate({ category }) {
  const lead = LEAD_TIMES[planted("delivery-tab") ? category : category.toLowerCase()];
  return h("p", {}, `Arrives in ${lead.days} working days. Standard delivery is free.`);
}

/**
 * @param {Product} product
 * @param {Review[]} reviews
 */
function reviewSection(product, reviews) {
  const list = h("ul", { class: "rows" }, reviews.map(reviewItem));

  /**
   * @param {Values} values
   * @param {HTMLFormElement} element
   */
  async function postReview(values, element) {
    /** @type {Review[]} */
    const updated = await api("POST", `/products/${product.id}/reviews`, values);
    list.replaceChildren(...updated.map(reviewItem));
    element.reset();
    notify("Thank you for your review.");
  }
  const ratings = ["5", "4", "3", "2", "1"].map((stars) => [stars, `${stars} out of 5`]);
  return h(
    "div",
    { class: "columns" },
    list,
    form(
      { submit: "Post review", onSubmit: postReview },
      labelled("Rating", select({ name: "rating" }, ratings)),
      labelled("Your review", h("textarea", { name: "text", required: true, maxlength: 2000 })),
    ),
  );
}

/** @param {Review} review */
function reviewItem({ author, rating, text }) {
  const stars = h("span", { class: "stars", role: "img", "aria-label": `${rating} out of 5` }, "★".repeat(rating));
  return h("li", {}, h("div", { class: "row" }, h("strong", {}, author), stars), h("p", { class: "prose" }, text));
}
