// The viewer: holds the state, redraws when it changes, and keeps the URL in step.
import { setAttributes } from "./dom.js";
import { Fitter } from "./fit.js";
import { Layout } from "./layout.js";
import { Memo } from "./memo.js";
import { markTexts } from "./names.js";
import { Page } from "./page.js";
import { Painting } from "./paint.js";
import { adjustRange, rangeState } from "./ranges.js";
import { formatState, parseState } from "./state.js";
import { View } from "./view.js";

/** @typedef {import("./state.js").State} State */

/** So many rows stay in sight between a frame that is scrolled to and the edge. */
const SPARE_ROWS = 3;
const UNZOOMED = { zoom: null, nth: 1, within: null, withinNth: 1 };
const NO_FUNCTION = { function: null, kind: "" };

export class Viewer {
  /**
   * @param {import("./decode.js").Profile} profile
   * @param {Element} root
   * @param {import("./page.js").Captions} captions
   */
  constructor(profile, root, captions) {
    this.root = root;
    this.profile = profile;
    this.style = profile.style;
    this.memo = new Memo();
    // Links made by flamegraph.pl's viewer have their search in the query.
    this.view = this.readAddress(location.hash.slice(1) || location.search);
    this.fitter = new Fitter(profile, root.getAttribute("font-family") ?? "");
    this.page = new Page(profile, captions);
    /** The frame under the pointer, or that the keys selected. @type {number | undefined} */
    this.current = undefined;
    /** The name in the status line, on which the keys act; 0 for none. */
    this.subject = 0;
    /** Where the pointer is, while it is what selects. @type {{x: number, y: number} | null} */
    this.pointer = null;
    /** What made the last step of the history, if more of it belongs to that step. */
    this.gesture = "";
    /** Whether the next drag is that of a second range. */
    this.isComparing = false;
    root.append(this.page.element);
    this.timer = 0;
    this.painting = this.startPainting();
    this.scrollAndPaint(0, true);
  }

  get layout() {
    return this.painting.layout;
  }

  get showsDay() {
    return this.view.state.clock && this.view.clock?.knowsDay === true;
  }

  /** @returns {import("./density.js").Theme} */
  get theme() {
    const isDark = getComputedStyle(this.root).colorScheme === "dark";
    return { isDark, paper: isDark ? 0x16191d : 0xffffff, burst: isDark ? 0xffffff : 0x3b3340 };
  }

  /** In a chart, a zoom is the range in which the frame ran. @param {string} address */
  readAddress(address) {
    const view = new View(this.profile, parseState(address, this.style), this.memo);
    const { zoom, nth } = view.state;
    if (!view.isTimed || zoom === null) return view;
    const run = view.threads.runsOf(view.stacksWith(markTexts(this.profile.names, [zoom])))[
      nth - 1
    ];
    return run ? view.with({ ...UNZOOMED, ...rangeState({ view }, run) }) : view;
  }

  startPainting() {
    const { view, page, root } = this;
    for (const theme of root.classList.contains("fixed") ? [] : ["light", "dark"]) {
      root.classList.toggle(theme, view.state.theme === theme);
    }
    page.showState(this);
    const layout = new Layout(view.scene, view.state.inverted, page.scroller.clientWidth);
    const painting = new Painting(layout, view, this.fitter);
    page.showPainting(this, painting);
    return painting;
  }

  /** @param {number} offset In pixels from the root. @param {boolean} revealsZoom */
  scrollAndPaint(offset, revealsZoom) {
    const { layout, view } = this;
    const { scroller } = this.page;
    const room = scroller.clientHeight;
    const top = layout.topOf(view.scene.zoom);
    if (revealsZoom) {
      // What is on a frame matters more than what is under it, but a function has both sides.
      const spare = view.sandwich ? room / 2 : Math.min(SPARE_ROWS * layout.rowHeight, room / 3);
      const fromRoot = layout.inverted ? top : layout.height - top - layout.rowHeight;
      offset = view.scene.zoom ? Math.max(fromRoot - spare, 0) : 0;
    }
    scroller.scrollTop = layout.inverted ? offset : layout.height - room - offset;
    this.paintOn();
    this.reselect();
  }

