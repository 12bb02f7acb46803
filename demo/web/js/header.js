// The visitor's name and cart count in the header.

import { api } from "./api.js";
import { find, h } from "./dom.js";
import { actionButton } from "./forms.js";
import { notifyRefusal } from "./notice.js";

/** @type {string | null | undefined} */
let shownName;

export async function refreshHeader() {
  try {
    /** @type {{ name: string | null, items: number }} */
    const { name, items } = await api("GET", "/session");
    find("#cart-count").textContent = String(items);
    if (name !== shownName) showVisitor(name);
  } catch (error) {
    notifyRefusal(error);
  }
}

/** @param {string | null} name */
function showVisitor(name) {
  shownName = name;
  const text = name === null ? "Signed out" : `Signed in as ${name}`;
  const control = name === null ? actionButton("Sign in", signIn) : actionButton("Sign out", signOut);
  find("#visitor").replaceChildren(h("span", { class: "ellipsis", title: text }, text), control);
}

async function signIn() {
  await api("POST", "/session");
  location.reload();
}

async function signOut() {
  await api("DELETE", "/session");
  location.assign("/");
}
