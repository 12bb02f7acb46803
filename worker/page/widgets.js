// The controls that a person could use now, as Throng's widgets.
import { MARKER, attribute, cut, elementAt, holds, isFocused, isInView, isVisible, squeeze, styleOf, textByIds, textOf, upFrom } from "./dom.js";
import { describeField, fieldLabel, isPicker, visibleFace } from "./fields.js";
import { CLICK, CONTEXT, DOUBLE, DROP, HOVER } from "./listeners.js";

/** Of the widgets that are built alike, only the first and last ones are described. */
const FIRST_ALIKE = 50, LAST_ALIKE = 10;
const MAX_WIDGETS = 1500;
const INPUT_KINDS = new Set(["field", "select", "checkbox", "radio", "upload"]);

/** @typedef {import("./survey.js").Candidate} Candidate */
/** @type {(Candidate & { face: HTMLElement, part?: DOMRect })[]} By handle. A drawn widget is a part of its face. */
export let shown = [];

/** The dialog or overlay that keeps the mouse from the rest of the page. @param {Element[]} dialogs */
export function findModal(dialogs) {
  const dialog = dialogs.findLast((dialog) => dialog.matches(":modal,[aria-modal=true]") && isVisible(dialog));
  if (dialog) return { element: dialog, isOverlay: false };
  const corner = elementAt(document, 3, 3);
  if (!corner || corner === document.body || corner !== elementAt(document, 3, innerHeight - 3)) return undefined;
  const covers = corner.getBoundingClientRect().width > innerWidth - 30 && styleOf(corner).position === "fixed";
  return covers ? { element: corner, isOverlay: true } : undefined;
}

/** @param {HTMLElement} face @param {ReturnType<typeof findModal>} modal */
function isInFront(face, modal) {
  if (!modal || holds(modal.element, face.ownerDocument.defaultView?.frameElement ?? face)) return true;
  // A list of options may be drawn outside the dialog that it belongs to, and on top of it.
  const box = face.getBoundingClientRect();
  return isInView(box) && holds(face, elementAt(face.ownerDocument, box.left + box.width / 2, box.top + box.height / 2));
}

/** @param {Candidate} candidate */
function labelOf({ element, role }) {
  const named = attribute(element, "aria-label") || textByIds(element, "aria-labelledby");
  // The name of a custom select often ends in its value.
  if (named && isPicker(element)) return named.replace(textOf(element, 80), "").trim() || named;
  if (named || role === "pane") return named;
  const input = /** @type {HTMLInputElement} */ (element);
  if (element.localName === "input" && role === "button") return input.value || input.alt || input.type;
  if (role === "field" || input.labels?.length || (INPUT_KINDS.has(role) && "form" in element)) return fieldLabel(element);
  return textOf(element, 80) || attribute(element, "title") || (element.querySelector("[alt]")?.getAttribute("alt") ?? "");
}

/** @param {Candidate} candidate */
function isSelected({ element, role }) {
  if (role === "checkbox" || role === "radio") return /** @type {HTMLInputElement} */ (element).checked ?? attribute(element, "aria-checked") === "true";
  if (element.matches("[aria-selected=true],[aria-pressed=true],[aria-checked=true],[aria-current]:not([aria-current=false])")) return true;
  const parent = element.parentElement?.childElementCount === 1 ? attribute(element.parentElement, "class") : "";
  return /(^|[\s_-])(active|selected|current|chosen|on)($|\s)/i.test(`${attribute(element, "class")} ${parent}`);
}

/** The form element, or for fields without one the nearest element that holds a button too. @param {Candidate} candidate */
function groupOf({ element, role }) {
  const form = /** @type {HTMLInputElement} */ (element).form ?? element.closest("form");
  if (form || !(role === "field" || role === "select" || role === "upload")) return form;
  const hasButton = (/** @type {Element} */ outer) => outer.querySelector("button,[role=button],[type=button],[type=submit]");
  const group = [...upFrom(element.parentElement, 4)].find(hasButton);
  return group && group.querySelectorAll("button,a").length <= 8 ? group : element;
}

/** Keeps a long list from costing more than a short one. @param {Candidate[]} controls @param {RegExp | null} own */
function sample(controls, own) {
  /** @type {Map<number, { seen: number, all: number }>} */
  const alike = new Map();
  for (const { place } of controls) alike.set(place.build, { seen: 0, all: (alike.get(place.build)?.all ?? 0) + 1 });
  return controls.filter(({ element, place }) => {
    const count = alike.get(place.build) ?? { seen: 0, all: 0 };
    if (++count.seen <= FIRST_ALIKE || count.seen > count.all - LAST_ALIKE) return true;
    return own?.test((place.row ?? element).textContent ?? "") ?? false;
  });
}

