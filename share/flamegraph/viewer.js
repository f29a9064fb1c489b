// The viewer: holds the state, redraws when it changes, and keeps the URL in step.
import { setAttributes } from "./dom.js";
import { Fitter } from "./fit.js";
import { Layout } from "./layout.js";
import { Page } from "./page.js";
import { Painting } from "./paint.js";
import { formatState, parseState } from "./state.js";
import { View } from "./view.js";

/** @typedef {import("./state.js").State} State */

export class Viewer {
  /**
   * @param {import("./decode.js").Profile} profile
   * @param {Element} root
   * @param {import("./page.js").Captions} captions
   */
  constructor(profile, root, captions) {
    this.root = root;
    this.style = profile.style;
    // Links made by flamegraph.pl's viewer have their search in the query.
    const address = location.hash.slice(1) || location.search;
    this.view = new View(profile, parseState(address, this.style));
    this.fitter = new Fitter(profile, root.getAttribute("font-family") ?? "");
    this.page = new Page(captions, (command) => this.run(command));
    /** The frame under the pointer, or that the keys selected. @type {number | undefined} */
    this.current = undefined;
    root.append(this.page.element);
    this.timer = 0;
    this.painting = this.startPainting();
    this.scrollAndPaint(0, true);
  }

  get layout() {
    return this.painting.layout;
  }

  startPainting() {
    const { view, page, root } = this;
    if (!root.classList.contains("fixed")) {
      for (const theme of ["light", "dark"])
        root.classList.toggle(theme, view.state.theme === theme);
    }
    page.showState(view);
    const layout = new Layout(view, page.scroller.clientWidth);
    const painting = new Painting(layout, this.fitter);
    page.showPainting(painting);
    return painting;
  }

  /** @param {number} offset In pixels from the root. @param {boolean} revealsZoom */
  scrollAndPaint(offset, revealsZoom) {
    const { scroller } = this.page;
    this.select(this.current);
    const end = this.layout.height - scroller.clientHeight;
    scroller.scrollTop = this.layout.inverted ? offset : end - offset;
    if (revealsZoom) this.reveal(this.view.zoom);
    this.paintOn();
  }

  /** Paints a batch, and the next once the browser has shown that. */
  paintOn() {
    const { scroller } = this.page;
    cancelAnimationFrame(this.timer);
    this.painting.paintBatch(scroller.scrollTop, scroller.scrollTop + scroller.clientHeight);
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
    const isMoved = old.tree !== this.view.tree || old.zoom !== this.view.zoom;
    this.painting = this.startPainting();
    if (!this.layout.draws(old.tree, this.current)) this.current = undefined;
    this.scrollAndPaint(offset, isMoved);
  }

  /** @param {number} frame */
  reveal(frame) {
    const { scroller } = this.page;
    const top = this.layout.topOf(frame);
    const room = Math.min(3 * this.style.rowHeight, scroller.clientHeight / 2);
    const least = top + room - scroller.clientHeight;
    scroller.scrollTop = Math.max(least, Math.min(scroller.scrollTop, top - room));
  }

  /** @param {import("./commands.js").Command} command */
  run(command) {
    this.page.menu.hidden = true;
    if (command.applies?.(this.view) !== false) command.run(this);
  }

  /** Takes the state from the URL, as after Back. */
  restore() {
    this.view.update(parseState(location.hash.slice(1), this.style));
    this.redraw();
  }

  /**
   * @param {Partial<State>} changes
   * @param {boolean} keepsZoom Whether the zoom should follow its stack into a reshaped tree.
   */
  change(changes, keepsZoom) {
    const { view } = this;
    const { tree, zoom } = view;
    view.update({ ...view.state, ...changes });
    if (view.tree !== tree) {
      view.update({
        ...view.state,
        ...view.locate(keepsZoom && zoom ? view.follow(tree, zoom) : 0),
      });
    }
    this.redraw();
    this.remember("search" in changes);
  }

  /** @param {boolean} replaces Typing should not leave a step in the history for each letter. */
  remember(replaces) {
    const address = `#${formatState(this.view.state, this.style)}`;
    if (address === (location.hash || "#")) return;
    try {
      history[replaces ? "replaceState" : "pushState"](null, "", address);
    } catch {
      // A sandboxed frame has no history, and the graph works without.
    }
  }

  /** @param {number} frame */
  zoomTo(frame) {
    if (frame !== this.view.zoom) this.change(this.view.locate(frame), true);
  }

  /** @param {number | undefined} frame */
  select(frame) {
    this.current = frame;
    setAttributes(this.page.cursor, frame === undefined ? { width: 0 } : this.layout.boxOf(frame));
    this.page.tooltip.textContent = frame === undefined ? "" : this.painting.titleOf(frame);
    this.page.showDetails(this.view, frame ?? this.view.zoom);
  }

  /** The first key selects the zoomed frame. @param {(frame: number) => number} step */
  move(step) {
    const frame = this.current === undefined ? this.view.zoom : step(this.current);
    this.select(frame);
    this.reveal(frame);
  }

  /** @param {boolean} isUp */
  moveVertically(isUp) {
    const { layout } = this;
    this.move((frame) =>
      isUp === layout.inverted ? layout.tree.parent[frame] : layout.deeper(frame),
    );
  }

  /** @param {1 | -1} step */
  moveSideways(step) {
    this.move((frame) => this.layout.beside(frame, step));
  }

  async copyName() {
    const { name, amounts } = this.page;
    try {
      await navigator.clipboard.writeText(name.textContent ?? "");
      amounts.textContent = "Copied.";
    } catch {
      // Pages that came by plain HTTP may not write to the clipboard.
      getSelection()?.selectAllChildren(name);
      amounts.textContent = "Press Ctrl+C to copy.";
    }
  }

  switchTheme() {
    const isDark = getComputedStyle(this.root).colorScheme === "dark";
    this.change({ theme: isDark ? "light" : "dark" }, true);
  }

  escape() {
    this.page.scroller.focus();
    if (this.page.closePanels()) return;
    if (this.view.state.search) this.change({ search: "" }, true);
    else this.zoomTo(0);
  }
}
