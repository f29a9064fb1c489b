// The timeline and the flame chart, against recordings whose samples are known.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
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
  percent,
  pixelsOf,
  press,
  rangeOf,
  scriptOf,
  seeded,
  settled,
  sumOf,
  tallyOf,
  tallyTitles,
  titlesOf,
  viewerIn,
} from "./graphs.js";
import { launch, withPage } from "./harness.js";

const browser = await launch();
after(() => browser.close());
const view = viewerIn(browser);

const SAMPLES = makeServer();
const SERVER = draw("server.svg", scriptOf(SAMPLES));
const SECONDS = [...Array(10).keys()];
const shown = async (page) => tallyTitles(await framesOf(page));
const complaints = (page) => page.textContent("#complaints");
const valueOf = (page, selector) => page.$eval(selector, (input) => input.value);
const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

test("stalls show on opening, and one drag shows their cause", () =>
  view(SERVER, async (page) => {
    const at = (fraction) => SECONDS.map((second) => [(second + fraction) / 10, 0.95]);
    assert.ok((await pixelsOf(page, "strip", at(0.65))).every(isDark));
    assert.ok(!(await pixelsOf(page, "strip", [...at(0.5), ...at(0.8)])).some(isDark));
    assert.equal(await page.textContent("#bursts"), "bursts of compact");
    await drag(page, "#strip", [0.161], [0.169]);
    const [from, to] = await rangeOf(page);
    assert.ok(from >= 1.6 && from < 1.63 && to > 1.67 && to <= 1.7, `${from} to ${to}`);
    assert.deepEqual(await shown(page), titlesOf(between(SAMPLES, from, to)));
    assert.equal(await frameNamed(page, "compact \\(.*, 100.00%").count(), 1);
    await back(page);
    assert.deepEqual(await shown(page), titlesOf(SAMPLES));
  }));

test("steady work has no bursts", () => {
  const steady = SAMPLES.filter(({ frames }) => frames[1] === "serve");
  return view(draw("steady.svg", scriptOf(steady)), async (page) => {
    assert.equal(await page.locator("#bursts").count(), 0);
    // The stalls are now idle time, and so gaps.
    const [gap, busy] = await pixelsOf(page, "strip", [
      [0.365, 0.95],
      [0.35, 0.95],
    ]);
    assert.deepEqual([gap[3], busy[3]], [0, 255]);
  });
});

test("the sums of any range and thread are exact", () =>
  view(SERVER, async (page) => {
    const below = seeded(3);
    const threads = {
      "": () => true,
      "&thread=worker": ({ thread }) => thread === "worker",
      "&thread=worker/9": ({ tid }) => tid === 9,
      "&bywidth=1": () => true,
    };
    for (const [fragment, isChosen] of Object.entries(threads)) {
      for (let i = 0; i < 3; i++) {
        const [from, to] = [below(3500) / 1000, (3600 + below(6000)) / 1000];
        await go(page, `from=${from}&to=${to}${fragment}`);
        assert.deepEqual(await shown(page), titlesOf(between(SAMPLES, from, to).filter(isChosen)));
      }
    }
    await go(page, "from=9.5&exclude=alloc&hide=serve");
    const rest = between(SAMPLES, 9.5, 11).filter(({ frames }) => !frames.includes("alloc"));
    const hiding = ({ thread, frames }) => [thread, ...frames.filter((name) => name !== "serve")];
    assert.deepEqual(await shown(page), titlesOf(rest, hiding));
  }));

test("ranges of real recordings are what --time gives", async () => {
  // Where perf may record, viewer.sh leaves a recording of waits.
  const inputs = existsSync("waits.data")
    ? [["waits.data", "--wall"]]
    : [
        [inRepository("tests/data/perf-map/example.data"), "--no-inline"],
        [inRepository("tests/data/jfr/jdk17-exec.jfr.gz")],
        [inRepository("tests/data/jfr/ap-alloc.jfr.gz")],
      ];
  const below = seeded(5);
  const titles = (frames) => frames.map(({ title }) => title).sort();
  for (const input of inputs) {
    const drawAs = (file, ...options) =>
      execFileSync("flamegraph", ["--minwidth=1%", "-o", file, ...options, ...input]);
    drawAs("real.svg");
    await view("real.svg", async (page) => {
      const end = Math.floor(1000 * (await page.getAttribute("#to", "placeholder")));
      for (let i = 0; i < 3; i++) {
        const range = [below(end >> 1), end - below(end >> 2)].map((ms) => ms / 1000);
        await go(page, `from=${range[0]}&to=${range[1]}`);
        const selected = titles(await framesOf(page));
        drawAs("cut.svg", `--time=${range}`, "--no-timeline");
        await view("cut.svg", async (cut) =>
          assert.deepEqual(selected, titles(await framesOf(cut))),
        );
        assert.ok(selected.length > 2);
      }
    });
  }
});

