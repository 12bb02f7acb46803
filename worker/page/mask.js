// Blacks out secrets and the regions that the user named, for as long as a screenshot takes.
import { queryDeep } from "./dom.js";
import { survey } from "./survey.js";
import { elementOf } from "./act.js";

/** @type {Animation[]} */
let masks = [];

/** @param {{ handles: number[], regions: string[], secrets: string[] }} hidden */
export function mask({ handles, regions, secrets }) {
  const tells = (/** @type {string} */ text) => secrets.some((secret) => text.includes(secret));
  const found = secrets.length ? survey() : { passages: [], controls: [] };
  const pages = [document, ...queryDeep(document, "iframe").flatMap((frame) => /** @type {HTMLIFrameElement} */ (frame).contentDocument ?? [])];
  const elements = [
    ...handles.map(elementOf),
    ...regions.flatMap((selector) => pages.flatMap((page) => queryDeep(page, selector))),
    ...found.passages.filter(({ node }) => tells(node.data)).map(({ node }) => node.parentElement),
    ...queryDeep(document, "input,textarea").filter((field) => tells(/** @type {HTMLInputElement} */ (field).value)),
  ];
  // An animation restyles an element without a change to the document that the app could notice.
  const black = { filter: "brightness(0)", backgroundColor: "#000" };
  masks = elements.flatMap((element) => (element ? [new Animation(new KeyframeEffect(element, [black, black], 60_000))] : []));
  masks.forEach((animation) => animation.play());
}

export function unmask() {
  masks.splice(0).forEach((animation) => animation.cancel());
}
