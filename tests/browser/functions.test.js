// The table of functions, a function's callers and callees, and a method's tiers.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import {
  addressOf,
  back,
  between,
  details,
  draw,
  frameNamed,
  framesOf,
  go,
  makeServer,
  percent,
  press,
  scriptOf,
  seeded,
  sumOf,
  tallyOf,
  tallyTitles,
  titlesOf,
  viewerIn,
} from "./graphs.js";
import { launch } from "./harness.js";

const browser = await launch();
after(() => browser.close());
const view = viewerIn(browser);

const SAMPLES = makeServer();
const SERVER = draw("server.svg", scriptOf(SAMPLES));

/** Each row's cells, without the amounts that stand beside the shares. */
const rowsOf = (page) =>
  page.$$eval("#functions tbody tr", (rows) =>
    rows.map((row) => [...row.cells].map((cell) => cell.lastChild.textContent)),
  );
const rowNamed = (page, name) => page.locator("#functions tbody tr").filter({ hasText: name });

function expectedRows(samples, sort) {
  const names = new Set(samples.flatMap(({ frames }) => frames));
  const rows = [...names].sort().map((name) => ({
    name,
    self: sumOf(samples.filter(({ frames }) => frames.at(-1) === name)),
    total: sumOf(samples.filter(({ frames }) => frames.includes(name))),
  }));
  if (sort !== "name") rows.sort((a, b) => b[sort] - a[sort] || b.total - a.total);
  const whole = sumOf(samples);
  return rows.map(({ name, self, total }) => [percent(self, whole), percent(total, whole), name]);
}

test("the table sorts by self and total, and follows the zoom and the range", () =>
  view(SERVER, async (page) => {
    await page.click("text=Functions");
    assert.deepEqual(await rowsOf(page), expectedRows(SAMPLES, "self"));
    await page.click("th >> text=Total");
    assert.deepEqual(await rowsOf(page), expectedRows(SAMPLES, "total"));
    await page.click("th >> text=Function");
    await page.click("th >> text=Function");
    assert.deepEqual(await rowsOf(page), expectedRows(SAMPLES, "name").reverse());
    await go(page, "table=1&zoom=serve&from=1.5&to=3.25");
    const served = between(SAMPLES, 1.5, 3.25).filter(({ frames }) => frames[1] === "serve");
    assert.deepEqual(await rowsOf(page), expectedRows(served, "self"));
    await press(page, "r");
    assert.deepEqual(await rowsOf(page), expectedRows(served, "self"));
    await rowNamed(page, "walk").hover();
    const walking = served.filter(({ frames }) => frames.includes("walk"));
    assert.ok((await details(page)).includes(`walk (${tallyOf(walking)}`));
    await page.fill("#search", "^(parse|walk)$");
    assert.deepEqual(
      (await rowsOf(page)).map((row) => row[2]),
      ["parse", "walk"],
    );
  }));

test("choosing a function shows its merged callers and callees", () =>
  view(`${SERVER}#table=1&from=2.5&to=6`, async (page) => {
    const assertAround = async (name) => {
      const own = between(SAMPLES, 2.5, 6).filter(({ frames }) => frames.includes(name));
      const frames = await framesOf(page);
      const { y } = frames.findLast(({ title }) => title.startsWith(`${name} (${tallyOf(own)}`));
      const callees = ({ frames }) => frames.slice(frames.indexOf(name));
      const callers = ({ thread, frames }) =>
        [thread, ...frames.slice(0, frames.indexOf(name) + 1)].reverse();
      assert.deepEqual(tallyTitles(frames.filter((frame) => frame.y <= y)), titlesOf(own, callees));
      assert.deepEqual(tallyTitles(frames.filter((frame) => frame.y >= y)), titlesOf(own, callers));
    };
    await rowNamed(page, "alloc").click();
    assert.equal(await addressOf(page), "#from=2.5&to=6&function=alloc");
    await assertAround("alloc");
    await frameNamed(page, "walk ").first().click();
    await assertAround("walk");
    await press(page, "ArrowDown", "ArrowDown");
    assert.match(await page.textContent("#details b"), /^(serve|run)$/);
    await back(page);
    await assertAround("alloc");
    await press(page, "Escape");
    await frameNamed(page, "compact ").hover();
    await press(page, "s");
    await assertAround("compact");
  }));

