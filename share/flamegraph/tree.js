// The call tree, in flat arrays and without recursion.
//
// Stacks stand in a row from left to right, and a frame is a run of neighbours that agree up to its
// depth, so each amount of a frame is the difference of two running sums. Frames are numbered in
// preorder from the root, which is 0.

/** @typedef {"count" | "weight" | "countBefore" | "weightBefore" | "width" | "running"} Column */
/** @typedef {Record<Column, Float64Array>} Columns */

export class Tree {
  /** Starts a tree with room for so many frames and stacks.
   * @param {number} frames @param {number} stacks */
  constructor(frames, stacks) {
    this.name = new Int32Array(frames + 1);
    this.parent = new Int32Array(frames + 1);
    this.depth = new Int32Array(frames + 1);
    /** The frame that follows all of a frame's descendants. */
    this.after = new Int32Array(frames + 1);
    /** A frame's stacks run from first up to, but without, end. */
    this.first = new Int32Array(frames + 1);
    this.end = new Int32Array(frames + 1);
    /** For each stack, the frame in which it ends and its row in the profile's columns. */
    this.leaf = new Int32Array(stacks);
    this.source = new Int32Array(stacks);
    this.sums = /** @type {Columns} */ ({});
    this.frames = 1;
    this.stacks = 0;
    /** While building, the innermost frame that is still open. */
    this.top = 0;
  }

  /** @param {number} name */
  open(name) {
    const frame = this.frames++;
    this.name[frame] = name;
    this.parent[frame] = this.top;
    this.depth[frame] = this.depth[this.top] + 1;
    this.first[frame] = this.stacks;
    this.top = frame;
  }

  /** @param {number} count */
  close(count) {
    for (; count > 0; count--) {
      this.after[this.top] = this.frames;
      this.end[this.top] = this.stacks;
      this.top = this.parent[this.top];
    }
  }

  /** Adds the stack of the open frames. @param {number} source */
  addStack(source) {
    this.leaf[this.stacks] = this.top;
    this.source[this.stacks++] = source;
  }

  /** @param {Columns} columns */
  finish(columns) {
    this.close(this.depth[this.top] + 1);
    for (const [key, values] of Object.entries(columns)) {
      const sums = new Float64Array(this.stacks + 1);
      for (let i = 0; i < this.stacks; i++) sums[i + 1] = sums[i] + values[this.source[i]];
      this.sums[/** @type {Column} */ (key)] = sums;
    }
    return this;
  }

  /** @param {Column} column @param {number} frame */
  total(column, frame) {
    const sums = this.sums[column];
    return sums[this.end[frame]] - sums[this.first[frame]];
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
}
