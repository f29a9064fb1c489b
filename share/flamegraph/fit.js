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

  /** Drops template arguments, then qualifiers, and then characters from the end.
   * @param {number} name @param {number} room */
  fit(name, room) {
    const full = this.names.texts[name];
    const text = this.names.briefs[name] || full;
    const [outer, inner] = this.names.cuts.slice(2 * name, 2 * name + 2);
    const rest = room - this.ellipsisWidth;
    for (const whole of [full, text]) {
      if (this.reach(whole, 0, room) === whole.length) return whole;
    }
    for (const cut of [outer, inner]) {
      if (cut && this.reach(text, cut, rest) === text.length) return ELLIPSIS + text.slice(cut);
    }
    if (this.reach(text, inner, room) === text.length) return text.slice(inner);
    return text.slice(inner, this.reach(text, inner, rest)) + ELLIPSIS;
  }
}
