// Text that is cut off, spills out of its box, or lies over a control. Too costly to look for at every step.
import { elementAt, holds, isInView, isVisible, kindOf, parentOf, styleOf, textOf, upFrom } from "./dom.js";
import { blame } from "./symptoms.js";

/** @typedef {import("./symptoms.js").Anomaly} Anomaly */

const MAX_PASSAGES = 400;
/** Pixels by which text may stick out unnoticed. */
const SLACK = 8;

/** @param {CSSStyleDeclaration} style */
const isFilled = (style) => !/^rgba\(.*, 0\)$/.test(style.backgroundColor) || style.backgroundImage !== "none";

/** @param {CSSStyleDeclaration} style */
const floats = (style) => style.position === "absolute" || style.position === "fixed" || style.position === "sticky";

/** Whether the page itself says that there is more to see. @param {Element} box @param {CSSStyleDeclaration} style */
function isShortenedOnPurpose(box, style) {
  if (style.textOverflow !== "clip" || style.webkitLineClamp !== "none" || style.maskImage !== "none" || box.closest("[title]")) return true;
  return [...(parentOf(box)?.querySelectorAll("button,a,summary") ?? [])].some((control) => control.hasAttribute("aria-expanded") || /more|expand/i.test(control.textContent ?? ""));
}

/** @param {Text} node @returns {Anomaly | undefined} */
function misfit(node) {
  const element = node.parentElement;
  // No layout is expected to hold a word of this length.
  if (!element || /\S{32}/.test(node.data) || !isVisible(element) || element.closest("pre,svg,[aria-hidden=true]")) return undefined;
  const range = node.ownerDocument.createRange();
  range.selectNodeContents(node);
  const text = range.getBoundingClientRect();
  /** @type {Anomaly | undefined} */
  let spill;
  for (const outer of upFrom(element, 3)) {
    if (outer.localName === "body") break;
    const style = styleOf(outer), box = outer.getBoundingClientRect();
    const sideways = text.right - box.right > SLACK && text.left < box.right - SLACK;
    const below = text.bottom - box.bottom > SLACK + parseFloat(style.fontSize) / 4 && text.top < box.bottom;
    if (style.display !== "inline" && style.display !== "contents" && (sideways || below)) {
      const overflow = sideways ? style.overflowX : style.overflowY;
      const finding = { text: textOf(element, 80), ...blame(element), element: kindOf(outer) };
      if (overflow === "hidden" || overflow === "clip") return isShortenedOnPurpose(outer, style) ? undefined : { ...finding, rule: "clipped" };
      if (overflow !== "visible") return undefined;
      if (isFilled(style) || parseFloat(sideways ? style.borderRightWidth : style.borderLeftWidth) > 0) spill ??= { ...finding, rule: "overflows" };
    }
    if (style.overflow !== "visible" || floats(style) || style.transform !== "none") break;
  }
  return spill;
}

/** @param {HTMLElement} face @returns {Anomaly | undefined} */
function coverer(face) {
  const box = face.getClientRects()[0];
  if (!box || !isInView(box) || face.ownerDocument !== document) return undefined;
  const x = box.left + box.width / 2, y = box.top + box.height / 2, top = elementAt(document, x, y);
  if (!top || holds(face, top) || holds(top, face) || top.closest("label,a,button")) return undefined;
  const text = [...top.childNodes].find((node) => node.nodeType === Node.TEXT_NODE && /\S/.test(node.textContent ?? ""));
  // A control that is scrolled out of its pane is not under the text at that point.
  if (!text || /\S{32}/.test(text.textContent ?? "") || !document.elementsFromPoint(x, y).includes(face)) return undefined;
  // Menus, toasts and sticky bars lie over the page by design.
  const isLayer = [...upFrom(top, 30)].some((outer) => !holds(outer, face) && floats(styleOf(outer)) && (outer !== top || isFilled(styleOf(outer))));
  return isLayer ? undefined : { rule: "covers", detail: textOf(face, 60), text: textOf(top, 80), ...blame(top) };
}

/** @param {import("./survey.js").Survey} found @param {HTMLElement[]} faces @returns {Anomaly[]} */
export function findMisfits(found, faces) {
  const passages = found.passages.filter(({ place }) => !place.literal).slice(0, MAX_PASSAGES);
  return [...passages.map(({ node }) => misfit(node)), ...faces.slice(0, 100).map(coverer)].filter((anomaly) => anomaly !== undefined).slice(0, 20);
}
