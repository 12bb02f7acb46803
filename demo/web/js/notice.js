// The strip at the top of the page, which reports what an action did.

import { Refusal } from "./api.js";
import { find } from "./dom.js";

const strip = find("#notice");
const greeting = strip.textContent;

/**
 * @param {string} message
 * @param {"good" | "bad"} [tone]
 */
export function notify(message, tone = "good") {
  strip.textContent = message;
  strip.className = tone;
}

export function clearNotice() {
  strip.textContent = greeting;
  strip.className = "";
}

/**
 * Shows a refusal, and rethrows anything else.
 * @param {unknown} error
 */
export function notifyRefusal(error) {
  if (!(error instanceof Refusal)) throw error;
  notify(error.message, "bad");
}
