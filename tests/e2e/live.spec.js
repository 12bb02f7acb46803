import { expect, test } from "@playwright/test";

const { LINK: link, APP: app, THRONG_BROWSER: executablePath } = process.env;
const [address, token] = link.split("#token=");
test.use({ launchOptions: { executablePath } });
test.setTimeout(80_000);
const soon = expect.configure({ timeout: 60_000 });

test("it shows agents, their screens, bugs, the map and workers, with the app's text as text", async ({ page }) => {
  await page.goto(link);
  await soon(page.locator("#bugs")).toContainText("<i id=planted>no total");
  await soon(page.locator("figcaption").first()).toHaveText("<i id=planted>Basket");
  await soon(page.locator(".agents img[src]").first()).toHaveJSProperty("naturalWidth", 1280);
  await soon(page.locator(".map")).toContainText("Basket");
  await soon(page.locator("#workers")).toContainText("chromium");
  await expect(page.locator("#planted")).toHaveCount(0);
  expect(page.url()).toBe(address);
});

test("without the token it asks for one and shows nothing", async ({ page }) => {
  await page.goto(address);
  const offer = async (text) => {
    await page.getByLabel("token").fill(text);
    await page.getByRole("button").click();
  };
  await offer("wrong");
  await soon(page.getByRole("status")).toContainText("refused");
  await expect(page.locator("#board")).toBeEmpty();
  await offer(token);
  await soon(page.locator("#workers")).toBeVisible();
});

test("another site cannot read it, even with the token, nor frame it", async ({ page }) => {
  await page.goto(app);
  const read = ([url, token]) => fetch(`${url}board`, { headers: { authorization: `Bearer ${token}` } }).then(() => "read", () => "refused");
  expect(await page.evaluate(read, [address, token])).toBe("refused");
  const frame = (src) => new Promise((onload) => document.body.append(Object.assign(document.createElement("iframe"), { src, onload })));
  await page.evaluate(frame, link);
  expect(page.frames()[1].url()).not.toContain(address);
});