test("a range is edited, moved, copied and cleared", () =>
  view(
    `${SERVER}#from=2&to=3`,
    async (page) => {
      await drag(page, "#strip", [0.3], [0.45]);
      const [from, to] = await rangeOf(page);
      assert.ok(from === 2 && Math.abs(to - 4.5) < 0.03, `${from} to ${to}`);
      // On the timeline, the pointer would have its own say in the status line.
      await page.hover("#title");
      await page.fill("#to", "2.25");
      await press(page, "Enter", "]", "y");
      await page.waitForSelector("#details >> text=Copied");
      assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "--time 2.25,2.5");
      assert.ok((await page.textContent("#range")).endsWith(tallyOf(between(SAMPLES, 2.25, 2.5))));
      await press(page, "z");
      await drag(page, "#strip", [0.25], [0.5]);
      const [inner] = await rangeOf(page);
      assert.ok(Math.abs(inner - 2.3) < 0.003, `${inner}`);
      await press(page, "z");
      await page.click("#strip");
      assert.equal(await addressOf(page), "");
    },
    { permissions: ["clipboard-read", "clipboard-write"] },
  ));

test("a range that cannot be had says so", () =>
  view(`${SERVER}#from=3&to=1`, async (page) => {
    assert.match(await complaints(page), /ends before it begins/);
    const cases = {
      "from=soon": /is not in seconds/,
      "from=1.00005&to=2": /steps of 1 ms, so the range is 1,2\./,
      "from=20&to=30": /No samples/,
      "thread=nobody": /No thread is named .nobody/,
      "from=0&to=1&zoom=run": /zoom has no samples/,
    };
    for (const [fragment, expected] of Object.entries(cases)) {
      await go(page, fragment);
      assert.match(await complaints(page), expected);
    }
  }));

test("a range is compared with another, or with the rest", () =>
  view(`${SERVER}#from=0&to=1`, async (page) => {
    const assertChange = async (now, before) => {
      const [part, was] = [now, before].map((side) =>
        side.filter((s) => s.frames[1] === "compact"),
      );
      const points = 100 * (sumOf(part) / sumOf(now) - sumOf(was) / sumOf(before));
      const title = await frameNamed(page, "compact ").locator("title").textContent();
      assert.ok(title.startsWith(`compact (${tallyOf(part)}, ${percent(sumOf(part), sumOf(now))}`));
      const tail = `before ${tallyOf(was)}, ${percent(sumOf(was), sumOf(before))}`;
      assert.ok(title.endsWith(`${tail}; +${points.toFixed(2)}%)`), title);
    };
    await page.keyboard.down("Shift");
    await drag(page, "#strip", [0.85], [0.87]);
    await page.keyboard.up("Shift");
    assert.match(await addressOf(page), /&before=0,1$/);
    const [from, to] = await rangeOf(page);
    await assertChange(between(SAMPLES, from, to), between(SAMPLES, 0, 1));
    await page.click("text=Compare with rest");
    const rest = [...between(SAMPLES, 0, from), ...between(SAMPLES, to, 11)];
    await assertChange(between(SAMPLES, from, to), rest);
    assert.ok(await frameNamed(page, "worker ").locator(".gone").isVisible());
    await page.click("text=Compare with\u2026");
    await drag(page, "#strip", [0.16], [0.17]);
    assert.match(await addressOf(page), new RegExp(`&before=${from},${to}$`));
  }));

test("lanes show when each thread ran, and choose one", () =>
  view(`${SERVER}#lanes=1`, async (page) => {
    const labels = await page.locator(".gutter button").allTextContents();
    assert.deepEqual(labels, ["server7", "worker9", "worker8"]);
    const points = [0, 1, 2].flatMap((row) => [0.1, 0.25, 0.6].map((x) => [x, (row + 0.8) / 3]));
    const busy = (await pixelsOf(page, "lanes", points)).map((pixel) => Number(pixel[3] > 0));
    assert.equal(busy.join(""), "111001010");
    await page.click(".gutter button >> nth=2");
    assert.equal(await addressOf(page), "#thread=worker/8&lanes=1");
    assert.deepEqual(await shown(page), titlesOf(SAMPLES.filter(({ tid }) => tid === 8)));
    await page.click("#scope button");
    assert.equal(await addressOf(page), "#lanes=1");
  }));

test("threads beyond the busiest are kept by name", () => {
  const many = Array.from({ length: 300 }, (_, i) => ({
    ...{ thread: ["a", "b b", "c"][i % 3], tid: 100 + i, time: 1000 * i },
    ...{ weight: 1000 + i, frames: ["work"] },
  }));
  return view(`${draw("many.svg", scriptOf(many))}#lanes=1&thread=b_b`, async (page) => {
    assert.ok((await details(page)).includes(tallyOf(many.filter((s) => s.thread === "b b"))));
    await go(page, "lanes=1&thread=c/399");
    assert.ok((await details(page)).includes("1 sample, 1,299 cycles"));
  });
});

