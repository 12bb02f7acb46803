// Blacks out secrets and the regions that the user named, for as long as a screenshot takes.
import { attribute, cut, holds, isVisible, queryDeep, textByIds } from "./dom.js";
import { fieldLabel } from "./fields.js";
import { survey } from "./survey.js";
import { elementOf } from "./act.js";

/** @type {Animation[]} */
let masks = [];
let isMasked = false;

/** Whether a pattern of `throng.yaml` matches the field's label or name. @param {HTMLElement} field @param {string} pattern */
function isNamedBy(field, pattern) {
  const whole = new RegExp(`^${pattern.replace(/[^\w\s*]/g, "\\$&").replaceAll("*", ".*")}$`, "i");
  const names = [fieldLabel(field), attribute(field, "aria-label"), textByIds(field, "aria-labelledby"), attribute(field, "name"), field.id];
  return names.some((name) => name && whole.test(name));
}

/** @typedef {{ handles: number[], fields: string[], regions: string[], secrets: string[], unspoken: boolean }} Hidden */

/** @param {Hidden} hidden */
function hiddenElements({ handles, fields, regions, secrets }) {
  const tells = (/** @type {string} */ text) => secrets.some((secret) => text.includes(secret));
  const found = secrets.length ? survey() : { passages: [], controls: [] };
  const pages = [document, ...queryDeep(document, "iframe").flatMap((frame) => /** @type {HTMLIFrameElement} */ (frame).contentDocument ?? [])];
  const inputs = /** @type {HTMLInputElement[]} */ (pages.flatMap((page) => queryDeep(page, "input,textarea,select")));
  return [
    ...handles.map(elementOf),
    ...regions.flatMap((selector) => pages.flatMap((page) => queryDeep(page, selector))),
    ...found.passages.filter(({ node }) => tells(node.data)).map(({ node }) => node.parentElement),
    ...inputs.filter((field) => tells(field.value) || fields.some((pattern) => isNamedBy(field, pattern))),
  ].flatMap((element) => element ?? []);
}

/** The visible text without the hidden parts, with a line for each block or row. @param {Hidden} hidden */
export function readable(hidden) {
  const covers = hiddenElements(hidden);
  /** @type {Map<Element, string>} */
  const lines = new Map();
  for (const { node } of survey().passages.slice(0, 2000)) {
    const parent = node.parentElement;
    if (!parent || !isVisible(parent) || (hidden.unspoken && parent.closest("[aria-hidden=true],[inert]"))) continue;
    const block = parent.closest("tr,li,p,h1,h2,h3,h4,dl,div,section,form,nav") ?? parent;
    lines.set(block, `${lines.get(block) ?? ""} ${covers.some((cover) => holds(cover, parent)) ? "[hidden]" : node.data}`);
  }
  return [...lines.values()].map((line) => cut(line.replace(/\s+/g, " ").trim(), 2000));
}

/** @param {Hidden} hidden */
export function mask(hidden) {
  // An animation restyles an element without a change to the document that the app could notice.
  // The shadow fills in for a background that the browser or an `!important` rule keeps translucent.
  const black = { filter: "brightness(0)", backgroundColor: "#000", boxShadow: "inset 0 0 0 100vmax #000" };
  masks = hiddenElements(hidden).map((element) => new Animation(new KeyframeEffect(element, [black, black], 60_000)));
  masks.forEach((animation) => animation.play());
  isMasked = true;
}

/** Says whether this page was masked. */
export function unmask() {
  const wasMasked = isMasked;
  masks.splice(0).forEach((animation) => animation.cancel());
  isMasked = false;
  return wasMasked;
}
