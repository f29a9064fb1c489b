// How the weight is spread over time, in layers of one colour each.
// A sample is spread over the time until the next one is due, so steady work looks level.
import { blend, MATCH_COLOR } from "./colors.js";

/**
 * @typedef {import("./samples.js").Range} Range
 * @typedef {import("./samples.js").Samples} Samples
 *
 * @typedef {{isDark: boolean, paper: number, burst: number}} Theme
 *
 * @typedef {object} Layer
 * @property {number} color
 * @property {number} heat Its colour in the heat map, where a mix of all kinds would be mud.
 * @property {boolean} isStriking A match or a burst.
 * @property {boolean} isBurst
 * @property {boolean} isWaiting
 */

const HEAT_COLOR = 0xf59438;
/** The layer of a stack that does not count. */
const NO_LAYER = 255;
const MATCH_LAYER = 0;
const BURST_LAYER = 1;
/** From here on there is a layer for each category, and then a dimmed one for each. */
const PLAIN_LAYERS = 2;

/** By stack, the category in which its time is spent.
 * @param {import("./decode.js").Profile} profile */
export function categorizeStacks({ tree, names, colors }) {
  const categoryAt = (/** @type {number} */ stack, /** @type {number} */ frame) => {
    const name = tree.name[frame];
    const tier = names.tiers[name] > 1 ? tree.tiers[tree.origin[stack] + tree.depth[frame]] : 0;
    return names.categories[name + tier];
  };
  const categories = new Uint8Array(tree.stacks);
  for (let stack = 0; stack < tree.stacks; stack++) {
    const leaf = tree.leaf[stack];
    const own = categoryAt(stack, leaf);
    // An allocated class or a field's value ends a stack, but is not where the time goes.
    const isNote = own === colors.label && tree.depth[leaf] > 1;
    categories[stack] = isNote ? categoryAt(stack, tree.parent[leaf]) : own;
  }
  return categories;
}

/** Sorts the stacks into layers. From the bottom: matches, bursts, the rest, and what is dimmed. */
export class Layers {
  /**
   * @param {import("./decode.js").Profile} profile
   * @param {Record<"categories" | "excluded", Uint8Array>} stacks
   * @param {Record<"matched" | "shown", Uint8Array | null>} marks By stack.
   */
  constructor({ colors, samples }, { categories, excluded }, { matched, shown }) {
    const kinds = colors.categories.length;
    this.categories = colors.categories;
    this.offCpu = colors.offCpu;
    this.isSearching = matched !== null;
    this.ofStack = categories.map((category) => PLAIN_LAYERS + category);
    for (const { first, end } of matched ? [] : (samples?.timing.bursts ?? [])) {
      this.ofStack.fill(BURST_LAYER, first, end);
    }
    const isUsed = new Uint8Array(NO_LAYER + 1);
    for (let stack = 0; stack < categories.length; stack++) {
      if (excluded[stack]) this.ofStack[stack] = NO_LAYER;
      else if (shown && !shown[stack])
        this.ofStack[stack] = PLAIN_LAYERS + kinds + categories[stack];
      else if (matched?.[stack]) this.ofStack[stack] = MATCH_LAYER;
      isUsed[this.ofStack[stack]] = 1;
    }
    /** The layers that have a stack. */
    this.used = [...isUsed.keys()].filter((layer) => isUsed[layer] && layer !== NO_LAYER);
    const places = isUsed.map((_, layer) => this.used.indexOf(layer));
    this.ofStack = this.ofStack.map((layer) => places[layer]);
    this.hasBursts = this.used.includes(BURST_LAYER);
  }

  /** @param {Theme} theme @returns {Layer[]} */
  looks({ paper, burst }) {
    return this.used.map((layer) => {
      if (layer < PLAIN_LAYERS) {
        const color = layer === MATCH_LAYER ? MATCH_COLOR : burst;
        const isBurst = layer === BURST_LAYER;
        return { color, heat: color, isStriking: true, isBurst, isWaiting: false };
      }
      const category = (layer - PLAIN_LAYERS) % this.categories.length;
      const own = this.categories[category].color;
      const dimming = layer - PLAIN_LAYERS > category ? 3 : this.isSearching ? 1 : 0;
      const [color, heat] = [own, category === this.offCpu ? own : HEAT_COLOR].map((plain) =>
        blend([plain, paper], [1, dimming]),
      );
      const isWaiting = category === this.offCpu;
      return { color, heat, isStriking: false, isBurst: false, isWaiting };
    });
  }
}

/** The weight in each of `cells` equal parts of a range, for each layer of each row. */
export class Density {
  /**
   * @param {Samples} samples @param {Layers} layers @param {Range} range @param {number} cells
   * @param {Int32Array} rowOfLane Negative for a lane that is left out.
   */
  constructor(samples, layers, range, cells, rowOfLane) {
    this.cells = cells;
    this.layers = layers.used.length;
    this.rows = rowOfLane.reduce((most, row) => Math.max(most, row + 1), 1);
    this.stride = cells + 2;
    /** While it is filled, each cell's difference from the one before. */
    this.values = new Float64Array(this.rows * this.layers * this.stride);
    const { timing, points } = samples;
    const { firsts, ticks, lanes, weights } = points;
    const scale = cells / (range[1] - range[0]);
    const length = Math.max(timing.interval, 1) * scale;
    const origin = range[0] - timing.start;
    for (let stack = 0; stack < samples.stacks; stack++) {
      const layer = layers.ofStack[stack];
      for (let i = firsts[stack]; layer !== NO_LAYER && i < firsts[stack + 1]; i++) {
        this.add(rowOfLane[lanes[i]], layer, (ticks[i] - origin) * scale, length, weights[i]);
      }
    }
    for (const { stack, lane, time, weight } of samples.waits) {
      const [from, lasts] = [time / timing.tick - range[0], weight / timing.tick];
      const layer = layers.ofStack[stack];
      if (layer !== NO_LAYER) this.add(rowOfLane[lane], layer, from * scale, lasts * scale, weight);
    }
    for (let start = 0; start < this.values.length; start += this.stride) this.integrate(start);
  }

  /** @param {number} row @param {number} layer
   * @param {number} from @param {number} length In cells. @param {number} weight */
  add(row, layer, from, length, weight) {
    const left = Math.max(from, 0);
    const right = Math.min(from + length, this.cells);
    if (row < 0 || left >= right) return;
    const { values } = this;
    const start = (row * this.layers + layer) * this.stride;
    const rate = weight / length;
    const first = Math.floor(left);
    const last = Math.floor(right);
    values[start + first] += rate * (first + 1 - left);
    values[start + first + 1] += rate * (left - first);
    values[start + last] -= rate * (last + 1 - right);
    values[start + last + 1] -= rate * (right - last);
  }

  /** @param {number} start */
  integrate(start) {
    const { values } = this;
    for (let at = start, sum = 0, most = 0; at < start + this.cells; at++) {
      sum += values[at];
      most = Math.max(most, sum);
      // What rounding leaves of a sum that is back at nothing must not show.
      values[at] = sum > most * 1e-9 ? sum : 0;
    }
  }

  /** @param {number} row @param {number} layer */
  cellsOf(row, layer) {
    const start = (row * this.layers + layer) * this.stride;
    return this.values.subarray(start, start + this.cells);
  }

  /** Of all layers together. @param {number} row */
  totals(row) {
    const totals = new Float64Array(this.cells);
    for (let layer = 0; layer < this.layers; layer++) {
      this.cellsOf(row, layer).forEach((value, cell) => (totals[cell] += value));
    }
    return totals;
  }
}
