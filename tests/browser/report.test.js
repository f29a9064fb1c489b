// The page of the hostile report that tests/cli/report.sh has written into r/.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { launch, withPage } from "./harness.js";

/** @typedef {import("playwright-core").Page} Page */

const summary = JSON.parse(readFileSync("r/summary.json", "utf8"));
const [hostile, twoLines] = summary.profiles;
const graphs = [...summary.profiles, ...summary.sums].flatMap(({ diff }) => diff?.svg ?? []);
const images = graphs.map((graph) => resolve("r", graph));

/**
 * @param {Page} page
 * @param {string} table
 * @param {number} column From 1.
 */
const columnOf = (page, table, column) =>
  page.locator(`${table} tbody td:nth-child(${column})`).allTextContents();

/** @param {{svg: string}} profile */
const cardOf = (profile) => `[id="profile-${profile.svg.replace(/\.svg$/, "")}"]`;

/** @param {Page} page */
async function namesAreText(page) {
  assert.deepEqual(await columnOf(page, ".profiles", 1), [
    "<i>\\xfe",
    hostile.input,
    "two\\x0alines",
    "base",
  ]);
  assert.deepEqual(
    await columnOf(page, `${cardOf(hostile)} .top`, 1),
    hostile.top.map(({ name }) => name),
  );
  assert.deepEqual(await columnOf(page, ".profiles", 4), ["100 <b>$(x)", "1.01 s", "200 ms"]);
  assert.equal(await page.locator("script").count(), 1);
  assert.equal(await page.locator("[onerror], td img, td b").count(), 0);
}

/** @param {Page} page */
async function numbersAreThoseOfTheInput(page) {
  const card = cardOf(twoLines);
  assert.deepEqual(await columnOf(page, `${card} .top`, 4), ["99.11%", "0.89%", "0.00%"]);
  assert.deepEqual(await columnOf(page, `${card} .top`, 5), ["99.11%", "0.89%", "100.00%"]);
  assert.deepEqual(await columnOf(page, `${card} .changes`, 4), ["+49.11%", "-49.11%"]);
  assert.deepEqual(await columnOf(page, ".budgets", 5), ["50.00%"]);
}

/** @param {Page} page */
async function linksLeadToFiles(page) {
  const links = await page.locator("a").evaluateAll((all) => all.map(({ href }) => href));
  assert.ok(links.length > 3 * graphs.length);
  for (const link of links) assert.ok(existsSync(fileURLToPath(link)), link);
}

/** @param {Page} page */
async function tablesSort(page) {
  const samples = page.locator(".profiles").getByRole("button", { name: "Samples" });
  await samples.click();
  assert.deepEqual(await columnOf(page, ".profiles", 3), ["1,009", "200", "–"]);
  await samples.press("Enter");
  assert.deepEqual(await columnOf(page, ".profiles", 3), ["200", "1,009", "–"]);

  const table = `${cardOf(twoLines)} .top`;
  await page.getByRole("link", { name: "two\\x0alines" }).click();
  await page.locator(table).getByRole("button", { name: "Total" }).click();
  assert.deepEqual(await columnOf(page, table, 1), ["main", "big", "small"]);
  await page.locator(table).getByRole("button", { name: "Function" }).click();
  assert.deepEqual(await columnOf(page, table, 1), ["big", "main", "small"]);
}

/** @param {Page} page */
async function isDarkAndFits(page) {
  const { ground, overflow } = await page.evaluate(() => ({
    ground: getComputedStyle(document.body).backgroundColor,
    overflow: document.documentElement.scrollWidth - innerWidth,
  }));
  assert.ok(Number(/\d+/.exec(ground)?.[0]) < 64, ground);
  assert.ok(overflow <= 0, `${overflow} pixels too wide`);
}

const browser = await launch();
try {
  const scripted = async (/** @type {Page} */ page) => {
    await namesAreText(page);
    await numbersAreThoseOfTheInput(page);
    await linksLeadToFiles(page);
    await tablesSort(page);
  };
  await withPage(browser, "r/index.html", scripted, { images });
  await withPage(browser, "r/index.html", namesAreText, { images, javaScriptEnabled: false });
  await withPage(browser, "r/index.html", isDarkAndFits, {
    images,
    colorScheme: "dark",
    viewport: { width: 420, height: 800 },
  });
} finally {
  await browser.close();
}
