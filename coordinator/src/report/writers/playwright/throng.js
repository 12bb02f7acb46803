// Support for the tests that Throng exports. Keep this file beside them.
//
//   THRONG_TARGET          the app's address, if it is not the one that the crowd tested
//   THRONG_STORAGE_STATE   a Playwright storage-state file, for an app that needs signing in
//   THRONG_BROWSER         a Chromium to use in place of Playwright's own
//
// A test that cannot follow its steps to the end is skipped with the reason, since that proves nothing either way.
import { Buffer } from "node:buffer";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { test as base, expect } from "@playwright/test";
import { brokenImages, loadingIndicators, misfits, ownTexts, readWatch, recordsShowing, setValue, watchPage } from "./probes.js";

/** @typedef {import("@playwright/test").Page} Page */
/** @typedef {import("@playwright/test").Locator} Locator */

const ACTION_MS = 5000;
/** The app has settled when nothing has happened for this long; for longer before a check, as errors can come late. */
const QUIET_MS = 150, LAST_QUIET_MS = 1000, SETTLE_MS = 4000;
const HANG_MS = 3000, DEAD_MS = 10_000, LOADING_MS = 8000;
const SLOW_NETWORK = { offline: false, latency: 150, downloadThroughput: 200_000, uploadThroughput: 93_750 };
/** What agents type into a `prompt()`. */
const PROMPT_ANSWER = "Maple";
const CONSONANTS = "bcdfghjklmnpqrstvwxz", MARKER = new RegExp(`zq[${CONSONANTS}]{5}`, "gi");

const squeeze = (/** @type {string} */ text) => text.replace(/\s+/g, " ").trim();
const pathOf = (/** @type {string} */ url) => (URL.canParse(url) ? new URL(url).pathname : "");

/** The app under test: takes the steps, and keeps what happens. */
class App {
  /** @type {Map<string, string>} */ markers = new Map();
  /** @type {string[]} */ typed = [];
  /** @type {string[]} */ exceptions = [];
  /** @type {string[]} */ consoleErrors = [];
  /** @type {{ method: string, url: string, status: number }[]} */ failures = [];
  /** @type {Set<import("@playwright/test").Request>} */ pending = new Set();
  /** Requests, navigations, dialogs and the like. */
  events = 0;
  beforeLastStep = "";
  brokeOff = "";
  stopped = "";
  cancels = false;
  hung = false;

  /** @param {Page} page @param {string} target */
  constructor(page, target) {
    this.target = target;
    this.tabs = [page];
    this.follow(page);
    const context = page.context();
    context.on("page", (tab) => {
      this.tabs.push(tab);
      this.follow(tab);
    });
    context.on("weberror", (report) => this.exceptions.push(squeeze(`${report.error().name}: ${report.error().message}`)));
    context.on("console", (line) => line.type() === "error" && this.consoleErrors.push(squeeze(line.text())));
    context.on("dialog", (dialog) => {
      this.events++;
      (this.cancels ? dialog.dismiss() : dialog.accept(PROMPT_ANSWER)).catch(() => {});
    });
    context.on("request", (request) => {
      if (request.resourceType() !== "eventsource") this.pending.add(request);
      if (request.resourceType() !== "image") this.events++;
    });
    context.on("requestfinished", (request) => this.pending.delete(request));
    context.on("requestfailed", (request) => this.pending.delete(request));
    context.on("response", (reply) => {
      if (reply.status() >= 400) this.failures.push({ method: reply.request().method(), url: reply.url(), status: reply.status() });
    });
  }

  /** @param {Page} tab */
  follow(tab) {
    const count = () => this.events++;
    tab.on("framenavigated", count).on("download", count).on("popup", count).on("close", count);
    tab.on("crash", () => (this.stopped = "the page crashed"));
  }

  /** The newest tab that is still open. */
  get page() {
    return this.tabs.findLast((tab) => !tab.isClosed()) ?? this.tabs[0];
  }

  /** Gives each marker (`zq` and five consonants) a new value for this run, so that old data cannot match. @param {string} text */
  fresh(text) {
    return text.replace(MARKER, (old) => {
      const pick = () => CONSONANTS[Math.floor(Math.random() * CONSONANTS.length)];
      const marker = this.markers.get(old.toLowerCase()) ?? `zq${Array.from({ length: 5 }, pick).join("")}`;
      this.markers.set(old.toLowerCase(), marker);
      return [...marker].map((letter, index) => (old[index] < "a" ? letter.toUpperCase() : letter)).join("");
    });
  }

