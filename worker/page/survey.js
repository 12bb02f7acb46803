// One walk over the page, which gathers everything that an observation is made from.
import { MARKER, attribute, isVisible, isWordless, mix, shadowOf, styleOf, upFrom } from "./dom.js";
import { CLICK, CONTEXT, DOUBLE, DROP, HOVER, SCROLL, addedTo, listensFor } from "./listeners.js";

/**
 * @typedef {object} Place where an element stands
 * @property {number} build a hash of the kinds of element above it
 * @property {Element | null} row
 * @property {Element | null} control the control that it is part of
 * @property {Element | null} message
 * @property {boolean} chrome
 * @property {boolean} toolbar
 * @property {boolean} incidental
 * @property {boolean} literal code or editable text, where odd tokens are at home
 * @property {number} delegated what its ancestors listen for
 * @property {(target: object) => number} added
 *
 * @typedef {{ element: HTMLElement, role: string, place: Place, flags: number, isSurface?: boolean }} Candidate
 * @typedef {{ node: Text, place: Place }} Passage
 * @typedef {{ name: string, chrome: boolean, toolbar: boolean, pager: boolean, message: boolean, loading: boolean }} Traits
 * @typedef {{ controls: Candidate[], passages: Passage[], messages: Element[], dialogs: Element[], images: HTMLImageElement[],
 *   spinners: Element[], marks: Element[], headings: Element[] }} Survey
 */

/** Deeper documents are read down to here. */
const MAX_DEPTH = 400;

/** A smaller canvas is one control at most. */
const LEAST_SURFACE = 40_000;

/** @type {Map<string, string>} */
const ARIA_ROLES = new Map(Object.entries({
  button: "button", link: "link", tab: "tab", checkbox: "checkbox", switch: "checkbox", radio: "radio", option: "option", treeitem: "option",
  menuitem: "option", menuitemcheckbox: "option", menuitemradio: "option", combobox: "button", slider: "item",
}));
/** @type {Map<string, string>} */
const INPUT_ROLES = new Map(Object.entries({
  button: "button", submit: "button", reset: "button", image: "button", checkbox: "checkbox", radio: "radio", file: "upload", hidden: "",
}));
const CHROME = new Set(["nav", "navigation", "banner", "contentinfo", "menubar"]);
const TOOLBARS = new Set(["tablist", "toolbar", "menu", "thead"]);
const LITERAL = new Set(["code", "kbd", "samp", "tt", "var", "blockquote"]);
const ROWS = new Set(["li", "tr", "article", "row", "listitem"]);

/** @type {Map<string, Traits>} */
const traitsByClass = new Map();

/** What an element's classes suggest. @param {string} classes */
function traitsOf(classes) {
  let traits = traitsByClass.get(classes);
  if (!traits) {
    const name = classes.trim().split(/\s/)[0];
    traits = {
      name: /\d|^(is-|has-|ng-)|active|selected|current|odd|even|first|last|focus|hover|open|done|complete|editing/.test(name) ? "" : name,
      chrome: /(^|[\s_-])(nav|navbar|topbar)($|\s)/i.test(classes),
      toolbar: /tools|toolbar|menu|tabs|buttons/i.test(classes),
      pager: /pagina|pager|paging|crumb|calendar|datepicker/i.test(classes),
      message: /error|invalid-|alert|warning|success|toast|flash|notice|notification|snackbar|feedback|messagelist/i.test(classes),
      loading: /spin|loading|loader|skeleton/i.test(classes),
    };
    if (traitsByClass.size < 5000) traitsByClass.set(classes, traits);
  }
  return traits;
}

/** @param {HTMLElement} element @param {string} aria */
function roleOf(element, aria) {
  const input = /** @type {HTMLInputElement} */ (element);
  switch (element.localName) {
    case "input": return INPUT_ROLES.get(input.type) ?? (input.readOnly ? "item" : "field");
    case "textarea": return input.readOnly ? "" : "field";
    case "select": return "select";
    case "button": case "summary": return ARIA_ROLES.get(aria) ?? "button";
    case "a": if (element.hasAttribute("href")) return ARIA_ROLES.get(aria) ?? "link";
  }
  const editable = element.getAttribute("contenteditable");
  const isEditor = (editable !== null && editable !== "false") || (element.localName === "body" && element.isContentEditable);
  return isEditor ? "field" : (ARIA_ROLES.get(aria) ?? "");
}

