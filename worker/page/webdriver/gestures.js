// What WebDriver's input cannot do, does slowly, or would answer with a window of the browser's own.
import { announceChange, elementOf } from "../act.js";
import { beginAction } from "../activity.js";
import { listen, styleOf, upFrom, wrap } from "../dom.js";
import { elementUnder } from "../drag.js";
import { focusedElement } from "../keyboard.js";
import { offered } from "../main.js";
import { tell } from "../tell.js";

/** @typedef {import("../act.js").Point} Point */

/** @type {Record<string, string | undefined>} */
const FILE_TYPES = { csv: "text/csv", json: "application/json", pdf: "application/pdf", png: "image/png", txt: "text/plain" };

/** A key takes a millisecond or two, so long text goes in as one edit. @param {string} text */
function insert(text) {
  if (!focusedElement().ownerDocument.execCommand("insertText", false, text)) throw new Error("it takes no text");
}

/** A turn of the wheel moves Firefox by a page at most. @param {Point} point */
function scrollAt(point) {
  const under = elementUnder(point);
  const canScroll = (/** @type {Element} */ element) => element.scrollHeight - element.scrollTop > element.clientHeight + 1 && /auto|scroll/.test(styleOf(element).overflowY);
  const pane = [...upFrom(under, Infinity)].find(canScroll) ?? (under?.ownerDocument ?? document).scrollingElement;
  const isTaken = under && !under.dispatchEvent(new WheelEvent("wheel", { deltaY: 100_000, bubbles: true, cancelable: true, composed: true }));
  if (!isTaken) pane?.scrollTo({ top: pane.scrollHeight, behavior: "instant" });
  // Scroll events are sent with the next frame.
  requestAnimationFrame(() => requestAnimationFrame(() => {}));
}

/** A grid's browser cannot read this machine's files. @param {number} handle @param {{ name: string, base64: string }} file */
function attach(handle, { name, base64 }) {
  const input = /** @type {HTMLInputElement} */ (elementOf(handle)), files = new DataTransfer();
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  files.items.add(new File([bytes], name, { type: FILE_TYPES[name.split(".").slice(1).pop() ?? ""] }));
  beginAction();
  input.files = files.files;
  announceChange(input);
}

/** Tells this entry of the history from the others. */
const historyEntry = () => /** @type {any} */ (window).navigation?.currentEntry?.key ?? location.href;

Object.assign(offered, { insert, scrollAt, attach, historyEntry });

const isFileInput = (/** @type {any} */ target) => target?.localName === "input" && target.type === "file";
listen("click", (event) => isFileInput(event.composedPath()[0]) && (event.preventDefault(), tell("surfaced")), true);
// The app's own listeners come first, and may look at whether the menu has been prevented.
listen("contextmenu", () => listen("contextmenu", (event) => event.preventDefault(), { once: true }), true);
wrap(HTMLElement.prototype, "click", (call, self) => (isFileInput(self) && !self.isConnected ? tell("surfaced") : call()));
wrap(HTMLInputElement.prototype, "showPicker", () => tell("surfaced"));
wrap(window, "print", () => tell("surfaced"));
