// The viewer's main paths, in Firefox.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import {
  addressOf,
  back,
  between,
  details,
  drag,
  draw,
  frameNamed,
  framesOf,
  go,
  isDark,
  makeServer,
  matched,
  pixelsOf,
  press,
  rangeOf,
  scriptOf,
  tallyOf,
  tallyTitles,
  titlesOf,
  viewerIn,
} from "./graphs.js";
import { launchFirefox } from "./harness.js";

const browser = await launchFirefox();
after(() => browser.close());
const view = viewerIn(browser);

const SAMPLES = makeServer();
const shown = async (page) => tallyTitles(await framesOf(page));
const holding = (samples, name) => samples.filter(({ frames }) => frames.includes(name));

test("zoom, search, ranges, lanes, the heat map and functions", () =>
  view(draw("server.svg", scriptOf(SAMPLES), "--title=Server"), async (page) => {
    assert.equal(await page.title(), "Server");
    assert.deepEqual(await shown(page), titlesOf(SAMPLES));
    assert.ok((await pixelsOf(page, "strip", [[0.365, 0.95]])).every(isDark));
    await frameNamed(page, "serve ").click();
    await press(page, "/");
    await page.keyboard.type("walk");
    assert.ok((await matched(page)).startsWith(`Matched: ${tallyOf(holding(SAMPLES, "walk"))}`));
    await back(page);
    assert.equal(await addressOf(page), "#zoom=serve");
    await press(page, "Escape");
    await drag(page, "#strip", [0.25], [0.55]);
    const chosen = between(SAMPLES, ...(await rangeOf(page)));
    assert.deepEqual(await shown(page), titlesOf(chosen));
    await press(page, "t");
    await page.locator("#functions tbody tr", { hasText: "alloc" }).click();
    assert.equal(
      await frameNamed(page, `alloc \\(${tallyOf(holding(chosen, "alloc"))}`).count(),
      1,
    );
    await press(page, "Escape", "t", "l", "m");
    await drag(page, "#heatmap", [0.45, 0.605], [0.45, 0.695]);
    assert.deepEqual(await rangeOf(page), [4.6, 4.7]);
    await page.click(".gutter button >> text=server");
    await page.click("text=Compare with rest");
    await frameNamed(page, "compact ").hover();
    assert.match(await details(page), /compact \(20 samples, .*100\.00%.*; before 180 samples/);
  }));

test("a flame chart", () =>
  view(draw("chart.svg", scriptOf(SAMPLES), "--flamechart", "--minwidth=4"), async (page) => {
    await go(page, "thread=server");
    await frameNamed(page, "compact ").nth(3).click();
    assert.deepEqual(await rangeOf(page), [3.6, 3.7]);
  }));
