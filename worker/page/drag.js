// HTML drag and drop. The browser hands a real one to the system, which a driver's mouse does not reach.
import { elementAt } from "./dom.js";

/** @typedef {import("./act.js").Point} Point */

/** The innermost element at a point, through frames. @param {Point} point @returns {Element | null} */
export function elementUnder({ x, y }, page = document) {
  const found = elementAt(page, x, y), inner = /** @type {HTMLIFrameElement | null} */ (found)?.contentDocument;
  const box = inner && found?.getBoundingClientRect();
  return box ? elementUnder({ x: x - box.left, y: y - box.top }, inner) : found;
}

/** Says whether there was such a drag, and not one that the app makes of mouse events. @param {Point} from @param {Point} to */
export function dragAndDrop(from, to) {
  const source = elementUnder(from)?.closest("[draggable=true]"), dataTransfer = new DataTransfer();
  /** @param {Element | null} target @param {string} type @param {Point} at */
  const send = (target, type, at) =>
    target?.dispatchEvent(new DragEvent(type, { dataTransfer, clientX: at.x, clientY: at.y, bubbles: true, cancelable: true, composed: true }));
  if (!source || !send(source, "dragstart", from)) return false;
  const target = elementUnder(to);
  send(target, "dragenter", to);
  send(target, send(target, "dragover", to) ? "dragleave" : "drop", to);
  send(source, "dragend", to);
  return true;
}
