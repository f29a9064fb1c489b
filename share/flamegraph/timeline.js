// The timeline above the graph: a strip of all activity, which opens into lanes and a heat map.
import { categorizeStacks, Density, Layers } from "./density.js";
import { html } from "./dom.js";
import { formatCount, formatNumber } from "./format.js";
import { Memo } from "./memo.js";
import { parseRange } from "./selection.js";
import { BAR_WIDTH, BarTrack, HeatTrack, largest, showRuler } from "./tracks.js";

/**
 * @typedef {import("./samples.js").Range} Range
 * @typedef {import("./view.js").View} View
 * @typedef {import("./density.js").Theme} Theme
 */

/** In pixels. */
const STRIP_HEIGHT = 44;
const LANE_HEIGHT = 18;
/** Up to this width the tool bars wrap and the table goes below, which leaves less height. */
const NARROW = 800;
/** The part of the window's height that the lanes may take, and so may the heat map. */
const OPEN_PART = 0.25;

export class Timeline {
  /** @param {import("./decode.js").Profile} profile
   * @param {import("./samples.js").Samples} samples */
  constructor(profile, samples) {
    this.profile = profile;
    this.samples = samples;
    this.memo = new Memo();
    this.categories = categorizeStacks(profile);
    /** The categories that the timeline has a colour for. */
    this.shownCategories = new Set(
      [...profile.colors.categories.keys()].filter((category) =>
        this.categories.includes(category),
      ),
    );
    this.ruler = html("div", { class: "area ruler" });
    this.strip = new BarTrack("strip", "Activity over time");
    this.lanes = new BarTrack("lanes", "Activity of the busiest threads");
    this.heat = new HeatTrack("heatmap", "Heat map of activity");
    this.tracks = [this.strip, this.lanes, this.heat];
    const heading = html("div", { class: "track" }, html("div", { class: "gutter" }), this.ruler);
    this.element = html("div", { id: "timeline" }, heading, ...this.tracks.map((t) => t.element));
    /** The time that is shown. */
    this.axis = samples.whole;
    this.hasBursts = false;
    /** The lane of each row of the lanes; -1 for all others together. @type {number[]} */
    this.laneRows = [];
  }

  /** @param {View} view @param {Theme} theme */
  show(view, theme) {
    const { state, selection } = view;
    const { memo } = this;
    this.element.classList.toggle("open", state.lanes || state.heatMap);
    this.lanes.element.hidden = !state.lanes;
    this.heat.element.hidden = !state.heatMap;
    const width = Math.max(this.ruler.clientWidth, 1);
    const room = Math.floor((innerHeight * OPEN_PART) / (innerWidth > NARROW ? 1 : 2));
    this.axis = parseRange(this.samples, state.axis.split(","), []) ?? this.samples.whole;
    const layers = this.sortIntoLayers(view);
    this.hasBursts = layers.hasBursts;
    const inputs = [layers, state.axis, state.thread, width, room, theme.isDark, devicePixelRatio];
    memo.get("ruler", [state.axis, width, state.clock], () => {
      const asDay = state.clock && view.clock?.knowsDay === true;
      showRuler(this.ruler, view.clock?.marks(this.axis, width, asDay) ?? [], width);
    });
    const canvas = { layers, width, room, theme, chosen: selection.lanes };
    memo.get("strip", inputs, () => this.paintStrip(canvas));
    if (state.lanes) memo.get("lanes", inputs, () => this.paintLanes(canvas));
    if (state.heatMap) memo.get("heat", inputs, () => this.paintHeat(canvas));
    const baseline = selection.baseline?.length === 1 ? selection.baseline[0] : null;
    for (const track of this.tracks) track.showRanges(selection.range, baseline);
  }

  /** What is outside the zoom, or lacks the chosen function, is dimmed. @param {View} view */
  sortIntoLayers(view) {
    const { graph, search, within } = view;
    const marks = view.sandwich ? view.functionMarks : null;
    const inputs = [view.excludeKey, search, view.tree, graph.zoom, within, marks];
    return this.memo.get("layers", inputs, () => {
      const limits = [
        graph.zoom ? view.tree.markStacks([graph.zoom]) : null,
        within ? view.treeFrom(!view.state.reverse).markStacks([within]) : null,
        marks && view.stacksWith(marks),
      ];
      const shown = limits.reduce((a, b) => (a && b ? a.map((mark, i) => mark & b[i]) : (a ?? b)));
      const matched = search.marks && view.stacksWith(search.marks);
      const stacks = { categories: this.categories, excluded: view.selection.excluded };
      return new Layers(this.profile, stacks, { matched, shown });
    });
  }

  /**
   * @typedef {object} Canvas What a track is painted from.
   * @property {Layers} layers
   * @property {number} width
   * @property {number} room The height that it may take.
   * @property {Theme} theme
   * @property {Uint8Array | null} chosen By lane.
   */

  /** @param {Uint8Array | null} chosen */
  oneRow(chosen) {
    return Int32Array.from(this.samples.timing.lanes, (_, lane) => (chosen?.[lane] === 0 ? -1 : 0));
  }

