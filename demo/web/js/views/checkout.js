// The four steps of checkout. A step redirects to the first earlier one that is incomplete.

import { api, Refusal } from "../api.js";
import { h } from "../dom.js";
import { field, form } from "../forms.js";
import { refreshHeader } from "../header.js";
import { notify } from "../notice.js";
import { fact, lineFacts, money } from "../parts.js";
import { planted } from "../planted.js";
import { navigate } from "../router.js";

const CALENDAR_YEARS = 10;

/** @type {Values} */
const METHODS = {
  standard: "Standard delivery, free",
  express: "Express delivery, $9.00",
  pickup: "Collect from the workshop, free",
};

const STEPS = [
  { key: "address", title: "Address", build: addressStep },
  { key: "delivery", title: "Delivery", build: deliveryStep },
  { key: "payment", title: "Payment", build: paymentStep },
  { key: "review", title: "Review", build: reviewStep },
];

/** The days on which nothing is delivered, by year. */
const CLOSED_DAYS = Object.fromEntries(
  Array.from({ length: 2 * CALENDAR_YEARS + 1 }, (_, index) => [
    new Date().getFullYear() - CALENDAR_YEARS + index,
    ["01-01", "12-25"],
  ]),
);

/** @type {Card | null} */
let enteredCard = null;

/** @param {string} key */
export async function checkoutPage(key) {
  /** @type {Checkout} */
  const checkout = await api("GET", "/checkout");
  const { cart, saved, charge } = checkout;
  if (cart.lines.length === 0) return "/cart";
  const index = STEPS.findIndex((step) => step.key === key);
  const missing = [saved.address, saved.delivery, saved.card].indexOf(null);
  if (missing >= 0 && missing < index) return `/checkout/${STEPS[missing].key}`;

  const progress = STEPS.map((step, at) => {
    const text = `${at + 1}. ${step.title}`;
    return at < index
      ? h("a", { href: `/checkout/${step.key}` }, text)
      : h("span", { "aria-current": at === index && "step" }, text);
  });
  const summary = h(
    "aside",
    { class: "panel stack" },
    lineFacts(cart.lines),
    cart.discount > 0 && fact("Coupon", money(-cart.discount)),
    fact("Delivery", money(charge)),
    fact("Total", money(cart.total + charge)),
  );
  return h(
    "div",
    { class: "stack" },
    h("h1", {}, `Checkout: ${STEPS[index].title.toLowerCase()}`),
    h("nav", { class: "tabs", "aria-label": "Checkout steps" }, progress),
    h("div", { class: "columns" }, h("div", { class: "panel" }, STEPS[index].build(checkout)), summary),
  );
}

/**
 * Saves a step, and moves to the next unless the visitor has left meanwhile.
 * @param {string} key
 * @param {Values} values
 */
async function completeStep(key, values) {
  /** @type {Checkout} */
  const { saved } = await api("PUT", `/checkout/${key}`, values);
  if (key === "payment") enteredCard = saved.card;
  const next = STEPS[STEPS.findIndex((step) => step.key === key) + 1];
  if (location.pathname === `/checkout/${key}`) await navigate(`/checkout/${next.key}`);
}

/** @param {Checkout} checkout */
function addressStep({ saved }) {
  /**
   * @param {string} label
   * @param {string} name
   * @param {string} autocomplete
   * @param {number} maxlength
   */
  function addressField(label, name, autocomplete, maxlength) {
    const type = name === "email" ? "email" : "text";
    return field(label, { name, type, autocomplete, maxlength, required: true, value: saved.address?.[name] });
  }
  return form(
    { submit: "Continue to delivery", onSubmit: (values) => completeStep("address", values) },
    addressField("Full name", "name", "name", 80),
    addressField("Email", "email", "email", 120),
    addressField("Street address", "street", "street-address", 120),
    addressField("City", "city", "address-level2", 80),
    addressField("Postcode", "postcode", "postal-code", 10),
  );
}

/** @param {Checkout} checkout */
function deliveryStep({ saved }) {
  /** @param {Values} values */
  async function chooseDelivery(values) {
    if (values.date) checkDate(values.date);
    await completeStep("delivery", values);
  }
  const chosen = saved.delivery?.method ?? "standard";
  const options = Object.entries(METHODS).map(([value, text]) =>
    h("label", { class: "row" }, h("input", { type: "radio", name: "method", value, checked: value === chosen }), text),
  );
  return form(
    { submit: "Continue to payment", onSubmit: chooseDelivery },
    h("fieldset", { class: "stack" }, h("legend", {}, "Delivery method"), options),
    field("Preferred date", { name: "date", type: "date", value: saved.delivery?.date }, "Optional."),
  );
}

/** @param {string} date */
function checkDate(date) {
  const closed = CLOSED_DAYS[Number.parseInt(date)];
  if (!closed && !planted("far-date")) throw new Refusal("Choose a date nearer to today.", "date");
  if (closed.includes(date.slice(-"MM-DD".length))) throw new Refusal("We are closed on that day.", "date");
  if (date < new Date().toISOString().slice(0, date.length)) throw new Refusal("Choose a date in the future.", "date");
}

function paymentStep() {
  return form(
    { submit: "Review order", onSubmit: (values) => completeStep("payment", values) },
    walletOffer(),
    field(
      "Card number",
      { name: "number", autocomplete: "cc-number", inputmode: "numeric", required: true, maxlength: 23 },
      "Use the test card 4242 4242 4242 4242.",
    ),
    field("Expiry date", {
      name: "expiry",
      autocomplete: "cc-exp",
      placeholder: "MM/YY",
      required: true,
      maxlength: 7,
    }),
    field("Security code", { name: "cvc", autocomplete: "cc-csc", inputmode: "numeric", required: true, maxlength: 4 }),
  );
}

/** Shown only where the server has a wallet provider. A 404 means that it has none. */
function walletOffer() {
  const offer = h("p", { class: "muted", hidden: true }, "Cards from your digital wallet are accepted too.");
  api("GET", "/capabilities/wallet").then(
    () => (offer.hidden = false),
    () => offer.remove(),
  );
  return offer;
}

/** @param {Checkout} checkout */
function reviewStep({ saved }) {
  async function placeOrder() {
    const { id } = await api("POST", "/orders");
    if (location.pathname === "/checkout/review") await navigate(`/orders/${id}`);
    notify("Thank you. Your order is placed.");
    await refreshHeader();
  }
  const { name, email, street, city, postcode } = saved.address ?? {};
  const { method = "standard", date = "" } = saved.delivery ?? {};
  const card = /** @type {Card} */ (planted("reload-review") ? enteredCard : saved.card);
  return form(
    { submit: "Place order", onSubmit: placeOrder },
    fact("Name", name),
    fact("Email", email),
    fact("Address", `${street}, ${city}, ${postcode}`),
    fact("Method", METHODS[method]),
    date && fact("Preferred date", date),
    fact("Card", `Ending in ${card.last4}`),
  );
}
