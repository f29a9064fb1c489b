// Reads the profile that lib/export/svg/payload.c packed into the file.
import { Samples } from "./samples.js";
import { Tree } from "./tree.js";

/**
 * @typedef {object} Style
 * @property {number} width 0 to follow the window.
 * @property {number} rowHeight
 * @property {number} fontSize
 * @property {number} fontWidth 0 to measure the font.
 * @property {number} minWidth
 * @property {boolean} minIsPercent
 * @property {boolean} inverted
 * @property {boolean} reverse
 * @property {boolean} byWidth
 * @property {string} nameType
 *
 * @typedef {object} Colors
 * @property {boolean} showsKind
 * @property {number} offCpu The category of waiting.
 * @property {number} label The category of what is not code.
 * @property {{name: string, color: number, isNote: boolean}[]} categories
 * @property {number[]} changes From the most lost to the most gained.
 *
 * @typedef {{name: number, title?: string, href?: string, attributes: string[][]}} Decoration
 *
 * @typedef {object} Names
 * @property {string[]} texts
 * @property {string[]} briefs Without template arguments; empty where that is the text.
 * @property {Int32Array} categories
 * @property {Int32Array} tiers How many names, from this one on, are drawn as this one.
 * @property {Int32Array} colors
 * @property {Int32Array} cuts Two for each brief: where its last two parts start, and its last.
 *
 * @typedef {object} Header
 * @property {number} stacks
 * @property {boolean} isDiff
 * @property {boolean} isAbsolute Changes are in points of the weight before.
 * @property {boolean} isChart
 * @property {number} total That of --total, or 0.
 * @property {number} tierChanges
 * @property {import("./samples.js").Timing | null} timing
 * @property {import("./format.js").Measure} measure
 * @property {Style} style
 * @property {Colors} colors
 * @property {Decoration[]} decorations
 * @property {Names} names
 *
 * @typedef {object} Stacks
 * @property {Tree} tree From the root, with nothing hidden.
 * @property {Record<"count" | "weight", Float64Array>} now
 * @property {Record<"count" | "weight", Float64Array> | null} before Null unless it is a diff.
 * @property {Samples | null} samples Null without times.
 *
 * @typedef {Header & Stacks & {none: Float64Array}} Profile `none` has a 0 for each stack.
 */

class Reader {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  /** The text up to the next NUL. */
  text() {
    const start = this.at;
    this.at = this.bytes.indexOf(0, start) + 1;
    return new TextDecoder().decode(this.bytes.subarray(start, this.at - 1));
  }

  next() {
    if (this.bytes[this.at] < 128) return this.bytes[this.at++];
    let value = 0;
    for (let scale = 1; this.at < this.bytes.length; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw new Error("the embedded profile is cut short");
  }

  /** @param {number} count */
  integers(count) {
    const values = new Int32Array(count);
    for (let i = 0; i < count; i++) values[i] = this.next();
    return values;
  }

  /** @param {number} count */
  tallies(count) {
    const values = new Float64Array(count);
    const divisor = this.next();
    for (let i = 0; divisor && i < count; i++) values[i] = divisor * this.next();
    return values;
  }
}

/** @param {Float64Array | Int32Array} values */
export function sumOf(values) {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i];
  return sum;
}

/** @param {Reader} reader @returns {Names} */
function readNames(reader) {
  const texts = reader.text().split("\n");
  const briefs = texts.splice(texts.length / 2);
  const [categories, tiers, colors, cuts] = [1, 1, 1, 2].map((each) =>
    reader.integers(each * texts.length),
  );
  return { texts, briefs, categories, tiers, colors, cuts };
}

