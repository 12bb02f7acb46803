// Things on show that look wrong, and the places where typed text has come back. Oracles decide what they mean.
import { MARKER, attribute, cut, isInView, isVisible, kindOf, parentOf, squeeze, textOf } from "./dom.js";

/** @typedef {import("./survey.js").Survey} Survey */
/** @typedef {{ rule: string, detail?: string, text?: string, element?: string, marker?: string }} Anomaly */

const MAX_OF_A_KIND = 30;
/** A cheap first sieve. The bad-text oracle has the real rules. */
const ODD = /undefined|NaN|\bnull\b|\[object |Invalid Date|\{\{|\$\{|\{%|<%|[Tt]ranslation missing|Traceback|\bat .*:\d+\)?$|^\s*[\w-]+(\.[\w-]+)+\s*$/m;
const LOADING = /^\s*(loading|please wait|saving|fetching)\b[^.…]{0,30}(\.\.\.|…)\s*$|^\s*loading\s*$/i;

/** @param {Text} node */
const holder = (node) => node.parentElement ?? /** @type {ShadowRoot} */ (node.parentNode).host;

/** Text in a typewriter face is source on display, as in a diff, unless it is a figure or a trace. @param {Text} node */
const isSource = (node) => /mono/i.test(getComputedStyle(holder(node)).fontFamily) && !/NaN|\[object |Invalid Date|Traceback|\bat .*:\d/.test(node.data);

/** Names an element at fault, and the typed data that it or its row shows. @param {Element} element */
export function blame(element) {
  const record = element.closest("li,tr,article,[role=row],dialog") ?? parentOf(element) ?? element;
  const landmark = element.closest("header,footer,nav");
  return { element: `${landmark && landmark !== element ? `${landmark.localName} ` : ""}${kindOf(element)}`, marker: (MARKER.exec(element.textContent ?? "") ?? MARKER.exec(textOf(record, 400)))?.[0].toLowerCase() };
}

/** @param {Element} element */
function isSpinning(element) {
  if (!isVisible(element) || !isInView(element.getBoundingClientRect())) return false;
  if (element.matches("[aria-busy=true],progress:not([value]),[role=progressbar]:not([aria-valuenow])")) return true;
  return element.getAnimations({ subtree: true }).some((animation) => animation.effect?.getComputedTiming().iterations === Infinity);
}

/** Nothing to read, see or use, in the page or in its main region. @param {Survey} found */
function isBlank(found) {
  if (document.contentType !== "text/html" || !document.body || !location.protocol.startsWith("http")) return false;
  const main = document.querySelector("main,[role=main]");
  const region = main?.checkVisibility() && !found.dialogs.some((dialog) => isVisible(dialog)) ? main : document.body;
  const inRegion = (/** @type {Element} */ element) => region === document.body || region.contains(element) || element.getRootNode() !== document;
  const shows = (/** @type {Element} */ element) => inRegion(element) && element.checkVisibility();
  if (found.passages.some(({ node }) => shows(holder(node))) || found.controls.some(({ element }) => shows(element))) return false;
  return ![...region.querySelectorAll("img,svg,canvas,video,iframe,embed,object"), ...found.spinners].some((element) => isVisible(element));
}

/** @param {Survey} found @returns {Anomaly[]} */
export function findAnomalies(found) {
  /** @type {Anomaly[]} */
  const odd = [];
  const spinners = found.spinners.filter(isSpinning);
  for (const { node, place } of found.passages) {
    if (place.literal || odd.length >= MAX_OF_A_KIND) continue;
    const element = holder(node);
    if (ODD.test(node.data) && isVisible(element) && !isSource(node)) {
      const isAlone = !element.firstElementChild && parentOf(element)?.localName === "p";
      odd.push({ rule: "bad-text", detail: cut(node.data.trim(), 600), text: textOf((isAlone && parentOf(element)) || element, 200), ...blame(element) });
    } else if (node.length < 60 && LOADING.test(node.data) && isVisible(element) && isInView(element.getBoundingClientRect())) spinners.push(element);
  }
  const broken = found.images.filter((image) => image.complete && !image.naturalWidth && /^http/.test(image.currentSrc) && image.checkVisibility());
  const near = (/** @type {Element} */ element) => textOf(parentOf(element) ?? element, 80);
  return [
    ...odd,
    ...spinners.slice(0, 1).map((element) => ({ rule: "loading", text: near(element), element: kindOf(element) })),
    ...broken.slice(0, MAX_OF_A_KIND).map((image) => ({ rule: "broken-image", detail: cut(image.currentSrc, 2000), text: cut(image.alt, 80), ...blame(image) })),
    ...found.marks.slice(-MAX_OF_A_KIND).map((mark) => ({ rule: "markup", ...blame(mark), element: kindOf(parentOf(mark) ?? mark) })),
    ...(isBlank(found) ? [{ rule: "blank" }] : []),
  ];
}

/** @param {Survey} found @param {RegExp | null} own matches the markers that this agent typed last */
export function findEchoes(found, own) {
  const echoes = [];
  let foreign = 0;
  for (const { node, place } of found.passages) {
    const match = MARKER.exec(node.data), element = holder(node);
    if (!match || /** @type {HTMLElement} */ (element).isContentEditable || (!own?.test(match[0]) && foreign++ >= MAX_OF_A_KIND) || !element.checkVisibility()) continue;
    echoes.push({
      marker: match[0].toLowerCase(),
      text: cut(squeeze(node.data.slice(Math.max(0, match.index - 60))), 400),
      element: kindOf(element),
      row: place.row ? [place.build, textOf(place.row, 200)] : undefined,
      passing: Boolean(place.message) || element.closest("[role=option],[role=listbox]") !== null || undefined,
    });
  }
  return echoes.slice(0, 4 * MAX_OF_A_KIND);
}

/** The alerts and notices on show, innermost only. @param {Survey} found */
export function findMessages(found) {
  const visible = found.messages.slice(0, 200).filter((element) => isVisible(element) && /\S/.test(element.textContent ?? ""));
  const innermost = visible.filter((element, index) => !element.contains(visible[index + 1] ?? null)).slice(0, MAX_OF_A_KIND);
  return innermost.map((element) => {
    const marks = `${attribute(element, "class")} ${attribute(element, "role")}`;
    return { element, text: textOf(element, 200), is_error: /error|invalid|danger|warning/i.test(marks) || (/alert/.test(marks) && !/success|info/i.test(marks)) };
  });
}

const GREETING = /\b(?:(?:signed|logged) ?in as|welcome(?: back)?,|hello,?|hi,|howdy,)\s+([^\s,!|()]+?)[.:]?(?=[\s,!|()]|$)/i;

/** Who the page says is signed in. @param {Survey} found */
export function findAccount(found) {
  for (const { node } of found.passages.slice(0, 60)) {
    const name = /ed ?in as|welcome|hello|hi,|howdy/i.test(node.data) && GREETING.exec(textOf(holder(node), 120))?.[1];
    if (name) return name;
  }
  return undefined;
}

/** Words such as SAVE10, which a field elsewhere may ask for. @param {Survey} found */
export function findCodes(found) {
  return found.passages.slice(0, 150).flatMap(({ node }) => /\b[A-Z]{3,12}-?\d{1,4}\b|(?<=[Cc]ode:? )[A-Z]{4,12}\b/.exec(node.data) ?? []).slice(0, 5);
}
