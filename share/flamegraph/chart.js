// The flame chart of an input that has times: a band for each thread, in which each sample stands
// at its time. lib/export/svg/chart.c draws the still picture by the same rules.
import { ENDED, inOrder } from "./reshape.js";
import { Scene } from "./scene.js";
import { Tree } from "./tree.js";

/**
 * @typedef {import("./samples.js").Range} Range
 * @typedef {import("./samples.js").Samples} Samples
 * @typedef {import("./selection.js").Selection} Selection
 *
 * @typedef {object} Slice A sample, and the ticks that it covers.
 * @property {number} stack
 * @property {number} from
 * @property {number} to
 * @property {number} count
 * @property {number} weight
 * @property {boolean} isWait
 */

/** A sample lasts until the next if that comes within so many times the length of a point. */
const JITTER = 1.5;
const MOST_BANDS = 32;

/** Each lane's samples in order of time, none overlapping. @param {Selection} selection */
function sliceLanes({ profile, excluded, lanes: chosen }) {
  const { timing, points, waits, stacks } = /** @type {Samples} */ (profile.samples);
  const lanes = timing.lanes.map(() => /** @type {Slice[]} */ ([]));
  const add = (/** @type {number} */ lane, /** @type {Slice} */ slice) => {
    if (!excluded[slice.stack] && (!chosen || chosen[lane])) lanes[lane].push(slice);
  };
  for (let stack = 0; stack < stacks; stack++) {
    for (let i = points.firsts[stack]; i < points.firsts[stack + 1]; i++) {
      const [from, count, weight] = [
        timing.start + points.ticks[i],
        points.counts[i],
        points.weights[i],
      ];
      const to = from + (timing.weighsTime ? weight / timing.tick : timing.interval);
      add(points.lanes[i], { stack, from, to, count, weight, isWait: false });
    }
  }
  for (const { stack, lane, time, weight } of waits) {
    const [from, to] = [time / timing.tick, (time + weight) / timing.tick];
    add(lane, { stack, from, to, count: 1, weight, isWait: true });
  }
  for (const slices of lanes) {
    slices.sort((a, b) => a.from - b.from || a.to - b.to || a.stack - b.stack);
    for (let i = 1; i < slices.length; i++) {
      const last = slices[i - 1];
      const reach = last.isWait
        ? last.to + JITTER * timing.interval
        : last.from + JITTER * (last.to - last.from);
      if (slices[i].from <= reach) last.to = slices[i].from;
    }
  }
  return lanes;
}

/** The samples of every thread, which serve the charts of all ranges. */
export class Threads {
  /** @param {Selection} selection */
  constructor(selection) {
    this.samples = /** @type {Samples} */ (selection.profile.samples);
    this.lanes = sliceLanes(selection);
  }

  /** The parts of a lane's slices that count in a range.
   * @param {number} lane @param {Range} range */
  clip(lane, range) {
    const { tick } = this.samples.timing;
    const parts = [];
    for (const slice of this.lanes[lane]) {
      if (slice.from >= range[1]) break;
      let { weight } = slice;
      if (slice.isWait) {
        const wait = { stack: 0, lane, time: Math.round(slice.from * tick), weight };
        weight = this.samples.overlap(wait, range);
      }
      if (slice.isWait ? weight <= 0 : slice.from < range[0]) continue;
      const from = Math.max(slice.from, range[0]);
      const to = Math.max(Math.min(slice.to, range[1]), from);
      parts.push(from === slice.from && to === slice.to ? slice : { ...slice, from, to, weight });
    }
    return parts;
  }

  /** The ranges in which a thread runs marked stacks without a break. @param {Uint8Array} marks */
  runsOf(marks) {
    /** @type {Range[]} */
    const runs = [];
    for (const slices of this.lanes) {
      let run = null;
      for (const { stack, from, to } of slices) {
        if (!marks[stack]) run = null;
        else if (run?.[1] === from) run[1] = to;
        else runs.push((run = /** @type {Range} */ ([from, to])));
      }
    }
    return runs.map(wholeTicks).sort((a, b) => a[0] - b[0]);
  }
}

/** @param {Range} range @returns {Range} */
function wholeTicks([from, to]) {
  const first = Math.floor(from + 1e-6);
  return [first, Math.max(Math.ceil(to - 1e-6), first + 1)];
}

