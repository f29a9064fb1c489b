// What the reader has chosen, and its form in the URL. Only what differs from the file is spelled.

/**
 * @typedef {object} State
 * @property {string | null} zoom The name of the frame.
 * @property {number} nth Which of the frames of that name it is, from 1.
 * @property {string | null} within A zoom that was made with the stacks merged from the other end.
 * @property {number} withinNth
 * @property {string} search
 * @property {boolean | null} regex Whether it is a pattern; null to tell from the names.
 * @property {boolean} ignoreCase
 * @property {boolean} inverted
 * @property {boolean} reverse
 * @property {boolean} byWidth
 * @property {string[]} hide Names whose frames are taken out of their stacks.
 * @property {string[]} exclude Names whose stacks are taken out.
 * @property {string} from The range, as for --time. Empty for an open end.
 * @property {string} to
 * @property {string} before What the range is compared with: "FROM,TO", "rest" or nothing.
 * @property {string} axis The part of the recording that the timeline shows, as "FROM,TO".
 * @property {string | null} thread
 * @property {boolean} lanes
 * @property {boolean} heatMap
 * @property {boolean} clock Whether times are times of day.
 * @property {string | null} function The one whose callers and callees are shown.
 * @property {string} kind Tells it from others of its name.
 * @property {boolean} table
 * @property {string} sort A column of the table, after "-" for the opposite order.
 * @property {string} theme "light", "dark", or empty to follow the system.
 */

/** @param {import("./decode.js").Style} style @param {boolean} hasFunction @returns {State} */
function defaultState({ inverted, reverse, byWidth }, hasFunction) {
  return {
    ...{ zoom: null, nth: 1, within: null, withinNth: 1 },
    ...{ search: "", regex: null, ignoreCase: false },
    ...{ inverted, reverse, byWidth, hide: [], exclude: [] },
    ...{ from: "", to: "", before: "", axis: "", thread: null },
    ...{ lanes: false, heatMap: false, clock: false },
    ...{ function: null, kind: "", table: hasFunction, sort: "self", theme: "" },
  };
}

/** A key of the address is a field's name in lower case.
 * @param {string} fragment @param {import("./decode.js").Style} style @returns {State} */
export function parseState(fragment, style) {
  const params = new URLSearchParams(fragment);
  if (!params.has("search") && params.has("s")) params.set("search", params.get("s") ?? "");
  const plain = defaultState(style, params.has("function"));
  const fields = Object.entries(plain).map(([field, usual]) => {
    const text = params.get(field.toLowerCase());
    if (text === null) return [field, usual];
    if (Array.isArray(usual)) return [field, params.getAll(field)];
    if (typeof usual === "number") return [field, Number(text) || usual];
    return [field, typeof usual === "boolean" || field === "regex" ? text !== "0" : text];
  });
  return Object.fromEntries(fields);
}

/** @param {State} state @param {import("./decode.js").Style} style */
export function formatState(state, style) {
  const params = new URLSearchParams();
  for (const [field, usual] of Object.entries(defaultState(style, state.function !== null))) {
    const value = state[/** @type {keyof State} */ (field)];
    for (const item of value === usual ? [] : [value].flat()) {
      params.append(field.toLowerCase(), String(typeof item === "boolean" ? Number(item) : item));
    }
  }
  return params.toString().replaceAll("%2C", ",");
}
