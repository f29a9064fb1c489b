// Choosing time: dragging and wheeling on the timeline, and the commands that change the range.
import { formatPercent, formatTally, percentOf } from "./format.js";
import { clamp } from "./tracks.js";

/**
 * @typedef {import("./samples.js").Range} Range
 * @typedef {import("./viewer.js").Viewer} Viewer
 * @typedef {import("./timeline.js").Timeline} Timeline
 * @typedef {Timeline["tracks"][number]} AnyTrack
 */

/** In pixels: how near the pointer takes hold of a range's edge, and how far a click may slip. */
const GRIP = 4;
const SLIP = 3;
/** The wheel doubles the time in sight for so many pixels. */
const WHEEL_DOUBLING = 300;
const LEAST_AXIS = 20;

/** The part of a state that chooses a range.
 * @param {{view: import("./view.js").View}} viewer @param {Range | null} range */
export function rangeState({ view }, range) {
  if (!range || !view.clock) return { from: "", to: "", before: "" };
  return { from: view.clock.seconds(range[0]), to: view.clock.seconds(range[1]) };
}

/** Moves a range to lie within the recording. @param {Range} range @param {Range} whole
 * @returns {Range} */
function fitWithin([from, to], whole) {
  const length = Math.min(Math.round(to - from), whole[1] - whole[0]);
  const start = clamp(Math.round(from), whole[0], whole[1] - length);
  return [start, start + length];
}

/** @param {Viewer} viewer @param {(from: number, length: number) => Range} change */
export function adjustRange(viewer, change) {
  const { selection, profile } = viewer.view;
  if (!selection.range || !profile.samples) return;
  const [from, to] = selection.range;
  viewer.change(rangeState(viewer, fitWithin(change(from, to - from), profile.samples.whole)));
}

/** @param {Viewer} viewer @param {Range} wanted @param {string} [gesture] */
export function showAxis(viewer, wanted, gesture) {
  const { clock, profile } = viewer.view;
  if (!clock || !profile.samples) return;
  const { whole } = profile.samples;
  const lack = Math.max(LEAST_AXIS - (wanted[1] - wanted[0]), 0) / 2;
  const axis = fitWithin([wanted[0] - lack, wanted[1] + lack], whole);
  viewer.change({ axis: String(axis) === String(whole) ? "" : clock.spell(axis) }, gesture);
}

/** Connects one track to the pointer. */
export class Dragging {
  /** @param {Viewer} viewer @param {Timeline} timeline @param {AnyTrack} track */
  constructor(viewer, timeline, track) {
    this.viewer = viewer;
    this.timeline = timeline;
    this.track = track;
    /** The drag under way. It starts from `anchor`, and compares with `before`.
     * @type {{anchor: Range, before: string, x: number, y: number, hasMoved: boolean} | null} */
    this.drag = null;
    this.timer = 0;
    const { area } = track;
    area.addEventListener("pointerdown", (event) => this.begin(event));
    area.addEventListener("pointermove", (event) => {
      cancelAnimationFrame(this.timer);
      this.timer = requestAnimationFrame(() =>
        this.drag ? this.extend(event) : this.hover(event),
      );
    });
    area.addEventListener("pointerup", (event) => this.finish(event));
    area.addEventListener("pointercancel", () => this.cancel());
    area.addEventListener("pointerleave", () => this.leave());
    area.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
  }

  /** @param {MouseEvent} event */
  pointOf({ clientX, clientY }) {
    const { left, top } = this.track.area.getBoundingClientRect();
    return { x: clientX - left, y: clamp(clientY - top, 0, this.track.height - 1) };
  }

  /** @param {MouseEvent} event */
  cellAt(event) {
    const { x, y } = this.pointOf(event);
    return this.track.cellAt(x, y, this.timeline.samples.timing.tick);
  }

  /** The far end of the range, if the pointer is on its near one. @param {MouseEvent} event */
  farEnd(event) {
    const { range } = this.viewer.view.selection;
    if (!range || this.track === this.timeline.heat || event.shiftKey) return undefined;
    const [left, right] = range.map((end) => Math.abs(this.track.xOf(end) - this.pointOf(event).x));
    return Math.min(left, right) > GRIP ? undefined : range[left < right ? 1 : 0];
  }

