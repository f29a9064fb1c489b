// Frames that are too narrow for an element of their own. They are painted as pixels, one line for
// each row, which the page stretches to the height of a row. As shapes, tens of thousands of them
// would take the browser longer than all the rest of a redraw.
import { html } from "./dom.js";

/** @typedef {import("./layout.js").Row} Row */

const MOST_PIXELS = 16384;

export class Slivers {
  /** @param {import("./layout.js").Layout} layout */
  constructor(layout) {
    this.layout = layout;
    /** A graph may be far wider than a canvas can be. */
    this.scale = Math.min(devicePixelRatio, MOST_PIXELS / layout.width);
    this.width = Math.ceil(layout.width * this.scale);
    /** For each pixel of the row being painted: red, green and blue times cover, and the cover. */
    this.sums = new Float32Array(4 * this.width + 4);
    this.isEmpty = true;
    /** The rows that are finished. @type {{y: number, pixels: Uint8ClampedArray}[]} */
    this.lines = [];
  }

  /** Gives each pixel as much of a colour as the sliver covers of it.
   * @param {number} color @param {number} opacity @param {number} left @param {number} width */
  add(color, opacity, left, width) {
    const { sums } = this;
    const from = left * this.scale;
    const to = Math.min((left + width) * this.scale, this.width);
    for (let pixel = Math.floor(from); pixel < to; pixel++) {
      const cover = opacity * (Math.min(to, pixel + 1) - Math.max(from, pixel));
      sums[4 * pixel] += cover * (color >> 16);
      sums[4 * pixel + 1] += cover * ((color >> 8) & 255);
      sums[4 * pixel + 2] += cover * (color & 255);
      sums[4 * pixel + 3] += cover;
    }
    this.isEmpty = false;
  }

  /** Gives a whole pixel of the page to a colour. @param {number} color @param {number} left */
  mark(color, left) {
    const [from, count] = [Math.floor(left * this.scale), Math.ceil(this.scale)];
    this.sums.fill(0, 4 * from, 4 * (from + count));
    this.add(color, 1, from / this.scale, count / this.scale);
  }

  /** Takes what was added for the slivers of a row. @param {Row} row */
  finishRow({ y }) {
    const { sums } = this;
    if (this.isEmpty) return;
    const pixels = new Uint8ClampedArray(4 * this.width);
    for (let at = 0; at < pixels.length; at += 4) {
      const cover = sums[at + 3];
      if (cover <= 0) continue;
      for (let i = 0; i < 3; i++) pixels[at + i] = sums[at + i] / cover;
      pixels[at + 3] = 255 * cover;
    }
    this.lines.push({ y, pixels });
    sums.fill(0);
    this.isEmpty = true;
  }

  /** The rows that were finished since the last call, as a canvas for each run of neighbours. */
  takeCanvases() {
    const lines = this.lines.splice(0).sort((a, b) => a.y - b.y);
    const canvases = [];
    for (let first = 0, end = 1; first < lines.length; end++) {
      const gap = end < lines.length ? lines[end].y - lines[end - 1].y : Infinity;
      if (gap < this.layout.rowHeight + 0.01) continue;
      canvases.push(this.makeCanvas(lines.slice(first, end)));
      first = end;
    }
    return canvases;
  }

  /** @param {Slivers["lines"]} lines */
  makeCanvas(lines) {
    const { rowHeight, frameHeight } = this.layout;
    const image = new ImageData(this.width, lines.length);
    lines.forEach(({ pixels }, line) => image.data.set(pixels, line * pixels.length));
    const canvas = html("canvas", { width: image.width, height: image.height });
    canvas.getContext("2d")?.putImageData(image, 0, 0);
    Object.assign(canvas.style, {
      top: `${lines[0].y}px`,
      width: `${this.width / this.scale}px`,
      height: `${lines.length * rowHeight}px`,
      // This leaves the gaps between the rows.
      mask: `linear-gradient(#000 ${frameHeight}px, transparent 0) 0 0 / 100% ${rowHeight}px`,
    });
    return canvas;
  }
}
