// The functions below run inside the page, so each stands alone.

/** Counts the document's changes, and keeps the longest time for which the page stood still. */
export function watchPage() {
  const watch = { changes: 0, stalledMs: 0 };
  Object.assign(window, { throngWatch: watch });
  const observer = new MutationObserver(() => watch.changes++);
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };
  observer.observe(document, everything);
  for (const type of ["invalid", "reset", "toggle", "input"]) addEventListener(type, () => watch.changes++, true);
  const attachShadow = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (/** @type {ShadowRootInit} */ options) {
    const root = attachShadow.call(this, options);
    observer.observe(root, everything);
    return root;
  };
  let last = performance.now();
  setInterval(() => {
    watch.stalledMs = Math.max(watch.stalledMs, performance.now() - last);
    last = performance.now();
  }, 100);
}

/** @returns {{ changes: number, stalledMs: number }} */
export function readWatch() {
  return Reflect.get(window, "throngWatch") ?? { changes: 0, stalledMs: 0 };
}

/** The text that each element shows itself, or holds as its value. @param {Element[]} elements */
export function ownTexts(elements) {
  return elements.flatMap((element) => {
    if (!element.checkVisibility()) return [];
    if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map((option) => option.label);
    if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return [element.value];
    if (element === document.body) return [document.body.innerText];
    return [[...element.childNodes].map((node) => (node instanceof Text ? node.data : " ")).join("")];
  });
}

/** The text of each row that shows a marker, passing messages aside. @param {Element[]} elements @param {string} marker */
export function recordsShowing(elements, marker) {
  const shows = elements.filter((element) => element.checkVisibility() && element.textContent?.toLowerCase().includes(marker));
  const innermost = shows.filter((element) => !shows.some((other) => other !== element && element.contains(other)));
  const lasting = innermost.filter((element) => !element.closest("[role=alert],[role=status]"));
  const rows = new Set(lasting.map((element) => element.closest("tr,li,[role=row],[role=listitem]") ?? element));
  return [...rows].map((row) => row.textContent ?? "");
}

/** @param {Element[]} elements */
export function brokenImages(elements) {
  const images = elements.filter((element) => element instanceof HTMLImageElement);
  return images.filter((image) => image.checkVisibility() && image.complete && !image.naturalWidth).map((image) => image.currentSrc);
}

/** @param {Element[]} elements */
export function loadingIndicators(elements) {
  const isLoading = (/** @type {Element} */ element) =>
    element.matches("[aria-busy=true],progress:not([value]),[role=progressbar]:not([aria-valuenow])") ||
    element.getAnimations({ subtree: true }).some((animation) => animation.effect?.getComputedTiming().iterations === Infinity) ||
    [...element.childNodes].some((node) => node instanceof Text && /^\s*(loading|please wait|saving|fetching)\b.{0,33}\s*$/i.test(node.data));
  const shown = elements.filter((element) => element.checkVisibility({ visibilityProperty: true, opacityProperty: true }));
  return shown.filter(isLoading).map((element) => element.outerHTML.slice(0, 200));
}

/** @param {Element[]} elements @param {string} fault `clipped`, `overflows` or `covers` */
export function misfits(elements, fault) {
  const slack = 8;
  const sticksOut = (/** @type {Element} */ element) => {
    const range = document.createRange();
    range.selectNodeContents(element);
    const text = range.getBoundingClientRect(), box = element.getBoundingClientRect(), style = getComputedStyle(element);
    const sideways = text.right - box.right > slack;
    if (!sideways && text.bottom - box.bottom <= slack + parseFloat(style.fontSize) / 4) return false;
    const overflow = sideways ? style.overflowX : style.overflowY;
    const isOnPurpose = style.textOverflow !== "clip" || style.webkitLineClamp !== "none" || element.closest("[title]");
    return fault === "overflows" ? overflow === "visible" : /hidden|clip/.test(overflow) && !isOnPurpose;
  };
  const covers = (/** @type {Element} */ element) => {
    element.scrollIntoView({ block: "nearest", behavior: "instant" });
    return [...document.querySelectorAll("a[href],button,input,select,textarea,[role=button]")].some((control) => {
      const box = control.getClientRects()[0];
      if (!box || control.contains(element) || element.contains(control)) return false;
      const stack = document.elementsFromPoint(box.left + box.width / 2, box.top + box.height / 2);
      return stack[0] === element && stack.includes(control);
    });
  };
  const shown = elements.filter((element) => element.checkVisibility());
  return shown.filter(fault === "covers" ? covers : sticksOut).map((element) => element.outerHTML.slice(0, 200));
}

/** Goes past any setter of a framework's, so that the framework notices. @param {Element} input @param {string} text */
export function setValue(input, text) {
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value")?.set?.call(input, text);
  for (const type of ["input", "change"]) input.dispatchEvent(new Event(type, { bubbles: true }));
}
