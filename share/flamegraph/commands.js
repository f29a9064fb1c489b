// Everything that the reader can do. Keys, buttons, the menu and the help all come from this table.
import { escapePattern } from "./names.js";
import { adjustRange, rangeState, showAxis } from "./ranges.js";

/**
 * @typedef {import("./viewer.js").Viewer} Viewer
 * @typedef {import("./view.js").View} View
 *
 * @typedef {object} Command
 * @property {string[]} keys As KeyboardEvent.key, perhaps after "Ctrl+".
 * @property {string} help
 * @property {(viewer: Viewer) => void} run
 * @property {string} [button] Its label in a tool bar.
 * @property {string} [menu] Its label in a frame's menu.
 * @property {(viewer: Viewer) => boolean} [isOn]
 * @property {(view: View) => boolean} [applies]
 */

/** @param {"ignoreCase" | "inverted" | "byWidth" | "table" | "lanes" | "heatMap" | "clock"} flag */
function toggling(flag) {
  return {
    /** @param {Viewer} viewer */
    run: (viewer) => viewer.change({ [flag]: !viewer.view.state[flag] }),
    /** @param {Viewer} viewer */
    isOn: (viewer) => viewer.view.state[flag],
  };
}

/** Acts on the name in the status line. @param {(viewer: Viewer, text: string) => void} act
 * @returns {Command["run"]} */
function onSubject(act) {
  return (viewer) => {
    if (viewer.subject) act(viewer, viewer.view.profile.names.texts[viewer.subject]);
  };
}

/** @param {"hide" | "exclude"} list */
function removing(list) {
  return onSubject((viewer, text) => {
    const { state } = viewer.view;
    const unchosen = state.function === text ? { function: null, kind: "" } : {};
    viewer.change({ [list]: [...new Set([...state[list], text])], ...unchosen });
  });
}

/** @param {1 | -1} step */
function stepping(step) {
  return {
    /** @param {Viewer} viewer */
    run: (viewer) => viewer.stepMatch(step),
    /** @param {View} view */
    applies: (view) => view.places.count > 0,
  };
}

/** @type {Command[]} */
const SEARCHING = [
  { keys: ["/", "Ctrl+f", "F3"], help: "Search for a name or a pattern", run: (v) => v.page.ask() },
  {
    keys: ["Ctrl+."],
    help: "Take the search as a regular expression, or as plain text",
    button: ".*",
    run: (v) => v.change({ regex: !v.view.search.isPattern }),
    isOn: (v) => v.view.search.isPattern,
  },
  { keys: ["Ctrl+i"], help: "Ignore case", button: "Ignore case", ...toggling("ignoreCase") },
  { keys: ["N"], help: "Zoom to the previous match", button: "\u2039", ...stepping(-1) },
  { keys: ["n"], help: "Zoom to the next match, widest first", button: "\u203a", ...stepping(1) },
];

/** @type {Command[]} */
const MOVING = [
  { keys: ["ArrowUp"], help: "Select the frame above", run: (v) => v.moveVertically(-1) },
  { keys: ["ArrowDown"], help: "Select the frame below", run: (v) => v.moveVertically(1) },
  { keys: ["ArrowLeft"], help: "Select the frame to the left", run: (v) => v.moveSideways(-1) },
  { keys: ["ArrowRight"], help: "Select the frame to the right", run: (v) => v.moveSideways(1) },
  { keys: ["PageUp"], help: "Scroll up", run: (v) => v.scrollPages(-1) },
  { keys: ["PageDown"], help: "Scroll down", run: (v) => v.scrollPages(1) },
  {
    keys: ["Enter"],
    help: "Zoom to the frame, as a click does",
    menu: "Zoom",
    run: (v) => v.enter(v.current),
  },
  { keys: ["Backspace"], help: "Zoom out by one step", run: (v) => v.zoomOut() },
  {
    keys: ["0"],
    help: "Reset the zoom",
    button: "Reset zoom",
    run: (v) => v.resetZoom(),
    applies: (view) => view.isZoomed,
  },
];

