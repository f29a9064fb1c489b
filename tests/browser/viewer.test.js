// Uses the viewer as a reader does, and checks what it shows against sums taken from the input.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { after, test } from "node:test";
import {
  details,
  draw,
  frameNamed,
  framesOf,
  matched,
  pixelsOf,
  press,
  seeded,
  settled,
  viewerIn,
} from "./graphs.js";
import { launch, withPage } from "./harness.js";

const browser = await launch();
after(() => browser.close());

const view = viewerIn(browser);

/** Stacks of up to six frames with recursion, from a fixed seed. */
function makeStacks() {
  const below = seeded(1);
  const names = ["alloc", "Lock", "parse", "unlock"];
  return Array.from({ length: 60 }, () => ({
    frames: ["main", ...Array.from({ length: below(6) }, () => names[below(4)])],
    weight: 200 + below(900),
  }));
}

const STACKS = makeStacks();
const LINES = STACKS.map(({ frames, weight }) => `${frames.join(";")} ${weight}`);
const weigh = (test, stacks = STACKS) =>
  stacks.reduce((sum, { frames, weight }) => sum + (test(frames) ? weight : 0), 0);
const WHOLE = weigh(() => true);
const share = (part, whole = WHOLE) => `${((100 * part) / whole).toFixed(2)}%`;
const amount = (weight, whole) =>
  `${weight.toLocaleString("en-US")} samples, ${share(weight, whole)}`;
const under = (path) => (frames) => path.every((name, i) => frames[i] === name);
const exactly = (path) => (frames) => frames.join() === path.join();
const PLAIN = draw("plain.svg", LINES);

/** The start of each frame's tooltip, up to its share, when `reshape` is applied to every stack. */
function expectedFrames(reshape) {
  const weights = new Map();
  const whole = weigh((frames) => reshape(frames).length > 0);
  for (const { frames, weight } of STACKS) {
    const shaped = reshape(frames);
    shaped.forEach((_, i) => {
      const path = shaped.slice(0, i + 1).join(";");
      weights.set(path, (weights.get(path) ?? 0) + weight);
    });
  }
  return [...weights]
    .map(([path, sum]) => `${path.split(";").at(-1)} (${amount(sum, whole)}`)
    .sort();
}

async function assertFrames(page, reshape) {
  await settled(page);
  const titles = (await framesOf(page)).map(({ title }) => title.split(", self")[0]);
  const shown = titles.filter((title) => !title.startsWith("all (")).sort();
  assert.deepEqual(shown, expectedFrames(reshape));
}

test("the viewer agrees with the still picture", async () => {
  const script = [1e9, 2e9, 10101010, 8e8].map(
    (period, i) => `app 7/7 1.${i}: ${period} cpu-clock:\n\t10 f${i % 3} (/bin/app)\n`,
  );
  const diff = LINES.map((line, i) => `${line} ${i % 5 ? 500 + 9 * i : 0}`);
  const cases = [
    [script],
    [["a_[j];b_[k] 1.25", "a_[j];nap;[blocked] 2", "a_[1] 1"], "--total=5", "--factor=1e3"],
    [LINES, "--reverse", "--sort=width", "--inverted", "--colors=java"],
    [LINES, "--flamechart", "--countname=bytes"],
    [diff, "--negate"],
    [diff, "--absolute"],
    [["a_[j];b_[i] 5", "a_[0];b_[1] 2", "a_[0];c 4", "d_[1];b_[0] 1"]],
    [["a_[j];b_[i] 5", "a_[j];b_[1] 2", "a_[0];c 4", "d 1"], "--colors=java", "--reverse"],
  ];
  const files = cases.map(([lines, ...options], i) =>
    draw(`case${i}.svg`, lines, "--width=1100", ...options),
  );
  const comparable = (frames) =>
    frames.map((frame) => ({ ...frame, y: frame.y - frames[0].y, x: frame.x.toFixed(2) }));
  const visitAll = async (page, ready) => {
    const pictures = [];
    for (const file of files) {
      await page.goto(new URL(file, page.url()).href);
      await ready(page);
      pictures.push(comparable(await framesOf(page)));
    }
    return pictures;
  };
  let still;
  const readStill = async (page) => (still = await visitAll(page, () => {}));
  await withPage(browser, PLAIN, readStill, { javaScriptEnabled: false });
  assert.ok(still.every((frames) => frames.length > 4));
  await view(PLAIN, async (page) => assert.deepEqual(await visitAll(page, settled), still));
});

