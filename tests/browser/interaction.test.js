// What a reader's hands expect: pasted names, history, scrolling, focus, panels and long names.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import {
  addressOf,
  back,
  details,
  draw,
  frameNamed,
  framesOf,
  go,
  matched,
  press,
  settled,
  viewerIn,
} from "./graphs.js";
import { launch } from "./harness.js";

const browser = await launch();
after(() => browser.close());
const view = viewerIn(browser);

const PLAIN = draw("plain.svg", ["m;a;lock 30", "m;a;x 10", "m;b;lock 20", "m;b;y 35", "m;c 5"]);
const chain = (prefix, count) => Array.from({ length: count }, (_, i) => prefix + i).join(";");
const TALL = draw("tall.svg", [
  `${chain("f", 100)};high;${chain("g", 20)} 6`,
  `${chain("f", 100)};other 4`,
]);
const statusName = (page) => page.textContent("#details b");
const scrollTop = (page) => page.$eval("main", (main) => main.scrollTop);

/** Whether all of an element is in the window, and in all that could clip it. */
const isInSight = (locator) =>
  locator.evaluate(
    (element) =>
      new Promise((resolve) =>
        new IntersectionObserver(([entry]) =>
          resolve(entry.intersectionRatio > 0.99 && element.scrollWidth <= element.clientWidth + 1),
        ).observe(element),
      ),
  );

test("a pasted name is taken as it is", () => {
  const lines = [
    "Symbol$ClassSymbol.complete 12",
    "[truncated];read 1",
    "Less::operator() 16",
    "operator new 47",
    "get(char*, int[]) 24",
  ];
  return view(draw("names.svg", lines), async (page) => {
    const shares = {
      "Symbol$ClassSymbol.complete": 12,
      "[truncated]": 1,
      "operator() ": 16,
      "get(char*, int[])": 24,
      "[unknown]": 0,
      "operator++": 0,
      "^(read|get)": 25,
      "[Oo]perator": 63,
    };
    for (const [text, share] of Object.entries(shares)) {
      await page.fill("#search", text);
      assert.match(await matched(page), new RegExp(`^Matched: ${share} samples`), text);
    }
    const toggle = page.locator("nav button", { hasText: ".*" });
    assert.equal(await toggle.getAttribute("aria-pressed"), "true");
    await page.fill("#search", "operator()");
    assert.equal(await toggle.getAttribute("aria-pressed"), "false");
    await toggle.click();
    assert.match(await matched(page), /^Matched: 63 samples/);
    assert.match(await addressOf(page), /&regex=1$/);
  });
});

test("after the next match, the status line and the keys are on it", () =>
  view(`${PLAIN}#search=lock`, async (page) => {
    await frameNamed(page, "m ").hover();
    await press(page, "n");
    assert.match(await details(page), /lock \(30 samples/);
    await press(page, "n", "x");
    assert.match(await addressOf(page), /&exclude=lock$/);
  }));

/** WCAG's relative luminance. */
const luminance = (color) =>
  color
    .map((value) => value / 255)
    .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4))
    .reduce((sum, value, i) => sum + value * [0.2126, 0.7152, 0.0722][i], 0);

for (const colorScheme of ["light", "dark"]) {
  test(`a frame that a search dims stays readable in the ${colorScheme} theme`, () =>
    view(
      `${draw("kinds.svg", ["m;lock 5", "m;vfs_read_[k] 5"])}#search=lock`,
      async (page) => {
        const styles = await frameNamed(page, "vfs_read").evaluate((frame) =>
          [...frame.querySelectorAll("rect, text"), document.querySelector("#background")]
            .map((element) => getComputedStyle(element))
            .map(({ fill, fillOpacity }) => [fill.match(/\d+/g).map(Number), Number(fillOpacity)]),
        );
        const [[fill, opacity], [text], [ground]] = styles;
        const seen = fill.map((value, i) => opacity * value + (1 - opacity) * ground[i]);
        assert.ok(opacity < 1);
        assert.ok((luminance(seen) + 0.05) / (luminance(text) + 0.05) >= 4.5);
      },
      { colorScheme },
    ));
}

test("after the wheel, they are on the frame that is now under the pointer", () =>
  view(TALL, async (page) => {
    await frameNamed(page, "f5 ").hover();
    await page.mouse.wheel(0, -160);
    await page.waitForSelector("#details b >> text=/^f15$/");
    await press(page, "h");
    assert.equal(await addressOf(page), "#hide=f15");
  }));

test("a search is one step of its own in the history", () =>
  view(PLAIN, async (page) => {
    await frameNamed(page, "a ").click();
    await press(page, "/");
    await page.keyboard.type("lock");
    await press(page, "Enter");
    await frameNamed(page, "x ").hover();
    await press(page, "f");
    for (const address of ["#zoom=a&search=lock", "#zoom=a", ""]) {
      await back(page);
      assert.equal(await addressOf(page), address);
    }
  }));

test("a diff's legend gives the true extremes, and explains the widths", async () => {
  await view(draw("diff.svg", ["a 40 10", "b 30 45", "c 30 45"]), async (page) => {
    const legend = await page.textContent("#legend");
    assert.match(legend, /grew \(at most \+15\.00%\).*shrank \(at most -30\.00%\)/);
    assert.match(legend, /Width: the share after, or before for stacks that disappeared/);
  });
  await view(draw("twice.svg", ["a 40 80", "b 50 120", "c 10 0"], "--absolute"), async (page) => {
    assert.match(await page.textContent("#legend"), /weight grew \(at most \+100\.00%\)/);
    const [a, , c] = await framesOf(page);
    assert.match(a.title, /\+40\.00%\)$/);
    assert.ok(Math.abs(a.width / c.width - 8) < 0.01);
  });
});

