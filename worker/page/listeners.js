// Which elements listen for the mouse, so that a `div` with a listener counts as a control.
import { wrap } from "./dom.js";

export const CLICK = 1, DOUBLE = 2, CONTEXT = 4, HOVER = 8, DROP = 16, KEYS = 32, ANIMATION = 64, SCROLL = 128;

/** @type {Record<string, number | undefined>} */
const FLAGS = Object.assign(Object.create(null), {
  click: CLICK, mousedown: CLICK, mouseup: CLICK, pointerdown: CLICK, pointerup: CLICK, dblclick: DOUBLE, contextmenu: CONTEXT,
  mouseenter: HOVER, mouseover: HOVER, pointerenter: HOVER, pointerover: HOVER, drop: DROP, scroll: SCROLL,
  keydown: KEYS, keyup: KEYS, keypress: KEYS, transitionend: ANIMATION, animationend: ANIMATION,
});

/** @type {WeakMap<object, number>} */
const heard = new WeakMap();
let heardAnywhere = 0;

wrap(EventTarget.prototype, "addEventListener", (call, self, [type]) => {
  const flag = FLAGS[type];
  if (flag) {
    heard.set(self ?? window, (heard.get(self ?? window) ?? 0) | flag);
    heardAnywhere |= flag;
  }
  return call();
});

/** A frame's elements were wired up through that frame's copy of this script. @param {object} target */
export const addedTo = (target) => heard.get(target) ?? 0;

export const waitsForAnimations = () => Boolean(heardAnywhere & ANIMATION);

let reactKey = "";

/** React listens at its root, and keeps each element's handlers in a property of that element. @param {any} element */
function reactFlags(element) {
  if (!reactKey && !element.onclick) return 0;
  reactKey ||= Object.keys(element).find((key) => key.startsWith("__reactProps$")) ?? "";
  const props = element[reactKey];
  if (!props) return 0;
  const hovers = props.onMouseEnter || props.onMouseOver;
  return (props.onDoubleClick ? DOUBLE : 0) | (props.onContextMenu ? CONTEXT : 0) | (hovers ? HOVER : 0) | (props.onDrop ? DROP : 0);
}

/** @param {any} element @param {(target: object) => number} added */
export function listensFor(element, added) {
  const flags = added(element);
  // A framework's root hears everything, which says nothing about any one element.
  if ((flags & (DOUBLE | CONTEXT | DROP)) === (DOUBLE | CONTEXT | DROP)) return CLICK;
  const hovers = element.onmouseenter || element.onmouseover;
  const presses = element.localName === "canvas" && (element.onmousedown || element.onpointerdown);
  const own = (element.onclick || presses ? CLICK : 0) | (element.ondblclick ? DOUBLE : 0) | (element.oncontextmenu ? CONTEXT : 0);
  return flags | own | (hovers ? HOVER : 0) | reactFlags(element);
}
