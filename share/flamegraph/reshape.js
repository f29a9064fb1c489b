// Builds the tree again: merged from the leaf, sorted otherwise, or with frames taken out.
import { Tree } from "./tree.js";

/** @typedef {import("./decode.js").Profile} Profile */

/**
 * @typedef {object} Shape
 * @property {boolean} reverse
 * @property {boolean} byWidth
 * @property {string[]} hide Names whose frames are taken out of their stacks.
 * @property {string[]} exclude Names whose stacks are taken out.
 */

/** Every stack's names, from the root of the tree to be, one stack after another. */
class Paths {
  /** @param {Profile} profile @param {Shape} shape */
  constructor({ tree, names }, shape) {
    const hidden = Uint8Array.from(names.texts, (text) => Number(shape.hide.includes(text)));
    const excluded = Uint8Array.from(names.texts, (text) => Number(shape.exclude.includes(text)));
    this.names = new Int32Array(tree.leaf.reduce((sum, leaf) => sum + tree.depth[leaf], 0));
    this.starts = new Int32Array(tree.stacks + 1);
    /** The stacks that remain. @type {number[]} */
    this.stacks = [];
    for (let stack = 0; stack < tree.stacks; stack++) {
      const start = this.starts[stack];
      let end = start;
      let frame = tree.leaf[stack];
      for (; frame && !excluded[tree.name[frame]]; frame = tree.parent[frame]) {
        if (!hidden[tree.name[frame]]) this.names[end++] = tree.name[frame];
      }
      if (!shape.reverse) this.names.subarray(start, end).reverse();
      if (!frame) this.stacks.push(stack);
      this.starts[stack + 1] = end;
    }
  }

  /** @param {number} stack */
  depth(stack) {
    return this.starts[stack + 1] - this.starts[stack];
  }

  /** How many frames two stacks share. @param {number} a @param {number} b */
  shared(a, b) {
    const { names, starts } = this;
    const limit = Math.min(this.depth(a), this.depth(b));
    let level = 0;
    while (level < limit && names[starts[a] + level] === names[starts[b] + level]) level++;
    return level;
  }

  /** By name, with a stack after those that go on from it. @param {number} a @param {number} b */
  compare(a, b) {
    const level = this.shared(a, b);
    if (level === this.depth(a) || level === this.depth(b)) return this.depth(b) - this.depth(a);
    return this.names[this.starts[a] + level] - this.names[this.starts[b] + level];
  }

  /** @param {number[]} order @param {import("./tree.js").Columns} columns */
  toTree(order, columns) {
    const levels = order.map((stack, i) => (i ? this.shared(order[i - 1], stack) : 0));
    const frames = order.reduce((sum, stack, i) => sum + this.depth(stack) - levels[i], 0);
    const tree = new Tree(frames, order.length);
    order.forEach((stack, i) => {
      tree.close(tree.depth[tree.top] - levels[i]);
      for (let at = this.starts[stack] + levels[i]; at < this.starts[stack + 1]; at++) {
        tree.open(this.names[at]);
      }
      tree.addStack(stack);
    });
    return tree.finish(columns);
  }
}

/** The stacks of a tree that is sorted by name, with wider frames first. @param {Tree} tree */
function orderByWidth(tree) {
  const order = new Array(tree.stacks);
  const offsets = new Int32Array(tree.frames);
  for (let frame = 0; frame < tree.frames; frame++) {
    const children = tree.children(frame);
    children.sort((a, b) => tree.total("width", b) - tree.total("width", a));
    let offset = offsets[frame];
    for (const child of children) {
      offsets[child] = offset;
      offset += tree.end[child] - tree.first[child];
    }
    const ownFrom = tree.first[frame] + offset - offsets[frame];
    for (let stack = ownFrom; stack < tree.end[frame]; stack++) {
      order[offset++] = tree.source[stack];
    }
  }
  return order;
}

/** @param {Profile} profile @param {Shape} shape */
export function reshape(profile, shape) {
  const isWhole = !shape.hide.length && !shape.exclude.length;
  if (isWhole && !shape.reverse && shape.byWidth === profile.style.byWidth) return profile.tree;
  const paths = new Paths(profile, shape);
  if (profile.isChart) return paths.toTree(paths.stacks, profile.columns);
  paths.stacks.sort((a, b) => paths.compare(a, b));
  const tree = paths.toTree(paths.stacks, profile.columns);
  return shape.byWidth ? paths.toTree(orderByWidth(tree), profile.columns) : tree;
}
