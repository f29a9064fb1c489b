// Builds trees out of stacks: merged from either end, in any order, or with frames taken out.
import { Tree } from "./tree.js";

/**
 * @typedef {object} Walk Which frames of each stack make a tree, by source.
 * @property {Int32Array} start Where in the paths the first of them is.
 * @property {Int32Array} length
 * @property {1 | -1} step
 *
 * @typedef {{first: number, end: number, name: number}} Part Stacks that share their next name.
 *
 * @callback Arrange Divides the stacks of a frame, from left to right.
 * @param {Int32Array} order Their sources, which it may reorder.
 * @param {Int32Array} keys Their next names.
 * @param {number} first @param {number} end
 * @returns {Part[]}
 */

/** Stands for the next name of a stack that has no more frames. */
export const ENDED = 2 ** 26 - 1;
/** A name and a source are sorted as one number. */
const SOURCES = 2 ** 27;

/** Every stack's names and tiers from the root, one stack after another. */
export class Paths {
  /** @param {Tree} tree The profile's. @param {Uint8Array} hidden By name. */
  constructor(tree, hidden) {
    const { stacks, depth, leaf, parent, name } = tree;
    const size = tree.origin[stacks - 1] + 1 + depth[leaf[stacks - 1]];
    const names = new Int32Array(size);
    const tiers = new Uint8Array(tree.tiers.length);
    this.start = new Int32Array(stacks);
    this.length = new Int32Array(stacks);
    for (let stack = 0; stack < stacks; stack++) {
      const origin = tree.origin[stack];
      const end = origin + 1 + depth[leaf[stack]];
      let at = end;
      for (let frame = leaf[stack]; frame; frame = parent[frame]) {
        if (hidden[name[frame]]) continue;
        names[--at] = name[frame];
        if (tiers.length) tiers[at] = tree.tiers[origin + depth[frame]];
      }
      this.start[stack] = at;
      this.length[stack] = end - at;
    }
    this.names = names;
    this.tiers = tiers;
  }

  /** Whole stacks. @param {boolean} fromLeaf @returns {Walk} */
  walk(fromLeaf) {
    const { start, length } = this;
    if (!fromLeaf) return { start, length, step: 1 };
    return { start: start.map((at, stack) => at + length[stack] - 1), length, step: -1 };
  }

  /** The level of a stack's outermost marked name, or -1.
   * @param {number} stack @param {Uint8Array} marks */
  find(stack, marks) {
    for (let level = 0; level < this.length[stack]; level++) {
      if (marks[this.names[this.start[stack] + level]]) return level;
    }
    return -1;
  }

  /**
   * Adds stacks to a tree, on its open frame.
   * @param {Tree} tree @param {Int32Array} order @param {Walk} walk @param {Arrange} arrange
   */
  grow(tree, order, { start, length, step }, arrange) {
    const base = tree.depth[tree.top];
    const keys = new Int32Array(order.length);
    const pending = [{ first: 0, end: order.length, name: -1, level: 0 }];
    for (let part; (part = pending.pop());) {
      const { first, end, name } = part;
      let { level } = part;
      tree.closeTo(base + level);
      if (name !== -1 && name !== ENDED) {
        tree.open(name);
        level++;
        // Most frames belong to one stack alone, which needs no arranging.
        for (; end - first === 1 && level < length[order[first]]; level++) {
          tree.open(this.names[start[order[first]] + step * level]);
        }
      }
      if (name === ENDED || (name !== -1 && end - first === 1)) {
        for (let i = first; i < end; i++) {
          tree.addStack(order[i], start[order[i]] - step * (base + 1), step);
        }
        continue;
      }
      for (let i = first; i < end; i++) {
        keys[i] = level < length[order[i]] ? this.names[start[order[i]] + step * level] : ENDED;
      }
      const parts = arrange(order, keys, first, end);
      for (let i = parts.length - 1; i >= 0; i--) {
        pending.push({ first: parts[i].first, end: parts[i].end, name: parts[i].name, level });
      }
    }
    tree.closeTo(base);
  }
}

/** Leaves the stacks in their order, so that only neighbours merge. @type {Arrange} */
export function inOrder(_order, keys, first, end) {
  const parts = [];
  for (let i = first + 1, from = first; i <= end; i++) {
    if (i < end && keys[i] === keys[from]) continue;
    parts.push({ first: from, end: i, name: keys[from] });
    from = i;
  }
  return parts;
}

/** @type {Arrange} */
export function byName(order, keys, first, end) {
  let sorted = first + 1;
  while (sorted < end && keys[sorted - 1] <= keys[sorted]) sorted++;
  if (sorted < end) {
    const pairs = new Float64Array(end - first);
    for (let i = first; i < end; i++) pairs[i - first] = keys[i] * SOURCES + order[i];
    pairs.sort();
    for (let i = first; i < end; i++) {
      keys[i] = pairs[i - first] / SOURCES;
      order[i] = pairs[i - first] - keys[i] * SOURCES;
    }
  }
  return inOrder(order, keys, first, end);
}

/** Wider frames come first. @param {Float64Array} widths By source. @returns {Arrange} */
export function byWidth(widths) {
  return (order, keys, first, end) => {
    const parts = byName(order, keys, first, end);
    if (parts.length === 1) return parts;
    const weighed = parts.map((part) => {
      let width = part.name === ENDED ? -1 : 0;
      for (let i = part.first; width >= 0 && i < part.end; i++) width += widths[order[i]];
      return { part, width };
    });
    return weighed.sort((a, b) => b.width - a.width).map(({ part }) => part);
  };
}

/** A tree of all stacks. @param {Paths} paths @param {boolean} fromLeaf @param {Arrange} arrange */
export function reshape(paths, fromLeaf, arrange) {
  const stacks = paths.start.length;
  const tree = new Tree(stacks, stacks, paths.tiers);
  const order = new Int32Array(stacks).map((_, stack) => stack);
  paths.grow(tree, order, paths.walk(fromLeaf), arrange);
  return tree.finish();
}