/** One of three or more siblings that are built alike. @param {Element} element @param {string} classes */
function repeats(element, classes) {
  if (!classes || !element.firstElementChild) return false;
  /** @param {Element | null | undefined} other */
  const isTwin = (other) => other?.localName === element.localName && other.getAttribute("class") === classes;
  const before = element.previousElementSibling, after = element.nextElementSibling;
  return isTwin(before) ? isTwin(after) || isTwin(before?.previousElementSibling) : isTwin(after) && isTwin(after?.nextElementSibling);
}

/** What a plain element can be used for, judging by its listeners and its cursor. @param {HTMLElement} element @param {Place} place @param {number} flags @param {boolean} isRow */
function plainFlags(element, place, flags, isRow) {
  const tag = element.localName;
  if (tag === "body" || tag === "html" || tag === "form" || (tag === "label" && /** @type {HTMLLabelElement} */ (element).control)) return 0;
  const inherited = isRow ? place.delegated & (DOUBLE | CONTEXT) : 0;
  const couldBeDelegate = place.delegated & CLICK && !place.literal && (isRow || element.attributes.length > 0);
  const isPointer = (flags & CLICK || couldBeDelegate) && styleOf(element).cursor === "pointer";
  // The ripple around a styled checkbox listens for everything, and the checkbox takes the click.
  if (tag === "span" && flags && element.firstElementChild?.matches("[type=checkbox],[type=radio]")) return 0;
  const isSmall = flags & (CLICK | DOUBLE | CONTEXT | HOVER) && element.offsetHeight < 200;
  const clicks = isPointer || (isSmall && flags & CLICK && !element.querySelector("a,button,input,select"));
  return (clicks ? CLICK : 0) | (isSmall ? flags & (DOUBLE | CONTEXT | HOVER) : 0) | (flags & DROP) | inherited;
}

/** Spares most elements the cost of being measured. @param {Element} element @param {number} flags */
const mayScroll = (element, flags) => flags & SCROLL || element.childElementCount > 4 || (element.firstElementChild?.childElementCount ?? 0) > 4;

/** An entry of a menu that has no control of its own to hover over. @param {Element} item */
function hidesSubmenu(item) {
  const list = item.lastElementChild;
  return list?.localName === "ul" && !item.querySelector(":scope>a[href],:scope>button") && !list.checkVisibility();
}

/** A sizeable canvas that takes input, is no chart and has no controls of its own. @param {HTMLElement} canvas @param {Place} place */
function isSurface(canvas, place) {
  const area = canvas.offsetWidth * canvas.offsetHeight, near = [...upFrom(canvas, 2)];
  if (area < LEAST_SURFACE || canvas.querySelector("a[href],button,input,select,[role]") || canvas.closest("a[href],button")) return false;
  // Chart libraries listen for clicks whether or not the app does.
  const isChart = (/** @type {Element} */ element) => attribute(element, "role") === "img" || /chart|plot/i.test(`${element.id} ${attribute(element, "class")}`);
  if ("$chartjs" in canvas || near.some(isChart)) return false;
  const wraps = (/** @type {Element} */ outer) => outer === canvas || (outer.localName !== "body" && outer.clientWidth * outer.clientHeight < 1.5 * area);
  const isHeardAnywhere = (place.delegated | listensFor(canvas.ownerDocument.defaultView, place.added)) & CLICK;
  // A game may listen on the whole document, but so does a page with an animated backdrop.
  const isWholePage = () => area > (innerWidth * innerHeight) / 5 && canvas.ownerDocument.body.innerText.length < 300;
  return near.some((outer) => wraps(outer) && listensFor(outer, place.added) & CLICK) || Boolean(isHeardAnywhere && isWholePage());
}

