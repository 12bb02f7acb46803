// Reading the document across shadow roots and same-origin frames.
// Elements of other frames have other prototypes, so nothing here uses `instanceof`.

/** Must agree with shared/src/marker.rs. */
export const MARKER = /zq[bcdfghjklmnpqrstvwxz]{5}/i;

const WORDLESS = new Set(["script", "style", "template", "noscript", "select", "textarea", "datalist", "head"]);

/** Listens on the window without being counted among the app's listeners. @type {Window["addEventListener"]} */
export const listen = addEventListener.bind(window);
export const addListener = EventTarget.prototype.addEventListener;

const hasFocus = Document.prototype.hasFocus;
/** In a window that is not the browser's active one, nothing matches `:focus`. @param {Element} element */
export const isFocused = (element) =>
  hasFocus.call(document) ? element.matches(":focus") : /** @type {Document} */ (element.getRootNode()).activeElement === element;

/** @type {WeakMap<Element, ShadowRoot>} Closed roots too. */
export const shadowRoots = new WeakMap();

/** @param {Element} element */
export const shadowOf = (element) => element.shadowRoot ?? shadowRoots.get(element);

/** @param {Element} element @returns {Element | null} */
export const parentOf = (element) =>
  element.assignedSlot ?? element.parentElement ?? /** @type {ShadowRoot | null} */ (element.parentNode)?.host ?? null;

/** @param {Element} element */
export const styleOf = (element) => getComputedStyle(element);

/** Cut short, since a step that holds it must fit in a record. @param {Element} element @param {string} name */
export const attribute = (element, name) => cut(element.getAttribute(name) ?? "", 2000);

/** @param {string} text */
export const squeeze = (text) => text.replace(/\s+/g, " ").trim();

/** Cuts text without leaving half a character. @param {string} text @param {number} limit */
export const cut = (text, limit) => (text.length > limit ? text.slice(0, limit).replace(/[\ud800-\udbff]$/, "") : text);

/** @param {Element} outer @param {Element | null} inner */
export function holds(outer, inner) {
  while (inner && inner !== outer) inner = parentOf(inner);
  return inner === outer;
}

/** The element and up to `levels` of its ancestors. @param {Element | null} element @param {number} levels */
export function* upFrom(element, levels) {
  for (; element && levels-- >= 0; element = parentOf(element)) yield element;
}

/** @param {Element} element @param {boolean} [evenIfTransparent] */
export function isVisible(element, evenIfTransparent = false) {
  if (!element.checkVisibility({ visibilityProperty: true, opacityProperty: !evenIfTransparent })) return false;
  const box = element.getBoundingClientRect();
  return box.width > 1 && box.height > 1 && box.right + scrollX > 0;
}

/** @param {DOMRect} box */
export const isInView = (box) => box.bottom > 0 && box.right > 0 && box.top < innerHeight && box.left < innerWidth;

/** The text under a node, with a space between its pieces. @param {Node} root @param {number} limit */
export function textOf(root, limit) {
  let text = "";
  /** @param {Node} node */
  const read = (node) => {
    if (node.nodeType === Node.TEXT_NODE) {
      const piece = /** @type {Text} */ (node).data.trim();
      if (piece) text += `${piece.slice(0, 2 * limit)} `;
      return;
    }
    const element = /** @type {HTMLSlotElement} */ (node);
    if (node.nodeType !== Node.ELEMENT_NODE || (node !== root && (WORDLESS.has(element.localName) || element.hidden))) return;
    if (element.localName === "slot") element.assignedNodes().forEach(read);
    for (let child = (shadowOf(element) ?? node).firstChild; child && text.length < limit; child = child.nextSibling) read(child);
  };
  read(root);
  return cut(squeeze(text), limit);
}

/** @param {Element} element */
export const isWordless = (element) => WORDLESS.has(element.localName);

/** The text of the elements that an attribute names by id. @param {Element} element @param {string} name */
export function textByIds(element, name) {
  const root = /** @type {Document} */ (element.getRootNode());
  const named = attribute(element, name).split(" ").map((id) => id && root.getElementById(id));
  return named.map((other) => (other ? textOf(other, 200) : "")).join(" ").trim();
}

/** The innermost element at a point of a document's viewport. @param {Document} page @param {number} x @param {number} y */
export function elementAt(page, x, y) {
  let found = page.elementFromPoint(x, y);
  for (let inner; found && (inner = shadowOf(found)?.elementFromPoint(x, y)) && inner !== found; ) found = inner;
  return found;
}

/** @param {Document | ShadowRoot} root @param {string} selector @returns {Element[]} */
export function queryDeep(root, selector) {
  return [...root.querySelectorAll("*")].flatMap((element) => {
    const shadow = shadowOf(element);
    return [...(element.matches(selector) ? [element] : []), ...(shadow ? queryDeep(shadow, selector) : [])];
  });
}

/** A selector for an element and its like: the tag, and the first class that no bundler made up. @param {Element} element */
export function kindOf(element) {
  const name = [...element.classList].find((name) => /^[a-z][a-z_-]*$/i.test(name));
  return CSS.escape(element.localName) + (name ? `.${name}` : "");
}

/** Extends a 32-bit hash. @param {number} hash @param {string} text */
export function mix(hash, text) {
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 16777619);
  return hash >>> 0;
}

/**
 * Replaces a method with one that can watch its calls.
 * @param {any} owner @param {string} name @param {(call: () => any, self: any, args: any[]) => any} around
 */
export function wrap(owner, name, around) {
  if (typeof owner?.[name] !== "function") return;
  owner[name] = new Proxy(owner[name], { apply: (method, self, args) => around(() => Reflect.apply(method, self, args), self, args) });
}