/** @type {Command[]} */
const ON_A_NAME = [
  {
    keys: ["s"],
    help: "Show the function's merged callers and callees",
    menu: "Callers and callees",
    run: (v) => v.chooseFunction(v.subject),
  },
  {
    keys: ["c"],
    help: "Copy the frame's name",
    menu: "Copy name",
    run: (v) => v.page.status.copy(v.page.status.name.textContent ?? ""),
  },
  {
    keys: ["f"],
    help: "Find all frames of this name",
    menu: "Find all",
    run: onSubject((v, text) => v.change({ search: `^${escapePattern(text)}$`, regex: null })),
  },
  {
    keys: ["h"],
    help: "Hide the frames of this name, and keep their time",
    menu: "Hide frame",
    run: removing("hide"),
  },
  {
    keys: ["x"],
    help: "Exclude the stacks that hold this name",
    menu: "Exclude its stacks",
    run: removing("exclude"),
  },
  {
    keys: ["u"],
    help: "Bring back what is hidden or excluded",
    button: "Unhide",
    run: (v) => v.change({ hide: [], exclude: [] }),
    applies: ({ state }) => state.hide.length + state.exclude.length > 0,
  },
];

/** @type {Command[]} */
const VIEWING = [
  { keys: ["i"], help: "Put the root on top", button: "Flip", ...toggling("inverted") },
  {
    keys: ["r"],
    help: "Merge from the leaf",
    button: "From leaf",
    run: (v) => v.mergeFromOtherEnd(),
    isOn: (v) => v.view.state.reverse,
  },
  {
    keys: ["w"],
    help: "Sort frames by width, not by name",
    button: "By width",
    ...toggling("byWidth"),
    applies: (view) => !view.profile.isChart,
  },
  { keys: ["t"], help: "Show the table of functions", button: "Functions", ...toggling("table") },
  { keys: ["d"], help: "Switch between light and dark", run: (v) => v.switchTheme() },
  { keys: ["Escape"], help: "Close a panel, or undo one choice", run: (v) => v.escape() },
  { keys: ["?"], help: "Show or close this help", button: "Help", run: (v) => v.page.toggleHelp() },
];

/** @param {View} view */
const hasRange = (view) => view.selection.range !== null;

/** These exist only where there is a timeline. @type {Command[]} */
export const TIME_COMMANDS = [
  {
    keys: ["l"],
    help: "Show a lane for each busy thread",
    button: "Threads",
    ...toggling("lanes"),
  },
  { keys: ["m"], help: "Show the heat map", button: "Heat map", ...toggling("heatMap") },
  {
    keys: ["o"],
    help: "Show times of day",
    button: "Time of day",
    ...toggling("clock"),
    applies: (view) => view.clock?.knowsDay === true,
  },
  {
    keys: ["z"],
    help: "Stretch the range over the timeline, or show all of it again",
    button: "Stretch",
    run: (v) => {
      const [from, to] = v.view.selection.range ?? [0, 0];
      const margin = (to - from) / 10;
      if (v.view.state.axis) v.change({ axis: "" });
      else showAxis(v, [from - margin, to + margin]);
    },
    isOn: (v) => v.view.state.axis !== "",
    applies: (view) => hasRange(view) || view.state.axis !== "",
  },
  {
    keys: ["v"],
    help: "Compare the range with all the rest",
    button: "Compare with rest",
    run: (v) => v.change({ before: v.view.state.before === "rest" ? "" : "rest" }),
    isOn: (v) => v.view.state.before === "rest",
    applies: hasRange,
  },
  {
    keys: ["b"],
    help: "Drag a second range to compare with this one; Shift+drag does so at once",
    button: "Compare with\u2026",
    run: (v) => v.toggleComparing(),
    isOn: (v) => v.isComparing || v.view.selection.baseline?.length === 1,
    applies: hasRange,
  },
  {
    keys: ["y"],
    help: "Copy the range as a --time option",
    button: "Copy --time",
    run: ({ page, view }) =>
      page.status.copy(`--time ${view.clock?.spell(view.selection.range ?? [0, 0])}`),
    applies: hasRange,
  },
  {
    keys: ["a"],
    help: "Clear the range",
    button: "Clear",
    run: (v) => v.change(rangeState(v, null)),
    applies: hasRange,
  },
  {
    keys: ["["],
    help: "Move the range back by its length",
    run: (v) => adjustRange(v, (from, length) => [from - length, from]),
  },
  {
    keys: ["]"],
    help: "Move the range on by its length",
    run: (v) => adjustRange(v, (from, length) => [from + length, from + 2 * length]),
  },
];

/** By the heading that the help gives them. */
export const GRAPH_COMMANDS = {
  Search: SEARCHING,
  Move: MOVING,
  "The frame in the status line": ON_A_NAME,
  View: VIEWING,
};
