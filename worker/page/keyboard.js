// Following the focus while the driver presses keys: on the way to one widget, and on a tour of the whole page.
import { attribute, elementAt, holds, isVisible, kindOf, listen, queryDeep, shadowOf, styleOf, textOf, upFrom } from "./dom.js";
import { CLICK } from "./listeners.js";
import { shown } from "./widgets.js";

const TABBABLE = "a[href],button,input:not([type=hidden]),select,textarea,summary,[contenteditable],[tabindex]";
/** Arrow keys move among the members of these. */
const COMPOSITE = "[role=tablist],[role=menu],[role=menubar],[role=listbox],[role=radiogroup],[role=tree],[role=grid],[role=toolbar]";
const FOCUS_STYLES = ["outline", "box-shadow", "border", "background", "color", "text-decoration", "opacity", "transform", "filter", "font-weight", "content", "width", "left", "top"];
/** A date field or a player has several stops of its own. */
const MAX_INNER_STOPS = 9;

/** @type {Element[]} Where the focus has been. Between the last stop and the first it rests on the body. */
let stops = [];
let staying = 0;
/** @type {Element[]} The stops that Tab has come round through. */
let ring = [];
/** @type {Map<Element, string>} How the stops looked that had no outline while they held the focus. */
let focusedLooks = new Map();
/** @type {Element} */
let setOutFrom;

/** @returns {Element} */
export function focusedElement() {
  let element = document.activeElement ?? document.body;
  for (;;) {
    const inner = (shadowOf(element) ?? /** @type {HTMLIFrameElement} */ (element).contentDocument)?.activeElement;
    if (!inner || (inner.localName === "body" && !(/** @type {HTMLElement} */ (inner).isContentEditable))) return element;
    element = inner;
  }
}

/** @type {Element | undefined} What Enter and Space are meant for. */
let addressee;

/** @param {Element} [element] */
export const expectKeysIn = (element = focusedElement()) => void (addressee = element);

/** Whether the focus is where the driver believes, or nowhere. */
export function isFocusExpected() {
  const now = focusedElement();
  return now === document.body || now === addressee || Boolean(addressee && addressee !== document.body && holds(addressee, now));
}

// The app may move the focus at any moment, and to a button that agents must leave alone.
for (const type of ["keydown", "keypress", "keyup"]) {
  listen(type, (event) => {
    const { key, isTrusted } = /** @type {KeyboardEvent} */ (event);
    if (!isTrusted || (key !== "Enter" && key !== " ") || (window !== top && !frameElement)) return;
    if (/** @type {any} */ (top).__throng.keyboard.isFocusExpected()) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }, true);
}

/** @param {Element} element */
const isTabbable = (element) => element.matches(TABBABLE) && !element.matches(":disabled,[tabindex^='-'],[inert] *") && isVisible(element, true);

export function setOut() {
  [stops, ring, staying, focusedLooks, setOutFrom] = [[], [], 0, new Map(), focusedElement()];
}

/** Notes where the focus is, and says whether it has been there before. */
function hasComeRound() {
  const element = focusedElement();
  staying = element === stops.at(-1) ? staying + 1 : 0;
  // A frame of another origin keeps its stops to itself.
  if (staying) return staying > (element.localName === "iframe" ? 100 : MAX_INNER_STOPS) && Boolean((ring = [element]));
  if (stops.includes(element)) return Boolean((ring = stops.slice(stops.indexOf(element))));
  stops.push(element);
  return false;
}

/** The next key on the way to a widget: "" once it has the focus, and null if keys do not lead there. @param {number} handle */
export function keyTowards(handle) {
  const target = /** @type {HTMLInputElement} */ (shown[handle]?.element), now = focusedElement();
  if (!target?.isConnected) return null;
  if (now === target || (target.id && attribute(now, "aria-activedescendant") === target.id)) return expectKeysIn(now), "";
  if (now !== document.body && hasComeRound()) return null;
  const group = target.closest(COMPOSITE);
  const isFellow = target.type === "radio" ? now.matches("[type=radio]") && attribute(now, "name") === target.name : group && !isTabbable(target) && holds(group, now);
  if (isFellow) return group?.matches("[role=tablist],[role=menubar],[role=toolbar]") ? "ArrowRight" : "ArrowDown";
  if (shown[handle].role === "option" && now.matches("[role=combobox],[aria-haspopup],[aria-autocomplete]") && !isTabbable(target)) return "ArrowDown";
  const isBehind = setOutFrom.localName !== "body" && setOutFrom.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_PRECEDING;
  return isBehind ? "Shift+Tab" : "Tab";
}

