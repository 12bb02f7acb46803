// Only a browser's active window gets focus events, and a browser has many agents' windows. So every window gets them from here.
import { listen, wrap } from "../dom.js";
import { focusedElement } from "../keyboard.js";
import { soon } from "../tell.js";

/** @type {Element | null} What the app was last told has the focus. */
let announced = null;
/** @type {WeakSet<EventTarget>} Fields that were typed into and have had no `change` since. */
const edited = new WeakSet();
/** @type {WeakSet<EventTarget>} Fields whose `change` came from here. The browser may still send its own. */
const changedHere = new WeakSet();

function announceFocus() {
  const active = focusedElement(), left = announced;
  // A frame speaks for itself.
  const now = active?.ownerDocument === document && (active !== document.body || document.body.isContentEditable) ? active : null;
  if (now === left) return;
  announced = now;
  /** @param {Element | null} target @param {string} type @param {Element | null} relatedTarget */
  const send = (target, type, relatedTarget) =>
    target?.isConnected && target.dispatchEvent(new FocusEvent(type, { relatedTarget, view: window, composed: true, bubbles: type.length > 5 }));
  if (left && edited.delete(left) && left.isConnected && "value" in left) {
    changedHere.add(left);
    left.dispatchEvent(new Event("change", { bubbles: true }));
  }
  for (const type of ["blur", "focusout"]) send(left, type, now);
  for (const type of ["focus", "focusin"]) if (announced === now) send(now, type, left);
}

for (const type of ["focus", "blur", "focusin", "focusout"]) {
  listen(type, (event) => event.isTrusted && (event.stopImmediatePropagation(), type === "focusin" && announceFocus()), true);
}
for (const type of ["pointerup", "click", "keydown", "keyup", "DOMContentLoaded"]) listen(type, announceFocus, true);
listen("load", () => soon(announceFocus));
listen("input", (event) => event.isTrusted && edited.add(event.composedPath()[0]), true);
listen("change", (event) => {
  const [field] = event.composedPath();
  if (!edited.delete(field) && event.isTrusted && changedHere.delete(field)) event.stopImmediatePropagation();
}, true);

/** @type {[unknown, string[]][]} */
const MOVES_FOCUS = [[HTMLElement.prototype, ["focus", "blur"]], [SVGElement.prototype, ["focus"]], [HTMLDialogElement.prototype, ["show", "showModal", "close"]]];
for (const [owner, methods] of MOVES_FOCUS) for (const method of methods) wrap(owner, method, (call) => void (call(), announceFocus()));
wrap(Document.prototype, "hasFocus", () => true);
