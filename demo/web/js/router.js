// History API routing. Pages that the server rendered keep ordinary navigation.

import { Refusal } from "./api.js";
import { closeDialog } from "./dialog.js";
import { find, h } from "./dom.js";
import { clearNotice } from "./notice.js";

const ID = /(?<=\/)\d{1,9}(?=\/|$)/;

const main = find("main");
/** @type {Record<string, View>} */
let views = {};
let latest = 0;

/** @param {Record<string, View>} routes Views by path, with `{id}` standing for a number. */
export function startRouter(routes) {
  views = routes;
  if (!viewFor(location.pathname)) {
    describePage();
    return;
  }
  document.addEventListener("click", followLink);
  addEventListener("popstate", enterPage);
  refresh();
}

/** @param {string} url */
export async function navigate(url) {
  if (!viewFor(location.pathname)) {
    location.assign(url);
    return;
  }
  if (url !== location.pathname + location.search) history.pushState(null, "", url);
  await enterPage();
  scrollTo(0, 0);
}

/** Renders the current address again. A render that a later one overtakes is dropped. */
export async function refresh() {
  const render = ++latest;
  const visit = { id: ID.exec(location.pathname)?.[0] ?? "", query: new URLSearchParams(location.search) };
  /** @type {Node | string} */
  let page = apology("Sorry about that", "We could not show this page just now.");
  try {
    page = await viewFor(location.pathname)(visit);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    page = apology("Not available", error.message);
  } finally {
    if (render === latest) await show(page);
  }
}

/** @param {Node | string} page */
async function show(page) {
  if (typeof page === "string") {
    history.replaceState(null, "", page);
    await refresh();
    return;
  }
  main.replaceChildren(page);
  describePage();
}

async function enterPage() {
  closeDialog();
  clearNotice();
  main.focus({ preventScroll: true });
  await refresh();
}

function describePage() {
  document.title = [main.querySelector("h1")?.textContent, "Fernhill"].filter(Boolean).join(" · ");
  for (const link of document.querySelectorAll(".bar > a")) {
    link.ariaCurrent = link.getAttribute("href") === location.pathname ? "page" : null;
  }
}

/** @param {string} path */
function viewFor(path) {
  return views[path.replace(ID, "{id}")];
}

/** @param {MouseEvent} event */
function followLink(event) {
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  const modified = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!link || modified || link.origin !== location.origin || !viewFor(link.pathname)) return;
  event.preventDefault();
  navigate(link.pathname + link.search);
}

/**
 * @param {string} title
 * @param {string} message
 */
function apology(title, message) {
  return h(
    "section",
    { class: "empty" },
    h("h1", {}, title),
    h("p", {}, message),
    h("a", { class: "button", href: "/" }, "Back to the shop"),
  );
}
