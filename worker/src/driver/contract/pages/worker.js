// Writes to another origin from a worker of any kind.
const ended = new Promise((done) => new WebSocket("OTHER/worker-socket".replace("http", "ws")).addEventListener("close", done));
Promise.allSettled([fetch("OTHER/worker", { method: "POST", mode: "no-cors" }), ended]).then(() => self.postMessage?.("tried"));
