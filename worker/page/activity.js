// What the page is doing: the requests, timers, frames and changes that an action sets off, and when they are over.
import { shadowRoots, wrap } from "./dom.js";
import { waitsForAnimations } from "./listeners.js";

/** A chain of timers or frames that is longer than this is a clock or an animation loop. */
const LONGEST_CHAIN = 4;
/** Work that starts this often after one action is polling. */
const POLLING = 6;
/** The first tick of an interval of at most this many milliseconds belongs to the action that set it. */
const PROMPT_TICK = 100;

const startTimer = setTimeout.bind(window), stopTimer = clearTimeout.bind(window), nextFrame = requestAnimationFrame.bind(window);

export const effects = { reacted: false, stored: false };

/** @typedef {{ name: unknown, isRequest: boolean, delay: number }} Work */
/** @type {Map<unknown, Work>} What the last action, or the page load, has started and is not over yet. */
const pending = new Map();
/** @type {Map<unknown, number>} */
const starts = new Map();
const polls = new Set(), awaitedPictures = new WeakSet();
/** `cause` is the number of the action that the running timer goes back to, or 0 outside timers. */
let action = 1, cause = 0, depth = 0, changes = 0, wake = () => {};

/** @param {unknown} id @param {Work} work */
function begin(id, work) {
  const count = (starts.get(work.name) ?? 0) + 1;
  if (starts.size < 500) starts.set(work.name, count);
  if (!polls.has(work.name) && pending.size < 500) pending.set(id, work);
}

/** @param {unknown} id */
function end(id) {
  if (!pending.delete(id)) return;
  changes++;
  wake();
}

/** @param {unknown} address */
const request = (address) => ({ name: String(address).split("?")[0], isRequest: true, delay: 0 });

/** @template T @param {Promise<T>} promise @param {unknown} address */
function follow(promise, address) {
  begin(promise, request(address));
  // The caller gets the derived promise, so a rejection that it ignores is still an unhandled one.
  return promise.finally(() => end(promise));
}

/** Chromium keeps only as much of a body as the page has read, and a failure's body names its cause. @param {Response} reply */
const readIfFailed = (reply) => (reply.status >= 500 && reply.clone().text().catch(() => {}), reply);

wrap(window, "fetch", (call, _, [input]) => follow(call().then(readIfFailed), input?.url ?? input));
for (const reader of ["json", "text", "blob", "arrayBuffer"]) {
  wrap(Response.prototype, reader, (call, response) => follow(call(), response.url));
  wrap(Blob.prototype, reader, (call) => follow(call(), "blob:"));
}

/** @type {WeakMap<XMLHttpRequest, unknown>} */
const opened = new WeakMap();
wrap(XMLHttpRequest.prototype, "open", (call, self, [, address]) => (opened.set(self, address), call()));
wrap(XMLHttpRequest.prototype, "send", (call, self) => {
  self.addEventListener("loadend", () => end(self), { once: true });
  begin(self, request(opened.get(self)));
  return call();
});

/** @param {string} start @param {string} stop */
function followCallbacks(start, stop) {
  wrap(window, start, (call, _, args) => {
    const [callback, delay] = args, level = start === "setInterval" ? Infinity : depth + 1, origin = cause || action;
    if (typeof callback !== "function") return call();
    /** @this {unknown} @param {unknown[]} values */
    args[0] = function (...values) {
      [depth, cause] = [level, origin];
      try {
        return callback.apply(this, values);
      } finally {
        depth = cause = 0;
        // A clock that ticks or a toast that expires is no reaction to the latest action.
        if (origin !== action) changed.takeRecords();
        end(start + id);
      }
    };
    const id = call();
    const isAwaited = start === "setInterval" ? depth <= LONGEST_CHAIN && !(delay > PROMPT_TICK) : level <= LONGEST_CHAIN;
    if (isAwaited && origin === action) begin(start + id, { name: `${start}${delay}`, isRequest: false, delay: Number(delay) || 0 });
    return id;
  });
  wrap(window, stop, (call, _, [id]) => (end(start + id), call()));
}
followCallbacks("setTimeout", "clearTimeout");
followCallbacks("setInterval", "clearInterval");
followCallbacks("requestAnimationFrame", "cancelAnimationFrame");

const react = () => void (effects.reacted = true);
const changed = new MutationObserver(() => (react(), changes++));
/** @param {Node} root */
const watch = (root) => changed.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
watch(document);
wrap(Element.prototype, "attachShadow", (call, host) => {
  const root = call();
  shadowRoots.set(host, root);
  watch(root);
  return root;
});

for (const method of ["setItem", "removeItem", "clear"]) wrap(Storage.prototype, method, (call) => ((effects.stored = true), call()));
for (const method of ["put", "add", "delete"]) wrap(IDBObjectStore.prototype, method, (call) => ((effects.stored = true), call()));
wrap(WebSocket.prototype, "send", (call) => ((effects.stored = true), call()));

