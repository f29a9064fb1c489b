// Finding names: by their text, or by a search, which may be plain text or a pattern.

/** @typedef {import("./decode.js").Names} Names */

/** Marks the names that pass. The root's never does.
 * @param {Names} names @param {(text: string, name: number) => boolean} test */
export function markNames({ texts }, test) {
  const marks = new Uint8Array(texts.length);
  for (let name = 1; name < texts.length; name++) marks[name] = Number(test(texts[name], name));
  return marks;
}

/** @param {Names} names @param {string[]} wanted */
export function markTexts(names, wanted) {
  return markNames(names, (text) => wanted.includes(text));
}

/** @param {string} text */
export function escapePattern(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * Whether a text that is in no name is still meant as one, as when it is pasted from another
 * profile. Read as a pattern, "[truncated]" or "operator()" would match a great deal.
 * @param {string} text
 */
function looksLikeName(text) {
  const isBracketed = /^\[[^[\]]*\]$/.test(text) && !/^\[\^?(\w-\w)+\]$/.test(text);
  const isOperator = /^[\w:<>, ]*\boperator ?[^\w\s\\.]+$/.test(text);
  const hasCall = /\(\)|\[\]|\w\$[\w$]/.test(text) && !/[\\|^]|\.[*+]/.test(text);
  return isBracketed || isOperator || hasCall;
}

/**
 * @param {Names} names
 * @param {{search: string, ignoreCase: boolean, regex: boolean | null}} state
 * @returns {{marks: Uint8Array | null, isPattern: boolean, error: string}}
 */
export function searchNames(names, { search, ignoreCase, regex }) {
  if (!search) return { marks: null, isPattern: regex === true, error: "" };
  const matching = (/** @type {string} */ source) => {
    const pattern = new RegExp(source, ignoreCase ? "i" : "");
    return markNames(names, (text) => pattern.test(text));
  };
  if (!regex) {
    // A name that is copied from a terminal often brings a space along.
    const literal = search.trim() || search;
    const fold = (/** @type {string} */ text) => (ignoreCase ? text.toLowerCase() : text);
    const wanted = fold(literal);
    const marks = markNames(names, (text) => fold(text).includes(wanted));
    const isPlain = escapePattern(literal) === literal || looksLikeName(literal);
    if (regex === false || isPlain || marks.includes(1))
      return { marks, isPattern: false, error: "" };
  }
  try {
    return { marks: matching(search), isPattern: true, error: "" };
  } catch (error) {
    return { marks: null, isPattern: true, error: /** @type {Error} */ (error).message };
  }
}

/**
 * Cuts a name around the part that must stay in sight, which is the function's own.
 * @param {string} text @returns {[string, string, string]} Qualifiers, that part, and the rest.
 */
export function splitName(text) {
  let [start, end, nesting] = [0, 0, 0];
  for (const { 0: token, index = 0 } of text.matchAll(/operator ?(\(\)|[^\w\s(]+)|->|::|[^]/g)) {
    const after = index + token.length;
    if ("<([{".includes(token)) {
      if (!nesting++ && !end && index > start) end = index;
    } else if (">)]}".includes(token)) {
      nesting = Math.max(nesting - 1, 0);
    } else if (!nesting && /^(::|[./])$/.test(token) && /[^\s\d]/.test(text[after] ?? "")) {
      if (!/^(isra|cold|part|constprop|lto_priv|llvm)\b/.test(text.slice(after, after + 12))) {
        [start, end] = [after, 0];
      }
    } else if (!nesting && token === " " && /^\S+:\d+$/.test(text.slice(after))) {
      end ||= index;
      break;
    }
  }
  end ||= text.length;
  return [text.slice(0, start), text.slice(start, end), text.slice(end)];
}
