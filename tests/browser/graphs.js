// What the viewer's tests share: drawing graphs, making recordings, and reading the page.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { withPage } from "./harness.js";

/** Draws lines of text into a file, and returns its name. */
export function draw(file, lines, ...options) {
  execFileSync("flamegraph", ["-o", file, ...options], { input: lines.join("\n") + "\n" });
  return file;
}

/** Returns a function that gives whole numbers below a limit, the same ones on every run. */
export function seeded(seed) {
  return (limit) => (seed = (seed * 48271) % 2147483647) % limit;
}

export const percent = (part, whole) => `${((100 * part) / whole).toFixed(2)}%`;
export const grouped = (number) => number.toLocaleString("en-US");
export const sumOf = (samples) => samples.reduce((sum, { weight }) => sum + weight, 0);

/** Samples as perf script text. Each has a thread, a tid, a time in microseconds, and frames. */
export function scriptOf(samples, event = "cycles") {
  return samples.map(({ thread, tid, time, weight, frames }) => {
    const lines = frames.toReversed().map((name) => `\t1000 ${name} (/bin/app)\n`);
    const stamp = (5000 + time / 1e6).toFixed(6);
    return `${thread} 7/${tid} ${stamp}: ${weight} ${event}:\n${lines.join("")}`;
  });
}

/**
 * Ten seconds of a server, sampled every 5 ms. From 0.6 to 0.7 of each second it stalls in
 * "compact", as busy as ever. Two workers of one name run from 2 to 4 s and from 3 to 8 s.
 */
export function makeServer() {
  const below = seeded(7);
  const steps = [["parse", "alloc"], ["parse"], ["render", "alloc"], ["walk", "walk", "alloc"]];
  const samples = [];
  const add = (thread, tid, time, frames) =>
    samples.push({ thread, tid, time, frames, weight: 9000 + below(2000) });
  for (let time = 0; time < 10e6; time += 5000) {
    const stalls = time % 1e6 >= 6e5 && time % 1e6 < 7e5;
    const work = stalls ? ["compact", ["sweep", "alloc"][below(2)]] : ["serve", ...steps[below(4)]];
    add("server", 7, time, ["main", ...work]);
    if (time >= 2e6 && time < 4e6) add("worker", 8, time + 1300, ["run", ...steps[below(4)]]);
    if (time >= 3e6 && time < 8e6) add("worker", 9, time + 2700, ["run", ...steps[below(4)]]);
  }
  writeFileSync("server.txt", scriptOf(samples).join("\n") + "\n");
  return samples;
}

/** Those from one time in seconds up to another. */
export function between(samples, from, to) {
  const [first, end] = [from, to].map((seconds) => Math.round(seconds * 1e6));
  return samples.filter(({ time }) => first <= time && time < end);
}

/** The start of the tooltip of each frame of a graph of `samples`, sorted. */
export function titlesOf(samples, pathOf = ({ thread, frames }) => [thread, ...frames]) {
  const frames = new Map();
  for (const sample of samples) {
    pathOf(sample).forEach((_, i, path) => {
      const key = path.slice(0, i + 1).join(";");
      if (!frames.has(key)) frames.set(key, []);
      frames.get(key).push(sample);
    });
  }
  return [...frames].map(([key, own]) => `${key.split(";").at(-1)} (${tallyOf(own)}`).sort();
}

export function tallyOf(samples) {
  const noun = samples.length === 1 ? "sample" : "samples";
  return `${grouped(samples.length)} ${noun}, ${grouped(sumOf(samples))} cycles`;
}

export const settled = (page) => page.waitForSelector("main[aria-busy=false]");
export const details = (page) => page.textContent("#details");
export const matched = (page) => page.textContent("#matched");
export const addressOf = (page) => page.evaluate(() => decodeURIComponent(location.hash));
export const frameNamed = (page, start) =>
  page.locator("#frames > *").filter({ hasText: new RegExp(`^${start}`) });

/** Returns a function that opens a graph, waits for the viewer and runs a test on it. */
export function viewerIn(browser) {
  return (path, use, options) =>
    withPage(browser, path, (page) => settled(page).then(() => use(page)), options);
}

/** Goes to another address of the same graph, as a link does. */
export async function go(page, fragment) {
  await page.evaluate(
    (hash) =>
      new Promise((resolve) => {
        addEventListener("hashchange", resolve, { once: true });
        location.hash = hash;
      }),
    fragment,
  );
  await settled(page);
}

export async function back(page) {
  await page.evaluate(
    () =>
      new Promise((resolve) => {
        addEventListener("popstate", resolve, { once: true });
        history.back();
      }),
  );
  await settled(page);
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** Every frame that has an element, in the order of their places. */
export function framesOf(page) {
  return page.evaluate(() =>
    [...document.querySelectorAll("#frames title")]
      .map((title) => {
        const rect = title.nextElementSibling;
        const [x, y, width] = ["x", "y", "width"].map((key) => Number(rect.getAttribute(key)));
        return { title: title.textContent, x, y, width, fill: getComputedStyle(rect).fill };
      })
      .sort((a, b) => a.y - b.y || a.x - b.x),
  );
}

/** To compare with titlesOf(). */
export function tallyTitles(frames) {
  const titles = frames.map(({ title }) => title.replace(/(cycles),.*/, "$1"));
  return titles.filter((title) => !title.startsWith("all (")).sort();
}

/** Drags between two points of an element, each given in parts of its width and height. */
export async function drag(page, selector, ...points) {
  const box = await page.locator(selector).boundingBox();
  const [start, end] = points.map(([x, y = 0.5]) => [
    box.x + x * box.width,
    box.y + y * box.height,
  ]);
  await page.mouse.move(...start);
  await page.mouse.down();
  await page.mouse.move(...end);
  await page.mouse.up();
  await settled(page);
}

/** The range in the address, in seconds. */
export async function rangeOf(page) {
  const params = new URLSearchParams((await addressOf(page)).slice(1));
  return ["from", "to"].map((key) => Number(params.get(key) ?? NaN));
}

/** The colours at points of a track or of the slivers, as [red, green, blue, alpha]. */
export function pixelsOf(page, track, points) {
  return page.evaluate(
    ([id, places]) => {
      const canvas = document.querySelector(`#${id} canvas`);
      const context = canvas.getContext("2d");
      return places.map(([x, y]) => [
        ...context.getImageData(x * canvas.width, y * canvas.height, 1, 1).data,
      ]);
    },
    [track, points],
  );
}

export const isDark = ([red, green, blue, alpha]) => alpha > 200 && red + green + blue < 250;
