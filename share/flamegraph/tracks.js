// The timeline's pictures: bars for the strip and the lanes, the heat map, and the ruler.
// A track knows which time is at a point of it, and which part of it a range covers.
import { ROUND_STEPS, SECOND } from "./clock.js";
import { blend } from "./colors.js";
import { cssColor, html, setAttributes, svg } from "./dom.js";
import { formatTime } from "./format.js";

/**
 * @typedef {import("./samples.js").Range} Range
 * @typedef {import("./density.js").Density} Density
 * @typedef {import("./density.js").Layer} Layer
 * @typedef {import("./density.js").Theme} Theme
 */

/** In pixels. */
export const BAR_WIDTH = 2;
const LEAST_HEAT_COLUMN = 1.5;
const MOST_HEAT_ROWS = 100;
/** Of its highest bar. */
const FAINT_BURST = 0.25;
/** A match or a burst colours a cell of the heat map as if it were so many times as heavy. */
const EMPHASIS = 4;
/** Strengths of colour in the heat map. */
const LEAST_HEAT = 0.12;
const WAITING_BEHIND_WORK = 0.45;

/** @param {number} value @param {number} least @param {number} most */
export function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}

/** @param {Float64Array} values */
export function largest(values) {
  return values.reduce((most, value) => Math.max(most, value), 0);
}

/** Labels with a line each, at round times. @param {Element} ruler
 * @param {{at: number, text: string}[]} marks @param {number} width */
export function showRuler(ruler, marks, width) {
  const labels = marks.map(({ at, text }) => {
    const fits = (1 - at) * width > 6.5 * text.length + 4;
    return html("span", { style: `left:${100 * at}%` }, fits ? text : "");
  });
  ruler.replaceChildren(...labels);
}

class Track {
  /** @param {string} id @param {string} label */
  constructor(id, label) {
    this.canvas = html("canvas");
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.shapes = Object.fromEntries(
      ["shade", "baseline", "range", "hover"].map((part) => [part, svg("path", { class: part })]),
    );
    const overlay = svg("svg", {}, ...Object.values(this.shapes));
    this.area = html(
      "div",
      { id, class: "area", role: "img", "aria-label": label },
      this.canvas,
      overlay,
    );
    this.gutter = html("div", { class: "gutter" });
    this.element = html("div", { class: "track" }, this.gutter, this.area);
    /** What it shows from left to right. @type {Range} */
    this.axis = [0, 1];
    this.width = 1;
    this.height = 1;
  }

  /** Empties it. @param {Range} axis @param {number} width @param {number} height */
  reset(axis, width, height) {
    Object.assign(this, { axis, width, height });
    this.area.style.height = `${height}px`;
    this.canvas.width = Math.round(width * devicePixelRatio);
    this.canvas.height = Math.round(height * devicePixelRatio);
    this.context.scale(this.canvas.width / width, this.canvas.height / height);
  }

  /** @param {number} time */
  xOf(time) {
    const [from, to] = this.axis;
    return clamp(((time - from) / (to - from)) * this.width, -2, this.width + 2);
  }

  /** @param {number} x */
  timeOf(x) {
    const [from, to] = this.axis;
    return from + clamp(x / this.width, 0, 1) * (to - from);
  }

  /** The outline of a range, as path data. @param {Range} range */
  outline([from, to]) {
    const left = this.xOf(from);
    return `M${left} 0H${Math.max(this.xOf(to), left + 1)}V${this.height}H${left}z`;
  }

  /** @param {Range | null} range @param {Range | null} baseline */
  showRanges(range, baseline) {
    const [chosen, other] = [range, baseline].map((each) => (each ? this.outline(each) : ""));
    const all = `M-3 0H${this.width + 3}V${this.height}H-3z`;
    setAttributes(this.shapes.shade, { d: range ? all + chosen + other : "" });
    setAttributes(this.shapes.range, { d: chosen });
    setAttributes(this.shapes.baseline, { d: other });
  }

  /** @param {Range | null} range */
  showHover(range) {
    setAttributes(this.shapes.hover, { d: range ? this.outline(range) : "" });
  }
}

/** Time runs from left to right, and weight stands on it in layers. */
export class BarTrack extends Track {
  /** The round stretch of time, about a pixel wide, that is at a point. @param {number} x
   * @param {number} _y @param {number} tick @returns {Range} */
  cellAt(x, _y, tick) {
    const perPixel = ((this.axis[1] - this.axis[0]) * tick) / this.width;
    const sizes = ROUND_STEPS.filter((size) => size <= 1.5 * perPixel && size % tick === 0);
    const step = (sizes.at(-1) ?? tick) / tick;
    const from = Math.floor(Math.min(this.timeOf(x), this.axis[1] - 0.5) / step) * step;
    return [from, from + step];
  }

  /**
   * @param {Density} density @param {number} row @param {Layer[]} layers
   * @param {{bottom: number, height: number, most: number}} room `most` fills the height.
   */
  paintRow(density, row, layers, { bottom, height, most }) {
    const { context } = this;
    const tops = density.totals(row);
    const cellWidth = this.width / density.cells;
    // From the top layer down, each over the one before, which leaves no seams.
    for (let layer = layers.length - 1; layer >= 0; layer--) {
      const cells = density.cellsOf(row, layer);
      if (!cells.some(Boolean)) continue;
      // The least that ran must still show, but the odd sample of a burst's frame is no burst.
      const faint = layers[layer].isBurst ? FAINT_BURST * largest(cells) : 0;
      context.beginPath();
      context.moveTo(0, bottom);
      for (let cell = 0; cell < density.cells; cell++) {
        const least = cells[cell] <= faint ? 0 : layers[layer].isStriking ? 2 : 1;
        const y = bottom - clamp((tops[cell] / most) * height, least, height);
        context.lineTo(cell * cellWidth, y);
        context.lineTo((cell + 1) * cellWidth, y);
        tops[cell] -= cells[cell];
      }
      context.lineTo(this.width, bottom);
      context.fillStyle = cssColor(layers[layer].color);
      context.fill();
    }
  }
}

