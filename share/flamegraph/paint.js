// Turns a layout into elements. Frames wide enough to point at get their own, as in the still
// picture. To keep a redraw quick, the many slivers share one path for each colour, and rows are
// painted in batches, starting with those in sight.
import { cssColor, setAttributes, svg } from "./dom.js";
import { formatChange } from "./format.js";

/** @typedef {{text: string, color: number, isGone?: boolean}} LegendKey */

const MATCH_COLOR = 0xea4cf0;
/** In pixels. */
const LEAST_ELEMENT = 3;
const TEXT_PADDING = 3;
const SLIVER_GAP = 0.6;
/** In font sizes: the room that is worth a text. */
const LEAST_TEXT = 2.2;
/** Slivers are placed in whole steps, so many to a pixel, as fractions are slow to spell. */
const SLIVER_STEPS = 32;
/** In a graph of up to so many frames, each gets an element. */
const FEW_FRAMES = 1000;
/** In a larger one so many of the widest do, and any others that have a text. */
const WIDE_ELEMENTS = 400;
/** The work of a batch, and of an element, in slivers. */
const BATCH_WORK = 6000;
const ELEMENT_WORK = 20;

export class Painting {
  /** @param {import("./layout.js").Layout} layout @param {import("./fit.js").Fitter} fitter */
  constructor(layout, fitter) {
    this.layout = layout;
    this.fitter = fitter;
    this.view = layout.view;
    this.profile = layout.view.profile;
    this.element = svg("g", { id: "frames", class: this.view.marks ? "searching" : "" });
    /** @type {Map<EventTarget, number>} */
    this.frames = new Map();
    /** The outlines of the batch's slivers, by colour. @type {Map<number, string[]>} */
    this.outlines = new Map();
    /** The depths that are yet to be painted. */
    this.pending = layout.rows.map((_, depth) => depth);
    /** By depth, the matches that are narrower than a pixel. */
    this.specks = layout.rows.map(() => /** @type {number[]} */ ([]));
    /** @type {Set<number>} */
    this.categories = new Set();
    this.decorations = new Map(this.profile.decorations.map((item) => [item.name, item]));
    this.largestChange = 1;
    this.leastText = LEAST_TEXT * this.profile.style.fontSize + 2 * TEXT_PADDING;
    this.leastElement = 0;
    this.survey();
  }

  /** Works out what must be the same for every batch. */
  survey() {
    const { layout, view } = this;
    const widths = [];
    for (const row of layout.rows) {
      for (const frame of row) {
        if (frame) this.categories.add(view.categoryOf(frame));
        if (layout.widthOf(frame) >= LEAST_ELEMENT) widths.push(layout.widthOf(frame));
        if (this.profile.isDiff && frame >= layout.zoom) {
          this.largestChange = Math.max(this.largestChange, Math.abs(this.changeOf(frame)));
        }
      }
    }
    if (layout.rows.reduce((sum, row) => sum + row.length, 0) > FEW_FRAMES) {
      const cutoff =
        Float64Array.from(widths)
          .sort()
          .at(-WIDE_ELEMENTS - 1) ?? 0;
      this.leastElement = Math.min(Math.max(Math.floor(cutoff) + 1, LEAST_ELEMENT), this.leastText);
    }
    for (const frame of view.matches) {
      if (layout.tree.holds(layout.zoom, frame) && layout.widthOf(frame) < 1) {
        this.specks[layout.tree.depth[frame]]?.push(frame);
      }
    }
  }

  /**
   * Paints the rows between two heights, and the nearest others until there is enough for a batch.
   * @param {number} top @param {number} bottom
   */
  paintBatch(top, bottom) {
    const { layout, pending } = this;
    const distances = layout.rows.map(([frame]) => {
      const y = layout.topOf(frame);
      return Math.max(top - y - layout.rowHeight, y - bottom, 0);
    });
    pending.sort((a, b) => distances[a] - distances[b] || a - b);
    let [done, work] = [0, 0];
    for (; done < pending.length && (work < BATCH_WORK || !distances[pending[done]]); done++) {
      const elements = this.frames.size;
      this.paintRow(pending[done]);
      work += layout.rows[pending[done]].length + ELEMENT_WORK * (this.frames.size - elements);
    }
    pending.splice(0, done);
    for (const [color, parts] of this.outlines) {
      const path = svg("path", { d: parts.join(""), fill: cssColor(color) });
      path.setAttribute("transform", `scale(${1 / SLIVER_STEPS} 1)`);
      path.classList.toggle("match", color === MATCH_COLOR);
      this.element[color === MATCH_COLOR ? "append" : "prepend"](path);
    }
    this.outlines.clear();
  }