  /** Paints a batch, and the next once the browser has shown that. */
  paintOn() {
    const { scroller } = this.page;
    cancelAnimationFrame(this.timer);
    const fromEnd = scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop;
    this.painting.paintBatch(scroller.scrollTop, scroller.scrollTop + scroller.clientHeight);
    this.page.showLegend(this, this.painting.coloring);
    // The legend may have taken a line more, and the root must stay where it is.
    if (!this.layout.inverted)
      scroller.scrollTop = scroller.scrollHeight - scroller.clientHeight - fromEnd;
    scroller.setAttribute("aria-busy", String(this.painting.pending.length > 0));
    if (!this.painting.pending.length) return;
    this.timer = requestAnimationFrame(() => {
      this.timer = requestAnimationFrame(() => this.paintOn());
    });
  }

  redraw() {
    const { scroller } = this.page;
    const old = this.layout;
    const fromEnd = old.height - scroller.clientHeight - scroller.scrollTop;
    const offset = old.inverted ? scroller.scrollTop : Math.max(fromEnd, 0);
    this.painting = this.startPainting();
    const { tree, scene } = this.layout;
    const isMoved = old.tree !== tree || old.scene.zoom !== scene.zoom;
    if (old.tree !== tree || !this.layout.draws(this.current ?? 0)) this.current = undefined;
    this.scrollAndPaint(offset, isMoved);
  }

  /** @param {number} frame */
  reveal(frame) {
    const { scroller } = this.page;
    const top = this.layout.topOf(frame);
    const room = Math.min(SPARE_ROWS * this.style.rowHeight, scroller.clientHeight / 2);
    const least = top + room - scroller.clientHeight;
    scroller.scrollTop = Math.max(least, Math.min(scroller.scrollTop, top - room));
  }

  /** @param {number} pages */
  scrollPages(pages) {
    const { scroller, help } = this.page;
    const scrolled = help.hidden ? scroller : help;
    scrolled.scrollTop += pages * 0.85 * scrolled.clientHeight;
  }

  /** @param {import("./commands.js").Command} command */
  run(command) {
    this.page.menu.hidden = true;
    if (command.applies?.(this.view) !== false) command.run(this);
  }

  /** Takes the state from the URL, as after Back. */
  restore() {
    this.view = this.readAddress(location.hash.slice(1));
    this.gesture = "";
    this.isComparing = false;
    this.redraw();
  }

  /** Shows a changed state, and leaves the address as it is. @param {Partial<State>} changes */
  preview(changes) {
    this.view = this.view.with(changes);
    this.isComparing &&= this.view.selection.range !== null;
    this.redraw();
  }

  /** @param {Partial<State>} changes @param {string} [gesture] */
  change(changes, gesture) {
    this.preview(changes);
    this.remember(gesture);
  }

  /** @param {string} gesture Typing or wheeling is one step in the history, however long. */
  remember(gesture = "") {
    const address = `#${formatState(this.view.state, this.style)}`;
    if (address === (location.hash || "#")) return;
    const goesOn = gesture !== "" && gesture === this.gesture;
    this.gesture = gesture;
    try {
      history[goesOn ? "replaceState" : "pushState"](null, "", address);
    } catch {
      // A sandboxed frame has no history, and the graph works without.
    }
  }

  /** @param {number} frame Of the graph. @param {Partial<State>} changes */
  zoomTo(frame, changes = {}) {
    const { text, nth } = this.view.locate(this.view.tree, frame);
    this.change({ zoom: text, nth, ...changes });
  }

  /** What a click does. @param {number | undefined} frame Of the scene. */
  enter(frame) {
    const { chart, sandwich, graph } = this.view;
    if (frame === undefined)
      this.chooseFunction(this.subject === graph.tree.name[graph.zoom] ? 0 : this.subject);
    else if (sandwich) this.chooseFunction(sandwich.tree.name[frame]);
    else if (chart?.lanes.has(frame)) this.chooseThread(chart.threadOf(frame));
    else if (chart) this.change(rangeState(this, chart.rangeOf(frame)));
    else this.zoomTo(frame);
  }

  zoomOut() {
    const { chart, sandwich, tree, graph } = this.view;
    if (sandwich) this.change(NO_FUNCTION);
    else if (chart) adjustRange(this, (from, length) => [from - length, from + 2 * length]);
    else this.zoomTo(tree.parent[graph.zoom], graph.zoom ? {} : UNZOOMED);
  }

  resetZoom() {
    this.change({
      ...UNZOOMED,
      ...NO_FUNCTION,
      ...(this.view.isTimed ? rangeState(this, null) : {}),
    });
  }

