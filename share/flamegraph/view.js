// A profile as the state shows it: the samples that count, the tree, the zoom, the matches and the
// scene. Each is worked out again only when something that it depends on has changed.
import { Chart, Threads } from "./chart.js";
import { Clock } from "./clock.js";
import { formatCount, formatNumber } from "./format.js";
import { markNames, markTexts, searchNames } from "./names.js";
import { byName, byWidth, inOrder, Paths, reshape } from "./reshape.js";
import { Sandwich } from "./sandwich.js";
import { Scene } from "./scene.js";
import { keeping, Selection } from "./selection.js";

/**
 * @typedef {import("./memo.js").Memo} Memo
 * @typedef {import("./state.js").State} State
 * @typedef {import("./tree.js").Tree} Tree
 * @typedef {import("./tree.js").Columns} Columns
 * @typedef {import("./samples.js").Range} Range
 */

/** The parts of a state that move frames, and those that do so if frames are sorted by width. */
const RESHAPING = ["hide", "exclude", "byWidth"];
const REWEIGHING = ["from", "to", "before", "thread"];

export class View {
  /** @param {import("./decode.js").Profile} profile @param {State} state @param {Memo} memo */
  constructor(profile, state, memo) {
    const { names, samples } = profile;
    /** @type {import("./decode.js").Profile} */
    this.profile = profile;
    this.memo = memo;
    this.state = state;
    this.clock = samples && new Clock(samples.timing);
    this.hideKey = JSON.stringify(state.hide);
    this.excludeKey = JSON.stringify(state.exclude);
    const { from, to, before, thread } = state;
    const chosen = [from, to, before, thread, this.excludeKey];
    this.selection = memo.get("selection", chosen, () => new Selection(profile, state));
    this.complaints = [...this.selection.complaints];
    for (const text of [...state.hide, ...state.exclude]) this.complainIfUnknown(text);
    /** Whether time runs from left to right. A comparison has no order in time. */
    this.isTimed = profile.isChart && samples !== null && !this.selection.isDiff;
    /** The frame of the tree from the other end to whose stacks the graph is limited, or 0. */
    this.within =
      state.within === null ? 0 : this.find(!state.reverse, state.within, state.withinNth);
    this.tree = this.treeFrom(state.reverse).weigh(this.limitColumns());
    this.graph = new Scene(this.selection, this.tree, state.reverse);
    if (state.zoom !== null) this.graph.zoom = this.find(state.reverse, state.zoom, state.nth);
    this.search = memo.get("search", [state.search, state.ignoreCase, state.regex], () =>
      searchNames(names, state),
    );
    /** Widest first, and none within another, so that nothing counts twice. */
    this.matches = memo.get("matches", [this.search, this.tree, this.tree.columns], () =>
      this.findMatches(this.tree),
    );
    /** By name, whether it is the chosen function. */
    this.functionMarks = memo.get("function", [state.function, state.kind], () =>
      this.markFunction(),
    );
    this.sandwich = this.makeSandwich();
    this.chart = this.isTimed && !this.sandwich ? this.makeChart() : null;
    /** What is drawn. @type {Scene} */
    this.scene = this.sandwich ?? this.chart ?? this.graph;
    if (!this.selection.weight) this.complaints.push("No samples are left in this selection.");
    else if (this.selection.baseline && !this.selection.weightBefore) {
      this.complaints.push("There are no samples to compare with.");
    } else if (!this.graph.widthOf(this.graph.zoom)) {
      this.complaints.push("The zoom has no samples in this selection.");
    }
  }

