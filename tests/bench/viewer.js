// Usage: node tests/bench/viewer.js GRAPH.svg
//        node tests/bench/viewer.js --cost FLAMEGRAPH [OPTION]... INPUT
// The first prints how many milliseconds the viewer takes to open, zoom, search, select a range and
// show functions in headless Chromium: the median and the worst of several tries, each until the
// window shows the result. The CPU time is that of the page's main thread, and says more on a busy
// machine. The second prints what the timeline adds, in bytes a sample, to the file and to the peak
// memory of the command FLAMEGRAPH. It needs GNU time.
import { spawnSync } from "node:child_process";
import { urlOf, launch } from "../browser/harness.js";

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
const ZOOMS = [0.002, 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8];

/** Runs in the page. Each action is over when the window shows its result. */
function installActions() {
  const one = (selector) => document.querySelector(selector);
  const actions = {
    open: () =>
      new Promise((resolve) => {
        const poll = () => (one("#canvas") ? resolve() : setTimeout(poll, 5));
        poll();
      }),
    press: (key) => dispatchEvent(new KeyboardEvent("keydown", { key })),
    zoom(part) {
      const frames = document.querySelectorAll("#frames > g");
      const frame = frames[Math.ceil(part * frames.length)];
      frame.dispatchEvent(new MouseEvent("click", { bubbles: true }));
    },
    // With no move between them, the release both selects the range and draws it.
    drag([from, to]) {
      const { left, width, top } = one("#strip").getBoundingClientRect();
      one("#strip").setPointerCapture = () => {};
      for (const [type, part] of Object.entries({ pointerdown: from, pointerup: to })) {
        const place = { clientX: left + part * width, clientY: top + 9 };
        one("#strip").dispatchEvent(new PointerEvent(type, place));
      }
    },
    search(pattern) {
      one("#search").value = pattern;
      one("#search").dispatchEvent(new Event("input"));
    },
    choose: (row) => document.querySelectorAll("#functions tbody tr")[row]?.click(),
  };
  window.act = async (name, argument) => {
    // The page's clock started with the navigation.
    const start = name === "open" ? 0 : performance.now();
    await actions[name](argument);
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return performance.now() - start;
  };
  window.settle = async () => {
    do await new Promise((resolve) => setTimeout(resolve, 100));
    while (one("main[aria-busy=true]"));
  };
}

/** Returns a function that does an action on a page, and gives its wall time and CPU time. */
async function makeTimer(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  await page.addInitScript(installActions);
  const readCpu = async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * metrics.find(({ name }) => name === "ThreadTime").value;
  };
  return async (action, argument) => {
    if (action !== "open") await page.evaluate(() => window.settle());
    const start = await readCpu();
    if (action === "open") await page.goto(urlOf(argument), { timeout: 0 });
    const wall = await page.evaluate((call) => window.act(...call), [action, argument]);
    return { wall, cpu: (await readCpu()) - start };
  };
}

/** The first ranges are the slowest, so every opening is followed by all of them. */
async function timeVisit(page, graph, times, isLast) {
  const time = await makeTimer(page);
  const note = async (row, ...call) => (times[row] ??= []).push(await time(...call));
  await note("open", "open", graph);
  if (await page.$("#strip")) {
    for (const range of RANGES) await note("range", "drag", range);
    await time("press", "a");
  }
  if (!isLast) return;
  for (const part of ZOOMS) {
    await note("zoom", "zoom", part);
    await note("zoom", "press", "0");
  }
  for (const pattern of [...SEARCHES, ""]) await note("search", "search", pattern);
  await note("function", "press", "t");
  for (let row = 0; row < 5; row++) await note("function", "choose", row);
}

async function printTimes(graph) {
  const times = {};
  const browser = await launch();
  try {
    for (let i = 1; i <= OPENINGS; i++) {
      const page = await browser.newPage({ viewport: { width: 1200, height: 800 } });
      // A reader's browser has finished starting.
      await page.waitForTimeout(1000);
      await timeVisit(page, graph, times, i === OPENINGS);
      await page.close();
    }
  } finally {
    await browser.close();
  }
  console.log("action\tmedian_ms\tworst_ms\tmedian_cpu_ms\tworst_cpu_ms");
  for (const [action, list] of Object.entries(times)) {
    const figures = ["wall", "cpu"].flatMap((clock) => {
      const sorted = list.map((each) => each[clock]).sort((a, b) => a - b);
      return [sorted[sorted.length >> 1], sorted.at(-1)].map(Math.round);
    });
    console.log([action, ...figures].join("\t"));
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
