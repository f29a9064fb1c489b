// Turns a layout into elements. Frames wide enough to point at get their own, as in the still
// picture. To keep a redraw quick, the others are slivers, and rows are painted in batches,
// starting with those in sight.
import { Coloring, MATCH_COLOR } from "./colors.js";
import { cssColor, html, setAttributes, svg } from "./dom.js";
import { Slivers } from "./slivers.js";

/** @typedef {import("./layout.js").Row} Row */

/** In pixels. */
const LEAST_ELEMENT = 3;
const TEXT_PADDING = 3;
const SLIVER_GAP = 0.6;
/** As the light theme dims the elements. The dark one dims less, to keep their text readable. */
const UNMATCHED_OPACITY = 0.62;
/** The part of a frame's height that the bar of its tiers takes. */
const TIER_BAR = 0.2;
/** Browsers cut a long tooltip short, and the numbers come last. */
const LONGEST_TITLE = 500;
/** In font sizes: the room that is worth a text. */
const LEAST_TEXT = 2.2;
/** In a graph of up to so many frames, each gets an element. */
const FEW_FRAMES = 1000;
/** In a larger one so many of the widest do, and any others that have a text. */
const WIDE_ELEMENTS = 200;
/** The work of a batch, and of an element, in slivers. */
const BATCH_WORK = 12000;
const ELEMENT_WORK = 40;

export class Painting {
  /**
   * @param {import("./layout.js").Layout} layout
   * @param {import("./view.js").View} view
   * @param {import("./fit.js").Fitter} fitter
   */
  constructor(layout, view, fitter) {
    this.layout = layout;
    this.fitter = fitter;
    this.scene = layout.scene;
    this.profile = view.profile;
    this.coloring = new Coloring(layout, view.search.marks);
    /** The frame between the callers and the callees. */
    this.chosen = view.sandwich?.zoom;
    this.element = svg("g", { id: "frames", class: view.search.marks ? "searching" : "" });
    /** @type {Map<EventTarget, number>} */
    this.frames = new Map();
    this.slivers = new Slivers(layout);
    this.sliverElement = html("div", { id: "slivers" });
    /** The rows that are yet to be painted. */
    this.pending = [...layout.rows];
    /** The matches that are narrower than a pixel. @type {Map<Row | undefined, number[]>} */
    this.specks = new Map(layout.rows.map((row) => [row, []]));
    this.decorations = new Map(this.profile.decorations.map((item) => [item.name, item]));
    this.leastText = LEAST_TEXT * this.profile.style.fontSize + 2 * TEXT_PADDING;
    this.leastElement = this.chooseLeastElement();
    for (const frame of layout.tree === view.tree ? view.matches : view.findMatches(layout.tree)) {
      if (layout.spans(frame) && layout.widthOf(frame) < 1) {
        this.specks.get(layout.rowOf(frame))?.push(frame);
      }
    }
  }

  /** The width from which a frame gets an element. It must be the same for every batch. */
  chooseLeastElement() {
    const { layout } = this;
    if (layout.rows.reduce((sum, row) => sum + row.frames.length, 0) <= FEW_FRAMES) return 0;
    // By whole pixels, how many frames are that wide. The last entry takes all that have a text.
    const counts = new Int32Array(Math.ceil(this.leastText) + 1);
    let least = counts.length - 1;
    for (const { widths } of layout.rows) {
      for (let i = 0; i < widths.length; i++) counts[Math.min(Math.floor(widths[i]), least)]++;
    }
    for (let sum = counts[least]; least > LEAST_ELEMENT; least--) {
      sum += counts[least - 1];
      if (sum > WIDE_ELEMENTS) break;
    }
    return Math.min(least, this.leastText);
  }

  /**
   * Paints the rows between two heights, and the nearest others until there is enough for a batch.
   * @param {number} top @param {number} bottom
   */
  paintBatch(top, bottom) {
    const { layout, pending } = this;
    const distance = (/** @type {Row} */ { y }) =>
      Math.max(top - y - layout.rowHeight, y - bottom, 0);
    pending.sort((a, b) => distance(a) - distance(b) || (layout.inverted ? a.y - b.y : b.y - a.y));
    let [done, work] = [0, 0];
    for (; done < pending.length && (work < BATCH_WORK || !distance(pending[done])); done++) {
      const elements = this.frames.size;
      this.paintRow(pending[done]);
      work += pending[done].frames.length + ELEMENT_WORK * (this.frames.size - elements);
    }
    pending.splice(0, done);
    this.sliverElement.append(...this.slivers.takeCanvases());
  }

  /** @param {Row} row */
  paintRow(row) {
    const { layout, slivers, decorations, coloring } = this;
    const { frames, lefts, widths } = row;
    for (let i = 0; i < frames.length; i++) {
      const frame = frames[i];
      const color = coloring.colorOf(frame);
      const isDecorated = decorations.size > 0 && decorations.has(layout.tree.name[frame]);
      if (isDecorated || widths[i] >= this.leastElement) {
        this.addElement(frame, color);
      } else {
        const opacity = coloring.marks && color !== MATCH_COLOR ? UNMATCHED_OPACITY : 1;
        const gap = widths[i] < LEAST_ELEMENT ? 0 : SLIVER_GAP;
        slivers.add(color, opacity, lefts[i], widths[i] - gap);
      }
    }
    // Every match gets a pixel, even if its frame is too narrow to be drawn.
    for (const frame of this.specks.get(row) ?? []) slivers.mark(MATCH_COLOR, layout.leftOf(frame));
    slivers.finishRow(row);
  }

  /** @param {number} frame */
  titleOf(frame) {
    const { scene } = this;
    const name = scene.tree.name[frame];
    const given = this.decorations.get(name)?.title;
    if (given !== undefined) return given;
    const tiers = scene.tiersOf(frame);
    const mix = tiers.length > 1 ? `; ${scene.describeTiers(tiers)}` : "";
    const text = scene.nameOf(frame);
    const room = (LONGEST_TITLE * this.profile.style.fontSize) / 2;
    const shown = name && text.length > LONGEST_TITLE ? this.fitter.fit(name, room) : text;
    return `${shown} (${scene.describe(frame)}${mix})`;
  }

  /** A bar along the foot of a frame, divided as its tiers are.
   * @param {number} frame @param {Record<"x" | "y" | "width" | "height", number>} box */
  makeTierBar(frame, { x, y, width, height }) {
    return this.coloring.mixOf(frame).map(({ name, share }) => {
      const d = `M${x} ${y + height}h${share * width}v${-TIER_BAR * height}H${x}z`;
      x += share * width;
      return svg("path", { d, fill: cssColor(this.profile.names.colors[name]) });
    });
  }

  /** @param {number} frame @param {number} color */
  addElement(frame, color) {
    const { scene, layout } = this;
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
    if (scene.isCaller(frame)) group.classList.add("caller");
    if (this.chosen === frame) group.classList.add("chosen");
    if (color === MATCH_COLOR) group.classList.add("match");
    if (scene.selection.isDiff && !scene.weightOf(frame)) rect.classList.add("gone");
    if (box.width >= this.leastText) {
      const place = { x: box.x + TEXT_PADDING, y: box.y + box.height / 2 + 0.28 * fontSize };
      // The root and a chart's threads have no name among the profile's.
      const text = name ? this.fitter.fit(name, box.width - 2 * TEXT_PADDING) : scene.nameOf(frame);
      group.append(...this.makeTierBar(frame, box), svg("text", place, text));
    }
    this.frames.set(group, frame);
    this.element.append(group);
  }
}
