// Everything that the reader can do. Keys, buttons, the menu and the help all come from this table.

/**
 * @typedef {import("./viewer.js").Viewer} Viewer
 *
 * @typedef {object} Command
 * @property {string[]} keys As KeyboardEvent.key, perhaps after "Ctrl+".
 * @property {string} help
 * @property {(viewer: Viewer) => void} run
 * @property {string} [button] Its label in the tool bar.
 * @property {string} [menu] Its label in a frame's menu.
 * @property {(view: import("./view.js").View) => boolean} [isOn]
 * @property {(view: import("./view.js").View) => boolean} [applies]
 */

/** @param {"ignoreCase" | "inverted" | "reverse" | "byWidth"} flag @param {boolean} keepsZoom */
function toggling(flag, keepsZoom) {
  return {
    /** @param {Viewer} viewer */
    run: (viewer) => viewer.change({ [flag]: !viewer.view.state[flag] }, keepsZoom),
    /** @param {import("./view.js").View} view */
    isOn: (view) => view.state[flag],
  };
}

/** @param {"hide" | "exclude"} list @returns {Command["run"]} */
function removing(list) {
  return (viewer) => {
    const { view, current } = viewer;
    if (current) viewer.change({ [list]: [...view.state[list], view.nameOf(current)] }, true);
  };
}

/** @param {1 | -1} step */
function stepping(step) {
  return {
    /** @param {Viewer} viewer */
    run: (viewer) => viewer.zoomTo(viewer.view.stepMatch(step) ?? viewer.view.zoom),
    /** @param {import("./view.js").View} view */
    applies: (view) => view.matches.length > 0,
  };
}

/** @param {Viewer} viewer */
function searchForCurrent(viewer) {
  const literal = viewer.view.nameOf(viewer.current ?? 0).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  if (viewer.current) viewer.change({ search: `^${literal}$` }, true);
}

/** @type {Command[]} */
export const COMMANDS = [
  { keys: ["/", "Ctrl+f", "F3"], help: "Search by regular expression", run: (v) => v.page.ask() },
  { keys: ["Ctrl+i"], help: "Ignore case", button: "Ignore case", ...toggling("ignoreCase", true) },
  { keys: ["N"], help: "Zoom to the previous match", button: "\u2039", ...stepping(-1) },
  { keys: ["n"], help: "Zoom to the next match, widest first", button: "\u203a", ...stepping(1) },
  { keys: ["ArrowUp"], help: "Select the frame above", run: (v) => v.moveVertically(true) },
  { keys: ["ArrowDown"], help: "Select the frame below", run: (v) => v.moveVertically(false) },
  { keys: ["ArrowLeft"], help: "Select the frame to the left", run: (v) => v.moveSideways(-1) },
  { keys: ["ArrowRight"], help: "Select the frame to the right", run: (v) => v.moveSideways(1) },
  {
    keys: ["Enter"],
    help: "Zoom to the frame, as a click does",
    menu: "Zoom",
    run: (v) => v.zoomTo(v.current ?? v.view.zoom),
  },
  {
    keys: ["Backspace"],
    help: "Zoom out by one frame",
    run: (v) => v.zoomTo(v.view.tree.parent[v.view.zoom]),
  },
  {
    keys: ["0"],
    help: "Reset the zoom",
    button: "Reset zoom",
    run: (v) => v.zoomTo(0),
    applies: (view) => view.zoom > 0,
  },
  { keys: ["c"], help: "Copy the frame's name", menu: "Copy name", run: (v) => v.copyName() },
  { keys: ["f"], help: "Find all frames of this name", menu: "Find all", run: searchForCurrent },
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
    run: (v) => v.change({ hide: [], exclude: [] }, true),
    applies: ({ state }) => state.hide.length + state.exclude.length > 0,
  },
  { keys: ["i"], help: "Put the root on top", button: "Flip", ...toggling("inverted", true) },
  { keys: ["r"], help: "Merge from the leaf", button: "From leaf", ...toggling("reverse", false) },
  {
    keys: ["w"],
    help: "Sort frames by width, not by name",
    button: "By width",
    ...toggling("byWidth", true),
    applies: (view) => !view.profile.isChart,
  },
  { keys: ["d"], help: "Switch between light and dark", run: (v) => v.switchTheme() },
  { keys: ["Escape"], help: "Close, clear the search, or reset the zoom", run: (v) => v.escape() },
  { keys: ["?"], help: "Show or close this help", button: "Help", run: (v) => v.page.toggleHelp() },
];
