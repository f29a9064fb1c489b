// Shortens names to the room in their frames, by the font's real widths.
import { html } from "./dom.js";

const ELLIPSIS = "\u2026";

export class Fitter {
  /** @param {import("./decode.js").Profile} profile @param {string} fontFamily */
  constructor({ names, style }, fontFamily) {
    this.names = names;
    this.fixedWidth = style.fontSize * style.fontWidth;
    this.context = /** @type {CanvasRenderingContext2D} */ (html("canvas").getContext("2d"));
    this.context.font = `${style.fontSize}px ${fontFamily}`;
    /** By code point. @type {Map<number, number>} */
    this.widths = new Map();
    this.ellipsisWidth = this.widthOf(ELLIPSIS.charCodeAt(0));
  }

  /** @param {number} code */
  widthOf(code) {
    let width = this.fixedWidth || this.widths.get(code);
    if (width === undefined) {
      width = this.context.measureText(String.fromCodePoint(code)).width;
      this.widths.set(code, width);
    }
    return width;
  }

  /** Where the text from `at` outgrows `room`.
   * @param {string} text @param {number} at @param {number} room */
  reach(text, at, room) {
    for (let code; (code = text.codePointAt(at)); at += code > 0xffff ? 2 : 1) {
      room -= this.widthOf(code);
      if (room < 0) break;
    }
    return at;
  }

  /** Drops qualifiers from the front until the name fits, and then characters from its end.
   * @param {number} name @param {number} room */
  fit(name, room) {
    const text = this.names.texts[name];
    const [outer, inner] = this.names.cuts.slice(2 * name, 2 * name + 2);
    const rest = room - this.ellipsisWidth;
    if (this.reach(text, 0, room) === text.length) return text;
    for (const cut of [outer, inner]) {
      if (cut && this.reach(text, cut, rest) === text.length) return ELLIPSIS + text.slice(cut);
    }
    if (this.reach(text, inner, room) === text.length) return text.slice(inner);
    return text.slice(inner, this.reach(text, inner, rest)) + ELLIPSIS;
  }
}
