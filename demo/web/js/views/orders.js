// Past orders and their receipts.

import { api } from "../api.js";
import { h } from "../dom.js";
import { actionButton } from "../forms.js";
import { notify } from "../notice.js";
import { addToCart, fact, lineFacts, money } from "../parts.js";
import { planted } from "../planted.js";

export async function ordersPage() {
  /** @type {Order[]} */
  const orders = await api("GET", "/orders");
  return h(
    "div",
    { class: "narrow" },
    h("h1", {}, "Your orders"),
    h("ul", { class: "panel rows" }, orders.map(orderRow)),
  );
}

/** @param {Order} order */
function orderRow(order) {
  async function trackParcel() {
    const { status } = await api("GET", `/orders/${order.id}/tracking`);
    notify(`Order ${order.id}: ${status}`);
  }
  return h(
    "li",
    { class: "row spread" },
    h("a", { href: `/orders/${order.id}` }, `Order ${order.id}`),
    h("span", { class: "muted" }, order.delivered ? "Delivered" : "In progress"),
    h("span", {}, money(order.total)),
    actionButton("Track parcel", trackParcel),
  );
}

/** @param {Parameters<View>[0]} visit */
export async function orderPage({ id }) {
  /** @type {Order} */
  const order = await api("GET", `/orders/${id}`);

  async function buyAgain() {
    const wanted = planted("buy-again") ? order.lines.filter((line) => "available" in line) : order.lines;
    for (const line of wanted) await addToCart(line, String(line.quantity));
  }

  async function copyNumber() {
    try {
      await navigator.clipboard.writeText(String(order.id));
    } catch {
      notify(`Copying is not allowed here. Your order number is ${order.id}.`);
    }
  }
  return h(
    "div",
    { class: "narrow stack" },
    h("h1", {}, `Order ${order.id}`),
    orderFacts(order),
    h(
      "div",
      { class: "row" },
      actionButton("Buy again", buyAgain, ""),
      actionButton("Copy order number", copyNumber),
      h("a", { href: `/orders/${order.id}/receipt` }, "View receipt"),
    ),
  );
}

/** @param {Parameters<View>[0]} visit */
export async function receiptPage({ id }) {
  /** @type {Order} */
  const order = await api("GET", `/orders/${id}`);
  const receipt = h(
    "div",
    { class: "receipt narrow stack" },
    h("h1", {}, `Receipt for order ${order.id}`),
    orderFacts(order),
    h("a", { href: `/orders/${order.id}` }, "Back to the order"),
  );
  return h("div", { class: planted("blank-receipt") && "print" }, receipt);
}

/** @param {Order} order */
function orderFacts(order) {
  return h(
    "div",
    { class: "panel stack" },
    lineFacts(order.lines),
    fact("Total", money(order.total)),
    fact("Destination", order.destination),
  );
}