export class Chart extends Scene {
  /**
   * @param {Selection} selection
   * @param {Threads} threads
   * @param {import("./reshape.js").Paths} paths
   * @param {boolean} fromLeaf
   */
  constructor(selection, threads, paths, fromLeaf) {
    const range = selection.range ?? threads.samples.whole;
    const busy = threads.lanes
      .map((_, lane) => ({ lane, slices: threads.clip(lane, range) }))
      .filter(({ slices }) => slices.length);
    const shown = busy.slice(0, MOST_BANDS);
    const most = shown.reduce((sum, { slices }) => sum + 2 * slices.length + 1, 0);
    super(selection, new Tree(most, most, paths.tiers), fromLeaf);
    this.samples = threads.samples;
    this.range = range;
    this.omitted = busy.length - shown.length;
    /** The lane of each band, by its root. @type {Map<number, number>} */
    this.lanes = new Map();
    /** A row of the columns is a slice, or the gap before one. */
    this.rows = 0;
    this.walk = {
      ...paths.walk(fromLeaf),
      start: new Int32Array(most),
      length: new Int32Array(most),
    };
    const [count, weight, width, running, none] = [0, 1, 2, 3, 4].map(() => new Float64Array(most));
    this.columns = { count, weight, countBefore: none, weightBefore: none, width, running };
    const stacks = paths.walk(fromLeaf);
    for (const { lane, slices } of shown) this.addBand(lane, this.addRows(slices, stacks), paths);
    this.tree.finish().weigh(this.columns);
  }

  /** @param {Slice[]} slices @param {import("./reshape.js").Walk} stacks */
  addRows(slices, stacks) {
    const { columns, walk } = this;
    const first = this.rows;
    let time = this.range[0];
    for (const { stack, from, to, count, weight } of slices) {
      if (from > time) columns.width[this.rows++] = from - time;
      const row = this.rows++;
      walk.start[row] = stacks.start[stack];
      walk.length[row] = stacks.length[stack];
      columns.count[row] = count;
      columns.weight[row] = weight;
      columns.width[row] = to - from;
      columns.running[row] = this.selection.isWaiting(stack) ? 0 : to - from;
      time = to;
    }
    columns.width[this.rows++] = this.range[1] - time;
    return new Int32Array(this.rows - first).map((_, i) => first + i);
  }

  /** @param {number} lane @param {Int32Array} rows @param {import("./reshape.js").Paths} paths */
  addBand(lane, rows, paths) {
    const { minWidth, minIsPercent } = this.profile.style;
    const { width } = this.columns;
    // A frame that no screen would show is not made: there may be millions.
    const least = ((this.range[1] - this.range[0]) * minWidth) / (minIsPercent ? 100 : 4000);
    /** @type {import("./reshape.js").Arrange} */
    const wideEnough = (order, keys, first, end) => {
      const parts = inOrder(order, keys, first, end);
      for (const part of parts) {
        let sum = 0;
        for (let i = part.first; i < part.end && sum < least; i++) sum += width[order[i]];
        if (sum < least) part.name = ENDED;
      }
      return parts;
    };
    this.lanes.set(this.tree.open(0), lane);
    paths.grow(this.tree, rows, this.walk, wideEnough);
    this.tree.closeTo(0);
  }

  get bands() {
    const roots = [...this.lanes.keys()];
    return roots.map((root, i) => ({
      root,
      zoom: root,
      firstDepth: 1,
      isMirrored: false,
      gap: i && 1,
    }));
  }

  /** @param {number} frame */
  nameOf(frame) {
    const lane = this.lanes.get(frame);
    if (lane === undefined) return super.nameOf(frame);
    const { name, id } = this.samples.timing.lanes[lane];
    return ["thread", id, name].filter((part) => part !== undefined && part !== "").join(" ");
  }

  /** As the address has it. @param {number} root Of a band. */
  threadOf(root) {
    return this.samples.nameLane(this.lanes.get(root) ?? 0);
  }

  /** @param {number} frame */
  weightOf(frame) {
    return frame ? super.weightOf(frame) : this.selection.whole;
  }

  /** @param {number} frame */
  selfOf(frame) {
    const { tree, walk, columns } = this;
    const level = tree.depth[frame] - 1;
    if (this.fromLeaf && level > 0) return level === 1 ? this.weightOf(frame) : 0;
    const own = tree.sourcesOf(frame).filter((row) => walk.length[row] === level);
    return own.reduce((sum, row) => sum + columns.weight[row], 0);
  }

  /** @param {number} frame */
  describe(frame) {
    if (frame) return super.describe(frame);
    const { count, whole } = this.selection;
    return this.describeAmounts({ count, weight: whole, countBefore: 0, weightBefore: 0 }, "");
  }

  /** When a frame ran. @param {number} frame */
  rangeOf(frame) {
    const { tree } = this;
    const sums = tree.sums.width;
    const from = this.range[0] + sums[tree.first[frame]] - sums[tree.first[tree.pathTo(frame)[0]]];
    return wholeTicks([from, from + tree.total("width", frame)]);
  }
}
