// Where the frames of a view stand, for a given room, and which frame is at a place.

/** The space around the frames, in pixels. */
const MARGIN = 10;

export class Layout {
  /** @param {import("./view.js").View} view @param {number} width */
  constructor(view, width) {
    const { tree, zoom } = view;
    const { style } = view.profile;
    this.view = view;
    this.tree = tree;
    this.zoom = zoom;
    this.inverted = view.state.inverted;
    this.rowHeight = style.rowHeight;
    this.frameHeight = Math.max(style.rowHeight - 1, 1);
    this.width = style.width || width;
    this.across = Math.max(this.width - 2 * MARGIN, 1);
    this.origin = tree.sums.width[tree.first[zoom]];
    this.scale = this.across / (view.widthOf(zoom) || 1);
    /** For each depth, the frames that are drawn, from left to right. @type {number[][]} */
    this.rows = [0, ...tree.pathTo(zoom)].map((frame) => [frame]);
    const least = style.minWidth * (style.minIsPercent ? this.across / 100 : 1);
    for (let frame = zoom + 1; frame < tree.after[zoom];) {
      const size = tree.total("width", frame) * this.scale;
      if (size > 0 && size >= least) (this.rows[tree.depth[frame]] ??= []).push(frame++);
      else frame = tree.after[frame];
    }
    this.height = this.rows.length * this.rowHeight + 2 * MARGIN;
  }

  /** @param {number} frame */
  leftOf(frame) {
    if (frame <= this.zoom) return MARGIN;
    return MARGIN + (this.tree.sums.width[this.tree.first[frame]] - this.origin) * this.scale;
  }

  /** @param {number} frame */
  widthOf(frame) {
    return frame <= this.zoom ? this.across : this.tree.total("width", frame) * this.scale;
  }

  /** @param {number} frame */
  topOf(frame) {
    const offset = MARGIN + this.tree.depth[frame] * this.rowHeight;
    return this.inverted ? offset : this.height - offset - this.rowHeight;
  }

  /** @param {number} frame */
  boxOf(frame) {
    const [x, width] = [this.leftOf(frame), this.widthOf(frame)].map(
      (length) => Math.round(length * 100) / 100,
    );
    return { x, y: this.topOf(frame), width, height: this.frameHeight };
  }

  /** @param {import("./tree.js").Tree} tree @param {number | undefined} frame */
  draws(tree, frame) {
    return (
      tree === this.tree && frame !== undefined && this.rows[tree.depth[frame]]?.includes(frame)
    );
  }

  /** @param {number} x @param {number} y */
  frameAt(x, y) {
    const depth = Math.floor(((this.inverted ? y : this.height - y) - MARGIN) / this.rowHeight);
    // The pointer covers a whole pixel, and many frames are narrower.
    return this.rows[depth]?.find(
      (frame) => this.leftOf(frame) < x + 1 && x < this.leftOf(frame) + this.widthOf(frame),
    );
  }

  /** The next drawn frame in the row. @param {number} frame @param {1 | -1} step */
  beside(frame, step) {
    const row = this.rows[this.tree.depth[frame]];
    return row[row.indexOf(frame) + step] ?? frame;
  }

  /** The widest drawn child. @param {number} frame */
  deeper(frame) {
    const row = this.rows[this.tree.depth[frame] + 1] ?? [];
    const children = row.filter((child) => this.tree.parent[child] === frame);
    return children.sort((a, b) => this.widthOf(b) - this.widthOf(a))[0] ?? frame;
  }
}
