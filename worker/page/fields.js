// What a field holds, what it asks for, and what the app says about it.
import { attribute, cut, isVisible, squeeze, styleOf, textByIds, textOf, upFrom } from "./dom.js";

const INPUTS = "input:not([type=hidden],[type=submit],[type=button]),select,textarea,[contenteditable]";
const MAX_OPTIONS = 60;

/** The largest element that holds this field and no other. @param {Element} element */
function wrapperOf(element) {
  let wrapper = element;
  for (const outer of upFrom(element.parentElement, 2)) {
    if (outer.localName === "form" || outer.localName === "body" || outer.childElementCount > 12 || outer.querySelectorAll(INPUTS).length > 1) break;
    wrapper = outer;
  }
  return wrapper;
}

/** @param {HTMLElement} element */
export function fieldLabel(element) {
  const label = /** @type {HTMLInputElement} */ (element).labels?.[0];
  if (label) return textOf(label, 80).replace(/\s*[:*]+$/, "");
  return attribute(element, "placeholder") || attribute(element, "title") || (element.isContentEditable ? "" : textOf(wrapperOf(element), 40).replace(/\s*[:*]+$/, ""));
}

/** A custom select: a button that opens a list of options. @param {Element} element */
export const isPicker = (element) => element.matches(":not(input,select,textarea):is([role=combobox],[aria-haspopup=listbox])");

/** @param {HTMLOptionElement} option */
export const optionLabel = (option) => cut(squeeze(option.label), 80);

/** @param {HTMLInputElement} input */
function valueOf(input) {
  if (input.localName === "select") return [.../** @type {HTMLSelectElement} */ (/** @type {Element} */ (input)).selectedOptions].map(optionLabel).join("\n");
  if (isPicker(input)) return textOf(input, 80);
  if (input.type === "password") return "*".repeat(input.value.length);
  return cut(input.isContentEditable ? squeeze(input.innerText) : String(input.value ?? ""), 6000);
}

/** @param {HTMLInputElement} input @param {Element} wrapper @param {Element[]} errors */
function errorOf(input, wrapper, errors) {
  const isBeside = (/** @type {Element} */ error) => wrapper.contains(error) || error === input.nextElementSibling;
  const shown = errors.find(isBeside);
  if (shown) return textOf(shown, 200);
  if (attribute(input, "aria-invalid") === "true") return textByIds(input, "aria-errormessage") || textByIds(input, "aria-describedby") || "invalid";
  return input.willValidate && !input.validity.valid && !input.form?.noValidate ? input.validationMessage : undefined;
}

/** @param {HTMLElement} element @param {Element[]} errors the error messages on show */
export function describeField(element, errors) {
  const input = /** @type {HTMLInputElement} */ (element), wrapper = wrapperOf(element);
  const kind = element.localName === "input" ? input.type : element.isContentEditable ? "editor" : isPicker(element) ? "picker" : element.localName;
  const choices = /** @type {HTMLSelectElement} */ (element).options ?? input.list?.options ?? [];
  const hint = cut(`${textByIds(element, "aria-describedby")} ${attribute(element, "title")} ${wrapper === element ? "" : textOf(wrapper, 240)}`.trim(), 300);
  const isLong = kind === "textarea" || kind === "editor";
  const surroundings = isLong ? `${element.className} ${hint} ${attribute(element, "placeholder")}` : "";
  return {
    kind, hint, value: valueOf(input), error: errorOf(input, wrapper, errors),
    placeholder: attribute(element, "placeholder") || undefined,
    autocomplete: `${attribute(element, "autocomplete")} ${attribute(element, "inputmode")} ${/date|time/i.exec(element.className)?.[0] ?? ""}`.trim() || undefined,
    required: input.required || attribute(element, "aria-required") === "true" || undefined,
    suggests: attribute(element, "role") === "combobox" || element.hasAttribute("aria-autocomplete") || undefined,
    rich: kind === "editor" || (isLong && element.ownerDocument !== document) || /html|markdown|markup|wiki|editor|format|code/i.test(surroundings) || undefined,
    min: input.min || undefined, max: input.max || undefined, pattern: input.pattern || undefined, accept: input.accept || undefined,
    min_length: input.minLength > 0 ? input.minLength : undefined,
    max_length: input.maxLength > 0 ? input.maxLength : undefined,
    options: Array.prototype.slice.call(choices, 0, MAX_OPTIONS).filter((option) => !option.disabled && !option.hidden).map(optionLabel),
  };
}

/** A styled checkbox or upload hides its input, and people click the label. @param {HTMLElement} element */
export function visibleFace(element) {
  const isInput = element.localName === "input" || element.localName === "select";
  const input = /** @type {HTMLInputElement} */ (element);
  // A custom select keeps its value in an input that is meant for nobody, and a custom slider hides its own in the thumb.
  if (isInput && element.tabIndex < 0 && attribute(element, "aria-hidden") === "true" && !/checkbox|radio|file/.test(input.type)) return undefined;
  if (input.type === "range" && input.parentElement && styleOf(input).clip !== "auto") return visibleFace(input.parentElement);
  if (isVisible(element, isInput)) return element;
  if (!isInput || !/checkbox|radio|file/.test(input.type)) return undefined;
  const parent = input.type === "file" && input.parentElement ? [input.parentElement] : [];
  return [...(input.labels ?? []), ...parent].find((face) => isVisible(face));
}
