// What the page's origin has stored: reading it, writing it and wiping it.

/** @typedef {{ name: string, value: string }[]} Entries */

/** @param {Storage} storage */
const entriesOf = (storage) => Object.entries(storage).map(([name, value]) => ({ name, value }));
export const stored = () => ({ origin, localStorage: entriesOf(localStorage), sessionStorage: entriesOf(sessionStorage) });

/** @param {{ localStorage?: Entries, sessionStorage?: Entries }} saved */
export function store(saved) {
  for (const { name, value } of saved.localStorage ?? []) localStorage.setItem(name, value);
  for (const { name, value } of saved.sessionStorage ?? []) sessionStorage.setItem(name, value);
}

/** Empties the session storage now, and again after whatever the app writes as the page goes. */
export function leaveNoSession() {
  try {
    sessionStorage.clear();
    addEventListener("pagehide", () => sessionStorage.clear());
  } catch {
    // A blank or sandboxed page has none.
  }
}

export async function wipe() {
  localStorage.clear();
  sessionStorage.clear();
  // Later requests for a database wait until it is deleted.
  for (const { name } of await indexedDB.databases()) indexedDB.deleteDatabase(name ?? "");
  if (!isSecureContext) return;
  const files = /** @type {any} */ (await navigator.storage.getDirectory().catch(() => null));
  for await (const name of files?.keys() ?? []) await files.removeEntry(name, { recursive: true });
  for (const name of await caches.keys()) await caches.delete(name);
  for (const worker of (await navigator.serviceWorker?.getRegistrations()) ?? []) await worker.unregister();
}