test("a diff's table has the changes, and namesakes stay apart", async () => {
  await view(
    `${draw("diff.svg", ["m;a 10 60", "m;b 90 40"])}#table=1&sort=selfchange`,
    async (page) => {
      assert.deepEqual(await rowsOf(page), [
        ["60.00%", "+50.00%", "60.00%", "+50.00%", "a"],
        ["0.00%", "0.00%", "100.00%", "0.00%", "m"],
        ["40.00%", "-50.00%", "40.00%", "-50.00%", "b"],
      ]);
    },
  );
  await view(`${draw("twins.svg", ["a;copy 30", "b;copy_[k] 70"])}#function=copy`, async (page) => {
    assert.match(await details(page), /copy \(100 samples/);
    await press(page, "Escape");
    await rowNamed(page, "copy").first().click();
    assert.equal(await addressOf(page), "#function=copy&kind=kernel");
    assert.deepEqual(
      (await framesOf(page)).map(({ title }) => title.split(",")[0]),
      ["copy (70 samples", "b (70 samples"],
    );
  });
});

test("a method's tiers are one frame in every view", () => {
  const below = seeded(11);
  const kinds = { j: "Java/JIT compiled", i: "inlined", 1: "C1 compiled", 0: "interpreted" };
  const stacks = Array.from({ length: 200 }, () => ({
    frames: Array.from({ length: 1 + below(4) }, () => ["ABC"[below(3)], "ji10"[below(4)]]),
    weight: 50 + below(50),
  }));
  const lines = stacks.map(
    (s) => `${s.frames.map(([name, tier]) => `${name}_[${tier}]`).join(";")} ${s.weight}`,
  );
  const expected = (reshape) => {
    const frames = new Map();
    for (const stack of stacks) {
      reshape(stack.frames).forEach(([, tier], i, path) => {
        const key = path
          .slice(0, i + 1)
          .map(([name]) => name)
          .join("");
        frames.set(key, [...(frames.get(key) ?? []), { tier, weight: stack.weight }]);
      });
    }
    return [...frames]
      .map(([key, parts]) => {
        const mix = [..."ji10"]
          .map((tier) => [sumOf(parts.filter((part) => part.tier === tier)), kinds[tier]])
          .filter(([weight]) => weight)
          .map(
            ([weight, kind]) =>
              `${(Math.floor((1e4 * weight) / sumOf(parts) + 0.5) / 100).toFixed(2)}% ${kind}`,
          );
        return [key.at(-1), sumOf(parts), mix.length > 1 ? mix.join(", ") : ""].join();
      })
      .sort();
  };
  const read = (frames) =>
    frames
      .filter(({ title }) => !title.startsWith("all"))
      .map(({ title }) => /^(.) \(([\d,]+)[^;]*(?:; (.*))?\)$/.exec(title))
      .map(([, name, weight, mix]) => [name, weight.replace(",", ""), mix ?? ""].join())
      .sort();
  return view(draw("tiers.svg", lines), async (page) => {
    const shapes = {
      "bywidth=1": (frames) => frames,
      "": (frames) => frames,
      "reverse=1": (frames) => frames.toReversed(),
      "hide=B&reverse=1": (frames) => frames.filter(([name]) => name !== "B").reverse(),
    };
    for (const [fragment, reshape] of Object.entries(shapes)) {
      await go(page, fragment);
      assert.deepEqual(read(await framesOf(page)), expected(reshape));
    }
    await go(page, "function=B");
    assert.equal((await rowsOf(page)).length, 3);
    const frames = await framesOf(page);
    const { y } = frames.find(({ width }) => width === Math.max(...frames.map((f) => f.width)));
    const at = (path) => path.findIndex(([name]) => name === "B");
    const callers = (path) => path.slice(0, at(path) + 1).reverse();
    assert.deepEqual(read(frames.filter((frame) => frame.y >= y)), expected(callers));
  });
});
