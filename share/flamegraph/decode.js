// Reads the profile that lib/export/svg/payload.c packed into the file.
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
 * @property {{name: string, color: number, isNote: boolean}[]} categories
 * @property {number[]} changes From the most lost to the most gained.
 *
 * @typedef {{name: number, title?: string, href?: string, attributes: string[][]}} Decoration
 *
 * @typedef {object} Names
 * @property {string[]} texts
 * @property {string[]} briefs Without template arguments; empty where that is the text.
 * @property {Int32Array} categories
 * @property {Int32Array} colors
 * @property {Int32Array} cuts Two for each brief: where its last two parts start, and its last.
 *
 * @typedef {object} Header
 * @property {number} stacks
 * @property {boolean} isDiff
 * @property {boolean} isChart
 * @property {number} spare The weight that --total adds to the root.
 * @property {number} spareBefore
 * @property {import("./format.js").Measure} measure
 * @property {Style} style
 * @property {Colors} colors
 * @property {Decoration[]} decorations
 * @property {Names} names
 *
 * @typedef {object} Stacks
 * @property {Tree} tree From the root, with nothing hidden.
 * @property {import("./tree.js").Columns} columns
 * @property {number} whole What shares are shares of.
 * @property {number} wholeBefore
 *
 * @typedef {Header & Stacks} Profile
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
function sumOf(values) {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i];
  return sum;
}

/** @param {Reader} reader @returns {Names} */
function readNames(reader) {
  const texts = reader.text().split("\n");
  const briefs = texts.splice(texts.length / 2);
  const [categories, colors, cuts] = [1, 1, 2].map((each) => reader.integers(each * texts.length));
  return { texts, briefs, categories, colors, cuts };
}

/** @param {Header} header @param {Reader} reader */
function readTree(header, reader) {
  const dropped = reader.integers(header.stacks);
  const added = reader.integers(header.stacks);
  const places = reader.integers(sumOf(added));
  const callees = header.names.texts.map(() => /** @type {number[]} */ ([]));
  const tree = new Tree(places.length, header.stacks);
  for (let stack = 0; stack < header.stacks; stack++) {
    tree.close(dropped[stack]);
    for (let left = added[stack]; left > 0; left--) {
      const known = callees[tree.name[tree.top]];
      tree.open(known[(places[tree.frames - 1] || known.push(reader.next())) - 1]);
    }
    tree.addStack(stack);
  }
  return tree;
}

/** @param {Header} header @param {Reader} reader @returns {Stacks} */
function readStacks(header, reader) {
  const tree = readTree(header, reader);
  const [count, weight, countBefore, weightBefore] = [0, 1, 2, 3].map(() =>
    reader.tallies(header.stacks),
  );
  const whole = sumOf(weight) + header.spare;
  const wholeBefore = sumOf(weightBefore) + header.spareBefore;
  const scale = whole && wholeBefore ? whole / wholeBefore : 1;
  // A stack that disappeared keeps the share that it had.
  const width = weight.map((value, stack) => value || weightBefore[stack] * scale);
  const running = width.map((value, stack) =>
    header.names.categories[tree.name[tree.leaf[stack]]] === header.colors.offCpu ? 0 : value,
  );
  const columns = { count, weight, countBefore, weightBefore, width, running };
  return { tree: tree.finish(columns), columns, whole, wholeBefore };
}

/** @param {string} base64 @returns {Promise<Profile>} */
export async function decodeProfile(base64) {
  const binary = atob(base64);
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) packed[i] = binary.charCodeAt(i);
  const stream = new Response(packed).body?.pipeThrough(new DecompressionStream("deflate"));
  const reader = new Reader(new Uint8Array(await new Response(stream).arrayBuffer()));
  const header = { ...JSON.parse(reader.text()), names: readNames(reader) };
  return { ...header, ...readStacks(header, reader) };
}