test("long names leave the method, the numbers and the notices in sight", () => {
  const [types, parameters] = ["std::pair<int, long>, ".repeat(60), "Key const&, ".repeat(30)];
  const long = (method) => `ns::Table<${types}char>::${method}(${parameters}int)`;
  const file = draw("long.svg", [`${long("insert")} 60`, `${long("erase")} 25`, "rest 15"]);
  return view(
    `${file}#search=insert&table=1&exclude=${encodeURIComponent(long("erase"))}`,
    async (page) => {
      await frameNamed(page, ".*insert").hover();
      assert.equal(await statusName(page), long("insert"));
      // As with --exclude, shares are of what is left.
      assert.match(await page.textContent("#amounts"), /^\(60 samples, 80\.00%/);
      const parts = {
        "#details .name > span": /^insert$/,
        "#amounts": /80/,
        "#matched > span": /^Matched: 60 samples, 80/,
        ".chip > span": /^Excluded/,
        ".chip .name > span": /^erase$/,
        "#functions .name > span": /^insert$/,
      };
      for (const [selector, hasText] of Object.entries(parts)) {
        assert.ok(await isInSight(page.locator(selector, { hasText })), selector);
      }
      assert.match((await framesOf(page))[0].title, /^.{0,600}insert.{0,500} \(60 samples/);
    },
    { viewport: { width: 600, height: 700 } },
  );
});

test("a zoom to a high frame brings its callees into sight", () =>
  view(`${TALL}#search=high`, async (page) => {
    for (const keys of [["n"], ["0", "i", "n"]]) {
      await press(page, ...keys);
      await settled(page);
      for (const name of ["high ", "g19 "])
        assert.ok(await isInSight(frameNamed(page, name)), name);
    }
  }));

test("merging from the leaf keeps to the zoom, and back again", () =>
  view(`${PLAIN}#zoom=b`, async (page) => {
    await page.click("text=From leaf");
    const titles = (await framesOf(page)).map(({ title }) => title.split(",")[0]);
    assert.deepEqual(titles.slice(-3), ["lock (20 samples", "y (35 samples", "all (55 samples"]);
    assert.equal(await page.textContent("#scope"), "Within: b");
    await page.reload();
    await settled(page);
    await press(page, "r");
    assert.equal(await addressOf(page), "#zoom=b");
  }));

test("a zoom stays on its frame when others move or go", () =>
  view(`${PLAIN}#zoom=lock&nth=2`, async (page) => {
    await press(page, "w");
    assert.equal(await addressOf(page), "#zoom=lock&bywidth=1");
    await frameNamed(page, "m ").hover();
    await press(page, "h");
    assert.equal(await frameNamed(page, "lock \\(20 samples.*100.00% of zoom").count(), 1);
    await frameNamed(page, "lock ").hover();
    await press(page, "x");
    assert.match(await addressOf(page), /^#zoom=b&/);
  }));

test("Enter acts on the frame, and not on the last button", () =>
  view(PLAIN, async (page) => {
    await page.click("text=By width");
    await frameNamed(page, "a ").hover();
    await press(page, "Enter");
    assert.equal(await addressOf(page), "#zoom=a&bywidth=1");
    await page.focus("text=Flip");
    await press(page, "Enter", "ArrowUp", "ArrowUp", "Enter");
    assert.equal(await addressOf(page), "#zoom=m&inverted=1&bywidth=1");
    await page.click("text=Reset zoom");
    await frameNamed(page, "b ").click({ button: "right" });
    await page.click("#menu >> text=Copy name");
    await press(page, "Enter");
    assert.match(await addressOf(page), /^#zoom=b&/);
  }));

test("PageUp scrolls at once", () =>
  view(TALL, async (page) => {
    const start = await scrollTop(page);
    await press(page, "PageUp");
    assert.ok((await scrollTop(page)) < start - 400);
    await press(page, "PageDown");
    assert.ok(Math.abs((await scrollTop(page)) - start) <= 1);
  }));

test("a click outside closes the menu and the help, and does no more", () =>
  view(PLAIN, async (page) => {
    for (const outside of ["#title", "footer", "main", "#frames > g >> nth=1"]) {
      await frameNamed(page, "lock ").first().click({ button: "right" });
      assert.ok(await page.isVisible("#menu"));
      await page.click(outside, { position: { x: 3, y: 3 } });
      assert.ok(await page.isHidden("#menu"), outside);
      await page.click("nav >> text=Help");
      await page.click("#help caption");
      assert.ok(await page.isVisible("#help"));
      await page.click(outside, { position: { x: 3, y: 3 } });
      assert.ok(await page.isHidden("#help"), outside);
    }
    assert.equal(await addressOf(page), "");
  }));

test("an unknown name in the address is reported", () =>
  view(PLAIN, async (page) => {
    for (const key of ["zoom", "hide", "exclude", "function", "within"]) {
      await go(page, `${key}=nowhere`);
      assert.equal(await page.innerText("#complaints"), "No frame is named \u201cnowhere\u201d.");
    }
    await go(page, "zoom=lock&nth=3");
    assert.match(await page.innerText("#complaints"), /no frame 3 of .lock., which has 2 frames/);
    await frameNamed(page, "a ").click();
    assert.ok(await page.isHidden("#notices"));
  }));

test("the page has the graph's title", () =>
  view(draw("titled.svg", ["a 1"], "--title=Build <7>"), async (page) => {
    assert.equal(await page.title(), "Build <7>");
  }));
