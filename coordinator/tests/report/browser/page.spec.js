// Run by page.rs, on the report that exports.rs builds.
import process from "node:process";
import { pathToFileURL } from "node:url";
import { expect, test } from "@playwright/test";

const address = pathToFileURL(process.env.REPORT ?? "").href;

test.use({ launchOptions: { executablePath: process.env.THRONG_BROWSER }, offline: true });

test("app text stays text, and nothing is fetched or thrown", async ({ page }) => {
  /** @type {string[]} */
  const trouble = [];
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("request", (request) => request.url().startsWith("file:") || trouble.push(request.url()));
  await page.goto(address);
  await page.locator(".bug summary").first().click();
  await expect(page.locator("h1")).toHaveText("Fail");
  await expect(page.locator(".title").first()).toContainText("=1+1 <img src=x onerror=");
  await expect(page.locator("img[onerror], a[href^=javascript]")).toHaveCount(0);
  await expect(page.locator(".replay code").first()).toHaveText(/^throng replay \/\S+ [0-9a-f]{10}$/);
  expect(trouble).toEqual([]);
});

test("search and filters narrow the list", async ({ page }) => {
  await page.goto(address);
  const shown = page.locator(".bug:visible .title");
  await page.keyboard.press("/");
  await page.keyboard.type("THROW totals");
  await expect(shown).toHaveText(["Totals throw"]);
  await page.keyboard.press("Escape");
  await expect(shown).toHaveCount(2);
  await page.getByLabel("Persona").selectOption("B");
  await expect(shown).toHaveText(["Totals throw"]);
  await page.getByLabel("Fails the run").check();
  await expect(page.locator("#shown")).toHaveText("0 of 2 shown");
});

test("keys move through the bugs and open them", async ({ page }) => {
  await page.goto(address);
  for (const key of ["j", "j", "k", "j", "Enter"]) await page.keyboard.press(key);
  await expect(page.locator(".bug[open]")).toContainText("flaky (1 of 3 replays)");
});

test("the matrix says who found a bug, and leads to it even when it is filtered out", async ({ page }) => {
  await page.goto(address);
  await page.getByLabel("Severity").selectOption("critical");
  await expect(page.locator("#matrix tr").last().locator("td")).toHaveText(["Totals throw", "●", "●", ""]);
  await page.locator("#matrix").getByText("Totals throw").click();
  await expect(page.locator(".bug[open] .title")).toBeInViewport();
});

test("the widget is marked, a screenshot enlarges, and a missing one says so", async ({ page }) => {
  await page.screenshot({ path: process.env.IMAGE, type: "jpeg" });
  await page.goto(address);
  await page.locator(".bug summary").first().click();
  await expect(page.locator(".story .shot")).toHaveClass(/missing/);
  await page.locator(".filmstrip .shot").first().click();
  const [image, mark] = await Promise.all(["img", "i"].map((part) => page.locator(`#viewer ${part}`).boundingBox()));
  if (!image || !mark) throw new Error("The screenshot or its mark is not shown");
  expect((mark.x - image.x) / image.width).toBeCloseTo(0.25);
  expect((mark.y - image.y) / image.height).toBeCloseTo(0.5);
  await page.keyboard.press("ArrowRight");
  await expect(page.locator("#viewer p")).toHaveText("2. Click “Pay”");
});

test("the theme follows the system until it is switched", async ({ page }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await page.goto(address);
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(17, 20, 25)");
  await page.getByRole("button", { name: "Light or dark" }).click();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(245, 246, 248)");
});

test("a phone needs no sideways scrolling", async ({ page }) => {
  await page.setViewportSize({ width: 360, height: 700 });
  await page.goto(address);
  await page.evaluate(() => document.querySelectorAll("details").forEach((details) => (details.open = true)));
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});

test("a bug can be read without scripts", async ({ browser }) => {
  const page = await browser.newPage({ javaScriptEnabled: false });
  await page.goto(address);
  await page.getByText("Totals throw").first().click();
  await expect(page.locator(".bug[open] li")).toHaveText(["Click “Pay”", "Click “Pay”"]);
  await expect(page.getByRole("search")).toBeHidden();
});
