// The pages of the customer's account.

import { api } from "../api.js";
import { openDialog } from "../dialog.js";
import { h } from "../dom.js";
import { field, form } from "../forms.js";
import { refreshHeader } from "../header.js";
import { notify, notifyRefusal } from "../notice.js";
import { linkTabs, spinner } from "../parts.js";
import { planted } from "../planted.js";

const SECTIONS = [
  ["/account", "Profile"],
  ["/account/lists", "Wish lists"],
  ["/account/notifications", "Notifications"],
  ["/account/rewards", "Rewards"],
  ["/account/security", "Security"],
];
const TOPICS = ["order_updates", "back_in_stock", "weekly_digest"];

/** @type {Values} */
const ENGLISH = {
  "account.notifications.order_updates": "Updates about my orders",
  "account.notifications.back_in_stock": "When a product is back in stock",
  [planted("digest-label") ? "account.notifications.weeklyDigest" : "account.notifications.weekly_digest"]:
    "A weekly digest",
};

/**
 * @param {string} title
 * @param {...Child} content
 */
function section(title, ...content) {
  return h(
    "div",
    { class: "narrow stack" },
    h("h1", {}, "Your account"),
    linkTabs("Account", SECTIONS, title),
    h("section", { class: "panel stack" }, h("h2", {}, title), content),
  );
}

export async function profilePage() {
  /** @type {Account} */
  const account = await api("GET", "/account");
  const avatar = h("span", { class: "avatar", style: `--hue: ${avatarHue(account.name)}` });

  /** @param {Values} values */
  async function saveProfile(values) {
    const hue = avatarHue(values.name);
    await api("PUT", "/account", values);
    avatar.style.setProperty("--hue", String(hue));
    notify("Profile saved.");
    await refreshHeader();
  }
  return section(
    "Profile",
    avatar,
    form(
      { submit: "Save profile", onSubmit: saveProfile },
      field("Display name", { name: "name", autocomplete: "name", required: true, maxlength: 80, value: account.name }),
      field("Phone number", { name: "phone", type: "tel", maxlength: 24, value: account.phone }),
    ),
  );
}

/** @param {string} name */
function avatarHue(name) {
  const bytes = planted("non-latin-name") ? name : new TextEncoder().encode(name).join("");
  return [...btoa(bytes)].reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % 360;
}

export async function listsPage() {
  const latest = h("p", { class: "muted" });
  const rows = h("ul", { class: "panel rows" });

  /** @param {Account} account */
  function showLists({ lists }) {
    latest.replaceChildren("Most recent: ", h("strong", {}, lists[0]));
    rows.replaceChildren(...lists.map((name) => h("li", {}, name)));
  }

  /**
   * @param {Values} values
   * @param {HTMLFormElement} element
   */
  async function createList(values, element) {
    const created = await api("POST", "/account/lists", values);
    showLists(planted("double-list") ? await api("POST", "/account/lists", values) : created);
    element.reset();
    notify("List created.");
  }
  showLists(await api("GET", "/account"));
  return section(
    "Wish lists",
    latest,
    form(
      { submit: "Create list", onSubmit: createList, inline: true },
      field("List name", { name: "name", required: true, maxlength: 80 }),
    ),
    rows,
  );
}

export async function notificationsPage() {
  /** @type {Account} */
  const account = await api("GET", "/account");

  /** @param {string} topic */
  function checkbox(topic) {
    const key = `account.notifications.${topic}`;
    return h(
      "label",
      { class: "row" },
      h("input", { type: "checkbox", name: topic, checked: account.notifications.includes(topic) }),
      ENGLISH[key] ?? key,
    );
  }

  /** @param {Values} values */
  async function savePreferences(values) {
    await api("PUT", "/account/notifications", values);
    notify("Preferences saved.");
  }
  return section(
    "Notifications",
    form({ submit: "Save preferences", onSubmit: savePreferences }, TOPICS.map(checkbox)),
  );
}

export function rewardsPage() {
  const waiting = spinner("Loading your points…");

  async function loadPoints() {
    try {
      const reply = await api("GET", "/account/rewards");
      const points = planted("rewards-spinner") ? reply.balance : reply.points;
      if (points !== undefined) waiting.replaceWith(h("p", { class: "price" }, `${points} points`));
    } catch (error) {
      waiting.remove();
      notifyRefusal(error);
    }
  }
  loadPoints();
  return section("Rewards", h("p", {}, "You earn a point for every dollar that you spend."), waiting);
}

export function securityPage() {
  /**
   * @param {Values} values
   * @param {HTMLFormElement} element
   */
  async function changePassword(values, element) {
    await api("PUT", "/account/password", values);
    element.reset();
    notify("Password changed.");
  }
  const secret = { type: "password", required: true, maxlength: 200 };
  return section(
    "Security",
    form(
      { submit: "Change password", onSubmit: changePassword },
      field("Current password", { ...secret, name: "current", autocomplete: "current-password" }),
      field("New password", { ...secret, name: "password", autocomplete: "new-password", minlength: 8 }),
      field("Confirm new password", { ...secret, name: "confirmation", autocomplete: "new-password" }),
    ),
    h("div", {}, h("button", { class: "danger", onclick: confirmDeletion }, "Delete account")),
  );
}

function confirmDeletion() {
  async function deleteAccount() {
    await api("DELETE", "/account");
    location.assign("/");
  }
  openDialog(
    { title: "Delete your account?", submit: "Delete my account", onSubmit: deleteAccount },
    h("p", {}, "Your orders, lists and points will be erased."),
  );
}
