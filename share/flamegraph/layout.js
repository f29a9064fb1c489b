// Where the frames of a scene stand, for a given room, and which frame is at a place.

/** The space around the frames, in pixels. */
export const MARGIN = 10;

/**
 * @typedef {{y: number, frames: number[]}} Row The frames are drawn, and in order from the left.
 *
 * @typedef {object} Place Of a band.
 * @property {import("./scene.js").Band} band
 * @property {number} origin The width that lies to the left of the picture.
 * @property {number} scale Pixels for each unit of width.
 * @property {Row[]} rows From the band's root on.
 */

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
    const { first, end, after, depth } = tree;
    const sums = tree.sums.width;
    const scale = this.across / (scene.widthOf(zoom) || 1);
    const least = minWidth * (minIsPercent ? this.across / 100 : 1);
    const rows = [0, ...tree.pathTo(zoom)].slice(firstDepth).map((at) => ({ y: 0, frames: [at] }));
    for (let frame = zoom + 1; frame < after[zoom];) {
      const size = (sums[end[frame]] - sums[first[frame]]) * scale;
      if (size <= 0 || size < least) frame = after[frame];
      else (rows[depth[frame] - firstDepth] ??= { y: 0, frames: [] }).frames.push(frame++);
    }
    return { band, origin: sums[first[zoom]], scale, rows };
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
    return row?.frames.find(
      (frame) => this.leftOf(frame) < x + 1 && x < this.leftOf(frame) + this.widthOf(frame),
    );
  }

  /** The next drawn frame in the row. @param {number} frame @param {1 | -1} step */
  beside(frame, step) {
    const frames = this.rowOf(frame)?.frames ?? [];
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
