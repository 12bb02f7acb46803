// What the page tells the driver unasked. Console errors go this way, so that they read the same in every browser.
import { cut, listen, wrap } from "./dom.js";

// The app may replace these later.
const stringify = JSON.stringify, debug = console.debug.bind(console);
export const soon = setTimeout.bind(window);

/** JSON that Rust can read: no half characters, and no `toJSON` that an old library has put on arrays. @param {unknown} value */
export function encode(value) {
  /** @this {any} @param {string} key */
  const plain = function (key) {
    return this[key];
  };
  const json = stringify(value, "toJSON" in Array.prototype ? plain : undefined);
  return json.includes("\\ud") ? json.replace(/\\(ud[89a-f]..|.)/g, (escape) => (escape.length > 2 ? "?" : escape)) : json;
}

export const outlet = { send: (/** @type {string} */ json) => debug("throng:", json) };

/** Must agree with `Told` in driver/web/faults.rs. @param {string} kind @param {object} [details] */
export const tell = (kind, details) => outlet.send(encode({ kind, ...details }));

/** @param {unknown} value @returns {value is Error} */
const isError = (value) => value instanceof Error || Object.prototype.toString.call(value) === "[object Error]";

/** @param {Error} error */
const nameOf = (error) => String(error.name && error.name !== "Error" ? error.name : error.constructor?.name || "Error");

/** A value as Chromium's console previews it. No getter of the app's is called. @param {any} value @returns {string} */
function preview(value, isInner = false) {
  if (isError(value)) return value.message ? `${nameOf(value)}: ${value.message}` : nameOf(value);
  if (typeof value === "function") return "";
  if (typeof value !== "object" || value === null || value instanceof RegExp) return String(value);
  if (Array.isArray(value)) return `Array(${value.length})`;
  if (isInner || value instanceof Node) return Object.prototype.toString.call(value).slice(8, -1);
  const shownValue = (/** @type {string} */ name) => (name === "isTrusted" ? value[name] : Object.getOwnPropertyDescriptor(value, name)?.value);
  return `{${Object.keys(value).slice(0, 5).map((name) => `${name}: ${cut(preview(shownValue(name), true), 100)}`).join(", ")}}`;
}

/** @param {unknown} value @param {ErrorEvent} [event] says where, for a value with no stack of its own */
export function describeThrown(value, event) {
  const stack = `${(isError(value) && value.stack) || ""}`, place = event?.filename ? `@${event.filename}:${event.lineno}:${event.colno}` : "";
  const [name, message] = isError(value) ? [nameOf(value), String(value.message)] : ["Uncaught", preview(value)];
  return { name, message: cut(message, 6000), stack: /https?:/.test(stack) ? stack.slice(-20_000) : place };
}

/** @param {unknown[]} values */
function tellOfConsoleError(values) {
  try {
    const [format = "", ...rest] = values.map((value) => preview(value));
    const filled = format.replace(/%[sdifoOc]/g, (directive) => (rest.length && directive === "%c" ? (rest.shift(), "") : (rest.shift() ?? directive)));
    tell("console", { text: cut([filled, ...rest].join(" "), 20_000), stack: String(new Error().stack) });
  } catch {
    // A proxy or an object of another origin may refuse to be looked at, and the app's call must not fail for it.
  }
}
wrap(console, "error", (call, _, values) => (tellOfConsoleError(values), call()));
wrap(console, "assert", (call, _, [holds, ...values]) => (holds || tellOfConsoleError(values.length ? values : ["console.assert"]), call()));

/** Whether the driver hears of uncaught errors from the browser, which keeps quiet about those that the app's handler has dealt with. */
export const uncaught = { areHeard: true };
listen("error", (event) => {
  if (event.error == null) return;
  const report = () => tell("thrown", describeThrown(event.error, event));
  if (uncaught.areHeard) soon(() => event.defaultPrevented && report());
  else report();
});
