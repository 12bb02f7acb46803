// Holds back the requests that WebDriver BiDi does not intercept.
import { addListener, listen, wrap } from "../dom.js";
import { offered } from "../main.js";
import { tell } from "../tell.js";

/** No request of a shared or a service worker is intercepted. So there are no shared ones, as in some browsers, and the others never start. */
export function removeWorkers() {
  Reflect.deleteProperty(window, "SharedWorker");
  wrap(navigator.serviceWorker, "register", () => new Promise(() => {}));
}

/** For Chromium, where neither sockets, nor what a page sends as it goes, nor a new tab's first request are. @param {string[]} origins the open ones */
export function fence(origins) {
  /** Whether the request is for another origin, in which case the driver is told. @param {unknown} address @param {string} method @param {string} resource */
  const withholds = (address, method, resource) => {
    const url = URL.parse(String(address), document.baseURI);
    const isForeign = url && /^(http|ws)/.test(url.protocol) && !origins.includes(url.origin.replace(/^ws/, "http"));
    if (isForeign) tell("withheld", { url: url.href, method, resource });
    return isForeign;
  };
  wrap(Navigator.prototype, "sendBeacon", (call, _, [address]) => withholds(address, "POST", "beacon") || call());
  wrap(window, "fetch", (call, _, [input, options]) => {
    const method = String(options?.method ?? input?.method ?? "GET").toUpperCase();
    const isHeld = (options?.keepalive ?? input?.keepalive) && method !== "GET" && withholds(input?.url ?? input, method, "beacon");
    return isHeld ? Promise.reject(new TypeError("Failed to fetch")) : call();
  });
  Reflect.deleteProperty(window, "fetchLater");
  // No browser connects to port 9, so the socket fails as a blocked one does.
  window.WebSocket = new Proxy(WebSocket, {
    construct: (Socket, [address, ...rest], made) => Reflect.construct(Socket, [withholds(address, "GET", "socket") ? "wss://blocked.invalid:9" : address, ...rest], made),
  });
  leadTabs();
}

/** Opens each tab empty. The driver calls `lead` in it once its requests are intercepted. */
function leadTabs() {
  /** @type {string[]} */
  const destinations = [];
  /** @type {Map<string, Window | null>} */
  const named = new Map();
  const opensTab = (/** @type {string} */ name) =>
    name === "_blank" || (/^[^_]/.test(name) && name !== window.name && named.get(name)?.closed !== false && !top?.document.querySelector(`[name="${CSS.escape(name)}"]:is(iframe,frame)`));
  const targetOf = (/** @type {Element} */ element) => element.getAttribute("target") ?? document.querySelector("base[target]")?.getAttribute("target") ?? "";
  Object.assign(offered, { lead: (/** @type {Window} */ tab) => destinations.splice(0, 1).forEach((url) => tab.location.replace(url)) });

  wrap(window, "open", (call, _, args) => {
    const url = args[0] ? URL.parse(args[0], document.baseURI) : null, name = String(args[1] || "_blank");
    if (!url?.protocol.startsWith("http") || !opensTab(name)) return call();
    destinations.push(url.href);
    args.splice(0, 3, "", name, String(args[2] ?? "").replace(/noopener|noreferrer/gi, ""));
    const tab = call();
    named.set(name, tab);
    return tab;
  });
  /** @param {Event} event */
  const follow = (event) => {
    const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement || node instanceof HTMLAreaElement);
    if (event.defaultPrevented || !link?.protocol.startsWith("http") || link.hasAttribute("download") || !opensTab(targetOf(link))) return;
    event.preventDefault();
    window.open(link.href, targetOf(link));
  };
  // The last listener of each node on the way, since the app may stop the event at any.
  listen("click", (event) => {
    const last = (/** @type {Event} */ other) => other === event && (event.cancelBubble || event.currentTarget === window) && follow(event);
    for (const node of event.composedPath()) addListener.call(node, "click", last, { once: true });
  }, true);
  wrap(HTMLElement.prototype, "click", (call, self) => (self.isConnected || addListener.call(self, "click", follow, { once: true }), call()));
  // A form cannot be sent later, so it is sent from this tab.
  const keepHere = (/** @type {any} */ form) => opensTab(targetOf(form)) && form.setAttribute("target", "_self");
  listen("submit", (event) => (keepHere(event.target), event.submitter?.removeAttribute("formtarget")), true);
  wrap(HTMLFormElement.prototype, "submit", (call, form) => (keepHere(form), call()));
}