  /** Whether text holds one of this run's markers. @param {string} text */
  isOwn(text) {
    return [...this.markers.values()].some((marker) => text.toLowerCase().includes(marker));
  }

  /** @param {string[]} selectors one for each enclosing frame, then the widget's own */
  find(...selectors) {
    const [own = "", ...frames] = selectors.map((selector) => this.fresh(selector)).reverse();
    /** @type {Page | import("@playwright/test").FrameLocator} */
    let scope = this.page;
    for (const frame of frames.reverse()) scope = scope.frameLocator(frame);
    return scope.locator(own).first();
  }

  /** A widget that is drawn on a canvas, by its centre. @param {Locator} canvas @param {number} x @param {number} y */
  drawnOn(canvas, x, y) {
    // The canvas may be one of a stack, in which another takes the click.
    const at = { position: { x, y }, force: true };
    return {
      click: (options = {}) => canvas.click({ ...at, ...options }),
      hover: () => canvas.hover(at),
      press: (/** @type {string} */ key) => canvas.press(key),
    };
  }

  /** @param {{ role?: any, label?: string, name?: string, testId?: string, row?: string, nth?: number }} widget */
  findLike({ role, label = "", name, testId, row = "", nth = 0 }) {
    const marker = this.fresh(row).match(MARKER)?.[0];
    const scope = marker ? this.page.locator(`:is(tr,li,article,[role=row],[role=listitem]):has-text("${marker}")`) : this.page.locator(":root");
    const text = this.fresh(label), exact = text.length < 40;
    if (testId) return scope.getByTestId(testId).nth(nth);
    if (name && role !== "radio" && role !== "button") return scope.locator(`[name=${JSON.stringify(name)}]`).nth(nth);
    if (!text) return (role ? scope.getByRole(role) : scope.locator("input[type=file]")).nth(nth);
    const labelled = scope.getByLabel(text, { exact }).or(scope.getByPlaceholder(text, { exact }));
    const named = role ? scope.getByRole(role, { name: text, exact }) : scope.getByText(text, { exact }).filter({ visible: true });
    return (role === "link" || role === "button" ? named : named.or(labelled)).nth(nth);
  }

  /** An app that cannot be reached fails the test. */
  async open(url = "") {
    await this.page.goto(new URL(this.fresh(url), this.target).href, { waitUntil: "commit", timeout: 30_000 });
    await this.settle(QUIET_MS);
  }

  /** @param {Locator} field @param {string} recorded */
  async type(field, recorded) {
    const text = this.fresh(recorded);
    this.typed.push(squeeze(text));
    const kind = (await field.getAttribute("type")) ?? "";
    // Playwright's `fill` refuses values that do not suit the field, and those are the ones that find bugs.
    if (/^(date|time|month|week|color|range)/.test(kind)) return field.evaluate(setValue, text);
    await field.fill(kind === "number" ? "" : text);
    if (kind === "number") await this.page.keyboard.insertText(text);
  }

  /** Unlike `setChecked`, this leaves it to the app whether the box changes. @param {Locator} box @param {boolean} on */
  async check(box, on) {
    if ((await box.isChecked().catch(() => !on)) !== on) await box.click();
  }

  /** @param {Locator} field @param {string} name @param {string} base64 */
  async upload(field, name, base64) {
    // Playwright tells the type from the name when it is given none.
    await field.setInputFiles({ name, mimeType: "", buffer: Buffer.from(base64, "base64") });
  }

  /** @param {Locator} pane */
  async scroll(pane) {
    await pane.evaluate((element) => element.scrollTo({ top: element.scrollHeight, behavior: "instant" }));
  }

