// The page of thirty-three inputs that tests/cli/report.sh has written into r/. Input N, from 10 to
// 39, spends N/100 of a percent in rare::operator[], and the baseline is input 20.
// It is opened in Chromium, or in Firefox if $IN_FIREFOX is set.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { launch, launchFirefox, withPage } from "./harness.js";

/** @typedef {import("playwright-core").Page} Page */

const images = readdirSync("r")
  .filter((file) => file.endsWith(".svg"))
  .map((file) => resolve("r", file));
const card = "#profile-checkout-service-39";

/**
 * @param {Page} page
 * @param {string} table
 * @param {number} column From 1.
 */
const columnOf = (page, table, column) =>
  page.locator(`${table} tbody td:nth-child(${column})`).allTextContents();

/**
 * The texts of the cells that show less than all they hold.
 * @param {Page} page
 * @param {string} cells
 */
const clipped = (page, cells) =>
  page
    .locator(cells)
    .evaluateAll((all) => all.filter((c) => c.scrollWidth > c.clientWidth).map((c) => c.innerText));

/** @param {Page} page */
async function aDamagedPassIsNotGreen(page) {
  assert.equal(await page.locator(".verdict").innerText(), "over budget, with a damaged baseline");
  assert.match(await page.locator("header .caveats").innerText(), /^damaged baseline base: line/);
}

/** @param {Page} page */
async function theTablesFit(page) {
  await page.locator(`${card} summary h3`).click();
  const excess = await page
    .locator(".scroll:visible")
    .evaluateAll((all) => all.map((box) => box.scrollWidth - box.clientWidth));
  assert.deepEqual(new Set(excess), new Set([0]), `at ${page.viewportSize()?.width} pixels`);
  await page.locator(`${card} summary h3`).click();
}

/** @param {Page} page */
async function longNamesStayApart(page) {
  await page.locator(`${card} summary h3`).click();
  const names = (await columnOf(page, `${card} .top`, 1)).filter((name) => /introsort/.test(name));
  assert.equal(new Set(names).size, 7);
  for (const name of names) assert.match(name, /__introsort_loop<.*By\w+er/);
  assert.deepEqual(await clipped(page, `${card} .name`), []);
}

/** @param {Page} page */
async function pathsKeepTheirFileName(page) {
  assert.match((await columnOf(page, ".budgets", 6))[0], /\/checkout-service-39\.script$/);
  assert.match((await columnOf(page, ".profiles", 1))[29], /^….*checkout-service-39\.script$/);
  assert.deepEqual(await clipped(page, ".budgets td, .profiles .input"), []);
}

/** @param {Page} page */
async function theFocusIsNeverUnderTheHeading(page) {
  await page.locator(".profiles a").last().focus();
  for (let step = 0; step < 120; step++) {
    await page.keyboard.press("Shift+Tab");
    const gap = await page.evaluate(() => {
      const heading = document.querySelector(".profiles th")?.getBoundingClientRect();
      return Number(document.activeElement?.getBoundingClientRect().top) - Number(heading?.bottom);
    });
    assert.ok(gap >= 0, `the focus is ${-gap} pixels under the heading`);
  }
}

/** @param {Page} page */
async function weightsSortWithinTheirUnit(page) {
  const heading = page.locator(".profiles").getByRole("button", { name: "Weight" });
  const events = async () =>
    (await columnOf(page, ".profiles", 2)).filter((e, i, all) => e !== all[i - 1]);
  const faults = async () => (await columnOf(page, ".profiles", 1)).filter((x) => /faults/.test(x));
  await heading.click();
  assert.equal((await events()).length, 3);
  assert.deepEqual(await faults(), ["many-faults", "faults"]);
  await heading.click();
  assert.equal((await events()).length, 3);
  assert.deepEqual(await faults(), ["faults", "many-faults"]);
}

/** @param {Page} page */
async function eachInputHasItsLargestRise(page) {
  const cellsOf = (/** @type {string} */ input) =>
    page.locator(".profiles tr", { hasText: input }).locator("td").allTextContents();
  assert.deepEqual((await cellsOf("service-39")).slice(8, 11), [
    "rare::operator[]",
    "noise +0.19%",
    "0.00%",
  ]);
  assert.equal((await cellsOf("service-10"))[8], "rare::operator[]_slow");
  assert.equal((await cellsOf("service-20"))[8], "–");
}

/** @param {Page} page */
async function anyFunctionRanksTheInputs(page) {
  assert.ok(!(await columnOf(page, `${card} .top`, 1)).includes("rare::operator[]"));
  const field = page.getByRole("combobox", { name: "Function" });
  await field.fill("RARE oper");
  assert.deepEqual(await page.getByRole("option").allTextContents(), [
    "rare::operator[]_slow",
    "rare::operator[]",
  ]);
  await field.press("ArrowDown");
  await field.press("Enter");
  const shares = [...Array(30).keys()].map((i) => `0.${39 - i}%`);
  assert.deepEqual(await columnOf(page, ".ranking", 3), [...shares, "0.00%", "0.00%", "0.00%"]);
  assert.match((await columnOf(page, ".ranking", 1))[0], /service-39/);
  const changes = await columnOf(page, ".ranking", 5);
  assert.deepEqual([0, 19, 29, 32].map((row) => changes[row]), ["+0.19%", "0.00%", "-0.10%", "–"]);
  assert.match(await page.getByRole("status").innerText(), /30 of 33 inputs.*0\.20% self/);

  await page.reload();
  assert.equal((await columnOf(page, ".ranking", 3))[0], "0.39%");
  await page.locator(".profiles tr", { hasText: "service-39" }).locator(".rank").first().click();
  assert.match(await field.inputValue(), /^std::__introsort_loop<__gnu_cxx.*, long, .* >$/);
  assert.equal((await columnOf(page, ".ranking", 3))[0], "10.00%");
  await field.fill("absent");
  assert.match(await page.getByRole("status").innerText(), /^No function/);
  assert.deepEqual(await columnOf(page, ".ranking", 1), []);
}

/** @param {Page} page */
async function linksOpenTheGraphsSearch(page) {
  const links = [
    [".budgets .name a", /\b0\.39%/],
    [`${card} .changes a:text-is("rare::operator[]")`, /\b0\.39%/],
    [`${card} .top a[title*=ByOlder]`, /\b10\.00%/],
    [".ranking a", /\b0\.39%/],
  ];
  await page.goto(`${page.url().split("#")[0]}#function=rare::operator[]`);
  const addresses = await Promise.all(
    links.map(([link]) => page.locator(link).first().evaluate(({ href }) => href)),
  );
  for (const [i, address] of addresses.entries()) {
    await page.goto("about:blank");
    await page.goto(address);
    const matched = page.locator("#matched", { hasText: "%" });
    assert.match((await matched.textContent()) ?? "", links[i][1], address);
  }
}

const browser = await (process.env.IN_FIREFOX ? launchFirefox() : launch());
try {
  const inTurn = async (/** @type {Page} */ page) => {
    await aDamagedPassIsNotGreen(page);
    for (const width of [1600, 1361, 1201, 1024]) {
      await page.setViewportSize({ width, height: 768 });
      await theTablesFit(page);
    }
    await longNamesStayApart(page);
    await pathsKeepTheirFileName(page);
    await theFocusIsNeverUnderTheHeading(page);
    await weightsSortWithinTheirUnit(page);
    await eachInputHasItsLargestRise(page);
    await anyFunctionRanksTheInputs(page);
    await linksOpenTheGraphsSearch(page);
  };
  await withPage(browser, "r/index.html", inTurn, { images });
} finally {
  await browser.close();
}
