// What the reader has chosen, and its form in the URL. Only what differs from the file is spelled.

/**
 * @typedef {object} Choices
 * @property {string | null} zoom The name of the frame.
 * @property {number} nth Which of the frames of that name it is, from 1.
 * @property {string} search
 * @property {boolean} ignoreCase
 * @property {boolean} inverted
 * @property {string} theme "light", "dark", or empty to follow the system.
 *
 * @typedef {Choices & import("./reshape.js").Shape} State
 */

const FLAG_KEYS = /** @type {const} */ ([
  ["ignoreCase", "ignorecase"],
  ["inverted", "inverted"],
  ["reverse", "reverse"],
  ["byWidth", "bywidth"],
]);

/** @param {string} fragment @param {import("./decode.js").Style} style @returns {State} */
export function parseState(fragment, style) {
  const params = new URLSearchParams(fragment);
  const state = {
    zoom: params.get("zoom"),
    nth: Number(params.get("nth")) || 1,
    search: params.get("search") ?? params.get("s") ?? "",
    ignoreCase: false,
    inverted: style.inverted,
    reverse: style.reverse,
    byWidth: style.byWidth,
    hide: params.getAll("hide"),
    exclude: params.getAll("exclude"),
    theme: params.get("theme") ?? "",
  };
  for (const [flag, key] of FLAG_KEYS) {
    if (params.has(key)) state[flag] = params.get(key) !== "0";
  }
  return state;
}

/** @param {State} state @param {import("./decode.js").Style} style */
export function formatState(state, style) {
  const plain = parseState("", style);
  const params = new URLSearchParams();
  if (state.zoom !== null) params.set("zoom", state.zoom);
  if (state.nth > 1) params.set("nth", String(state.nth));
  if (state.search) params.set("search", state.search);
  for (const [flag, key] of FLAG_KEYS) {
    if (state[flag] !== plain[flag]) params.set(key, state[flag] ? "1" : "0");
  }
  for (const name of state.hide) params.append("hide", name);
  for (const name of state.exclude) params.append("exclude", name);
  if (state.theme) params.set("theme", state.theme);
  return params.toString();
}