/** @param {Header} header @param {Reader} reader */
function readTree(header, reader) {
  const dropped = reader.integers(header.stacks);
  const added = reader.integers(header.stacks);
  const places = reader.integers(sumOf(added));
  const callees = header.names.texts.map(() => /** @type {number[]} */ ([]));
  const tree = new Tree(places.length, header.stacks, new Uint8Array());
  for (let stack = 0, start = 0; stack < header.stacks; stack++) {
    tree.closeTo(tree.depth[tree.top] - dropped[stack]);
    for (let left = added[stack]; left > 0; left--) {
      const known = callees[tree.name[tree.top]];
      tree.open(known[(places[tree.frames - 1] || known.push(reader.next())) - 1]);
    }
    tree.addStack(stack, start - 1, 1);
    start += tree.depth[tree.top];
  }
  if (header.tierChanges) tree.tiers = readTiers(reader, header.tierChanges, tree, added);
  return tree.finish();
}

/** @param {Reader} reader @param {number} count @param {Tree} tree @param {Int32Array} added */
function readTiers(reader, count, { origin, depth, leaf, stacks }, added) {
  const tiers = new Uint8Array(origin[stacks - 1] + 1 + depth[leaf[stacks - 1]]);
  for (let i = 0, at = 0, filled = 0; i <= count; i++) {
    const change = i < count ? reader.next() : 4 * tiers.length;
    at += Math.floor(change / 4);
    for (; filled < stacks && origin[filled] < at; filled++) {
      const from = filled ? origin[filled - 1] + 1 : 0;
      tiers.copyWithin(origin[filled] + 1, from, from + depth[leaf[filled]] - added[filled]);
    }
    if (i < count) tiers[at] = change % 4;
  }
  return tiers;
}

/** @param {Reader} reader @param {number} stacks @param {number} period */
function readPoints(reader, stacks, period) {
  const firsts = new Int32Array(stacks + 1);
  for (let stack = 0; stack < stacks; stack++) firsts[stack + 1] = firsts[stack] + reader.next();
  const [ticks, lanes, counts] = [0, 1, 2].map(() => reader.integers(firsts[stacks]));
  const weights = new Float64Array(ticks.length);
  for (let stack = 0, lane = 0; stack < stacks; stack++) {
    for (let i = firsts[stack], tick = 0; i < firsts[stack + 1]; i++) {
      const excess = reader.next();
      ticks[i] = tick += ticks[i];
      lanes[i] = lane = lanes[i] ? lanes[i] - 1 : lane;
      weights[i] = counts[i] * period + (excess % 2 ? (1 - excess) / 2 : excess / 2);
    }
  }
  return { firsts, ticks, lanes, counts, weights };
}

/** @param {Reader} reader @param {number} count */
function readWaits(reader, count) {
  const waits = Array.from({ length: count }, () => ({ stack: 0, lane: 0, time: 0, weight: 0 }));
  for (const field of /** @type {const} */ (["stack", "lane", "time", "weight"])) {
    for (const wait of waits) wait[field] = reader.next();
  }
  for (let i = 1; i < count; i++) {
    if (!waits[i].stack) waits[i].time += waits[i - 1].time;
    waits[i].stack += waits[i - 1].stack;
  }
  return waits;
}

/** @param {Header} header @param {Reader} reader @returns {Stacks} */
function readStacks(header, reader) {
  const { stacks, timing } = header;
  const tree = readTree(header, reader);
  if (timing) {
    const points = readPoints(reader, stacks, timing.period);
    const samples = new Samples(timing, points, readWaits(reader, timing.waits));
    return { tree, now: samples.sum([samples.whole], null), before: null, samples };
  }
  const [now, before] = [0, 1].map(() => ({
    count: reader.tallies(stacks),
    weight: reader.tallies(stacks),
  }));
  return { tree, now, before: header.isDiff ? before : null, samples: null };
}

/** @param {string} base64 @returns {Promise<Profile>} */
export async function decodeProfile(base64) {
  const binary = atob(base64);
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) packed[i] = binary.charCodeAt(i);
  const stream = new Response(packed).body?.pipeThrough(new DecompressionStream("deflate"));
  const reader = new Reader(new Uint8Array(await new Response(stream).arrayBuffer()));
  const header = { ...JSON.parse(reader.text()), names: readNames(reader) };
  return { ...header, ...readStacks(header, reader), none: new Float64Array(header.stacks) };
}
