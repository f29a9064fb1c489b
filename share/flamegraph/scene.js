// A scene is a tree as it is drawn: which of its frames fill the width, and what each amounts to.
// This one is the flame graph itself. sandwich.js and chart.js have the others.
import { formatChange, formatPercent, formatTally, percentOf } from "./format.js";

/**
 * @typedef {object} Band Frames that are drawn together, in rows.
 * @property {number} root The frame that holds them.
 * @property {number} zoom The frame that fills the width.
 * @property {number} firstDepth Of its first row.
 * @property {boolean} isMirrored It grows against the direction of the graph.
 * @property {number} gap Rows that are left empty at its root.
 *
 * @typedef {Record<"count" | "weight" | "countBefore" | "weightBefore", number>} Amounts
 * @typedef {{name: number, share: number}} Tier
 */

export class Scene {
  /**
   * @param {import("./selection.js").Selection} selection
   * @param {import("./tree.js").Tree} tree
   * @param {boolean} fromLeaf
   */
  constructor(selection, tree, fromLeaf) {
    this.profile = selection.profile;
    this.selection = selection;
    this.tree = tree;
    this.fromLeaf = fromLeaf;
    /** The frame that the status line shows, if no other is pointed at. */
    this.zoom = 0;
    this.zoomWord = "zoom";
  }

  /** From the graph's root outwards. @returns {Band[]} */
  get bands() {
    return [{ root: 0, zoom: this.zoom, firstDepth: 0, isMirrored: false, gap: 0 }];
  }

  /** Whether a frame only leads to what is looked at. @param {number} frame */
  isCaller(frame) {
    return frame < this.zoom;
  }

  /** The frame whose numbers stand beside those of the whole, or 0. */
  get base() {
    return this.zoom;
  }

  /** @param {number} frame */
  nameOf(frame) {
    return this.profile.names.texts[this.tree.name[frame]];
  }

  /** The root takes up what --total adds. @param {number} frame */
  widthOf(frame) {
    const { whole, weight } = this.selection;
    return this.tree.total("width", frame) + (frame ? 0 : whole - weight);
  }

  /** @param {number} frame */
  weightOf(frame) {
    const { whole, weight } = this.selection;
    return this.tree.total("weight", frame) + (frame ? 0 : whole - weight);
  }

  /** @param {number} frame */
  weightBeforeOf(frame) {
    const { wholeBefore, weightBefore } = this.selection;
    return this.tree.total("weightBefore", frame) + (frame ? 0 : wholeBefore - weightBefore);
  }

  /** @param {number} frame */
  selfOf(frame) {
    const { tree } = this;
    const total = tree.total("weight", frame);
    // Merged from the leaf, all the time is spent in the first row; the rest are callers.
    if (this.fromLeaf && frame) return tree.depth[frame] === 1 ? total : 0;
    return tree.children(frame).reduce((self, child) => self - tree.total("weight", child), total);
  }

  /** By how many points a share grew. @param {number} weight @param {number} weightBefore */
  change(weight, weightBefore) {
    const { whole, wholeBefore } = this.selection;
    const base = this.profile.isAbsolute ? wholeBefore : whole;
    return percentOf(weight, base) - percentOf(weightBefore, wholeBefore);
  }

  /** @param {number} frame */
  changeOf(frame) {
    return this.change(this.weightOf(frame), this.weightBeforeOf(frame));
  }

  /** Whether over nine tenths of it is spent off the CPU. @param {number} frame */
  waits(frame) {
    const { tree, profile } = this;
    return (
      this.selection.hasWaiting &&
      10 * tree.total("running", frame) < tree.total("width", frame) &&
      !profile.colors.categories[profile.names.categories[tree.name[frame]]].isNote
    );
  }

  /** The tiers in which a frame ran. There is at least one. @param {number} frame */
  tiersOf(frame) {
    const name = this.tree.name[frame];
    const count = this.profile.names.tiers[name];
    const total = count > 1 ? this.tree.total("weight", frame) : 0;
    if (!total) return [{ name, share: 1 }];
    return this.tree
      .weighTiers(frame, count)
      .map((weight, tier) => ({ name: name + tier, share: weight / total }))
      .filter(({ share }) => share > 0);
  }

  /** "75.00% inlined, 25.00% interpreted", or the only kind. @param {Tier[]} tiers */
  describeTiers(tiers) {
    const { names, colors } = this.profile;
    return tiers
      .map(({ name, share }) => {
        const kind = colors.categories[names.categories[name]].name;
        return tiers.length > 1 ? `${formatPercent(100 * share)} ${kind}` : kind;
      })
      .join(", ");
  }

  /** @param {Amounts} amounts @param {string} detail Follows their share of the whole. */
  describeAmounts({ count, weight, countBefore, weightBefore }, detail) {
    const { whole, wholeBefore, isDiff } = this.selection;
    const now = this.describeShare(count, weight, whole) + detail;
    if (!isDiff) return now;
    const before = this.describeShare(countBefore, weightBefore, wholeBefore);
    return `${now}; before ${before}; ${formatChange(this.change(weight, weightBefore))}`;
  }

  /** @param {number} count @param {number} weight @param {number} whole */
  describeShare(count, weight, whole) {
    const tally = formatTally(this.profile.measure, count, weight);
    return `${tally}, ${formatPercent(percentOf(weight, whole))}`;
  }

  /**
   * What frames amount to, of which none holds another.
   * @param {number[]} frames @param {string} detail
   */
  describeFrames(frames, detail) {
    const { tree, base } = this;
    const amounts = { count: 0, weight: 0, countBefore: 0, weightBefore: 0 };
    let zoomed = 0;
    for (const frame of frames) {
      amounts.count += tree.total("count", frame);
      amounts.weight += this.weightOf(frame);
      amounts.countBefore += tree.total("countBefore", frame);
      amounts.weightBefore += this.weightBeforeOf(frame);
      zoomed += this.partOfBase(frame);
    }
    if (!base) return this.describeAmounts(amounts, detail);
    const share = formatPercent(percentOf(zoomed, this.weightOf(base)));
    return this.describeAmounts(amounts, `${detail}, ${share} of ${this.zoomWord}`);
  }

  /** @param {number} frame */
  partOfBase(frame) {
    const { tree, base } = this;
    if (tree.holds(base, frame)) return this.weightOf(frame);
    return tree.holds(frame, base) ? this.weightOf(base) : 0;
  }

  /** @param {number} frame */
  describe(frame) {
    const self = formatPercent(percentOf(this.selfOf(frame), this.selection.whole));
    return this.describeFrames([frame], `, self ${self}`);
  }
}