/** @type {[unknown, string[]][]} Effects that leave no trace in the document. */
const UNSEEN_EFFECTS = [
  [navigator.clipboard, ["writeText", "write", "readText"]], [navigator, ["share"]], [Document.prototype, ["execCommand"]],
  [window, ["open", "print", "postMessage", "scrollTo", "scrollBy", "scroll"]], [History.prototype, ["pushState", "replaceState", "back", "go"]],
  [HTMLElement.prototype, ["focus", "click"]], [Element.prototype, ["scrollIntoView", "scrollTo", "animate", "requestFullscreen"]],
  [HTMLMediaElement.prototype, ["play", "pause"]], [HTMLInputElement.prototype, ["showPicker", "select"]],
  [CanvasRenderingContext2D.prototype, ["clearRect", "fillRect"]], [navigator.geolocation, ["getCurrentPosition"]],
];
for (const [owner, methods] of UNSEEN_EFFECTS) for (const method of methods) wrap(owner, method, (call) => (react(), call()));
for (const type of ["invalid", "reset", "toggle", "input", "hashchange"]) addEventListener(type, react, true);

/** Forgets earlier work, so that only what the coming action sets off is waited for. */
export function beginAction() {
  changed.takeRecords();
  action++;
  pending.clear();
  starts.clear();
  effects.reacted = effects.stored = false;
}

/** @param {number} limit @param {(done: () => void) => void} start @returns {Promise<void>} */
const atMost = (limit, start) =>
  new Promise((resolve) => {
    const timer = startTimer(resolve, limit);
    start(() => (stopTimer(timer), resolve()));
  });

const turns = new MessageChannel();
/** Lets the tasks that are already queued run. @returns {Promise<unknown>} */
const nextTask = () => new Promise((resolve) => ((turns.port1.onmessage = resolve), turns.port2.postMessage(0)));

/** Waits for short animations, or skips to their end. @param {boolean} hasty @returns {Promise<boolean>} whether there were any */
async function endAnimations(hasty) {
  const running = document.getAnimations().filter((animation) => animation.playState === "running" && animation.playbackRate);
  const length = (/** @type {Animation} */ animation) => Number(animation.effect?.getComputedTiming().endTime);
  // A spinner would have the browser draw sixty frames a second for nobody.
  for (const animation of running) if (length(animation) === Infinity) animation.playbackRate = 0;
  const short = running.filter((animation) => length(animation) <= 1000);
  if (!short.length) return false;
  if (hasty) short.forEach((animation) => animation.finish());
  else await atMost(1000, (done) => void Promise.allSettled(short.map((animation) => animation.finished)).then(done));
  if (waitsForAnimations()) await atMost(100, nextFrame);
  return true;
}

/**
 * @typedef {object} Patience
 * @property {boolean} hasty whether animations are skipped
 * @property {number} timer the longest timer that is waited for
 * @property {number} timers the longest wait for all timers together
 * @property {number} requests the longest wait for requests
 * @property {string[]} endless addresses whose requests are known not to end
 */

/** Waits until the page is at rest. @param {Patience} patience @returns {Promise<string[]>} the requests that it gave up on */
export async function settle(patience) {
  const started = performance.now();
  for (let rounds = 0, animated = 0; ; ) {
    const seen = changes;
    await nextTask();
    const waited = performance.now() - started;
    if (waited > 300) for (const [name, count] of starts) if (count >= POLLING) polls.add(name);
    const awaited = [...pending.values()].filter(({ name, isRequest, delay }) => {
      if (polls.has(name) && waited > 300) return false;
      return isRequest ? !patience.endless.includes(String(name)) : delay <= patience.timer && waited < patience.timers;
    });
    if (waited > patience.requests) return awaited.map(({ name }) => String(name));
    // A rejection that follows from the work is announced in a task of its own, which the extra turn lets pass.
    if (awaited.length) await atMost(100, (done) => (wake = done)).then(nextTask);
    else if (changes !== seen && rounds++ < 5) continue;
    else if (animated++ > 1 || !(await endAnimations(patience.hasty))) break;
  }
  const pictures = [...document.images].filter((image) => !image.complete && image.loading !== "lazy" && !awaitedPictures.has(image));
  pictures.forEach((image) => awaitedPictures.add(image));
  const arrival = (/** @type {Element} */ image) => new Promise((done) => ["load", "error"].forEach((type) => image.addEventListener(type, done, { once: true })));
  if (pictures.length) await atMost(patience.timer, (done) => void Promise.all(pictures.map(arrival)).then(done));
  return [];
}

/** Whether something that the last action started is still to come. */
export const isBusy = () => pending.size > 0;