/** Everything that might mark the focus: on the element, around it, beside it and inside it. @param {Element} element */
function lookOf(element) {
  const near = [...upFrom(element, 2), element.nextElementSibling, ...[...element.querySelectorAll("*")].slice(0, 4)].flatMap((part) => part ?? []);
  const styles = near.flatMap((part) => [null, "::before", "::after"].map((pseudo) => getComputedStyle(part, pseudo)));
  // An outline that is not drawn may still change its width and colour.
  return styles.flatMap((style) => FOCUS_STYLES.map((name) => (name === "outline" && !hasOutline(style) ? "" : style.getPropertyValue(name)))).join();
}

/** @param {CSSStyleDeclaration} style */
const hasOutline = (style) => style.outlineStyle !== "none" && parseFloat(style.outlineWidth) > 0 && !/, 0\)$/.test(style.outlineColor);

/** Takes in one stop of a tour, and says whether the tour is over. */
export function tourStop() {
  const element = focusedElement();
  const hasCaret = element.matches(":read-write,iframe,body,audio,video,[aria-activedescendant]");
  const isChanging = () => (element.parentElement ?? element).getAnimations({ subtree: true }).length > 0;
  if (!hasCaret && element.matches(":focus") && !hasOutline(styleOf(element)) && isVisible(element) && !isChanging()) focusedLooks.set(element, lookOf(element));
  return hasComeRound();
}

/** @param {string} rule @param {Element} element */
const barrier = (rule, element) => ({ rule, element: kindOf(element), text: attribute(element, "aria-label") || textOf(element, 60) || attribute(element, "name") });

/** If Tab goes round a part of the page only, and no button there promises a way out: the buttons that are left to try. */
export function suspectTrap() {
  const isOutside = (/** @type {Element} */ other) => isTabbable(other) && !other.matches("[type=radio]") && !ring.includes(other);
  if (!ring.length || ring.some((stop) => stop === document.body || stop.localName === "iframe") || !queryDeep(document, TABBABLE).some(isOutside)) return null;
  const buttons = shown.flatMap(({ element, role }, handle) => (role === "button" && ring.includes(element) ? [{ element: /** @type {HTMLButtonElement} */ (element), handle }] : []));
  const sends = (/** @type {HTMLButtonElement} */ button) => button.form && button.type === "submit";
  const leaves = (/** @type {HTMLButtonElement} */ button) => sends(button) || /^(close|cancel|dismiss|×|✕)/i.test(barrier("", button).text);
  if (buttons.some(({ element }) => element.closest("dialog,[role=dialog],[role=alertdialog],[aria-modal=true]") && leaves(element))) return null;
  return buttons.filter(({ element }) => !sends(element)).map(({ handle }) => handle);
}

/** @type {Element[]} */
let trap = [];

/** Keeps the ring as the trap to get out of, and gives the number of its stops. */
export const enterTrap = () => (trap = ring).length;

export const isOutOfTrap = () => !trap.includes(focusedElement()) || !trap.every((stop) => stop.isConnected && isVisible(stop, true));

export const trapBarrier = () => barrier("trap", trap[0]);

/** A control for the mouse with no stop of its own, around it or inside it, and no link that does the same. @param {(typeof shown)[number]} widget */
function isUnreachable({ element, face, role, flags, isSurface, part }) {
  const isForClicks = role === "item" ? flags & CLICK && styleOf(element).cursor === "pointer" : role !== "pane" && role !== "option" && role !== "radio" && role !== "tab";
  if (!isForClicks || isSurface || part || isTabbable(element) || element.closest(`${COMPOSITE},[aria-hidden=true]`)) return false;
  // What a drawer has slid out of sight is rightly out of the tab order, and a mouse cannot use it either.
  const box = face.getBoundingClientRect(), x = box.left + box.width / 2, y = box.top + box.height / 2;
  if (x < 0 || x >= innerWidth || (y >= 0 && y < innerHeight && !holds(face, elementAt(face.ownerDocument, x, y)))) return false;
  const address = attribute(element, "href"), name = textOf(face, 60) || attribute(element, "aria-label") || attribute(element, "title");
  const standsIn = (/** @type {Element} */ stop) => holds(face, stop) || (holds(stop, face) && stop.matches("a,button,label,summary,[role=button]")) || (address && attribute(stop, "href") === address) || textOf(stop, 60) === name;
  return Boolean(name) && !stops.some(standsIn);
}

/** What the tour has shown, apart from a trap. The focus goes back to where it was. */
export function endTour() {
  const isWhole = ring.length > 0 && suspectTrap() === null;
  /** @type {HTMLElement} */ (focusedElement()).blur();
  const unmarked = [...focusedLooks].filter(([element, look]) => element.isConnected && !element.matches(":focus") && lookOf(element) === look);
  const unreachable = isWhole ? shown.filter(isUnreachable) : [];
  /** @type {HTMLElement} */ (setOutFrom).focus();
  return [...unmarked.slice(0, 20).map(([element]) => barrier("unmarked", element)), ...unreachable.slice(0, 20).map(({ face }) => barrier("unreachable", face))];
}
