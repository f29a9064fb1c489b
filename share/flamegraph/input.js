// Connects the viewer to the pointer, the keyboard and the window.
import { Dragging } from "./ranges.js";

/** @typedef {import("./viewer.js").Viewer} Viewer */

/** @param {Event} event @param {string} selector */
function closestTo({ target }, selector) {
  return /** @type {HTMLElement | null} */ (/** @type {Element} */ (target).closest(selector));
}

/** @param {Viewer} viewer @param {MouseEvent} event */
function frameUnder(viewer, event) {
  const { frames } = viewer.painting;
  const element = event.composedPath().find((target) => frames.has(target));
  return element ? frames.get(element) : viewer.frameAt({ x: event.clientX, y: event.clientY });
}

/** @param {Viewer} viewer */
function listenToFrames(viewer) {
  const { canvas, menu, scroller } = viewer.page;
  let last = { x: NaN, y: NaN };
  scroller.addEventListener("mousemove", (event) => {
    // Browsers also report a pointer that rests while the page changes under it.
    if (!menu.hidden || (event.clientX === last.x && event.clientY === last.y)) return;
    viewer.pointer = last = { x: event.clientX, y: event.clientY };
    const frame = frameUnder(viewer, event);
    if (frame !== viewer.current) viewer.select(frame);
  });
  scroller.addEventListener("mouseleave", () => {
    if (!viewer.pointer || !menu.hidden) return;
    viewer.pointer = null;
    viewer.select(undefined);
  });
  const takeOver = (/** @type {WheelEvent} */ event) => {
    viewer.pointer = last = { x: event.clientX, y: event.clientY };
    menu.hidden = true;
  };
  scroller.addEventListener("wheel", takeOver, { passive: true });
  scroller.addEventListener("scroll", () => viewer.pointer && viewer.reselect());
  canvas.addEventListener("click", (event) => {
    if (closestTo(event, "a") && !event.ctrlKey && !event.metaKey) return;
    const frame = frameUnder(viewer, event);
    event.preventDefault();
    if (frame === undefined) return;
    // The frames move, and the one that was clicked is still the one that is meant.
    viewer.pointer = null;
    viewer.current = frame;
    viewer.enter(frame);
  });
  canvas.addEventListener("contextmenu", (event) => {
    const frame = frameUnder(viewer, event);
    if (frame === undefined || event.shiftKey) return;
    event.preventDefault();
    viewer.select(frame);
    viewer.page.openMenu(event.clientX, event.clientY);
  });
}

/** A press outside a panel closes it. On the frames, it does nothing else.
 * @param {Viewer} viewer */
function listenToPanels({ page }) {
  let hasClosed = false;
  const close = (/** @type {PointerEvent} */ event) => {
    const button = /** @type {HTMLButtonElement} */ (closestTo(event, "button"));
    const isOwn = closestTo(event, ".panel") || page.buttons.get(button)?.keys.includes("?");
    hasClosed = !isOwn && page.closePanels();
  };
  const swallow = (/** @type {Event} */ event) => {
    if (!hasClosed) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener("pointerdown", close, true);
  page.scroller.addEventListener("click", swallow, true);
}

/** @param {Viewer} viewer */
function listenToButtons(viewer) {
  const { app, buttons, scroller, table } = viewer.page;
  app.addEventListener("click", (event) => {
    const element = closestTo(event, "button, tr[data-name]");
    if (!element) return;
    // After a click of the mouse, Enter should mean the frame again, and not this button.
    if (event.detail) scroller.focus();
    const command = buttons.get(/** @type {HTMLButtonElement} */ (element));
    const { change, sort, thread } = element.dataset;
    const name = Number(closestTo(event, "tr[data-name]")?.dataset.name);
    if (command) viewer.run(command);
    else if (change) viewer.change(JSON.parse(change));
    else if (sort) viewer.change({ sort });
    else if (thread !== undefined) viewer.chooseThread(thread);
    else if (viewer.view.functionMarks?.[name]) viewer.change({ function: null, kind: "" });
    else viewer.chooseFunction(name);
  });
  const point = (/** @type {Event} */ event) => {
    const name = Number(closestTo(event, "tr[data-name]")?.dataset.name);
    if (name) viewer.tell(name, viewer.style.nameType, table.describe(viewer.view, name));
  };
  table.body.addEventListener("mouseover", point);
  table.body.addEventListener("focusin", point);
  table.body.addEventListener("mouseleave", () => viewer.select(undefined));
}

/** @param {Viewer} viewer */
function listenToFields(viewer) {
  const { input, ends } = viewer.page;
  input.addEventListener("input", () => viewer.change({ search: input.value }, "typing"));
  input.addEventListener("blur", () => (viewer.gesture = ""));
  ends.forEach((field, i) => {
    field.addEventListener("change", () =>
      viewer.change({ [i ? "to" : "from"]: field.value.trim() }),
    );
  });
}

/** @param {Viewer} viewer */
function listenToKeys(viewer) {
  const { commands, scroller, table } = viewer.page;
  addEventListener("keydown", (event) => {
    const { target } = event;
    const key = (event.ctrlKey || event.metaKey ? "Ctrl+" : "") + event.key;
    const isTyping = target instanceof HTMLInputElement && !/^(Ctrl\+|F3|Escape|Page)/.test(key);
    const isOnButton = target instanceof HTMLButtonElement;
    const row = isOnButton && table.body.contains(target) ? target.closest("tr") : null;
    if (isTyping && key === "Enter") scroller.focus();
    if (isTyping || event.altKey || (isOnButton && key === "Enter") || (row && /^Page/.test(key)))
      return;
    if (row && /^Arrow(Up|Down)$/.test(key)) {
      const next = key === "ArrowUp" ? row.previousElementSibling : row.nextElementSibling;
      next?.querySelector("button")?.focus();
      return event.preventDefault();
    }
    const command = commands.find(({ keys }) => keys.includes(key));
    if (!command) return;
    event.preventDefault();
    // The keys are on the frames again, and so should the next Enter be.
    if (isOnButton) scroller.focus();
    viewer.run(command);
  });
}

/** @param {Viewer} viewer */
export function listen(viewer) {
  const { timeline } = viewer.page;
  listenToPanels(viewer);
  listenToFrames(viewer);
  listenToButtons(viewer);
  listenToFields(viewer);
  listenToKeys(viewer);
  timeline?.tracks.forEach((track) => new Dragging(viewer, timeline, track));
  addEventListener("popstate", () => viewer.restore());
  addEventListener("resize", () => viewer.redraw());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => viewer.redraw());
}
