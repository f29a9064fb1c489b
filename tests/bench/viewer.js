// Usage: node tests/bench/viewer.js GRAPH.svg
//        node tests/bench/viewer.js --cost FLAMEGRAPH [OPTION]... INPUT
// The first prints how many milliseconds the viewer takes to open, zoom, search, select a range and
// show functions in headless Chromium: the median and the worst of several tries, each until the
// window shows the result. The second prints what the timeline adds, in bytes a sample, to the file
// and to the peak memory of the command FLAMEGRAPH. It needs GNU time.
import { spawnSync } from "node:child_process";
import { launch, withPage } from "../browser/harness.js";

const OPENINGS = 5;
const RANGES = [
  [0.1, 0.11],
  [0.02, 0.98],
  [0.3, 0.4],
  [0.6, 0.2],
  [0.8, 0.85],
  [0.05, 0.7],
];
const SEARCHES = ["e", "lock", "^[a-m].*e$", "alloc|free|hash", "no such name"];

/** Runs in the page, whose clock started with the navigation. */
function installClock() {
  window.drawn = () =>
    new Promise((resolve) =>
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))),
    );
  window.settled = async () => {
    do await new Promise((resolve) => setTimeout(resolve, 100));
    while (document.querySelector("main[aria-busy=true]"));
  };
  window.time = async (action) => {
    await window.settled();
    const start = performance.now();
    action();
    return (await window.drawn()) - start;
  };
  window.opened = new Promise((resolve) => {
    const poll = () => (document.querySelector("#canvas") ? resolve(window.drawn()) : later());
    const later = () => setTimeout(poll, 5);
    poll();
  });
}

/** Runs in the page. Zooms to frames of all sizes and depths, and back to the whole after each. */
async function timeZooms() {
  const times = [];
  for (const part of [0.002, 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8]) {
    await window.settled();
    const frames = document.querySelectorAll("#frames > g");
    const frame = frames[Math.ceil(part * frames.length)];
    const click = new MouseEvent("click", { bubbles: true });
    times.push(await window.time(() => frame.dispatchEvent(click)));
    times.push(await window.time(() => dispatchEvent(new KeyboardEvent("keydown", { key: "0" }))));
  }
  return times;
}

/** Runs in the page. */
async function timeSearches(patterns) {
  const input = document.querySelector("#search");
  const times = [];
  for (const pattern of patterns) {
    input.value = pattern;
    times.push(await window.time(() => input.dispatchEvent(new Event("input"))));
  }
  return times;
}

/** Runs in the page. Each drag is timed from its release, which selects the range and draws it. */
async function timeRanges(ranges) {
  const strip = document.querySelector("#strip");
  const times = [];
  if (strip) strip.setPointerCapture = () => {};
  for (const [from, to] of strip ? ranges : []) {
    const { left, width, top } = strip.getBoundingClientRect();
    const send = (type, part) =>
      strip.dispatchEvent(
        new PointerEvent(type, { clientX: left + part * width, clientY: top + 9 }),
      );
    send("pointerdown", from);
    times.push(await window.time(() => send("pointerup", to)));
  }
  dispatchEvent(new KeyboardEvent("keydown", { key: "a" }));
  return times;
}

/** Runs in the page. Opens the table, and chooses some of its functions. */
async function timeFunctions() {
  const times = [
    await window.time(() => dispatchEvent(new KeyboardEvent("keydown", { key: "t" }))),
  ];
  for (const row of [...document.querySelectorAll("#functions tbody tr")].slice(0, 5)) {
    times.push(await window.time(() => row.click()));
  }
  return times;
}

async function printTimes(graph) {
  const times = { open: [] };
  const browser = await launch();
  try {
    for (let i = 1; i <= OPENINGS; i++) {
      await withPage(browser, graph, async (page) => {
        await page.evaluate(installClock);
        times.open.push(await page.evaluate(() => window.opened));
        if (i < OPENINGS) return;
        times.zoom = await page.evaluate(timeZooms);
        times.range = await page.evaluate(timeRanges, RANGES);
        times.search = await page.evaluate(timeSearches, [...SEARCHES, ""]);
        times.function = await page.evaluate(timeFunctions);
      });
    }
  } finally {
    await browser.close();
  }
  console.log("action\tmedian_ms\tworst_ms");
  for (const [action, list] of Object.entries(times).filter(([, each]) => each.length)) {
    list.sort((a, b) => a - b);
    console.log(`${action}\t${list[list.length >> 1].toFixed(0)}\t${list.at(-1).toFixed(0)}`);
  }
}

function printCost(command) {
  const [timed, plain] = [[], ["--no-timeline"]].map((options) => {
    const run = spawnSync("time", ["-f", "%M", ...command, "-j1", ...options], {
      maxBuffer: 2 ** 29,
    });
    if (run.status !== 0) throw run.error ?? new Error(run.stderr.toString());
    const [, count] = /id="summary".*? ([\d,]+) samples/.exec(run.stdout.toString());
    const memory = 1024 * Number(run.stderr.toString().trim().split("\n").at(-1));
    return { samples: Number(count.replaceAll(",", "")), file: run.stdout.length, memory };
  });
  const added = ["file", "memory"].map((key) =>
    ((timed[key] - plain[key]) / timed.samples).toFixed(2),
  );
  console.log(
    `samples\tfile_bytes_each\tmemory_bytes_each\n${[timed.samples, ...added].join("\t")}`,
  );
}

const [first, ...rest] = process.argv.slice(2);
if (first === "--cost" && rest.length > 1) {
  printCost(rest);
} else if (first && !rest.length) {
  await printTimes(first);
} else {
  console.error("usage: node viewer.js GRAPH.svg | --cost FLAMEGRAPH [OPTION]... INPUT");
  process.exitCode = 2;
}
