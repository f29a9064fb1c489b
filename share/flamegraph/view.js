// A profile as the state shows it: the tree, the zoom, the matches, and what they amount to.
import { formatChange, formatNumber, formatPercent, formatTally, percentOf } from "./format.js";
import { reshape } from "./reshape.js";

/** @typedef {import("./state.js").State} State */

export class View {
  /** @param {import("./decode.js").Profile} profile @param {State} state */
  constructor(profile, state) {
    this.profile = profile;
    this.state = state;
    this.tree = profile.tree;
    this.zoom = 0;
    /** By name, whether the search matches it. Null without a search. @type {Uint8Array | null} */
    this.marks = null;
    /** Widest first, and none within another, so that nothing counts twice. @type {number[]} */
    this.matches = [];
    this.searchError = "";
    this.shapeKey = "";
    this.searchKey = "";
    this.update(state);
  }

  /** @param {State} state */
  update(state) {
    const shapeKey = JSON.stringify([state.reverse, state.byWidth, state.hide, state.exclude]);
    const searchKey = JSON.stringify([shapeKey, state.search, state.ignoreCase]);
    if (shapeKey !== this.shapeKey) this.tree = reshape(this.profile, state);
    Object.assign(this, { state, shapeKey });
    if (searchKey !== this.searchKey) this.search();
    this.searchKey = searchKey;
    this.zoom = state.zoom === null ? 0 : (this.framesNamed(state.zoom)[state.nth - 1] ?? 0);
  }

  search() {
    Object.assign(this, { marks: null, matches: [], searchError: "" });
    if (!this.state.search) return;
    let pattern;
    try {
      pattern = new RegExp(this.state.search, this.state.ignoreCase ? "i" : "");
    } catch (error) {
      this.searchError = /** @type {Error} */ (error).message;
      return;
    }
    this.marks = this.markNames((text) => pattern.test(text));
    const { tree } = this;
    this.matches = tree.outermost(this.marks);
    this.matches.sort((a, b) => tree.total("width", b) - tree.total("width", a));
  }

  /** @param {(text: string) => boolean} test */
  markNames(test) {
    return Uint8Array.from(this.profile.names.texts, (text, name) => Number(name && test(text)));
  }

  /** @param {string} wanted */
  framesNamed(wanted) {
    const marks = this.markNames((text) => text === wanted);
    const { name, frames } = this.tree;
    const found = [];
    for (let frame = 1; frame < frames; frame++) if (marks[name[frame]]) found.push(frame);
    return found;
  }

  /** The part of a state that zooms to a frame. @param {number} frame */
  locate(frame) {
    if (!frame) return { zoom: null, nth: 1 };
    const zoom = this.nameOf(frame);
    return { zoom, nth: this.framesNamed(zoom).indexOf(frame) + 1 };
  }

  /**
   * The frame of this tree that is nearest to one of another shape.
   * @param {import("./tree.js").Tree} other @param {number} frame
   */
  follow(other, frame) {
    const { tree } = this;
    const sources = new Set(other.source.subarray(other.first[frame], other.end[frame]));
    const stack = tree.source.findIndex((source) => sources.has(source));
    const path = stack < 0 ? [] : tree.pathTo(tree.leaf[stack]);
    // Either path may have frames that the other hides.
    let reached = 0;
    for (const name of other.pathTo(frame).map((at) => other.name[at])) {
      let depth = reached;
      while (depth < path.length && tree.name[path[depth]] !== name) depth++;
      if (depth < path.length) reached = depth + 1;
    }
    return path[reached - 1] ?? 0;
  }

  /** The match `step` places from the zoom. @param {1 | -1} step */
  stepMatch(step) {
    const { matches } = this;
    const at = matches.indexOf(this.zoom);
    return matches.at(at < 0 ? Math.min(step, 0) : (at + step) % matches.length);
  }

  /** @param {number} frame */
  nameOf(frame) {
    return this.profile.names.texts[this.tree.name[frame]];
  }

  /** @param {number} frame */
  widthOf(frame) {
    return this.tree.total("width", frame) + (frame ? 0 : this.profile.spare);
  }

  /** @param {number} frame */
  weightOf(frame) {
    return this.tree.total("weight", frame) + (frame ? 0 : this.profile.spare);
  }

  /** @param {number} frame */
  weightBeforeOf(frame) {
    return this.tree.total("weightBefore", frame) + (frame ? 0 : this.profile.spareBefore);
  }

  /** @param {number} frame */
  selfOf(frame) {
    const { tree } = this;
    const total = tree.total("weight", frame);
    // Merged from the leaf, all the time is spent in the first row; the rest are callers.
    if (this.state.reverse && frame) return tree.depth[frame] === 1 ? total : 0;
    return tree.children(frame).reduce((self, child) => self - tree.total("weight", child), total);
  }

  /** By how many points the share grew. @param {number} weight @param {number} weightBefore */
  change(weight, weightBefore) {
    return (
      percentOf(weight, this.profile.whole) - percentOf(weightBefore, this.profile.wholeBefore)
    );
  }

  /** The frame's own, unless over nine tenths of it is waiting. @param {number} frame */
  categoryOf(frame) {
    const { names, colors } = this.profile;
    const own = names.categories[this.tree.name[frame]];
    const waits = 10 * this.tree.total("running", frame) < this.tree.total("width", frame);
    return waits && !colors.categories[own].isNote ? colors.offCpu : own;
  }

  /** @param {number} count @param {number} weight @param {number} whole */
  formatShare(count, weight, whole) {
    const tally = formatTally(this.profile.measure, count, weight);
    return `${tally}, ${formatPercent(percentOf(weight, whole))}`;
  }

  /**
   * What frames amount to, of which none holds another.
   * @param {number[]} frames @param {string} detail Follows their share of the whole.
   */
  describeFrames(frames, detail) {
    const { tree, profile, zoom } = this;
    let [count, weight, countBefore, weightBefore, zoomed] = [0, 0, 0, 0, 0];
    for (const frame of frames) {
      count += tree.total("count", frame);
      weight += this.weightOf(frame);
      countBefore += tree.total("countBefore", frame);
      weightBefore += this.weightBeforeOf(frame);
      if (tree.holds(zoom, frame)) zoomed += this.weightOf(frame);
      else if (tree.holds(frame, zoom)) zoomed += this.weightOf(zoom);
    }
    let text = this.formatShare(count, weight, profile.whole) + detail;
    if (zoom) text += `, ${formatPercent(percentOf(zoomed, this.weightOf(zoom)))} of zoom`;
    if (!profile.isDiff) return text;
    const before = this.formatShare(countBefore, weightBefore, profile.wholeBefore);
    return `${text}; before ${before}; ${formatChange(this.change(weight, weightBefore))}`;
  }

  /** @param {number} frame */
  describe(frame) {
    const self = formatPercent(percentOf(this.selfOf(frame), this.profile.whole));
    return this.describeFrames([frame], `, self ${self}`);
  }

  describeMatches() {
    const { matches } = this;
    if (!this.marks) return this.searchError;
    const at = matches.indexOf(this.zoom);
    const places = formatNumber(matches.length) + (matches.length === 1 ? " place" : " places");
    const position = at < 0 ? places : `${formatNumber(at + 1)} of ${places}`;
    return `Matched: ${this.describeFrames(matches, "")} (${position})`;
  }
}