/** Each cell's colour, and its strength from 0 to 1.
 * @param {Density} density @param {(Layer | null)[]} layers Null for those to leave out. */
function shadeCells(density, layers) {
  const parts = layers.flatMap((layer, i) =>
    layer ? { ...layer, cells: density.cellsOf(0, i) } : [],
  );
  const totals = new Float64Array(density.cells);
  for (const { cells } of parts) cells.forEach((value, cell) => (totals[cell] += value));
  const busy = totals.filter(Boolean).sort();
  const most = busy[Math.floor(0.99 * (busy.length - 1))];
  const heats = parts.map(({ heat }) => heat);
  const colors = new Int32Array(density.cells);
  const strengths = totals.map((total, cell) => {
    if (!total) return 0;
    const weights = parts.map(({ cells, isStriking }) => cells[cell] * (isStriking ? EMPHASIS : 1));
    const striking = weights.reduce(
      (sum, weight, i) => sum + (parts[i].isStriking ? weight : 0),
      0,
    );
    colors[cell] = blend(heats, weights);
    return LEAST_HEAT + (1 - LEAST_HEAT) * Math.min(Math.max(total, striking) / most, 1);
  });
  return { colors, strengths };
}

/** A column for each second, and the fraction of the second from the top down. */
export class HeatTrack extends Track {
  /** The ticks of a column, and of one of its cells. */
  period = 1;
  cell = 1;

  /** The time that the columns cover. @returns {Range} */
  get covered() {
    const { period, axis } = this;
    return [Math.floor(axis[0] / period) * period, Math.ceil(axis[1] / period) * period];
  }

  /** Longer or shorter columns stand in where seconds would be too many or too few.
   * @param {number} tick */
  divide(tick) {
    const duration = (this.axis[1] - this.axis[0]) * tick;
    const least = Math.max((duration * LEAST_HEAT_COLUMN) / this.width, 10 * tick);
    const usual = [SECOND, SECOND / 10, SECOND / 100].find((size) => duration >= 2.5 * size);
    const period = [usual ?? SECOND / 1e3, ...ROUND_STEPS].find(
      (size) => size >= Math.max(least, usual ?? 0) && size % tick === 0,
    );
    this.period = (period ?? 10 * tick) / tick;
    for (this.cell = Math.ceil(this.period / MOST_HEAT_ROWS); this.period % this.cell;) this.cell++;
    const labels = [0, 0.25, 0.5, 0.75].map((part) =>
      html(
        "span",
        { style: `top:${100 * part}%` },
        `+${part ? formatTime(part * this.period * tick) : 0}`,
      ),
    );
    this.gutter.replaceChildren(...labels);
  }

  /** @param {number} x @param {number} y @returns {Range} */
  cellAt(x, y) {
    const { period, cell } = this;
    const column = Math.floor(Math.min(this.timeOf(x), this.axis[1] - 0.5) / period);
    const row = clamp(Math.floor(((y / this.height) * period) / cell), 0, period / cell - 1);
    return [column * period + row * cell, column * period + (row + 1) * cell];
  }

  /** @param {Range} range */
  outline(range) {
    const { period, height, covered } = this;
    const [from, to] = range.map((time) => clamp(time, covered[0], covered[1]) / period);
    const [first, last] = [Math.floor(from), Math.ceil(to) - 1];
    if (from >= to) return "";
    const [a, b, c, d] = [first, first + 1, last, last + 1].map((at) => this.xOf(at * period));
    const [top, bottom] = [(from - first) * height, (to - last) * height];
    if (first === last) return `M${a} ${top}H${b}V${bottom}H${a}z`;
    return `M${a} ${top}H${b}V0H${d}V${bottom}H${c}V${height}H${a}z`;
  }

  /** A cell has the mixed colour of its work, the stronger the more of it there is. Waiting lies
   * behind that, on a scale of its own, or idle threads would drown all else.
   * @param {Density} density @param {Layer[]} layers @param {Theme} theme */
  paint(density, layers, theme) {
    const rows = this.period / this.cell;
    const image = new ImageData(density.cells / rows, rows);
    const [waiting, work] = [true, false].map((isWaiting) =>
      shadeCells(
        density,
        layers.map((layer) => (layer.isWaiting === isWaiting ? layer : null)),
      ),
    );
    const faintness = work.strengths.some(Boolean) ? WAITING_BEHIND_WORK : 1;
    for (let cell = 0; cell < density.cells; cell++) {
      const front = work.strengths[cell];
      const behind = (1 - front) * faintness * waiting.strengths[cell];
      if (!front && !behind) continue;
      const colors = [work.colors[cell], waiting.colors[cell], theme.paper];
      const color = blend(colors, [front, behind, 1 - front - behind]);
      const at = 4 * ((cell % rows) * image.width + Math.floor(cell / rows));
      image.data.set([color >> 16, (color >> 8) & 255, color & 255, 255], at);
    }
    const source = html("canvas", { width: image.width, height: image.height });
    source.getContext("2d")?.putImageData(image, 0, 0);
    const scale = this.width / (this.axis[1] - this.axis[0]);
    const [left, right] = this.covered.map((time) => (time - this.axis[0]) * scale);
    this.context.imageSmoothingEnabled = false;
    this.context.drawImage(source, left, 0, right - left, this.height);
  }
}
