// Ticks as text and back: seconds as --time takes them, local times of day, and an axis's marks.
import { formatNumber } from "./format.js";

/** @typedef {import("./samples.js").Range} Range */

export const SECOND = 1e9;
const DAY = 86400 * SECOND;
/** In nanoseconds: the steps that an axis takes. lib/export/svg/axis.c has the same. */
export const ROUND_STEPS = [
  ...[1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9].flatMap((ten) => [ten, 2 * ten, 5 * ten]),
  ...[10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21600, 43200].map((s) => s * SECOND),
  ...[1, 2, 5, 10, 20, 50, 100, 1e3, 1e4, 1e5].map((days) => days * DAY),
];

/** How many decimals seconds need, to show multiples of `step`. @param {number} step */
function decimalsFor(step) {
  let decimals = 9;
  for (; decimals && step % 10 === 0; step /= 10) decimals--;
  return decimals;
}

export class Clock {
  /** @param {import("./samples.js").Timing} timing */
  constructor({ tick, start, end, epoch }) {
    this.tick = tick;
    this.middle = ((start + end) / 2) * tick;
    this.epoch = epoch;
    this.knowsDay = epoch !== null;
  }

  /** Nanoseconds since the reader's midnight. @param {number} time Since the origin. */
  timeOfDay(time) {
    const [seconds, fraction] = this.epoch ?? [0, 0];
    const zone = new Date(1e3 * seconds + time / 1e6).getTimezoneOffset() * 60;
    return (((seconds - zone) % (DAY / SECOND)) * SECOND + fraction + time + DAY) % DAY;
  }

  /** Exact, and as short as can be. @param {number} ticks */
  seconds(ticks) {
    const time = ticks * this.tick;
    const fraction = String(time % SECOND).padStart(9, "0");
    return `${Math.floor(time / SECOND)}.${fraction}`.replace(/\.?0*$/, "");
  }

  /** "FROM,TO" @param {Range} range */
  spell(range) {
    return range.map((ticks) => this.seconds(ticks)).join();
  }

  /** "15:14:02.5" @param {number} time @param {number} step What must show, in nanoseconds. */
  formatDay(time, step) {
    const iso = new Date(Math.floor(this.timeOfDay(time) / 1e6)).toISOString();
    const fraction = String(this.timeOfDay(time) % SECOND).padStart(9, "0");
    const decimals = decimalsFor(step);
    if (step % (60 * SECOND) === 0) return iso.slice(11, 16);
    return iso.slice(11, 19) + (decimals ? `.${fraction.slice(0, decimals)}` : "");
  }

  /** @param {number} ticks @param {boolean} asDay */
  formatEnd(ticks, asDay) {
    const step = Math.min(this.tick, SECOND);
    return asDay ? this.formatDay(ticks * this.tick, step) : this.seconds(ticks);
  }

  /** @param {Range} range @param {boolean} asDay */
  formatRange(range, asDay) {
    return range.map((end) => this.formatEnd(end, asDay)).join(" to ") + (asDay ? "" : " s");
  }

  /** In ticks, perhaps with a fraction; NaN if it is no time. @param {string} text */
  parse(text) {
    if (/^(\d+\.?\d*|\.\d+)$/.test(text)) return Math.round(Number(text) * SECOND) / this.tick;
    const parts = /^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:\.\d*)?))?$/.exec(text);
    if (!parts || !this.knowsDay) return NaN;
    const [hours, minutes, seconds] = parts.slice(1).map((part) => Number(part ?? 0));
    const ahead = Math.round((3600 * hours + 60 * minutes + seconds) * SECOND);
    // Of the days that have this time, the one that is nearest to the samples.
    const middle = Math.round(this.middle);
    const offset = ((ahead - this.timeOfDay(middle) + 1.5 * DAY) % DAY) - DAY / 2;
    return Math.max(middle + offset, 0) / this.tick;
  }

  /**
   * Round times within a range, and where they stand from 0 to 1.
   * @param {Range} range @param {number} width In pixels. @param {boolean} asDay
   */
  marks(range, width, asDay) {
    const [from, to] = range.map((ticks) => ticks * this.tick);
    const most = Math.max(width / (asDay ? 110 : 80), 1);
    const step = ROUND_STEPS.find((size) => size * most >= to - from) ?? to - from;
    const shift = asDay ? this.timeOfDay(from) - from : 0;
    const [unit, name] =
      step % (3600 * SECOND) === 0 ? [3600, "h"] : step % (60 * SECOND) ? [1, "s"] : [60, "min"];
    const marks = [];
    for (let time = Math.ceil((from + shift) / step) * step - shift; time <= to; time += step) {
      const elapsed = `${formatNumber(time / SECOND / unit, decimalsFor(step))} ${name}`;
      const text = asDay ? this.formatDay(time, step) : elapsed;
      marks.push({ at: (time - from) / (to - from), text });
    }
    return marks;
  }
}