  /**
   * The view of a changed state. Unless they are what changes, zooms follow their stacks.
   * @param {Partial<State>} changes @returns {View}
   */
  with(changes) {
    const { profile, memo, state } = this;
    const wanted = { ...state, ...changes };
    const reshaping = state.byWidth ? [...RESHAPING, ...REWEIGHING] : RESHAPING;
    const follows = (this.graph.zoom || this.within) && reshaping.some((key) => key in changes);
    if (!follows) return new View(profile, wanted, memo);
    const other = this.within ? this.treeFrom(!state.reverse) : this.tree;
    const plain = new View(profile, { ...wanted, zoom: null, within: null, function: null }, memo);
    const follow = (
      /** @type {Tree} */ from,
      /** @type {number} */ frame,
      /** @type {Tree} */ to,
    ) => this.locate(to, plain.unexcluded(to, followFrame(from, frame, to)));
    if (this.graph.zoom && !("zoom" in changes)) {
      ({ text: wanted.zoom, nth: wanted.nth } = follow(this.tree, this.graph.zoom, plain.tree));
    }
    if (this.within && !("within" in changes)) {
      const tree = plain.treeFrom(!state.reverse);
      ({ text: wanted.within, nth: wanted.withinNth } = follow(other, this.within, tree));
    }
    return new View(profile, wanted, memo);
  }

  /** A frame, or the nearest one under it that excluding has left a stack.
   * @param {Tree} tree @param {number} frame */
  unexcluded(tree, frame) {
    const { excluded } = this.selection;
    while (frame && tree.sourcesOf(frame).every((stack) => excluded[stack]))
      frame = tree.parent[frame];
    return frame;
  }

  /** Whether there is a zoom to reset. */
  get isZoomed() {
    const { graph, within, sandwich, isTimed, selection } = this;
    return Boolean(graph.zoom || within || sandwich || (isTimed && selection.range));
  }

  get paths() {
    const { tree, names } = this.profile;
    const make = () => new Paths(tree, markTexts(names, this.state.hide));
    return this.memo.get("paths", [this.hideKey], make);
  }

  get threads() {
    const inputs = [this.state.thread, this.excludeKey];
    return this.memo.get("threads", inputs, () => new Threads(this.selection));
  }

  /** How the callees of a frame are put in order. */
  get arrange() {
    return this.state.byWidth ? byWidth(this.selection.columns.width) : byName;
  }

  /** @param {boolean} fromLeaf */
  treeFrom(fromLeaf) {
    const { profile, state, selection } = this;
    const keepsOrder = profile.isChart && !profile.samples;
    const widths = state.byWidth && !keepsOrder ? selection : null;
    const isWhole = !selection.range && !selection.lanes && !state.exclude.length;
    const isAsFiled = keepsOrder || (profile.style.byWidth ? widths && isWhole : !widths);
    if (isAsFiled && !fromLeaf && !state.hide.length) return profile.tree;
    return this.memo.get(`tree ${fromLeaf}`, [this.hideKey, widths], () =>
      reshape(this.paths, fromLeaf, keepsOrder ? inOrder : this.arrange),
    );
  }

  limitColumns() {
    const { within, selection } = this;
    if (!within) return selection.columns;
    const other = this.treeFrom(!this.state.reverse);
    return this.memo.get("within", [selection, other, within], () => {
      const marks = other.markStacks([within]);
      const columns = Object.entries(selection.columns);
      const kept = columns.map(([key, values]) => [key, keeping(values, marks, 1)]);
      return /** @type {Columns} */ (Object.fromEntries(kept));
    });
  }

  /** @param {string} text */
  complainIfUnknown(text) {
    const isUnknown = this.profile.names.texts.indexOf(text, 1) < 0;
    if (isUnknown) this.complaints.push(`No frame is named \u201c${text}\u201d.`);
    return isUnknown;
  }

  /** The nth frame of a name, or the root.
   * @param {boolean} fromLeaf @param {string} text @param {number} nth */
  find(fromLeaf, text, nth) {
    const frames = this.treeFrom(fromLeaf).marked(markTexts(this.profile.names, [text]));
    if (!frames[nth - 1] && !this.complainIfUnknown(text)) {
      const count = formatCount(frames.length, "frame");
      this.complaints.push(`There is no frame ${nth} of \u201c${text}\u201d, which has ${count}.`);
    }
    return frames[nth - 1] ?? 0;
  }

  /** The name of a frame, and which of that name it is. @param {Tree} tree @param {number} frame */
  locate(tree, frame) {
    if (!frame) return { text: null, nth: 1 };
    const { names } = this.profile;
    const text = names.texts[tree.name[frame]];
    return { text, nth: tree.marked(markTexts(names, [text])).indexOf(frame) + 1 };
  }