/** @returns {Survey} */
export function survey() {
  /** @type {Survey} */
  const found = { controls: [], passages: [], messages: [], dialogs: [], images: [], spinners: [], marks: [], headings: [] };

  /** @param {Node} parent @param {Place} place @param {number} depth */
  const visitChildren = (parent, place, depth) => {
    for (let node = parent.firstChild; node; node = node.nextSibling) {
      if (node.nodeType === Node.ELEMENT_NODE) visit(/** @type {HTMLElement} */ (node), place, depth + 1);
      else if (node.nodeType === Node.TEXT_NODE && /\S/.test(/** @type {Text} */ (node).data)) found.passages.push({ node: /** @type {Text} */ (node), place });
    }
  };

  /** @param {Document} page @param {Place} outer @param {number} depth */
  const visitPage = (page, outer, depth) => {
    const added = /** @type {any} */ (page.defaultView)?.__throng?.addedTo ?? addedTo;
    if (page.body) visit(page.body, { ...outer, added, delegated: listensFor(page, added) & CLICK }, depth);
  };

  /** @param {HTMLElement} element @param {Place} outer @param {number} depth */
  const visit = (element, outer, depth) => {
    const tag = element.localName, aria = attribute(element, "role"), classes = attribute(element, "class");
    let role = roleOf(element, aria);
    if (depth > MAX_DEPTH || element.inert || (!role && isWordless(element))) return;
    const traits = traitsOf(classes), kind = aria || tag;
    const place = { ...outer, build: mix(mix(outer.build, tag), traits.name) };
    place.chrome ||= CHROME.has(kind) || traits.chrome || ((tag === "header" || tag === "footer") && !element.closest("main,article,section,dialog,form"));
    place.chrome &&= !traits.pager && !(tag === "nav" && /pag(es|ination)/i.test(attribute(element, "aria-label")));
    place.toolbar ||= TOOLBARS.has(kind) || traits.toolbar;
    place.incidental ||= traits.pager || (tag === "p" && element.childNodes.length > 2);
    place.literal ||= LITERAL.has(tag) || role === "field";
    const isRow = !place.chrome && !place.toolbar && !outer.control && (ROWS.has(kind) || ((!role || role === "link") && repeats(element, classes)));
    if (isRow) place.row = element;

    const heard = listensFor(element, outer.added);
    let flags = heard;
    if (tag === "canvas" && isSurface(element, outer)) {
      // A click on what wraps it would land on whatever is drawn in the middle.
      found.controls = found.controls.filter((control) => control.role !== "item" || control.element !== outer.control);
      found.controls.push({ element, role: "item", place, flags: heard | CLICK, isSurface: true });
      return;
    }
    if (!role && !outer.control) {
      flags = plainFlags(element, outer, heard, isRow) | (tag === "li" && hidesSubmenu(element) ? HOVER : 0);
      if (flags || attribute(element, "draggable") === "true") role = "item";
      else if (mayScroll(element, heard) && element.scrollHeight > element.clientHeight + 40 && /auto|scroll/.test(styleOf(element).overflowY)) role = "pane";
    }
    if (role) found.controls.push({ element, role, place, flags });
    if (role && role !== "pane" && (role !== "item" || flags & CLICK)) place.control = element;
    place.delegated |= role ? heard & CLICK : heard;

    const isLive = aria === "alert" || aria === "status" || element.hasAttribute("aria-live");
    if ((isLive || traits.message) && !role && tag !== "body" && !element.querySelector("input,select,textarea")) found.messages.push((place.message = element));
    if (tag === "dialog" || aria === "dialog" || aria === "alertdialog") found.dialogs.push(element);
    if (traits.loading || kind === "progressbar" || tag === "progress" || attribute(element, "aria-busy") === "true") found.spinners.push(element);
    if (tag === "img") found.images.push(/** @type {HTMLImageElement} */ (element));
    else if (tag === "h1" || tag === "h2") found.headings.push(element);
    else if (tag === "zq-mark" && !place.literal && MARKER.test(element.textContent ?? "")) found.marks.push(element);

    const frame = tag === "iframe" || tag === "frame" ? /** @type {HTMLIFrameElement} */ (element).contentDocument : null;
    if (frame && isVisible(element)) visitPage(frame, place, depth);
    const shadow = shadowOf(element);
    if (shadow) visitChildren(shadow, place, depth);
    if (!isWordless(element) && !(tag === "svg" && element.childElementCount < 8)) visitChildren(element, place, depth);
  };

  const plain = { chrome: false, toolbar: false, incidental: false, literal: false };
  visitPage(document, { ...plain, build: 1, row: null, control: null, message: null, delegated: 0, added: addedTo }, 0);
  return found;
}