  /** @param {PointerEvent} event */
  begin(event) {
    if (event.button) return;
    const { view, isComparing } = this.viewer;
    const { range } = view.selection;
    const far = isComparing ? undefined : this.farEnd(event);
    let { before } = view.state;
    if (range && (isComparing || event.shiftKey) && (!before || before === "rest")) {
      before = view.clock?.spell(range) ?? "";
    }
    const anchor = far === undefined ? this.cellAt(event) : /** @type {Range} */ ([far, far]);
    this.drag = { anchor, before, x: event.clientX, y: event.clientY, hasMoved: false };
    this.track.area.setPointerCapture(event.pointerId);
    this.viewer.page.holdHeader(true);
  }

  /** @param {PointerEvent} event */
  extend(event) {
    const { drag, viewer } = this;
    if (!drag) return;
    drag.hasMoved ||= Math.hypot(event.clientX - drag.x, event.clientY - drag.y) >= SLIP;
    if (!drag.hasMoved) return;
    const cell = this.cellAt(event);
    const [start, end] = this.timeline.samples.whole;
    const from = clamp(Math.min(drag.anchor[0], cell[0]), start, end - 1);
    const to = clamp(Math.max(drag.anchor[1], cell[1]), from + 1, end);
    for (const track of this.timeline.tracks) track.showHover(null);
    viewer.isComparing = false;
    viewer.preview({ ...rangeState(viewer, [from, to]), before: drag.before });
  }

  /** A click outside the range clears it. @param {PointerEvent} event */
  finish(event) {
    const { drag, viewer } = this;
    if (!drag) return;
    cancelAnimationFrame(this.timer);
    this.extend(event);
    const { range } = viewer.view.selection;
    const [time] = this.cellAt(event);
    const isOutside =
      range && (time < range[0] || time >= range[1]) && this.farEnd(event) === undefined;
    if (!drag.hasMoved && isOutside && !event.shiftKey && !viewer.isComparing) {
      viewer.preview(rangeState(viewer, null));
    }
    this.cancel();
  }

  /** Ends the drag where it is. */
  cancel() {
    this.drag = null;
    this.viewer.page.holdHeader(false);
    this.viewer.remember();
  }

  /** Tells what ran under the pointer, in at least the time of one sample.
   * @param {MouseEvent} event */
  hover(event) {
    const { viewer, timeline, track } = this;
    const { view } = viewer;
    const cell = this.cellAt(event);
    const lack = Math.max(Math.ceil(timeline.samples.timing.interval) - (cell[1] - cell[0]), 0);
    const range = /** @type {Range} */ ([Math.max(cell[0] - lack, 0), cell[1]]);
    const lanes = timeline.lanesAt(view, track, this.pointOf(event).y);
    const { count, weight, name, part } = timeline.probe(view, range, lanes);
    track.area.style.cursor = this.farEnd(event) === undefined ? "" : "ew-resize";
    for (const each of timeline.tracks) each.showHover(range);
    const when = view.clock?.formatRange(range, viewer.showsDay);
    const tally = formatTally(view.profile.measure, count, weight);
    const share = formatPercent(percentOf(part, weight));
    if (weight) viewer.tell(name, `At ${when}, mostly`, `(${share} of ${tally})`);
    else viewer.tell(0, `At ${when}`, "No samples.");
  }

  leave() {
    if (this.drag) return;
    cancelAnimationFrame(this.timer);
    for (const track of this.timeline.tracks) track.showHover(null);
    this.viewer.select(undefined);
  }

  /** Up and down zooms about the pointer, and sideways moves along. @param {WheelEvent} event */
  wheel(event) {
    event.preventDefault();
    if (this.drag) return;
    const { track } = this;
    const [from, to] = track.axis;
    const pixels = event.deltaMode ? 30 : 1;
    const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    const shift = isSideways
      ? ((event.deltaX || event.deltaY) * pixels * (to - from)) / track.width
      : 0;
    const factor = isSideways ? 1 : 2 ** ((event.deltaY * pixels) / WHEEL_DOUBLING);
    const length = Math.max(Math[factor > 1 ? "ceil" : "floor"]((to - from) * factor), LEAST_AXIS);
    const pivot = track.timeOf(this.pointOf(event).x);
    const start = pivot - ((pivot - from) * length) / (to - from) + shift;
    showAxis(this.viewer, [start, start + length], "wheel");
  }
}
