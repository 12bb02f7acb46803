// The page's part in an action: bringing a widget into view and saying where to aim. The driver sends the input.
import { beginAction } from "./activity.js";
import { elementAt, holds, isFocused, kindOf } from "./dom.js";
import { optionLabel } from "./fields.js";
import { expectKeysIn } from "./keyboard.js";
import { selectorsOf } from "./selector.js";
import { shown } from "./widgets.js";

/** @typedef {{ x: number, y: number }} Point */
/** @typedef {{ refused: string } | (Point & { box: number[], key?: string, done?: boolean })} Aim */

/** Inputs that are picked from a control of the browser's, which input events cannot reach. */
const PICKED = new Set(["date", "time", "datetime-local", "month", "week", "color", "range"]);

/** Where a frame's viewport starts in the top one. @param {Document} page @returns {Point} */
export function offsetOf(page) {
  const frame = page === document ? null : page.defaultView?.frameElement;
  if (!frame) return { x: 0, y: 0 };
  const outer = offsetOf(frame.ownerDocument), box = frame.getBoundingClientRect(), style = getComputedStyle(frame);
  return { x: outer.x + box.left + frame.clientLeft + parseFloat(style.paddingLeft), y: outer.y + box.top + frame.clientTop + parseFloat(style.paddingTop) };
}

/** Whether a click that hits this element is one on the canvas, which may be one of a stack. @param {Element} canvas @param {Element | null} hit */
export const isLayerOf = (canvas, hit) => hit === canvas || hit === canvas.parentElement || (hit?.localName === "canvas" && hit.parentNode === canvas.parentNode);

/** Where a part of an element is in the element's viewport. @param {Element} face @param {DOMRect} part */
function placeOf(face, part) {
  const { left, top } = face.getBoundingClientRect();
  return new DOMRect(left + part.x, top + part.y, part.width, part.height);
}

/** @param {HTMLElement} face @param {DOMRect} [part] @returns {Aim} */
function pointOn(face, part) {
  const page = face.ownerDocument, offset = offsetOf(page), view = page.defaultView ?? window;
  let obstacle = null;
  for (const box of part ? [placeOf(face, part)] : [...face.getClientRects()].slice(0, 3)) {
    const left = Math.max(box.left, 0), width = Math.min(box.right, view.innerWidth) - left;
    const top = Math.max(box.top, 0), height = Math.min(box.bottom, view.innerHeight) - top;
    for (const share of width > 0 && height > 0 ? [0.5, 0.15, 0.85].slice(0, part ? 1 : 3) : []) {
      const x = left + width * share, y = top + height / 2, hit = elementAt(page, x, y);
      const isOwnLabel = hit?.closest("label")?.control === face;
      // A control inside this one would take the click, and it may be one that agents must leave alone.
      const inner = hit?.closest("a[href],button,input,select");
      const isTaken = inner && inner !== face && face.contains(inner) && face.localName !== "label";
      const isFrameClear = page === document || /frame/.test(elementAt(document, x + offset.x, y + offset.y)?.localName ?? "");
      if ((holds(face, hit) || isOwnLabel || (part && isLayerOf(face, hit))) && !isTaken && isFrameClear) {
        return { x: x + offset.x, y: y + offset.y, box: [left + offset.x, top + offset.y, width, height] };
      }
      obstacle ??= hit;
    }
  }
  return { refused: obstacle ? `${kindOf(obstacle)} is in the way` : "it is out of view" };
}

/** @param {Element} face */
export const bringIntoView = (face) => face.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });

/** @param {number} handle @returns {Aim} */
export function aim(handle) {
  const face = shown[handle]?.face, part = shown[handle]?.part;
  if (!face?.isConnected) return { refused: "it is no longer there" };
  let point = pointOn(face, part);
  if ("refused" in point) {
    bringIntoView(face);
    point = pointOn(face, part);
  }
  beginAction();
  return point;
}

/** @param {number} handle */
export const elementOf = (handle) => shown[handle]?.element;

/** @param {number} handle */
export const selectors = (handle) => selectorsOf(shown[handle].role === "upload" ? shown[handle].element : shown[handle].face, shown[handle].place.row);

/** @param {Element} element */
export function announceChange(element) {
  for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
}

/** Focuses a widget for the keys that follow. @param {number} handle @returns {Aim} */
export function focus(handle) {
  const point = aim(handle);
  if ("refused" in point) return point;
  shown[handle].element.focus({ preventScroll: true });
  expectKeysIn(shown[handle].element);
  return point;
}

/** Selects what a field holds, so that typing replaces it. @param {number} handle @param {string} text @returns {Aim} */
export function prepareFill(handle, text) {
  const point = focus(handle), input = /** @type {HTMLInputElement} */ (elementOf(handle));
  if ("refused" in point) return point;
  if (!isFocused(input) && input.localName !== "body") return { refused: "it does not take the focus" };
  if (input.isContentEditable) input.ownerDocument.getSelection()?.selectAllChildren(input);
  else if (!PICKED.has(input.type)) input.select();
  else {
    // Past any setter that a framework has put on the element, so that the framework notices the change.
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value")?.set?.call(input, text);
    announceChange(input);
    return { ...point, done: true };
  }
  return point;
}

/**
 * The browser's own list of options is out of reach. So this moves silently to the option's neighbour, and one real
 * arrow key does the rest. Where arrows would open the list, or there is no neighbour, the choice is made here.
 * @param {number} handle @param {string} label @returns {Aim}
 */
export function prepareSelect(handle, label) {
  const point = focus(handle), select = /** @type {HTMLSelectElement} */ (elementOf(handle));
  if ("refused" in point) return point;
  const options = [...select.options].filter((option) => !option.disabled && !option.hidden);
  const index = options.findIndex((option) => optionLabel(option) === label);
  if (index < 0) return { refused: "it has no such option" };
  const isByKey = options.length > 1 && !select.multiple && isFocused(select) && !navigator.userAgent.includes("Macintosh");
  select.selectedIndex = options[isByKey ? Math.abs(index - 1) : index].index;
  if (isByKey) return { ...point, key: index ? "ArrowDown" : "ArrowUp" };
  announceChange(select);
  return { ...point, done: true };
}
