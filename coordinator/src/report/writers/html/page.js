// Search, filters, keys, the theme and the screenshot viewer. The page reads without any of them.

const root = document.documentElement;
const bugs = /** @type {HTMLDetailsElement[]} */ ([...document.querySelectorAll("details.bug")]);
const filters = /** @type {HTMLFormElement | null} */ (document.querySelector("#filters"));
const viewer = /** @type {HTMLDialogElement} */ (document.querySelector("#viewer"));
/** @type {Map<Element, string>} */
const searchable = new Map();
/** The screenshot that the viewer shows. @type {Element | undefined} */
let viewed;

/** The bug's own words, without the headings that every bug has. @param {Element} bug */
function textOf(bug) {
  const parts = () => [...bug.querySelectorAll("summary,li,dd,pre")].map((part) => part.textContent);
  if (!searchable.has(bug)) searchable.set(bug, parts().join(" ").toLowerCase());
  return searchable.get(bug) ?? "";
}

function applyFilters() {
  if (!filters) return;
  const { search, ...choices } = Object.fromEntries(new FormData(filters));
  const words = String(search).toLowerCase().split(/\s+/).filter(Boolean);
  for (const bug of bugs) {
    const isChosen = Object.entries(choices).every(([name, value]) => !value || bug.dataset[name]?.split("\n").includes(String(value)));
    bug.hidden = !isChosen || !words.every((word) => textOf(bug).includes(word));
  }
  const shown = bugs.filter((bug) => !bug.hidden).length;
  document.querySelector("#shown")?.replaceChildren(`${shown} of ${bugs.length} shown`);
}

function clearFilters() {
  filters?.reset();
  applyFilters();
}

/** @param {number} by */
function moveFocus(by) {
  const shown = bugs.filter((bug) => !bug.hidden);
  const current = shown.findIndex((bug) => bug.contains(document.activeElement));
  shown[current < 0 ? 0 : current + by]?.querySelector("summary")?.focus();
}

/** @param {string} fragment */
function reveal(fragment) {
  const bug = bugs.find((bug) => `#${bug.id}` === fragment);
  if (!bug) return;
  if (bug.hidden) clearFilters();
  bug.open = true;
  bug.scrollIntoView();
}

/** @param {Element | undefined} shot */
function view(shot) {
  if (!shot) return;
  viewed = shot;
  const copy = /** @type {Element} */ (shot.cloneNode(true));
  copy.classList.toggle("upright", shot.closest(".upright") !== null);
  viewer.querySelector("div")?.replaceChildren(copy);
  viewer.querySelector("p")?.replaceChildren(shot.nextElementSibling?.textContent ?? "");
  if (!viewer.open) viewer.showModal();
}

/** The steps in order, and then the result. @param {number} by */
function viewNeighbour(by) {
  const shots = [".filmstrip", ".story"].flatMap((part) => [...(viewed?.closest(".bug")?.querySelectorAll(`${part} .shot`) ?? [])]);
  if (viewed) view(shots[shots.indexOf(viewed) + by]);
}

/** @param {Element} button */
async function copyCommand(button) {
  const command = /** @type {Element} */ (button.previousElementSibling);
  getSelection()?.selectAllChildren(command);
  button.textContent = await navigator.clipboard.writeText(command.textContent ?? "").then(() => "Copied", () => "Selected");
}

function switchTheme() {
  const isDark = root.style.colorScheme ? root.style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.style.colorScheme = isDark ? "light" : "dark";
}

/** Replay commands name this folder as `.`, until the page can tell where it is. */
function nameTheFolder() {
  if (location.protocol !== "file:") return;
  const path = decodeURIComponent(new URL(".", location.href).pathname).replace(/^\/(?=\w:)|\/$/g, "");
  const word = /^[\w/.:-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
  for (const command of document.querySelectorAll(".replay code")) command.textContent = (command.textContent ?? "").replace(" . ", () => ` ${word} `);
}

/** @param {KeyboardEvent} event @returns {Record<string, (() => void) | undefined>} */
function shortcutsFor(event) {
  if (viewer.open) return { ArrowLeft: () => viewNeighbour(-1), ArrowRight: () => viewNeighbour(1) };
  if (event.target instanceof HTMLSelectElement) return {};
  const search = filters?.querySelector("input");
  if (event.target === search) return { Escape: clearFilters, Enter: () => moveFocus(1), ArrowDown: () => moveFocus(1) };
  return { Escape: clearFilters, "/": () => search?.select(), j: () => moveFocus(1), k: () => moveFocus(-1) };
}

document.addEventListener("keydown", (event) => {
  const shortcut = event.ctrlKey || event.metaKey || event.altKey ? undefined : shortcutsFor(event)[event.key];
  if (!shortcut) return;
  event.preventDefault();
  shortcut();
});

document.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target), shot = target.closest(".bug .shot");
  if (shot && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    view(shot);
  } else if (target.matches(".replay button")) copyCommand(target);
  else if (target.id === "theme") switchTheme();
  else if (target === viewer) viewer.close();
  else if (target instanceof HTMLAnchorElement) reveal(target.hash);
});

/** @param {EventTarget | null} image */
function markMissing(image) {
  if (image instanceof HTMLImageElement) image.parentElement?.classList.add("missing");
}

document.addEventListener("error", (event) => markMissing(event.target), true);
filters?.addEventListener("input", applyFilters);
filters?.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", () => reveal(location.hash));
root.classList.add("has-script");
nameTheFolder();
reveal(location.hash);