  /** @param {Tree} tree */
  findMatches(tree) {
    if (!this.search.marks) return [];
    const { first, end, sums } = tree;
    const widthOf = (/** @type {number} */ frame) =>
      sums.width[end[frame]] - sums.width[first[frame]];
    const matches = tree.outermost(this.search.marks);
    return matches
      .filter((frame) => widthOf(frame) > 0 || tree.total("weightBefore", frame) > 0)
      .sort((a, b) => widthOf(b) - widthOf(a));
  }

  /** What tells a name from the others with its text, if there are any. @param {number} name */
  kindOf(name) {
    const { names, colors } = this.profile;
    const { texts, tiers } = names;
    const isAlone = texts[name - 1] !== texts[name] && texts[name + tiers[name]] !== texts[name];
    return isAlone ? "" : colors.categories[names.categories[name]].name;
  }

  markFunction() {
    const { function: wanted, kind } = this.state;
    if (wanted === null) return null;
    const { names } = this.profile;
    return markNames(
      names,
      (text, name) =>
        text === wanted && names.tiers[name] > 0 && (!kind || kind === this.kindOf(name)),
    );
  }

  makeSandwich() {
    const { state, graph, tree, functionMarks: marks } = this;
    if (!marks || this.complainIfUnknown(state.function ?? "")) return null;
    const make = () => new Sandwich(graph, this.paths, marks, this.arrange);
    const sandwich = this.memo.get("sandwich", [marks, tree, tree.columns, graph.zoom], make);
    if (!sandwich.isEmpty) return sandwich;
    this.complaints.push(`\u201c${state.function}\u201d has no samples in this selection.`);
    return null;
  }

  makeChart() {
    const { memo, state, selection } = this;
    const make = () => new Chart(selection, this.threads, this.paths, state.reverse);
    const chart = memo.get("chart", [selection, this.hideKey, state.reverse], make);
    if (chart.omitted) {
      const omitted = formatCount(chart.omitted, "less busy thread");
      this.complaints.push(`Not drawn: ${omitted}. Narrow the range, or choose a thread.`);
    }
    return chart;
  }

  /** By stack, whether it holds a marked name that is not hidden. @param {Uint8Array} marks */
  stacksWith(marks) {
    return this.tree.markStacks(this.tree.outermost(marks));
  }

  /** In a chart, the places of the matches are ranges of time. Widest first. */
  get matchedRuns() {
    const { marks } = this.search;
    return this.memo.get("runs", [marks, this.threads, this.hideKey], () => {
      const runs = marks ? this.threads.runsOf(this.stacksWith(marks)) : [];
      const distinct = new Map(runs.map((run) => [String(run), run]));
      return [...distinct.values()].sort((a, b) => b[1] - b[0] - (a[1] - a[0]));
    });
  }

  /** How many places match, and which of them is shown; -1 for none. */
  get places() {
    if (!this.isTimed)
      return { count: this.matches.length, at: this.matches.indexOf(this.graph.zoom) };
    const [from, to] = this.selection.range ?? [];
    const runs = this.matchedRuns;
    return { count: runs.length, at: runs.findIndex((run) => run[0] === from && run[1] === to) };
  }

  describeMatches() {
    if (!this.search.marks) return this.search.error;
    const { count, at } = this.places;
    const position = (at < 0 ? "" : `${formatNumber(at + 1)} of `) + formatCount(count, "place");
    return `Matched: ${this.graph.describeFrames(this.matches, "")} (${position})`;
  }
}

/**
 * The frame of a tree that is nearest to one of a tree of another shape.
 * @param {Tree} other @param {number} frame @param {Tree} tree
 */
function followFrame(other, frame, tree) {
  if (tree === other || !frame) return frame;
  const path = tree.pathTo(tree.leaf[tree.source.indexOf(other.source[other.first[frame]])]);
  // Either path may have frames that the other hides.
  let reached = 0;
  for (const name of other.pathTo(frame).map((at) => other.name[at])) {
    let depth = reached;
    while (depth < path.length && tree.name[path[depth]] !== name) depth++;
    if (depth < path.length) reached = depth + 1;
  }
  return path[reached - 1] ?? 0;
}
