// Forms, fields and buttons that show refusals and ignore a second press while they work.

import { Refusal } from "./api.js";
import { h } from "./dom.js";
import { notifyRefusal } from "./notice.js";

let lastId = 0;

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [hint]
 */
export function labelled(label, control, hint) {
  control.id = `field-${control.getAttribute("name")}-${++lastId}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h(
    "div",
    { class: "field" },
    h("label", { for: control.id }, label),
    control,
    hint && h("small", { id: `${control.id}-hint` }, hint),
  );
}

/**
 * @param {string} label
 * @param {Parameters<typeof h>[1]} attributes
 * @param {string} [hint]
 */
export function field(label, attributes, hint) {
  return labelled(label, h("input", attributes), hint);
}

/**
 * @param {Parameters<typeof h>[1]} attributes
 * @param {string[][]} options Pairs of value and text.
 * @param {string | null} [chosen]
 */
export function select(attributes, options, chosen) {
  return h(
    "select",
    attributes,
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}

/**
 * @param {object} options
 * @param {string} options.submit The label of the submit button.
 * @param {(values: Values, form: HTMLFormElement) => unknown} options.onSubmit May throw a {@link Refusal}.
 * @param {boolean} [options.inline] Lays the fields out in a row.
 * @param {boolean} [options.overlap] Accepts a submit while an earlier one is pending.
 * @param {...(Child | Child[])} fields
 */
export function form({ submit, onSubmit, inline, overlap }, ...fields) {
  const element = h(
    "form",
    { class: inline ? "inline" : "stack", novalidate: true, onsubmit: submitForm },
    ...fields,
    h("button", {}, submit),
  );

  /** @param {Event} event */
  async function submitForm(event) {
    event.preventDefault();
    if (element.ariaBusy && !overlap) return;
    element.ariaBusy = "true";
    clearRefusal(element);
    try {
      await onSubmit(valuesOf(element), element);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      showRefusal(element, error);
    } finally {
      element.ariaBusy = null;
    }
  }
  return element;
}

/**
 * A button for an action that calls the API.
 * @param {string} label
 * @param {() => Promise<unknown>} action
 * @param {string} [style]
 */
export function actionButton(label, action, style = "quiet") {
  let busy = false;
  async function runAction() {
    if (busy) return;
    busy = true;
    try {
      await action();
    } catch (error) {
      notifyRefusal(error);
    } finally {
      busy = false;
    }
  }
  return h("button", { type: "button", class: style, onclick: runAction }, label);
}

/** @param {HTMLFormElement} element */
function valuesOf(element) {
  return Object.fromEntries(
    [...new FormData(element)].map(([name, value]) => [name, value instanceof File ? value.name : value]),
  );
}

/** @param {HTMLFormElement} element */
function clearRefusal(element) {
  element.querySelector(".problem")?.remove();
  const control = element.querySelector("[aria-invalid]");
  control?.removeAttribute("aria-invalid");
  control?.removeAttribute("aria-errormessage");
}

/**
 * @param {HTMLFormElement} element
 * @param {Refusal} refusal
 */
function showRefusal(element, refusal) {
  clearRefusal(element);
  const problem = h("p", { id: `problem-${++lastId}`, class: "problem", role: "alert" }, refusal.message);
  const control = element.elements.namedItem(refusal.field ?? "");
  element.append(problem);
  if (!(control instanceof HTMLElement)) return;
  control.setAttribute("aria-invalid", "true");
  control.setAttribute("aria-errormessage", problem.id);
  if (!element.matches(".inline")) control.closest(".field")?.append(problem);
  control.focus();
}