  /** @param {Canvas} canvas */
  paintStrip({ layers, width, theme, chosen }) {
    const { strip, samples, axis } = this;
    const cells = Math.ceil(width / BAR_WIDTH);
    const density = new Density(samples, layers, axis, cells, this.oneRow(chosen));
    const most = largest(density.totals(0));
    strip.reset(axis, width, STRIP_HEIGHT);
    const room = { bottom: STRIP_HEIGHT, height: STRIP_HEIGHT - 2, most: most || 1 };
    strip.paintRow(density, 0, layers.looks(theme), room);
    const { tick, weighsTime } = samples.timing;
    const busy = formatNumber((most * cells) / ((axis[1] - axis[0]) * tick), 1);
    const peak = weighsTime ? [html("small", {}, `at most ${busy} at once`)] : [];
    strip.gutter.replaceChildren(
      html("div", {}, chosen ? "chosen thread" : "all threads"),
      ...peak,
    );
  }

  /** The busiest that fit, and the chosen one. @param {Canvas} canvas */
  chooseLanes({ room, chosen }) {
    const all = this.samples.timing.lanes.map((_, lane) => lane);
    const most = Math.max(Math.floor(room / LANE_HEIGHT), 3);
    if (all.length <= most) return all;
    const rows = all.slice(0, most - 1);
    if (chosen && !rows.some((lane) => chosen[lane])) rows[most - 2] = chosen.indexOf(1);
    return [...rows, -1];
  }

  /** All on one scale, but for the others together. @param {Canvas} canvas */
  paintLanes(canvas) {
    const { layers, width, theme, chosen } = canvas;
    const { lanes, samples, axis } = this;
    const rows = (this.laneRows = this.chooseLanes(canvas));
    const rowOfLane = new Int32Array(samples.timing.lanes.length).fill(rows.length - 1);
    rows.forEach((lane, row) => lane >= 0 && (rowOfLane[lane] = row));
    const density = new Density(samples, layers, axis, Math.ceil(width / BAR_WIDTH), rowOfLane);
    const peaks = rows.map((_, row) => largest(density.totals(row)));
    const isOne = (/** @type {number} */ row) => samples.timing.lanes[rows[row]]?.id !== undefined;
    const usual = Math.max(0, ...peaks.filter((_, row) => isOne(row)));
    const looks = layers.looks(theme);
    lanes.reset(axis, width, rows.length * LANE_HEIGHT);
    rows.forEach((lane, row) => {
      const room = { bottom: (row + 1) * LANE_HEIGHT - 1, height: LANE_HEIGHT - 3 };
      lanes.context.globalAlpha = chosen && !chosen[lane] ? 0.35 : 1;
      lanes.paintRow(density, row, looks, { ...room, most: Math.max(usual, peaks[row]) || 1 });
    });
    lanes.gutter.replaceChildren(...rows.map((lane) => this.labelLane(lane, chosen)));
  }

  /** @param {number} lane @param {Uint8Array | null} chosen */
  labelLane(lane, chosen) {
    const { lanes } = this.samples.timing;
    if (lane < 0) {
      const others = lanes.filter((_, other) => !this.laneRows.includes(other));
      const count = others.reduce((sum, { threads }) => sum + threads, 0);
      return html("div", {}, formatCount(count, "other"));
    }
    const { name, id, threads } = lanes[lane];
    const detail = id ?? (threads > 1 ? `\u00d7${formatNumber(threads)}` : "");
    const thread = this.samples.nameLane(lane);
    const attributes = { title: `Show only ${thread}`, "data-thread": thread };
    const button = html(
      "button",
      attributes,
      html("span", {}, name),
      html("small", {}, `${detail}`),
    );
    button.setAttribute("aria-pressed", String(chosen?.[lane] === 1));
    return button;
  }

  /** @param {Canvas} canvas */
  paintHeat({ layers, width, room, theme, chosen }) {
    const { heat, samples } = this;
    heat.reset(this.axis, width, room >= 200 ? 200 : room >= 150 ? 150 : 100);
    heat.divide(samples.timing.tick);
    const { covered } = heat;
    const cells = (covered[1] - covered[0]) / heat.cell;
    const density = new Density(samples, layers, covered, cells, this.oneRow(chosen));
    heat.paint(density, layers.looks(theme), theme);
  }

  /** By lane, whether it is shown at a height of a track. @param {View} view
   * @param {BarTrack | HeatTrack} track @param {number} y */
  lanesAt(view, track, y) {
    if (track !== this.lanes) return view.selection.lanes;
    const shown = this.laneRows[Math.floor(y / LANE_HEIGHT)];
    return Uint8Array.from(this.samples.timing.lanes, (_, lane) =>
      Number(shown < 0 ? !this.laneRows.includes(lane) : lane === shown),
    );
  }

  /** What ran in a range: its tally, and the burst or function that had most of it.
   * @param {View} view @param {Range} range @param {Uint8Array | null} lanes */
  probe(view, range, lanes) {
    const { tree } = this.profile;
    const sums = this.samples.sum([range], lanes);
    /** @type {Map<number, number>} */
    const selves = new Map();
    let [count, weight] = [0, 0];
    sums.weight.forEach((value, stack) => {
      if (!value || view.selection.excluded[stack]) return;
      const leaf = tree.leaf[stack];
      const burst = this.samples.timing.bursts.find((b) => b.first <= stack && stack < b.end);
      const own =
        view.selection.isWaiting(stack) && tree.depth[leaf] > 1 ? tree.parent[leaf] : leaf;
      const name = burst?.name ?? tree.name[own];
      selves.set(name, (selves.get(name) ?? 0) + value);
      count += sums.count[stack];
      weight += value;
    });
    const [name, part] = [...selves].sort((a, b) => b[1] - a[1])[0] ?? [0, 0];
    return { count, weight, name, part };
  }
}