  /**
   * @param {string} sentence @param {() => Promise<unknown>} act
   * @param {{ hurried?: boolean, cancels?: boolean, mayBeRefused?: boolean }} options
   */
  async step(sentence, act, { hurried = false, cancels = false, mayBeRefused = false } = {}) {
    if (this.brokeOff || this.stopped) return;
    await base.step(sentence, async () => {
      const tab = this.page;
      this.cancels = cancels;
      if (!mayBeRefused) this.beforeLastStep = await this.activity();
      tab.setDefaultTimeout(mayBeRefused ? 500 : ACTION_MS);
      try {
        // A tab can open just after the app seemed settled, and a step can close its own tab.
        await act().catch((error) => (this.page === tab ? Promise.reject(error) : tab.isClosed() || act()));
      } catch (error) {
        if (tab.url() === "about:blank") throw error;
        if (!mayBeRefused) this.brokeOff = `${sentence}: ${String(error).split("\n")[0]}`;
      }
      if (!hurried) await this.settle(QUIET_MS);
    });
  }

  /** A value that changes whenever the app does anything. */
  async activity() {
    const reading = Promise.all(this.page.frames().map((frame) => frame.evaluate(readWatch).catch(() => undefined)));
    const watches = await Promise.race([reading, sleep(DEAD_MS, undefined, { ref: false })]);
    const isNavigating = [...this.pending].some((request) => request.isNavigationRequest());
    this.hung ||= Boolean(watches?.some((watch) => watch && watch.stalledMs > HANG_MS));
    if (!watches && !isNavigating) this.stopped ||= "the page stopped answering";
    return `${this.events} ${watches?.map((watch) => watch?.changes)}`;
  }

  /** @param {number} quietMs */
  async settle(quietMs) {
    const deadline = Date.now() + SETTLE_MS;
    for (let last = "", since = Date.now(); !this.stopped && Date.now() < deadline; await sleep(30)) {
      const now = await this.activity();
      if (now !== last || this.pending.size) [last, since] = [now, Date.now()];
      else if (Date.now() - since >= quietMs) return;
    }
  }

  skipIfBrokenOff() {
    if (this.stopped) throw new Error(`Could not check, because ${this.stopped}`);
    if (!this.brokeOff) return;
    const reason = `Could not get there. The steps broke off at: ${this.brokeOff}`;
    console.warn(reason);
    base.skip(true, reason);
  }

  /** Checks what has happened. It counts even if the steps broke off later. @param {string} what @param {() => unknown[]} list */
  async expectNever(what, list) {
    await this.settle(LAST_QUIET_MS);
    expect(list(), what).toEqual([]);
    this.skipIfBrokenOff();
  }

  /** Checks what is on show. @param {string} what @param {() => Promise<unknown[]>} list */
  async expectGone(what, list, timeout = 1000) {
    await this.settle(LAST_QUIET_MS);
    this.skipIfBrokenOff();
    await expect.poll(list, { message: what, timeout, intervals: [250] }).toEqual([]);
  }

  /** Runs a probe on what a selector matches in every frame. @param {string} selector @param {(elements: Element[], detail: string) => string[]} probe */
  async gather(selector, probe, detail = "") {
    return (await Promise.all(this.page.frames().map((frame) => frame.locator(selector).evaluateAll(probe, detail)))).flat();
  }

  async expectToAnswer() {
    await this.expectNever("a hang or crash", () => (this.stopped || this.hung ? [this.stopped || "the page stood still"] : []));
  }

  /** @param {RegExp} message */
  async expectNoException(message) {
    await this.expectNever("uncaught errors", () => this.exceptions.filter((error) => message.test(error)));
  }

  /** @param {RegExp} message */
  async expectNoConsoleError(message) {
    await this.expectNever("console errors", () => this.consoleErrors.filter((error) => message.test(error)));
  }

  /** @param {string} method @param {RegExp} path */
  async expectNoServerError(method, path) {
    const failed = () => this.failures.filter((reply) => reply.status >= 500 && reply.method === method && path.test(pathOf(reply.url)));
    await this.expectNever("server errors", failed);
  }

  /** @param {RegExp} path */
  async expectNoBrokenLink(path) {
    await this.expectNever("broken links", () => this.failures.filter((reply) => path.test(pathOf(reply.url))));
  }

  /** @param {RegExp} path */
  async expectNoBrokenImage(path) {
    await this.expectGone("broken images", async () => (await this.gather("img", brokenImages)).filter((url) => path.test(pathOf(url))));
  }

