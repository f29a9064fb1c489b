// One function between its merged callees and its merged callers. Each stack that holds it is cut
// at its outermost frame of it, so each counts once, and recursion shows among the callees.
import { Scene } from "./scene.js";
import { Tree } from "./tree.js";

export class Sandwich extends Scene {
  /**
   * @param {Scene} graph Its zoom says which stacks to look at.
   * @param {import("./reshape.js").Paths} paths
   * @param {Uint8Array} marks The function's names.
   * @param {import("./reshape.js").Arrange} arrange
   */
  constructor(graph, paths, marks, arrange) {
    const columns = /** @type {import("./tree.js").Columns} */ (graph.tree.columns);
    const levels = new Int32Array(paths.start.length);
    const stacks = graph.tree
      .sourcesOf(graph.zoom)
      .filter((stack) => columns.width[stack] + columns.weightBefore[stack] > 0)
      .filter((stack) => (levels[stack] = paths.find(stack, marks)) >= 0);
    const start = paths.start.map((at, stack) => at + levels[stack]);
    const inwards = paths.length.map((length, stack) => length - levels[stack]);
    const outwards = levels.map((level) => level + 1);
    const tree = new Tree(4 * stacks.length, 2 * stacks.length, paths.tiers);
    /** Functions of one name and several kinds are one frame here. @type {typeof arrange} */
    const merging = (order, keys, first, end) =>
      tree.top ? arrange(order, keys, first, end) : [{ first, end, name: marks.indexOf(1) }];
    if (stacks.length) {
      paths.grow(tree, stacks.slice(), { start, length: inwards, step: 1 }, merging);
      paths.grow(tree, stacks.slice(), { start, length: outwards, step: -1 }, merging);
    }
    super(graph.selection, tree.finish().weigh(columns), false);
    this.isEmpty = !stacks.length;
    this.zoom = 1;
    this.zoomWord = "the function";
    /** The function again, as the root of its callers. It is not drawn. */
    this.callers = tree.after[1];
    /** The names that the middle frame stands for. */
    this.namesakes = new Set(stacks.map((stack) => paths.names[start[stack]]));
    if (this.namesakes.size === 1) tree.name[1] = paths.names[start[stacks[0]]];
  }

  get bands() {
    return [
      { root: this.callers, zoom: this.callers, firstDepth: 2, isMirrored: true, gap: 0.25 },
      { root: 1, zoom: 1, firstDepth: 1, isMirrored: false, gap: 0 },
    ];
  }

  isCaller() {
    return false;
  }

  /** @param {number} frame */
  tiersOf(frame) {
    const isMixed = frame === 1 && this.namesakes.size > 1;
    return isMixed ? [{ name: this.tree.name[1], share: 1 }] : super.tiersOf(frame);
  }

  /** @param {number} frame */
  partOfBase(frame) {
    return this.weightOf(frame);
  }

  /** A caller's own time is elsewhere. @param {number} frame */
  describe(frame) {
    const text = frame > this.callers ? this.describeFrames([frame], "") : super.describe(frame);
    return frame === this.zoom ? text.replace(`, 100.00% of ${this.zoomWord}`, "") : text;
  }
}
