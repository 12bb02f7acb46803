// Playwright selectors for exported tests.
import { MARKER, attribute, holds, isVisible, kindOf, queryDeep, squeeze } from "./dom.js";

/** The first piece of an element's text that will read the same in another run. @param {Element} element */
function steadyText(element) {
  const walker = element.ownerDocument.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const text = /^[\p{L} ]{2,40}/u.exec(squeeze(walker.currentNode.textContent ?? ""))?.[0].trim();
    if (text) return text;
  }
  return "";
}

/** @param {Element} element @param {string} text */
const says = (element, text) => squeeze(element.textContent ?? "").toLowerCase().includes(text.toLowerCase());

/** @param {string} text */
const hasText = (text) => (text ? `:has-text(${JSON.stringify(text)})` : "");

/** @param {Element} element @param {Element | null} row */
function selectorIn(element, row) {
  const isSteady = (/** @type {string} */ name) => /^[\p{L}_ .[\]-]+$/u.test(attribute(element, name)) && !MARKER.test(attribute(element, name));
  const naming = ["data-testid", "name", "id", "aria-label", "placeholder", "title", "type"].find(isSteady);
  const valued = element.matches("[type=radio],[type=submit],[type=button]") && isSteady("value");
  const facts = [...(naming ? [naming] : []), ...(valued ? ["value"] : [])].map((name) => `[${name}=${JSON.stringify(attribute(element, name))}]`);
  const css = CSS.escape(element.localName) + facts.join("");
  const mark = (/** @type {Element} */ holder) => MARKER.exec(holder.textContent ?? "")?.[0];
  const text = element.matches("select,textarea,[contenteditable]") ? "" : (mark(element) ?? steadyText(element));
  const scope = row && row !== element && row.ownerDocument === element.ownerDocument ? { kind: kindOf(row), text: mark(row) ?? steadyText(row) } : undefined;
  const rows = scope && queryDeep(element.ownerDocument, scope.kind).filter((other) => says(other, scope.text));
  const visible = isVisible(element, true);
  const alike = queryDeep(element.ownerDocument, css).filter((other) => {
    return says(other, text) && (!visible || isVisible(other, true)) && (!rows || rows.some((row) => holds(row, other)));
  });
  const own = `${css}${visible ? ":visible" : ""}${hasText(text)} >> nth=${Math.max(0, alike.indexOf(element))}`;
  return scope ? `${scope.kind}${hasText(scope.text)} >> ${own}` : own;
}

/** One selector for each enclosing frame, then the element's own. @param {Element} element @param {Element | null} row @returns {string[]} */
export function selectorsOf(element, row) {
  const frame = element.ownerDocument === document ? null : element.ownerDocument.defaultView?.frameElement;
  return [...(frame ? selectorsOf(frame, null) : []), selectorIn(element, row)];
}