  /** The stacks of the zoom stay all that is shown. */
  mergeFromOtherEnd() {
    const { state, graph, within } = this.view;
    this.change({
      reverse: !state.reverse,
      ...UNZOOMED,
      ...NO_FUNCTION,
      ...(within ? { zoom: state.within, nth: state.withinNth } : {}),
      ...(graph.zoom ? { within: state.zoom, withinNth: state.nth } : {}),
    });
  }

  /** @param {1 | -1} step */
  stepMatch(step) {
    const { view } = this;
    const { at, count } = view.places;
    const next = (at < 0 ? Math.min(step, 0) + count : at + step + count) % count;
    this.pointer = null;
    this.current = undefined;
    if (!view.isTimed) return this.zoomTo(view.matches[next], NO_FUNCTION);
    this.change({ ...rangeState(this, view.matchedRuns[next]), ...NO_FUNCTION });
    const [widest] = this.view.findMatches(this.layout.tree);
    if (widest !== undefined) this.move(widest);
  }

  /** @param {number} name */
  chooseFunction(name) {
    if (!name) return;
    this.pointer = null;
    this.change({
      function: this.profile.names.texts[name],
      kind: this.view.kindOf(name),
      table: true,
    });
  }

  /** Choosing the chosen one brings back all. @param {string} thread */
  chooseThread(thread) {
    this.change({ thread: this.view.state.thread === thread ? null : thread });
  }

  toggleComparing() {
    const hasSecond = this.view.selection.baseline?.length === 1;
    this.isComparing = !this.isComparing && !hasSecond;
    this.change({ before: "" });
  }

  /** Puts a name in the status line. @param {number} name
   * @param {string} type @param {string} amounts */
  tell(name, type, amounts) {
    this.current = undefined;
    this.subject = name;
    setAttributes(this.page.cursor, { width: 0 });
    this.page.status.show(type, name ? this.profile.names.texts[name] : "", amounts);
  }

  /** @param {number | undefined} frame */
  select(frame) {
    const { page, layout } = this;
    const { scene } = layout;
    const shown = frame ?? scene.zoom;
    this.current = frame;
    this.subject = scene.tree.name[shown];
    setAttributes(page.cursor, frame === undefined ? { width: 0 } : layout.boxOf(frame));
    page.tooltip.textContent = frame === undefined ? "" : this.painting.titleOf(frame);
    const hasKind = this.subject && !this.profile.isDiff;
    const kind = hasKind ? ` \u00b7 ${scene.describeTiers(scene.tiersOf(shown))}` : "";
    page.status.show(this.style.nameType, scene.nameOf(shown), `(${scene.describe(shown)})${kind}`);
  }

  /** @param {{x: number, y: number}} point In the window. */
  frameAt({ x, y }) {
    const { left, top } = this.page.canvas.getBoundingClientRect();
    const room = this.page.scroller.getBoundingClientRect();
    return y < room.top || y >= room.bottom ? undefined : this.layout.frameAt(x - left, y - top);
  }

  /** After the frames have moved, another may be under the pointer. */
  reselect() {
    this.select(this.pointer && this.page.menu.hidden ? this.frameAt(this.pointer) : this.current);
  }

  /** Selects by key, whatever the pointer is on. @param {number} frame */
  move(frame) {
    this.pointer = null;
    this.select(frame);
    this.reveal(frame);
  }

  /** The first key selects the zoomed frame. @param {(frame: number) => number} step */
  moveBy(step) {
    const start = this.layout.places.at(this.view.chart ? 0 : -1)?.band.zoom;
    if (start !== undefined) this.move(this.current === undefined ? start : step(this.current));
  }

  /** @param {1 | -1} step */
  moveVertically(step) {
    this.moveBy((frame) => this.layout.over(frame, step));
  }

  /** @param {1 | -1} step */
  moveSideways(step) {
    this.moveBy((frame) => this.layout.beside(frame, step));
  }

  switchTheme() {
    this.change({ theme: this.theme.isDark ? "light" : "dark" });
  }

  escape() {
    const { state, isZoomed } = this.view;
    this.page.scroller.focus();
    if (this.page.closePanels()) return;
    if (this.isComparing) this.toggleComparing();
    else if (state.search) this.change({ search: "", regex: null });
    else if (state.function !== null) this.change(NO_FUNCTION);
    else if (isZoomed) this.resetZoom();
    else if (state.before) this.change({ before: "" });
    else if (state.from || state.to) this.change(rangeState(this, null));
    else this.change({ ...UNZOOMED, thread: null });
  }
}
