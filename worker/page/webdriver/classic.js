// For WebDriver without BiDi, which has no events: the page keeps what it has to tell, its replies too, until it is asked.
import { addListener, wrap } from "../dom.js";
import { offered } from "../main.js";
import { outlet, tell } from "../tell.js";

/** @type {string[]} */
const untold = [];
outlet.send = (json) => void (untold.length < 500 && untold.push(json));
Object.assign(offered, { drain: () => untold.splice(0) });

/** @param {unknown} method @param {unknown} address @param {number} status */
function tellOfReply(method, address, status, body = "", resource = "data") {
  const url = URL.parse(String(address), document.baseURI)?.href ?? "";
  tell("reply", { method: String(method).toUpperCase(), url, status, body: body.slice(0, 60_000), resource });
}

wrap(window, "fetch", (call, _, [input, options]) => {
  const method = options?.method ?? input?.method ?? "GET", address = input?.url ?? input;
  const answered = async (/** @type {Response} */ reply) => (tellOfReply(method, address, reply.status, reply.status >= 500 ? await reply.clone().text() : ""), reply);
  return call().then(answered, (/** @type {unknown} */ error) => (tellOfReply(method, address, 0), Promise.reject(error)));
});
wrap(XMLHttpRequest.prototype, "open", (call, self, [method, address]) => {
  const ended = () => tellOfReply(method, address, self.status, self.status >= 500 && typeof self.response === "string" ? self.response : "");
  addListener.call(self, "loadend", ended, { once: true });
  return call();
});

// What came before this script is known only by its timing entry, which has no method.
for (const entry of /** @type {PerformanceResourceTiming[]} */ ([...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")])) {
  const isPage = entry.entryType === "navigation", resource = isPage ? "page" : /fetch|xmlhttp/.test(entry.initiatorType) ? "data" : "asset";
  if (entry.responseStatus) tellOfReply("GET", entry.name, entry.responseStatus, isPage && entry.responseStatus >= 500 ? document.body?.innerHTML : "", resource);
}
