// The page around the frames: heading, tool bars, legend, panels, menu and help.
import { GRAPH_COMMANDS, TIME_COMMANDS } from "./commands.js";
import { cssColor, html, setAttributes, svg, updateChildren } from "./dom.js";
import { formatTally, formatTime } from "./format.js";
import { MARGIN } from "./layout.js";
import { escapePattern, splitName } from "./names.js";
import { Notices, StatusLine } from "./status.js";
import { FunctionTable } from "./table.js";
import { Timeline } from "./timeline.js";
import { showRuler } from "./tracks.js";

/**
 * @typedef {import("./commands.js").Command} Command
 * @typedef {import("./viewer.js").Viewer} Viewer
 * @typedef {Record<"title" | "subtitle" | "summary" | "notes", string>} Captions
 */

/** @param {Command} command */
function keyNames(command) {
  return command.keys.map((key) =>
    key.replace("Arrow", "").replace(/\+./, (letter) => letter.toUpperCase()),
  );
}

/** @param {Captions} captions @param {Element} tools @param {Element} legend */
function makeHeader({ title, subtitle, summary }, tools, legend) {
  const [first, second, third] = Object.entries({ title, subtitle, summary }).map(([id, text]) =>
    html("div", { id }, text),
  );
  const heading = html("div", {}, html("hgroup", {}, first, second), tools);
  return html("header", {}, heading, html("div", {}, third, legend));
}

/** @param {Record<string, Command[]>} groups @param {string} notes */
function makeHelp(groups, notes) {
  const tables = Object.entries(groups).map(([heading, commands]) => {
    const rows = commands.map((command) => {
      const keys = keyNames(command).map((key) => html("kbd", {}, key));
      return html("tr", {}, html("td", {}, ...keys), html("td", {}, command.help));
    });
    return html("table", {}, html("caption", {}, heading), ...rows);
  });
  const hint =
    "A right click opens a frame's menu. The address keeps the view, and Back undoes a step.";
  const timeHint =
    "Drag on the timeline to select a range, and turn the wheel there to stretch it. " +
    "A burst is a call path that is mostly absent, and takes over while it runs.";
  const paragraphs = [hint, groups.Time ? timeHint : "", notes].filter(Boolean);
  return html(
    "div",
    { id: "help", class: "panel", role: "dialog", "aria-label": "Help", tabindex: -1, hidden: "" },
    html("div", {}, ...tables),
    ...paragraphs.map((text) => html("p", {}, text)),
  );
}

/** Names the bursts. A click searches for one.
 * @param {Timeline} timeline @param {import("./density.js").Theme} theme */
function makeBurstKey({ profile, samples }, theme) {
  const texts = new Set(samples.timing.bursts.map(({ name }) => profile.names.texts[name]));
  const buttons = [...texts].flatMap((text, i) => {
    const search = JSON.stringify({ search: `^${escapePattern(text)}$`, regex: null });
    const attributes = { title: `Find ${text}`, "data-change": search };
    return [i ? ", " : "bursts of ", html("button", attributes, splitName(text)[1] || text)];
  });
  const swatch = html("i", { style: `background:${cssColor(theme.burst)}` });
  return html("span", { id: "bursts" }, swatch, ...buttons);
}

/** @param {string} id @param {string} label */
function makeInput(id, label) {
  return html("input", { id, "aria-label": label, spellcheck: "false", autocomplete: "off" });
}

export class Page {
  /** @param {import("./decode.js").Profile} profile @param {Captions} captions */
  constructor(profile, captions) {
    const groups = profile.samples ? { ...GRAPH_COMMANDS, Time: TIME_COMMANDS } : GRAPH_COMMANDS;
    this.commands = Object.values(groups).flat();
    /** @type {Map<HTMLButtonElement, Command>} */
    this.buttons = new Map();
    const items = this.makeButtons(this.commands, "menu");
    this.menu = html("div", { id: "menu", class: "panel", hidden: "" }, ...items);
    this.help = makeHelp(groups, captions.notes);
    this.input = makeInput("search", "Search for a name or a regular expression");
    this.input.placeholder = "Search (/)";
    this.legend = html("div", { id: "legend" });
    const tools = this.makeButtons(Object.values(GRAPH_COMMANDS).flat(), "button");
    this.header = makeHeader(captions, html("nav", {}, this.input, ...tools), this.legend);
    this.timeline = profile.samples && new Timeline(profile, profile.samples);
    this.ends = [makeInput("from", "Start of the range"), makeInput("to", "End of the range")];
    this.rangeText = html("span", { id: "range" });
    this.notices = new Notices();
    this.table = new FunctionTable();
    this.status = new StatusLine();
    this.cursor = svg("rect", { id: "cursor" });
    this.grid = svg("path", { id: "grid" });
    /** For the frames that have no element, and so no title, of their own. */
    this.tooltip = svg("title");
    this.canvas = svg("svg", { id: "canvas" });
    /** The frames that have elements, and the slivers. */
    this.sheet = html("div", { id: "sheet" }, this.canvas, html("div"));
    this.scroller = html("main", { tabindex: 0, "aria-label": "Frames" }, this.sheet);
    /** The axis of a chart. */
    this.ruler = html("div", { id: "axis", class: "ruler", hidden: "" });
    const graph = html("div", { id: "graph" }, this.ruler, this.scroller);
    this.app = html(
      "div",
      { id: "app" },
      this.header,
      ...(this.timeline ? [this.timeline.element, this.makeTimeBar()] : []),
      this.notices.element,
      html("div", { id: "body" }, graph, this.table.element),
      html("footer", {}, this.status.element),
      this.menu,
      this.help,
    );
    this.element = svg("foreignObject", { width: "100%", height: "100%" }, this.app);
  }