test("a click zooms, the URL restores it, and Back undoes it", () =>
  view(PLAIN, async (page) => {
    await assertFrames(page, (frames) => frames);
    const [outer, inner] = [
      ["main", "parse"],
      ["main", "parse", "alloc"],
    ];
    await frameNamed(page, `parse \\(${amount(weigh(under(outer)))}`).click();
    const zoomed = await framesOf(page);
    const part = weigh(under(inner)) / weigh(under(outer));
    const self = share(weigh(exactly(inner)));
    const title = `alloc (${amount(weigh(under(inner)))}, self ${self}, ${share(part, 1)} of zoom)`;
    const child = zoomed.find((frame) => frame.title === title);
    assert.ok(Math.abs(child.width - part * zoomed.at(-1).width) < 0.01);
    await page.reload();
    await settled(page);
    assert.deepEqual(await framesOf(page), zoomed);
    await page.goBack();
    await page.waitForFunction(() => document.querySelectorAll(".caller").length === 0);
    await assertFrames(page, (frames) => frames);
  }));

test("a search counts each stack once, and steps through its matches", () =>
  view(PLAIN, async (page) => {
    const total = (pattern) => amount(weigh((frames) => frames.some((f) => pattern.test(f))));
    await press(page, "/");
    await page.keyboard.type("lock");
    assert.ok((await matched(page)).startsWith(`Matched: ${total(/lock/)} (`));
    await page.click("text=Ignore case");
    assert.ok((await matched(page)).startsWith(`Matched: ${total(/lock/i)} (`));
    await press(page, "n");
    const widest = Math.max(...["Lock", "unlock"].map((name) => weigh(under(["main", name]))));
    assert.ok((await details(page)).includes(amount(widest)));
    await press(page, "n", "n", "N");
    await page.reload();
    await settled(page);
    assert.match(await matched(page), /, 100.00% of zoom \(2 of \d+ places\)$/);
    assert.ok((await matched(page)).startsWith(`Matched: ${total(/lock/i)},`));
    await page.fill("#search", "(");
    assert.match(await matched(page), /regular expression/);
    await press(page, "Escape");
    assert.equal(await matched(page), "");
  }));

test("frames too narrow to draw are found, and appear in a zoom", () => {
  const callers = Array.from({ length: 2000 }, (_, i) => `main;many;c${i};lock 9`);
  return view(draw("narrow.svg", [...callers, "main;rest 182000"]) + "#s=lock", async (page) => {
    assert.equal(await matched(page), "Matched: 18,000 samples, 9.00% (2,000 places)");
    assert.equal(await frameNamed(page, "c1234 ").count(), 0);
    await page.fill("#search", "^c1234$");
    await press(page, "Enter", "n");
    assert.equal(await frameNamed(page, "lock \\(9 samples").count(), 1);
  });
});