  /** @param {number} frame */
  changeOf(frame) {
    return this.view.change(this.view.weightOf(frame), this.view.weightBeforeOf(frame));
  }

  /** @param {number} frame */
  colorOf(frame) {
    const { colors, names, isDiff } = this.profile;
    const name = this.layout.tree.name[frame];
    if (this.view.marks?.[name]) return MATCH_COLOR;
    if (isDiff) {
      const steps = colors.changes.length >> 1;
      const change = this.changeOf(frame);
      const strength = Math.sqrt(Math.min(Math.abs(change) / this.largestChange, 1));
      return colors.changes[steps + Math.sign(change) * Math.round(strength * steps)];
    }
    const waits = colors.showsKind && this.view.categoryOf(frame) === colors.offCpu;
    return waits ? colors.categories[colors.offCpu].color : names.colors[name];
  }

  /** Slivers of one colour that touch are painted as one. @param {number} depth */
  paintRow(depth) {
    const { layout } = this;
    let run = { frame: 0, color: 0, left: 0, right: 0 };
    for (const frame of layout.rows[depth]) {
      const color = this.colorOf(frame);
      const left = layout.leftOf(frame);
      const width = layout.widthOf(frame);
      const isDecorated = this.decorations.size && this.decorations.has(layout.tree.name[frame]);
      if (isDecorated || width >= this.leastElement) {
        this.addElement(frame, color);
      } else if (width >= LEAST_ELEMENT) {
        this.addSliver({ frame, color, left, right: left + width - SLIVER_GAP });
      } else if (color === run.color && left - run.right < 1 / SLIVER_STEPS) {
        run.right = left + width;
      } else {
        this.addSliver(run);
        run = { frame, color, left, right: left + width };
      }
    }
    this.addSliver(run);
    // Every match gets a pixel, even if its frame is too narrow to be drawn.
    for (const left of new Set(this.specks[depth].map((at) => Math.floor(layout.leftOf(at))))) {
      this.addSliver({ frame: layout.rows[depth][0], color: MATCH_COLOR, left, right: left + 1 });
    }
  }

  /** @param {{frame: number, color: number, left: number, right: number}} sliver */
  addSliver({ frame, color, left, right }) {
    const [from, to] = [Math.round(left * SLIVER_STEPS), Math.round(right * SLIVER_STEPS)];
    if (from === to) return;
    const parts = this.outlines.get(color) ?? [];
    if (!parts.length) this.outlines.set(color, parts);
    parts.push(`M${from} ${this.layout.topOf(frame)}H${to}v${this.layout.frameHeight}H${from}z`);
  }

  /** @param {number} frame */
  titleOf(frame) {
    const given = this.decorations.get(this.layout.tree.name[frame])?.title;
    return given ?? `${this.view.nameOf(frame)} (${this.view.describe(frame)})`;
  }

  /** @param {number} frame @param {number} color */
  addElement(frame, color) {
    const { view, layout } = this;
    const { fontSize } = this.profile.style;
    const name = layout.tree.name[frame];
    const decoration = this.decorations.get(name);
    const box = layout.boxOf(frame);
    const rect = svg("rect", { ...box, fill: cssColor(color) });
    const group = svg(
      decoration?.href ? "a" : "g",
      {},
      svg("title", {}, this.titleOf(frame)),
      rect,
    );
    if (decoration?.href) setAttributes(group, { href: decoration.href, target: "_top" });
    if (decoration) setAttributes(group, Object.fromEntries(decoration.attributes));
    if (frame < layout.zoom) group.classList.add("caller");
    if (color === MATCH_COLOR) group.classList.add("match");
    if (this.profile.isDiff && !view.weightOf(frame)) rect.classList.add("gone");
    if (box.width >= this.leastText) {
      const place = { x: box.x + TEXT_PADDING, y: box.y + box.height / 2 + 0.28 * fontSize };
      group.append(svg("text", place, this.fitter.fit(name, box.width - 2 * TEXT_PADDING)));
    }
    this.frames.set(group, frame);
    this.element.append(group);
  }

  /** @returns {LegendKey[]} */
  legend() {
    const { changes, categories, showsKind } = this.profile.colors;
    const steps = changes.length >> 1;
    if (this.profile.isDiff) {
      return [
        { text: `share grew (to ${formatChange(this.largestChange)})`, color: changes[2 * steps] },
        { text: "unchanged", color: changes[steps] },
        { text: `share shrank (to ${formatChange(-this.largestChange)})`, color: changes[0] },
        { text: "disappeared", color: changes[steps / 2], isGone: true },
      ];
    }
    return categories
      .filter((_, category) => showsKind && this.categories.has(category))
      .map(({ name, color }) => ({ text: name, color }));
  }
}