  /** @param {Command[]} commands @param {"button" | "menu"} place */
  makeButtons(commands, place) {
    return commands.flatMap((command) => {
      const label = command[place];
      if (!label) return [];
      const button = html("button", { title: `${command.help} (${keyNames(command)[0]})` }, label);
      this.buttons.set(button, command);
      return [button];
    });
  }

  makeTimeBar() {
    const buttons = this.makeButtons(TIME_COMMANDS, "button");
    const [from, to] = this.ends;
    return html(
      "nav",
      { id: "timebar" },
      html("div", {}, ...buttons.splice(0, 3)),
      html("div", {}, from, "to", to, this.rangeText),
      html("div", {}, ...buttons),
    );
  }

  /** @param {Viewer} viewer */
  showState(viewer) {
    const { view } = viewer;
    for (const [button, command] of this.buttons) {
      button.disabled = command.applies?.(view) === false;
      if (command.isOn) button.setAttribute("aria-pressed", String(command.isOn(viewer)));
    }
    if (this.input.value !== view.state.search) this.input.value = view.state.search;
    this.input.setAttribute("aria-invalid", String(view.search.error !== ""));
    this.timeline?.show(view, viewer.theme);
    this.showRange(viewer);
    this.notices.show(view);
    this.table.show(view);
    this.ruler.hidden = !view.chart;
  }

  /** @param {Viewer} viewer */
  showRange({ view, showsDay, isComparing }) {
    const { clock, selection, profile } = view;
    if (!clock || !profile.samples) return;
    const { range, baseline } = selection;
    const { whole } = profile.samples;
    this.ends.forEach((input, i) => {
      input.value = range ? clock.formatEnd(range[i], showsDay) : "";
      input.placeholder = clock.formatEnd(whole[i], showsDay);
      input.classList.toggle("day", showsDay);
    });
    const tally = formatTally(profile.measure, selection.count, selection.weight);
    let text = "Drag above to select a range.";
    if (range) text = `${formatTime((range[1] - range[0]) * clock.tick)} long: ${tally}`;
    if (baseline) {
      const other = baseline.length > 1 ? "the rest" : clock.formatRange(baseline[0], showsDay);
      text = `compared with ${other}`;
    }
    if (isComparing) text = "Now drag the second range.";
    this.rangeText.textContent = (showsDay ? "" : "s \u00b7 ") + text;
    this.rangeText.title = text;
  }

  /** @param {Viewer} viewer @param {import("./paint.js").Painting} painting */
  showPainting({ view, showsDay }, painting) {
    const { width, height, inverted, across } = painting.layout;
    const anchor = view.sandwich ? "middle" : inverted ? "" : "rising";
    this.sheet.className = anchor;
    this.sheet.lastChild?.replaceWith(painting.sliverElement);
    setAttributes(this.canvas, { width, height });
    this.canvas.replaceChildren(this.tooltip, this.grid, painting.element, this.cursor);
    const marks = (view.chart && view.clock?.marks(view.chart.range, across, showsDay)) ?? [];
    this.ruler.style.width = `${across}px`;
    showRuler(this.ruler, marks, across);
    const lines = marks.map(({ at }) => `M${Math.round(MARGIN + at * across) + 0.5} 0V${height}`);
    setAttributes(this.grid, { d: lines.join("") });
  }

  /** @param {Viewer} viewer @param {import("./colors.js").Coloring} coloring */
  showLegend({ theme }, coloring) {
    const { timeline } = this;
    const keys = coloring.legend(timeline?.shownCategories ?? new Set());
    const items = keys.map(({ text, color, isGone }) => {
      if (color === undefined) return html("span", { class: "note" }, text);
      const swatch = html("i", {
        class: isGone ? "gone" : "",
        style: `background:${cssColor(color)}`,
      });
      return html("span", {}, swatch, text);
    });
    if (timeline?.hasBursts) items.push(makeBurstKey(timeline, theme));
    updateChildren(this.legend, items);
  }

  /** A legend that grows by a line must not move the timeline under a drag.
   * @param {boolean} holds */
  holdHeader(holds) {
    this.header.style.height = holds ? `${this.header.getBoundingClientRect().height}px` : "";
  }

  ask() {
    this.input.focus();
    this.input.select();
  }

  toggleHelp() {
    this.help.hidden = !this.help.hidden;
  }

  /** @param {number} x @param {number} y */
  openMenu(x, y) {
    const { menu, app } = this;
    menu.hidden = false;
    menu.style.left = `${Math.min(x, app.clientWidth - menu.offsetWidth)}px`;
    menu.style.top = `${Math.min(y, app.clientHeight - menu.offsetHeight)}px`;
  }

  /** Returns whether a panel was open. */
  closePanels() {
    const wasOpen = !this.menu.hidden || !this.help.hidden;
    this.menu.hidden = this.help.hidden = true;
    return wasOpen;
  }
}