test("slivers are painted where they are, show a match and can be pointed at", () => {
  // Over 1,000 pixels, each is a quarter of a pixel wide, and together they reach from 250 to 750.
  const slivers = Array.from({ length: 2000 }, (_, i) => `b;c${1000 + i} 1`);
  const file = draw("slivers.svg", ["a 1000", ...slivers, "d 1000"], "--width=1020");
  return view(`${file}#search=^c2002$`, async (page) => {
    const at = (x) => [(10 + x + 0.5) / 1020, 0];
    const pixels = await pixelsOf(page, "slivers", [249, 250, 499, 500, 501, 749, 750].map(at));
    const look = ([, green, blue, alpha]) => (!alpha ? "-" : green < 100 && blue > 200 ? "M" : "o");
    assert.equal(pixels.map(look).join(""), "-ooMoo-");
    const [canvas, caller] = [page.locator("#slivers canvas"), frameNamed(page, "b ")];
    const [row, under] = [await canvas.boundingBox(), await caller.locator("rect").boundingBox()];
    assert.ok(Math.abs(row.y + 16 - under.y) < 1 && Math.abs(row.x + 260 - under.x) < 1);
    await page.mouse.move(row.x + 10 + 600, row.y + 8);
    assert.match(await details(page), /c2(399|400) \(1 sample/);
  });
});

test("merging from the leaf, sorting, hiding and excluding", () =>
  view(PLAIN, async (page) => {
    await press(page, "r", "w");
    await assertFrames(page, (frames) => frames.toReversed());
    await press(page, "r", "w");
    const parse = frameNamed(page, `parse \\(${amount(weigh(under(["main", "parse"])))}`);
    await parse.click({ button: "right" });
    await page.click("#menu >> text=Hide frame");
    await assertFrames(page, (frames) => frames.filter((name) => name !== "parse"));
    await page.click("text=Unhide");
    await parse.hover();
    await press(page, "x");
    await page.reload();
    await assertFrames(page, (frames) => (frames.includes("parse") ? [] : frames));
    assert.equal(await matched(page), "Excluded: parse");
  }));

test("the keyboard selects, zooms, copies, flips and helps", () =>
  view(
    PLAIN,
    async (page) => {
      await press(page, "ArrowUp", "ArrowUp", "ArrowUp", ...Array(3).fill("ArrowLeft"));
      await press(page, "ArrowRight", "Enter", "c");
      await page.waitForSelector("#details >> text=Copied");
      assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "alloc");
      await press(page, "i", "w");
      const frames = await framesOf(page);
      assert.match(frames[0].title, /^all /);
      assert.ok(frames[2].title.startsWith(`alloc (${amount(weigh(under(["main", "alloc"])))}`));
      assert.equal(frames[2].width, frames[0].width);
      await press(page, "Backspace", "?");
      assert.match(page.url(), /#zoom=main&inverted=1&bywidth=1$/);
      assert.ok(await page.isVisible("#help >> text=Merge from the leaf"));
    },
    { permissions: ["clipboard-read", "clipboard-write"] },
  ));

test("it follows the window's width and theme", () =>
  view(PLAIN, async (page) => {
    const background = () => page.$eval("#background", (rect) => getComputedStyle(rect).fill);
    const before = (await framesOf(page)).at(-1).width;
    await page.setViewportSize({ width: 1700, height: 800 });
    await page.waitForSelector(`#frames rect[width="${before + 500}"]`);
    assert.equal(await background(), "rgb(255, 255, 255)");
    await page.emulateMedia({ colorScheme: "dark" });
    assert.match(await background(), /^rgb\([12]\d, [12]\d, [12]\d\)$/);
    await press(page, "d");
    assert.equal(await background(), "rgb(255, 255, 255)");
  }));

test("a stack of 5,000 frames", () => {
  const names = Array.from({ length: 5000 }, (_, i) => `f${i}`);
  return view(draw("deep.svg", [`${names.join(";")} 3`, "f0;other 1"]), async (page) => {
    assert.equal((await framesOf(page)).length, 5002);
    const root = await frameNamed(page, "all ").boundingBox();
    assert.ok(root.y > 0 && root.y + root.height < (await page.locator("footer").boundingBox()).y);
    await page.fill("#search", "^f4999$");
    await press(page, "Enter", "n");
    assert.equal(await matched(page), "Matched: 3 samples, 75.00%, 100.00% of zoom (1 of 1 place)");
    await press(page, "r");
    assert.equal(await matched(page), "Matched: 3 samples, 75.00% (1 place)");
  });
});

test("hostile names and URLs stay text, and links work", () => {
  const names = ["<img src=x onerror=alert(1)>", "]]></script><script>alert(2)</script>", `"'&\\`];
  writeFileSync("attrs", "link\thref=plain.svg\tg_extra=onclick='alert(3)'\n");
  const lines = [`${names.join(";")} 1`, "link 1"];
  const options = [`--title=${names[0]}`, `--notes=${names[1]}`, "--nameattr=attrs"];
  const fragment = `#hide=${encodeURIComponent(names[0])}x&nth=-1&theme=%22&zoom=%`;
  return view(draw("hostile.svg", lines, ...options) + fragment, async (page) => {
    assert.equal(await page.textContent("#title"), names[0]);
    for (const name of names) {
      await page.locator("#frames > g").filter({ hasText: name }).click();
      assert.equal(await page.textContent("#details b"), name);
    }
    assert.equal(await page.locator("img, #app script").count(), 0);
    await press(page, "0");
    await frameNamed(page, "link ").click();
    await page.waitForURL(/plain.svg$/);
  });
});
