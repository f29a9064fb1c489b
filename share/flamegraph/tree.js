// The call tree, in flat arrays and without recursion.
//
// Stacks stand in a row from left to right, and a frame is a run of neighbours that agree up to its
// depth, so each amount of a frame is the difference of two running sums. Frames are numbered in
// preorder from the root, which is 0.

/** @typedef {"count" | "weight" | "countBefore" | "weightBefore" | "width" | "running"} Column */
/** @typedef {Record<Column, Float64Array>} Columns */

const FRAME_FIELDS = /** @type {const} */ (["name", "parent", "depth", "after", "first", "end"]);

/** @param {Float64Array} values @param {Int32Array} order @param {Float64Array} sums */
function addUp(values, order, sums) {
  for (let i = 1; i < sums.length; i++) sums[i] = sums[i - 1] + values[order[i - 1]];
}

export class Tree {
  /**
   * @param {number} frames How many to make room for at first.
   * @param {number} stacks How many there will be at most.
   * @param {Uint8Array} tiers Of the frames of all stacks; see Paths.
   */
  constructor(frames, stacks, tiers) {
    this.name = new Int32Array(frames + 1);
    this.parent = new Int32Array(frames + 1);
    this.depth = new Int32Array(frames + 1);
    /** The frame that follows all of a frame's descendants. */
    this.after = new Int32Array(frames + 1);
    /** A frame's stacks run from first up to, but without, end. */
    this.first = new Int32Array(frames + 1);
    this.end = new Int32Array(frames + 1);
    /** For each stack, the frame in which it ends and its row in the columns. */
    this.leaf = new Int32Array(stacks);
    this.source = new Int32Array(stacks);
    /** A stack's tier at a depth is tiers[origin + step * depth]. */
    this.tiers = tiers;
    this.origin = new Int32Array(stacks);
    this.step = new Int8Array(stacks);
    this.sums = /** @type {Columns} */ ({});
    /** @type {Float64Array[]} */
    this.buffers = [];
    /** What the sums are sums of. @type {Columns | null} */
    this.columns = null;
    this.frames = 1;
    this.stacks = 0;
    /** While building, the innermost frame that is still open. */
    this.top = 0;
  }

  /** @param {number} name */
  open(name) {
    const frame = this.frames++;
    if (frame === this.name.length) this.enlarge();
    this.name[frame] = name;
    this.parent[frame] = this.top;
    this.depth[frame] = this.depth[this.top] + 1;
    this.first[frame] = this.stacks;
    this.top = frame;
    return frame;
  }

  enlarge() {
    for (const field of FRAME_FIELDS) {
      const larger = new Int32Array(2 * this[field].length);
      larger.set(this[field]);
      this[field] = larger;
    }
  }

  /** Closes the open frames that are deeper than `depth`. @param {number} depth */
  closeTo(depth) {
    for (let count = this.depth[this.top] - depth; count > 0; count--) {
      this.after[this.top] = this.frames;
      this.end[this.top] = this.stacks;
      this.top = this.parent[this.top];
    }
  }

  /** Adds the stack of the open frames.
   * @param {number} source @param {number} origin @param {number} step */
  addStack(source, origin, step) {
    this.leaf[this.stacks] = this.top;
    this.origin[this.stacks] = origin;
    this.step[this.stacks] = step;
    this.source[this.stacks++] = source;
  }

  finish() {
    this.closeTo(-1);
    return this;
  }

  /** Gives the stacks their amounts, in place of any that they had. @param {Columns} columns */
  weigh(columns) {
    if (columns === this.columns) return this;
    // Outside a diff most columns are one and the same, and are added up once.
    const distinct = [...new Set(Object.values(columns))];
    const old = [...new Set(Object.values(this.columns ?? {}))];
    distinct.forEach((values, i) => {
      this.buffers[i] ??= new Float64Array(this.stacks + 1);
      if (values !== old[i]) addUp(values, this.source, this.buffers[i]);
    });
    for (const key of /** @type {Column[]} */ (Object.keys(columns))) {
      this.sums[key] = this.buffers[distinct.indexOf(columns[key])];
    }
    this.columns = columns;
    return this;
  }

  /** @param {Column} column @param {number} frame */
  total(column, frame) {
    const sums = this.sums[column];
    return sums[this.end[frame]] - sums[this.first[frame]];
  }

  /** The weight that a frame has in each of its name's tiers.
   * @param {number} frame @param {number} count */
  weighTiers(frame, count) {
    const { tiers, origin, step } = this;
    const sums = this.sums.weight;
    const depth = this.depth[frame];
    const weights = new Array(count).fill(0);
    for (let i = this.first[frame]; i < this.end[frame]; i++) {
      if (sums[i + 1] > sums[i])
        weights[tiers[origin[i] + step[i] * depth]] += sums[i + 1] - sums[i];
    }
    return weights;
  }

  /** The rows of a frame's stacks in the columns. @param {number} frame */
  sourcesOf(frame) {
    return this.source.subarray(this.first[frame], this.end[frame]);
  }

  /** @param {number} frame */
  children(frame) {
    const children = [];
    for (let child = frame + 1; child < this.after[frame]; child = this.after[child]) {
      children.push(child);
    }
    return children;
  }

  /** A frame's ancestors from the first row on, and the frame. @param {number} frame */
  pathTo(frame) {
    const path = [];
    for (; frame; frame = this.parent[frame]) path.push(frame);
    return path.reverse();
  }

  /** Whether `frame` is `ancestor` or one of its descendants.
   * @param {number} ancestor @param {number} frame */
  holds(ancestor, frame) {
    return ancestor <= frame && frame < this.after[ancestor];
  }

  /** The frames that have a marked name, from left to right. @param {Uint8Array} marks */
  marked(marks) {
    const found = [];
    for (let frame = 1; frame < this.frames; frame++)
      if (marks[this.name[frame]]) found.push(frame);
    return found;
  }

  /** The frames that have a marked name and no ancestor that has one. @param {Uint8Array} marks */
  outermost(marks) {
    const found = [];
    for (let frame = 1; frame < this.frames;) {
      if (marks[this.name[frame]]) {
        found.push(frame);
        frame = this.after[frame];
      } else {
        frame++;
      }
    }
    return found;
  }

  /** By source, whether a stack runs through one of `frames`. @param {number[]} frames */
  markStacks(frames) {
    const marks = new Uint8Array(this.stacks);
    for (const frame of frames) {
      for (let i = this.first[frame]; i < this.end[frame]; i++) marks[this.source[i]] = 1;
    }
    return marks;
  }
}
