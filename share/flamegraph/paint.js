// Turns a layout into elements. Frames wide enough to point at get their own, as in the still
// picture; the many slivers share one path for each colour, which is what keeps a redraw quick.
import { cssColor, setAttributes, svg } from "./dom.js";
import { formatChange } from "./format.js";

/** @typedef {{text: string, color: number, isGone?: boolean}} LegendKey */

const MATCH_COLOR = 0xea4cf0;
/** In pixels. */
const LEAST_ELEMENT = 3;
const TEXT_PADDING = 3;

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
    /** The outlines of the slivers, by colour. @type {Map<number, string>} */
    this.outlines = new Map();
    /** @type {Set<number>} */
    this.categories = new Set();
    this.decorations = new Map(this.profile.names.decorations.map((item) => [item.name, item]));
    this.largestChange = 1;
    if (this.profile.isDiff) {
      for (const frame of layout.rows.slice(layout.tree.depth[layout.zoom]).flat()) {
        this.largestChange = Math.max(this.largestChange, Math.abs(this.changeOf(frame)));
      }
    }
    for (const row of layout.rows) this.paintRow(row);
    this.markMatches();
    for (const [color, outline] of this.outlines) {
      const kind = color === MATCH_COLOR ? "match" : "";
      this.element[kind ? "append" : "prepend"](
        svg("path", { d: outline, fill: cssColor(color), class: kind }),
      );
    }
  }

  /** @param {number} frame */
  changeOf(frame) {
    return this.view.change(this.view.weightOf(frame), this.view.weightBeforeOf(frame));
  }

  /** @param {number} frame */
  colorOf(frame) {
    const { colors, names, isDiff } = this.profile;
    const name = this.layout.tree.name[frame];
    const category = this.view.categoryOf(frame);
    if (frame) this.categories.add(category);
    if (this.view.marks?.[name]) return MATCH_COLOR;
    if (isDiff) {
      const steps = colors.changes.length >> 1;
      const change = this.changeOf(frame);
      const strength = Math.sqrt(Math.min(Math.abs(change) / this.largestChange, 1));
      return colors.changes[steps + Math.sign(change) * Math.round(strength * steps)];
    }
    const waits = colors.showsKind && category === colors.offCpu;
    return waits ? colors.categories[category].color : names.colors[name];
  }

  /** @param {number[]} row */
  paintRow(row) {
    for (const frame of row) {
      const color = this.colorOf(frame);
      if (this.layout.widthOf(frame) >= LEAST_ELEMENT) this.addElement(frame, color);
      else this.addSliver(this.layout.boxOf(frame), color);
    }
  }

  /** @param {{x: number, y: number, width: number, height: number}} box @param {number} color */
  addSliver({ x, y, width, height }, color) {
    const outline = `M${x} ${y}h${width}v${height}h${-width}z`;
    this.outlines.set(color, (this.outlines.get(color) ?? "") + outline);
  }

  /** Gives each match at least a pixel, even if its frame is too narrow to be drawn. */
  markMatches() {
    const { layout } = this;
    const marked = new Set();
    for (const frame of this.view.matches) {
      const depth = layout.tree.depth[frame];
      const isInSight = layout.tree.holds(layout.zoom, frame) && depth < layout.rows.length;
      if (!isInSight || layout.widthOf(frame) >= 1) continue;
      const x = Math.floor(layout.leftOf(frame));
      if (marked.has(depth * layout.width + x)) continue;
      marked.add(depth * layout.width + x);
      this.addSliver({ ...layout.boxOf(frame), x, width: 1 }, MATCH_COLOR);
    }
  }

  /** @param {number} frame @param {number} color */
  addElement(frame, color) {
    const { view, layout } = this;
    const { fontSize } = this.profile.style;
    const name = layout.tree.name[frame];
    const decoration = this.decorations.get(name);
    const box = layout.boxOf(frame);
    const title = decoration?.title ?? `${view.nameOf(frame)} (${view.describe(frame)})`;
    const rect = svg("rect", { ...box, fill: cssColor(color) });
    const group = svg(decoration?.href ? "a" : "g", {}, svg("title", {}, title), rect);
    if (decoration?.href) setAttributes(group, { href: decoration.href, target: "_top" });
    if (decoration) setAttributes(group, Object.fromEntries(decoration.attributes));
    if (frame < layout.zoom) group.classList.add("caller");
    if (color === MATCH_COLOR) group.classList.add("match");
    if (this.profile.isDiff && !view.weightOf(frame)) rect.classList.add("gone");
    const room = box.width - 2 * TEXT_PADDING;
    if (room >= 1.75 * fontSize) {
      const place = { x: box.x + TEXT_PADDING, y: box.y + box.height / 2 + fontSize / 3 };
      group.append(svg("text", place, this.fitter.fit(name, room)));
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
