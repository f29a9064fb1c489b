// The colours of a layout's frames, and the legend that explains them.
import { formatChange } from "./format.js";

/** @typedef {{text: string, color?: number, isGone?: boolean}} LegendKey */

export const MATCH_COLOR = 0xea4cf0;
/** A tier's share is rounded to so many steps, so that slivers can be painted in batches. */
const TIER_STEPS = 8;

/** @param {number[]} colors @param {number[]} weights */
export function blend(colors, weights) {
  let [red, green, blue, sum] = [0, 0, 0, 0];
  for (let i = 0; i < colors.length; i++) {
    red += weights[i] * (colors[i] >> 16);
    green += weights[i] * ((colors[i] >> 8) & 255);
    blue += weights[i] * (colors[i] & 255);
    sum += weights[i];
  }
  return (Math.round(red / sum) << 16) | (Math.round(green / sum) << 8) | Math.round(blue / sum);
}

export class Coloring {
  /** @param {import("./layout.js").Layout} layout @param {Uint8Array | null} marks By name. */
  constructor(layout, marks) {
    const { scene } = layout;
    this.scene = scene;
    this.profile = scene.profile;
    this.marks = marks;
    this.isDiff = scene.selection.isDiff;
    /** By category, whether it has been given a colour. */
    this.categories = new Uint8Array(this.profile.colors.categories.length);
    /** The extremes in sight, in points. */
    this.rise = 0;
    this.fall = 0;
    for (const row of this.isDiff ? layout.rows : []) {
      for (const frame of layout.spans(row.frames[0]) ? row.frames : []) {
        const change = scene.changeOf(frame);
        this.rise = Math.max(this.rise, change);
        this.fall = Math.min(this.fall, change);
      }
    }
  }

  /** @param {number} frame */
  colorOfChange(frame) {
    const { changes } = this.profile.colors;
    const steps = changes.length >> 1;
    const change = this.scene.changeOf(frame);
    // With a scale of at least a point, a diff of like profiles is pale.
    const strength = Math.sqrt(Math.min(Math.abs(change) / Math.max(this.rise, -this.fall, 1), 1));
    return changes[steps + Math.sign(change) * Math.round(strength * steps)];
  }

  /** The tiers that a frame's colour is a mix of, if it is one. @param {number} frame */
  mixOf(frame) {
    const { scene, profile } = this;
    const isKind =
      profile.colors.showsKind && !this.isDiff && !this.marks?.[scene.tree.name[frame]];
    const tiers = isKind && !scene.waits(frame) ? scene.tiersOf(frame) : [];
    return tiers.length > 1 ? tiers : [];
  }

  /** @param {number} frame */
  colorOf(frame) {
    const { scene } = this;
    const { colors, names } = this.profile;
    const name = scene.tree.name[frame];
    if (this.marks?.[name]) return MATCH_COLOR;
    if (this.isDiff) return this.colorOfChange(frame);
    if (colors.showsKind && scene.waits(frame)) {
      this.categories[colors.offCpu] = 1;
      return colors.categories[colors.offCpu].color;
    }
    if (names.tiers[name] === 1) {
      if (frame) this.categories[names.categories[name]] = 1;
      return names.colors[name];
    }
    const tiers = scene.tiersOf(frame);
    for (const tier of tiers) this.categories[names.categories[tier.name]] = 1;
    // By the square of its share, so that the leading tier can still be told.
    return blend(
      tiers.map((tier) => names.colors[tier.name]),
      tiers.map(({ share }) => Math.round(share * TIER_STEPS) ** 2),
    );
  }

  /** @param {Set<number>} others Categories of the timeline. @returns {LegendKey[]} */
  legend(others) {
    const { changes, categories, showsKind } = this.profile.colors;
    const steps = changes.length >> 1;
    if (this.isDiff) {
      const most = (/** @type {number} */ points) =>
        formatChange(points) === "0.00%" ? "" : ` (at most ${formatChange(points)})`;
      const what = this.profile.isAbsolute ? "weight" : "share";
      return [
        { text: `${what} grew${most(this.rise)}`, color: changes[2 * steps] },
        { text: "unchanged", color: changes[steps] },
        { text: `${what} shrank${most(this.fall)}`, color: changes[0] },
        { text: "disappeared", color: changes[steps / 2], isGone: true },
        { text: `Width: the ${what} after, or before for stacks that disappeared` },
      ];
    }
    const keys = categories
      .filter((_, category) => others.has(category) || (showsKind && this.categories[category]))
      .map(({ name, color }) => ({ text: name, color }));
    return showsKind || !keys.length ? keys : [{ text: "Timeline:" }, ...keys];
  }
}
