// The page's part in seeing a canvas: showing it for a picture, and giving handles to the widgets recognised in that.
import { bringIntoView, isLayerOf, offsetOf } from "./act.js";
import { elementAt, upFrom } from "./dom.js";
import { shown } from "./widgets.js";

/** @type {[Element, number, number][]} */
let scrolled = [];
/** Where on the surface its last picture began. */
let corner = { x: 0, y: 0 };

/** The box of an element in the top viewport. @param {Element} face */
function topBoxOf(face) {
  const box = face.getBoundingClientRect(), offset = offsetOf(face.ownerDocument);
  return new DOMRect(box.x + offset.x, box.y + offset.y, box.width, box.height);
}

/** @param {Element} face @returns {Element[]} */
function scrollersOf(face) {
  const frame = face.ownerDocument === document ? null : face.ownerDocument.defaultView?.frameElement;
  return [...upFrom(face, Infinity), ...(frame ? scrollersOf(frame) : [])];
}

/** Brings a surface into view until `scrollBack`, and says what part of the page to capture. @param {number} handle */
export function expose(handle) {
  const { face } = shown[handle];
  let box = topBoxOf(face);
  if (box.top < 0 || box.left < 0 || box.bottom > innerHeight || box.right > innerWidth) {
    scrolled = scrollersOf(face).map((element) => [element, element.scrollLeft, element.scrollTop]);
    bringIntoView(face);
    box = topBoxOf(face);
  }
  const left = Math.max(box.left, 0), top = Math.max(box.top, 0);
  const width = Math.min(box.right, innerWidth) - left, height = Math.min(box.bottom, innerHeight) - top;
  if (width < 1 || height < 1) throw new Error("the surface is out of view");
  corner = { x: left - box.left, y: top - box.top };
  return { in_page: { x: left + scrollX, y: top + scrollY }, in_viewport: { x: left, y: top }, width, height, scale: 1 / devicePixelRatio };
}

export function scrollBack() {
  for (const [element, left, top] of scrolled.splice(0)) element.scrollTo({ left, top, behavior: "instant" });
}

/** @param {number} handle @param {{ left: number, top: number, right: number, bottom: number }[]} parts of the last picture */
export function adopt(handle, parts) {
  const surface = shown[handle], box = surface.face.getBoundingClientRect();
  return parts.map(({ left, top, right, bottom }) => {
    const part = new DOMRect(corner.x + left, corner.y + top, right - left, bottom - top);
    const x = Math.round(part.x + part.width / 2), y = Math.round(part.y + part.height / 2);
    const hit = elementAt(surface.face.ownerDocument, box.left + x, box.top + y);
    return hit && !isLayerOf(surface.face, hit) ? null : { handle: shown.push({ ...surface, part }) - 1, centre: [x, y] };
  });
}
