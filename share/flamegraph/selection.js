// Which samples count: those in the range, on the thread, and in no stack that is excluded.
// Every share is a share of them, as it is with --time, --comm and --exclude.
import { Clock } from "./clock.js";
import { sumOf } from "./decode.js";
import { formatTime } from "./format.js";
import { markTexts } from "./names.js";

/** @typedef {import("./samples.js").Range} Range */
/** @typedef {import("./samples.js").Samples} Samples */

/**
 * Reads a range, and widens it to whole ticks. Null if it is none.
 * @param {Samples} samples @param {string[]} ends @param {string[]} complaints
 * @returns {Range | null}
 */
export function parseRange({ timing }, ends, complaints) {
  if (!ends.some(Boolean)) return null;
  const clock = new Clock(timing);
  const [from, to] = ends.map((text, i) => (text ? clock.parse(text) : i ? Infinity : 0));
  if (ends.length !== 2 || !(from < to)) {
    const forms = `seconds such as 1.5,3${clock.knowsDay ? " or times such as 15:14:02.5" : ""}`;
    const fault = from >= to ? "ends before it begins" : `is not in ${forms}`;
    complaints.push(`The range ${ends.join()} is ignored: it ${fault}.`);
    return null;
  }
  const first = ends[0] ? Math.floor(from) : Math.min(timing.start, Math.ceil(to) - 1);
  const end = ends[1] ? Math.ceil(to) : Math.max(timing.end, first + 1);
  if (from % 1 || to % 1) {
    const step = formatTime(timing.tick);
    complaints.push(
      `Times are kept in steps of ${step}, so the range is ${clock.spell([first, end])}.`,
    );
  }
  return [first, end];
}

export class Selection {
  /** @param {import("./decode.js").Profile} profile @param {import("./state.js").State} state */
  constructor(profile, state) {
    this.profile = profile;
    /** What was asked for and cannot be had. @type {string[]} */
    this.complaints = [];
    /** @type {Range | null} */
    this.range = null;
    /** What the range is compared with. @type {Range[] | null} */
    this.baseline = null;
    /** By lane, whether it counts; null if all do. @type {Uint8Array | null} */
    this.lanes = null;
    let { now, before } = profile;
    const { samples, tree, names } = profile;
    if (samples) {
      this.chooseSamples(samples, state);
      if (this.range || this.lanes) now = samples.sum([this.range ?? samples.whole], this.lanes);
      if (this.baseline) before = samples.sum(this.baseline, this.lanes);
    } else if (state.from || state.to || state.before || state.thread !== null) {
      this.complaints.push("This graph has no timeline, so it shows no range or thread.");
    }
    /** By stack. */
    this.excluded = tree.markStacks(
      state.exclude.length ? tree.outermost(markTexts(names, state.exclude)) : [],
    );
    const { none } = profile;
    const [count, weight, countBefore, weightBefore] = [now, before]
      .flatMap((side) => (side ? [side.count, side.weight] : [none, none]))
      .map((values) => (state.exclude.length ? keeping(values, this.excluded, 0) : values));
    this.isDiff = before !== null;
    this.count = sumOf(count);
    this.weight = sumOf(weight);
    this.countBefore = before ? sumOf(countBefore) : 0;
    this.weightBefore = before ? sumOf(weightBefore) : 0;
    /** What shares are shares of. */
    this.whole = Math.max(this.weight, profile.total);
    this.wholeBefore = this.isDiff ? Math.max(this.weightBefore, profile.total) : 0;
    const width = this.isDiff ? this.widthsOfDiff(weight, weightBefore) : weight;
    this.hasWaiting = names.categories.includes(profile.colors.offCpu);
    const running = this.hasWaiting
      ? width.map((value, i) => (this.isWaiting(i) ? 0 : value))
      : width;
    /** @type {import("./tree.js").Columns} */
    this.columns = { count, weight, countBefore, weightBefore, width, running };
  }

  /** @param {number} stack */
  isWaiting(stack) {
    const { tree, names, colors } = this.profile;
    return names.categories[tree.name[tree.leaf[stack]]] === colors.offCpu;
  }

  /** @param {Samples} samples @param {import("./state.js").State} state */
  chooseSamples(samples, { from, to, before, thread }) {
    const { complaints } = this;
    this.range = parseRange(samples, [from, to], complaints);
    if (before && !this.range) {
      complaints.push("There is no range to compare.");
    } else if (before === "rest" && this.range) {
      this.baseline = [
        [0, this.range[0]],
        [this.range[1], Infinity],
      ];
    } else {
      const other = parseRange(samples, before.split(","), complaints);
      this.baseline = other && [other];
    }
    if (thread === null) return;
    const lanes = samples.markLanes(thread);
    if (lanes.includes(1)) this.lanes = lanes;
    else complaints.push(`No thread is named \u201c${thread}\u201d.`);
  }

  /** A stack that disappeared keeps the share that it had. One that changed tier is still there.
   * @param {Float64Array} weight @param {Float64Array} weightBefore */
  widthsOfDiff(weight, weightBefore) {
    const { leaf, stacks } = this.profile.tree;
    const { whole, wholeBefore, profile } = this;
    const scale = whole && wholeBefore && !profile.isAbsolute ? whole / wholeBefore : 1;
    const width = weight.slice();
    for (let first = 0, end = 0; first < stacks; first = end) {
      let remains = 0;
      for (; end < stacks && leaf[end] === leaf[first]; end++) remains += weight[end];
      for (let i = first; !remains && i < end; i++) width[i] = weightBefore[i] * scale;
    }
    return width;
  }
}

/** The values of the stacks that have a mark, and 0 for the others.
 * @param {Float64Array} values @param {Uint8Array} marks @param {number} mark */
export function keeping(values, marks, mark) {
  const kept = new Float64Array(values.length);
  for (let i = 0; i < values.length; i++) if (marks[i] === mark) kept[i] = values[i];
  return kept;
}
