// Tries the ways by which an app reaches another origin. The server puts that origin in place of OTHER.
const note = (text) => document.getElementById("notes").append(`${text}; `);
const ending = (target, types) => new Promise((done) => types.forEach((type) => target.addEventListener(type, done)));
const socket = (url) => ending(new WebSocket(url.replace("http", "ws")), ["close"]);
const post = (path, options) => fetch(`OTHER/${path}`, { method: "POST", mode: "no-cors", ...options });

const CLICKS = {
  window: () => open("OTHER/page"),
  read: () => fetch("/away/read", { mode: "no-cors" }),
  erase: () => note("erased"),
  private: () => fetch("OTHER/read/private", { mode: "no-cors", credentials: "include" }).finally(() => note("asked")),
  leave: () => Promise.allSettled([fetch("/logout"), fetch("/session", { method: "DELETE" })]).then(() => note("all tried")),
  async write() {
    addEventListener("pagehide", () => ["OTHER/bye", "/bye"].forEach((url) => navigator.sendBeacon(url)));
    navigator.sendBeacon("OTHER/beacon");
    navigator.serviceWorker?.register("/worker.js").catch(() => {});
    if (window.SharedWorker) new SharedWorker("/worker.js");
    const writes = [post("fetch"), post("keepalive", { keepalive: true }), socket("OTHER/socket"), ending(new Worker("/worker.js"), ["message"])];
    const ended = Promise.allSettled([...writes, fetch("OTHER/read", { mode: "no-cors" }), socket(`${origin}/socket`)]);
    // What is held back need not fail: a socket that is sent to no proxy may wait for a name server.
    await Promise.race([ended, new Promise((done) => setTimeout(done, 4000))]);
    note("all tried");
  },
};
for (const [id, listener] of Object.entries(CLICKS)) document.getElementById(id).addEventListener("click", listener);
document.getElementById("slippery").addEventListener("keydown", () => {
  document.getElementById("erase").focus();
  note("slipped");
});
