// Asks the coordinator for the board once a second, and for the screenshots that it names.
const INTERVAL = 1000;

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const board = byId("board"), status = byId("status"), gate = /** @type {HTMLFormElement} */ (byId("gate"));
const fragment = () => new URLSearchParams(location.hash.slice(1));

/** @type {Map<string, { name: string, url: string }>} The picture on show for each agent. */
const pictures = new Map();

/** @param {string} path */
const get = (path) => fetch(path, { headers: { authorization: `Bearer ${sessionStorage.getItem("token") ?? ""}` }, signal: AbortSignal.timeout(15_000) });

/** @param {HTMLImageElement} image */
async function fill(image) {
  const { agent = "", image: name } = image.dataset, old = pictures.get(agent);
  if (name && old?.name !== name) {
    const reply = await get(`screenshots/${name}`);
    if (reply.ok) {
      pictures.set(agent, { name, url: URL.createObjectURL(await reply.blob()) });
      if (old) URL.revokeObjectURL(old.url);
    }
  }
  const url = pictures.get(agent)?.url;
  if (url) await Object.assign(image, { src: url }).decode();
}

async function refresh() {
  const reply = await get(`board?${new URLSearchParams({ campaign: fragment().get("campaign") ?? "" })}`);
  gate.hidden = reply.status !== 401;
  if (!reply.ok) return reply.status === 401 ? (sessionStorage.getItem("token") ? "That token was refused." : "") : reply.text();
  // The coordinator has escaped the app's text, and the page's policy runs no script that markup could carry.
  const next = Object.assign(document.createElement("div"), { innerHTML: await reply.text() });
  await Promise.allSettled([...next.querySelectorAll("img")].map(fill));
  if (!document.getSelection()?.isCollapsed) return "Paused while text is selected";
  const offsets = [...board.querySelectorAll(".scrolls")].map((area) => area.scrollLeft);
  board.replaceChildren(next);
  board.querySelectorAll(".scrolls").forEach((area, index) => (area.scrollLeft = offsets[index] ?? 0));
  return "Live";
}

gate.addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", String(new FormData(gate).get("token")).trim());
  gate.reset();
});

for (;;) {
  const token = fragment().get("token");
  if (token) {
    sessionStorage.setItem("token", token);
    history.replaceState(null, "", location.pathname);
  }
  if (!document.hidden) status.textContent = await refresh().catch(() => "No answer: the run has ended, or the coordinator is away.");
  await new Promise((resolve) => setTimeout(resolve, INTERVAL));
}
