// Usage: node tests/bench/viewer.js GRAPH.svg
// Prints how many milliseconds the viewer takes to open, to zoom and to search in headless
// Chromium: the median and the worst of several tries, each until the window shows the result.
import { launch, withPage } from "../browser/harness.js";

const OPENINGS = 5;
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

if (process.argv.length !== 3) {
  console.error("usage: node viewer.js GRAPH.svg");
  process.exit(2);
}
const times = { open: [], zoom: [], search: [] };
const browser = await launch();
try {
  for (let i = 1; i <= OPENINGS; i++) {
    await withPage(browser, process.argv[2], async (page) => {
      await page.evaluate(installClock);
      times.open.push(await page.evaluate(() => window.opened));
      if (i < OPENINGS) return;
      times.zoom = await page.evaluate(timeZooms);
      times.search = await page.evaluate(timeSearches, SEARCHES);
    });
  }
} finally {
  await browser.close();
}
console.log("action\tmedian_ms\tworst_ms");
for (const [action, list] of Object.entries(times)) {
  list.sort((a, b) => a - b);
  console.log(`${action}\t${list[list.length >> 1].toFixed(0)}\t${list.at(-1).toFixed(0)}`);
}
