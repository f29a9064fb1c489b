// Where the frames of a scene stand, for a given room, and which frame is at a place.

/** The space around the frames, in pixels. */
export const MARGIN = 10;

/**
 * @typedef {object} Row
 * @property {number} y
 * @property {Int32Array} frames Those that are drawn, from the left.
 * @property {Float64Array} lefts Where each of them begins, in pixels.
 * @property {Float64Array} widths
 *
 * @typedef {object} Place Of a band.
 * @property {import("./scene.js").Band} band
 * @property {number} origin The width that lies to the left of the picture.
 * @property {number} scale Pixels for each unit of width.
 * @property {Row[]} rows From the band's root on.
 */

/** The frames on `zoom` that are at least `least` wide, which is in the unit of the tree's widths.
 * @param {import("./tree.js").Tree} tree @param {number} zoom @param {number} least */
function findWideFrames({ first, end, after, depth, sums: { width: sums } }, zoom, least) {
  /** From the first row on `zoom`. @type {number[][]} */
  const rows = [];
  for (let frame = zoom + 1; frame < after[zoom];) {
    const width = sums[end[frame]] - sums[first[frame]];
    if (width <= 0 || width < least) {
      frame = after[frame];
    } else {
      const row = depth[frame] - depth[zoom] - 1;
      if (row === rows.length) rows.push([]);
      rows[row].push(frame++);
    }
  }
  return rows;
}

/** @param {import("./tree.js").Tree} tree @param {number[]} frames
 * @param {number} origin @param {number} scale @returns {Row} */
function makeRow({ first, end, sums: { width: sums } }, frames, origin, scale) {
  const lefts = new Float64Array(frames.length);
  const widths = new Float64Array(frames.length);
  for (let i = 0; i < frames.length; i++) {
    const start = sums[first[frames[i]]];
    lefts[i] = MARGIN + (start - origin) * scale;
    widths[i] = (sums[end[frames[i]]] - start) * scale;
  }
  return { y: 0, frames: new Int32Array(frames), lefts, widths };
}

export class Layout {
  /** @param {import("./scene.js").Scene} scene @param {boolean} inverted @param {number} width */
  constructor(scene, inverted, width) {
    const { style } = scene.profile;
    this.scene = scene;
    this.tree = scene.tree;
    this.inverted = inverted;
    this.rowHeight = style.rowHeight;
    this.frameHeight = Math.max(style.rowHeight - 1, 1);
    this.width = style.width || width;
    this.across = Math.max(this.width - 2 * MARGIN, 1);
    this.places = scene.bands.map((band) => this.placeBand(band));
    /** That of the last frame that was asked about. */
    this.place = this.places[0];
    /** From the top down. @type {Row[]} */
    this.rows = [];
    let offset = MARGIN;
    for (const { band, rows } of this.places) {
      const gap = Math.round(band.gap * this.rowHeight);
      if (!band.isMirrored) offset += gap;
      for (const row of band.isMirrored ? [...rows].reverse() : rows) {
        this.rows.push(Object.assign(row, { y: offset }));
        offset += this.rowHeight;
      }
      if (band.isMirrored) offset += gap;
    }
    this.height = offset + MARGIN;
    if (inverted) return;
    for (const row of this.rows.reverse()) row.y = this.height - row.y - this.rowHeight;
  }

  /** @param {import("./scene.js").Band} band @returns {Place} */
  placeBand(band) {
    const { scene, tree } = this;
    const { zoom, firstDepth } = band;
    const { minWidth, minIsPercent } = scene.profile.style;
    const origin = tree.sums.width[tree.first[zoom]];
    const scale = this.across / (scene.widthOf(zoom) || 1);
    const least = (minWidth * (minIsPercent ? this.across / 100 : 1)) / scale;
    const under = [0, ...tree.pathTo(zoom)].slice(firstDepth).map((frame) => ({
      y: 0,
      frames: Int32Array.of(frame),
      lefts: Float64Array.of(MARGIN),
      widths: Float64Array.of(this.across),
    }));
    const over = findWideFrames(tree, zoom, least).map((row) => makeRow(tree, row, origin, scale));
    return { band, origin, scale, rows: [...under, ...over] };
  }

  /** @param {number} frame */
  placeOf(frame) {
    const { tree } = this;
    if (!tree.holds(this.place.band.root, frame)) {
      this.place = this.places.find(({ band }) => tree.holds(band.root, frame)) ?? this.place;
    }
    return this.place;
  }

  /** Undefined if nothing is drawn at its depth. @param {number} frame */
  rowOf(frame) {
    if (!this.places.length) return undefined;
    const { rows, band } = this.placeOf(frame);
    return rows[this.tree.depth[frame] - band.firstDepth];
  }

  /** Whether it is within what fills the width of its band. @param {number} frame */
  spans(frame) {
    return this.places.length > 0 && this.tree.holds(this.placeOf(frame).band.zoom, frame);
  }

  /** @param {number} frame */
  leftOf(frame) {
    const { band, origin, scale } = this.placeOf(frame);
    if (frame <= band.zoom) return MARGIN;
    return MARGIN + (this.tree.sums.width[this.tree.first[frame]] - origin) * scale;
  }

  /** @param {number} frame */
  widthOf(frame) {
    const { band, scale } = this.placeOf(frame);
    const { sums, first, end } = this.tree;
    if (frame <= band.zoom) return this.across;
    return (sums.width[end[frame]] - sums.width[first[frame]]) * scale;
  }

  /** @param {number} frame */
  topOf(frame) {
    return this.rowOf(frame)?.y ?? (this.inverted ? 0 : this.height);
  }

  /** @param {number} frame */
  boxOf(frame) {
    const [x, width] = [this.leftOf(frame), this.widthOf(frame)].map(
      (length) => Math.round(length * 100) / 100,
    );
    return { x, y: this.topOf(frame), width, height: this.frameHeight };
  }

  /** @param {number} frame */
  draws(frame) {
    return this.rowOf(frame)?.frames.includes(frame) ?? false;
  }

  /** @param {number} x @param {number} y */
  frameAt(x, y) {
    const row = this.rows.find((each) => each.y <= y && y < each.y + this.rowHeight);
    // The pointer covers a whole pixel, and many frames are narrower.
    return row?.frames.find((_, i) => row.lefts[i] < x + 1 && x < row.lefts[i] + row.widths[i]);
  }

  /** The next drawn frame in the row. @param {number} frame @param {1 | -1} step */
  beside(frame, step) {
    const frames = this.rowOf(frame)?.frames ?? new Int32Array();
    return frames[frames.indexOf(frame) + step] ?? frame;
  }

  /** The frame that covers most of this one, in the nearest row down (1) or up (-1) that has any.
   * @param {number} frame @param {1 | -1} step */
  over(frame, step) {
    const left = this.leftOf(frame);
    const right = left + this.widthOf(frame);
    let [best, most] = [frame, 1e-6];
    let at = this.rows.findIndex((row) => row === this.rowOf(frame)) + step;
    for (; best === frame && this.rows[at]; at += step) {
      for (const other of this.rows[at].frames) {
        const from = this.leftOf(other);
        const shared = Math.min(from + this.widthOf(other), right) - Math.max(from, left);
        if (shared > most + 1e-9) [best, most] = [other, shared];
      }
    }
    return best;
  }
}