  /** What the test typed itself does not count. @param {string} recorded */
  async expectNoText(recorded, selector = "*") {
    const text = squeeze(this.fresh(recorded)), own = this.typed.filter((typed) => typed.includes(text));
    const shows = (/** @type {string} */ shown) => own.reduce((rest, typed) => rest.replaceAll(typed, ""), squeeze(shown)).includes(text);
    await this.expectGone(`places that show “${text}”`, async () => (await this.gather(selector, ownTexts)).filter(shows));
  }

  /** Records from before a fix may stay garbled, so only this run's count. @param {string} recorded @param {string} selector */
  async expectNoGarbling(recorded, selector) {
    const shows = (/** @type {string} */ shown) => shown.includes(this.fresh(recorded)) && this.isOwn(shown);
    await this.expectGone("garbled text", async () => (await this.gather(selector, ownTexts)).filter(shows));
  }

  /** @param {string} recorded */
  async expectText(recorded) {
    const text = squeeze(this.fresh(recorded));
    const isShown = async () => (await this.gather("*", ownTexts)).some((shown) => squeeze(shown).includes(text));
    await this.expectGone("missing text", async () => ((await isShown()) ? [] : [text]), 3000);
  }

  /** @param {string} marker @param {string} selector */
  async expectOneRecord(marker, selector) {
    await this.expectGone("extra records", async () => (await this.gather(selector, recordsShowing, this.fresh(marker).toLowerCase())).slice(1));
  }

  async expectNoMarkup() {
    const marks = () => this.gather("zq-mark", (all) => all.map((mark) => mark.outerHTML));
    await this.expectGone("typed text that became markup", async () => (await marks()).filter((mark) => this.isOwn(mark)));
  }

  /** @param {string} selector */
  async expectLoadingToEnd(selector) {
    await this.expectGone("loading indicators", () => this.gather(selector, loadingIndicators), LOADING_MS);
  }

  async expectContent() {
    const blank = async () => {
      const main = this.page.locator("main,[role=main]").and(this.page.locator(":not([hidden])"));
      const region = (await main.count()) ? main.first() : this.page.locator("body");
      const things = region.locator("img,svg,canvas,video,iframe,embed,object,input,select,textarea,button").or(region.getByText(/\S/));
      return (await things.filter({ visible: true }).count()) || (await region.innerText()).trim() ? [] : [this.page.url()];
    };
    await this.expectGone("blank pages", blank, 3000);
  }

  async expectReaction() {
    await this.expectGone("steps that did nothing", async () => ((await this.activity()) === this.beforeLastStep ? ["the last"] : []));
  }

  /** @param {string} selector @param {string} fault */
  async expectTextToFit(selector, fault) {
    await this.expectGone(`text that does not fit (${fault})`, () => this.gather(selector, misfits, fault));
  }

  /** @param {string} expression */
  async expectToHold(expression) {
    await this.expectGone("broken invariants", async () => ((await this.page.evaluate(expression)) === false ? [expression] : []));
  }
}

/** @type {import("@playwright/test").Fixtures<{ target: string, signsIn: boolean, slowNetwork: boolean, app: App }, {}, import("@playwright/test").PlaywrightTestArgs & import("@playwright/test").PlaywrightTestOptions, import("@playwright/test").PlaywrightWorkerOptions>} */
const fixtures = {
  target: ["", { option: true }],
  signsIn: [false, { option: true }],
  slowNetwork: [false, { option: true }],
  viewport: { width: 1280, height: 800 },
  launchOptions: [
    ({ browserName, launchOptions }, use) => use({ executablePath: (browserName === "chromium" && process.env.THRONG_BROWSER) || undefined, ...launchOptions }),
    { scope: "worker" },
  ],
  storageState: async ({ signsIn, storageState }, use) => {
    const state = (signsIn && process.env.THRONG_STORAGE_STATE) || storageState;
    if (signsIn && !state) throw new Error("This app needs signing in. Set THRONG_STORAGE_STATE to a Playwright storage-state file.");
    await use(state);
  },
  app: async ({ page, target, slowNetwork }, use) => {
    base.setTimeout(180_000);
    if (slowNetwork) {
      const devTools = await page.context().newCDPSession(page);
      await devTools.send("Network.enable");
      await devTools.send("Network.emulateNetworkConditions", SLOW_NETWORK);
    }
    await page.context().addInitScript(watchPage);
    await use(new App(page, process.env.THRONG_TARGET || target));
  },
};

export const test = base.extend(fixtures);