test("periodic work is a stripe in the heat map, where a drag selects it", () =>
  view(`${SERVER}#heatmap=1&thread=server`, async (page) => {
    const row = (y) => SECONDS.map((second) => [(second + 0.5) / 10, y]);
    assert.ok((await pixelsOf(page, "heatmap", row(0.65))).every(isDark));
    assert.ok(!(await pixelsOf(page, "heatmap", [...row(0.58), ...row(0.72)])).some(isDark));
    await drag(page, "#heatmap", [0.45, 0.605], [0.45, 0.695]);
    assert.deepEqual(await rangeOf(page), [4.6, 4.7]);
    await page.hover("#heatmap", { position: { x: 5, y: 130 } });
    await page.waitForSelector("#details >> text=/At 0\\.6\\d to .* mostly/");
    assert.equal(await page.textContent("#details b"), "compact");
  }));

test("a search shows when its matches ran", () =>
  view(`${SERVER}#search=^run$`, async (page) => {
    const pixels = await pixelsOf(
      page,
      "strip",
      [0.1, 0.25, 0.75, 0.9].map((x) => [x, 0.95]),
    );
    const isMatch = ([red, green, blue]) => red > 200 && green < 100 && blue > 200;
    assert.deepEqual(pixels.map(isMatch), [false, true, true, false]);
  }));

test("ten minutes keep 10 ms, and a day opens", async () => {
  const spread = (step) =>
    Array.from({ length: 6000 }, (_, i) => ({ ...SAMPLES[i % 2000], time: i * step }));
  const [minutes, day] = [spread(100_003), spread(14_400_000)];
  await view(`${draw("minutes.svg", scriptOf(minutes))}#from=400.01&to=400.02`, async (page) => {
    assert.equal(await complaints(page), "");
    assert.deepEqual(await shown(page), titlesOf(between(minutes, 400.01, 400.02)));
  });
  await view(`${draw("day.svg", scriptOf(day))}#heatmap=1`, async (page) => {
    assert.match(await page.textContent(".ruler"), /^0 h2 h4 h/);
    await drag(page, "#strip", [0.5], [0.6]);
    assert.deepEqual(await shown(page), titlesOf(between(day, ...(await rangeOf(page)))));
  });
});

test("times of day are those of the reader's zone", () => {
  const jfr = inRepository("tests/data/jfr/jdk17-exec.jfr.gz");
  execFileSync("flamegraph", ["-o", "day.svg", jfr]);
  const env = { ...process.env, TZ: "Asia/Kolkata" };
  return view(
    "day.svg#from=0.2&to=0.7&clock=1",
    async (page) => {
      const ends = [await valueOf(page, "#from"), await valueOf(page, "#to")];
      assert.match(ends[0], /^\d\d:\d\d:\d\d\.\d+$/);
      const weigh = (range) => {
        const options = ["--weight=samples", `--time=${range}`, jfr];
        const lines = execFileSync("collapse-stacks", options, { env })
          .toString()
          .trim()
          .split("\n");
        return lines.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
      };
      assert.ok(Math.abs(weigh(ends) - weigh([0.2, 0.7])) <= 2);
      await go(page, `from=${ends[0]}&to=${ends[1]}`);
      assert.ok(Math.abs((await valueOf(page, "#from")) - 0.2) < 0.003);
    },
    { timezoneId: env.TZ },
  );
});

test("a chart gives each thread a band, and each frame its true time", async () => {
  const chart = draw(
    "chart.svg",
    scriptOf(SAMPLES),
    "--flamechart",
    "--width=1020",
    "--minwidth=4",
  );
  const comparable = (frames) =>
    frames.map(({ title, x, y, width }) => [
      title,
      x.toFixed(1),
      y - frames[0].y,
      width.toFixed(1),
    ]);
  const placesOf = (frames, name) =>
    frames
      .filter(({ title }) => title.startsWith(`${name} (`))
      .map(({ x, width }) => [x - 10, width].map(Math.round));
  let still;
  await withPage(browser, chart, async (page) => (still = await framesOf(page)), {
    javaScriptEnabled: false,
  });
  assert.deepEqual(
    placesOf(still, "compact"),
    SECONDS.map((second) => [100 * second + 60, 10]),
  );
  assert.deepEqual(placesOf(still, "run"), [
    [200, 200],
    [300, 500],
  ]);
  await view(chart, async (page) => {
    assert.deepEqual(comparable(await framesOf(page)), comparable(still));
    await frameNamed(page, "compact ").nth(3).click();
    assert.deepEqual(await rangeOf(page), [3.6, 3.7]);
    assert.deepEqual(placesOf(await framesOf(page), "compact"), [[0, 1000]]);
    assert.match(await page.textContent("#axis"), /^3\.6 s3\.61 s/);
    await press(page, "0");
    await go(page, "zoom=compact&nth=6");
    assert.equal(await valueOf(page, "#from"), "5.6");
    await go(page, "search=^run$");
    await press(page, "n");
    await settled(page);
    assert.deepEqual((await rangeOf(page)).map(Math.round), [3, 8]);
    assert.equal(await page.textContent("#details b"), "run");
  });
});

test("--no-timeline leaves the times out, and the viewer says so", () =>
  view(`${draw("none.svg", scriptOf(SAMPLES), "--no-timeline")}#from=1&to=2`, async (page) => {
    assert.equal(await page.locator("#timeline").count(), 0);
    assert.match(await complaints(page), /no timeline/);
    assert.deepEqual(await shown(page), titlesOf(SAMPLES));
  }));