/** @param {Candidate} candidate @param {boolean} hidesMore */
function gesturesOf({ element, role, flags }, hidesMore) {
  /** @type {[string, unknown][]} */
  const offered = [
    ["click", role === "item" && (flags & CLICK || element.localName === "input")], ["double", flags & DOUBLE], ["context", flags & CONTEXT],
    ["hover", flags & HOVER || hidesMore], ["drag", attribute(element, "draggable") === "true"], ["drop", flags & DROP],
  ];
  const gestures = offered.filter(([, holds]) => holds).map(([name]) => name);
  return gestures.length ? gestures : undefined;
}

/**
 * @param {Candidate[]} controls @param {ReturnType<typeof findModal>} modal @param {Element[]} errors
 * @param {RegExp | null} own matches the markers that this agent typed last
 */
export function listWidgets(controls, modal, errors, own) {
  /** @type {Set<Element | null>} List items with a hidden control, which a hover may bring out. */
  const hiding = new Set();
  const rendered = controls.filter(({ element, place }) => {
    if (element.checkVisibility() || (element.localName === "input" && /checkbox|radio|file/.test(attribute(element, "type")))) return true;
    const item = element.closest("li li") ? element.parentElement?.closest("li")?.parentElement?.closest("li") : place.row;
    if (item && element.localName !== "input") hiding.add(item);
    return false;
  });
  shown = [];
  for (const candidate of sample(rendered, own)) {
    const face = candidate.element.matches(":disabled,[aria-disabled=true]") ? undefined : visibleFace(candidate.element);
    if (face && isInFront(face, modal) && shown.length < MAX_WIDGETS) shown.push({ ...candidate, face });
  }

  const groups = shown.map(groupOf);
  const forms = [...new Set(groups.filter((group, index) => group && INPUT_KINDS.has(shown[index].role)))];
  const formless = forms.filter((form) => form?.localName !== "form");
  /** @type {Map<string, number>} */
  const names = new Map();
  for (const { element } of shown) names.set(attribute(element, "name"), (names.get(attribute(element, "name")) ?? 0) + 1);
  /** @type {Map<Element, string>} */
  const rowTexts = new Map();
  const rowText = (/** @type {Element} */ row) => {
    const text = rowTexts.get(row) ?? textOf(row, 120);
    rowTexts.set(row, text);
    return text;
  };

  return shown.map((candidate, handle) => {
    const { element, role, place } = candidate, input = /** @type {HTMLInputElement} */ (element);
    const takesInput = INPUT_KINDS.has(role), name = attribute(element, "name");
    const group = groups[handle] ?? (role === "link" ? null : formless.findLast((form) => form?.contains(element)));
    const form = role === "link" || !group ? -1 : forms.indexOf(group);
    const submits = Boolean(input.form) && (input.type === "submit" || input.type === "image");
    const action = submits ? attribute(element, "formaction") || (input.form?.getAttribute("action") ?? "") : null;
    const address = element.localName === "a" ? element.getAttribute("href") || null : action;
    const label = cut(squeeze(labelOf(candidate)), 80);
    // Forms are often laid out as tables or lists. A field with a name of its own is not a row of data, unless it is a choice under column headings.
    const isLayout = takesInput && !(role !== "field" && place.row?.closest("table")?.tHead) && (role === "radio" || (names.get(name) === 1 && (input.labels?.length ? /^\D+\d?$/ : /^\D+$/).test(name)) || (role === "field" && (/^\D+$/.test(element.id) || /form|field/i.test(place.row?.className ?? ""))));
    return {
      handle, role, label, build: place.build,
      name: name || (takesInput && !MARKER.test(element.id) && !/\d|:/.test(element.id) ? element.id : "") || undefined,
      test_id: attribute(element, "data-testid") || attribute(element, "data-test") || attribute(element, "data-cy") || undefined,
      href: address === null ? undefined : cut(URL.parse(address, element.baseURI)?.href ?? "", 2000),
      row: place.row && !isLayout ? rowText(place.row) : undefined,
      form: form < 0 ? undefined : form,
      submits: submits || undefined,
      selected: isSelected(candidate) || undefined,
      focused: isFocused(element) || undefined,
      incidental: (place.incidental && !takesInput && !submits) || undefined,
      is_surface: candidate.isSurface,
      chrome: place.chrome || undefined,
      bulk: (role === "checkbox" && Boolean(element.closest("thead,th,[role=columnheader]"))) || undefined,
      gestures: gesturesOf(candidate, hiding.delete(element.closest("li") ?? place.row)),
      field: (takesInput && (role !== "checkbox" || !place.row || isLayout)) || isPicker(element) ? describeField(element, errors) : undefined,
    };
  });
}
