// Counts, weights and shares as text. lib/export/amount.c writes the same into the still picture.

/**
 * @typedef {object} Measure How a profile's tallies read.
 * @property {string} unit
 * @property {number} factor
 * @property {number} decimals Weights are whole numbers, times ten to this power.
 * @property {boolean} hasSamples
 * @property {boolean} isLabel The unit is only a word to print.
 */

/** @param {number} value @param {number} decimals The most that are shown. */
export function formatNumber(value, decimals = 0) {
  const whole = Math.floor(value * 10 ** decimals + 0.5);
  // Most numbers are short, and a redraw spells thousands.
  if (whole < 1000 && decimals <= 6) return String(whole / 10 ** decimals);
  const padded = String(BigInt(whole)).padStart(decimals + 1, "0");
  const point = padded.length - decimals;
  const fraction = padded.slice(point).replace(/0+$/, "");
  return padded.slice(0, point).replace(/\B(?=(\d{3})+$)/g, ",") + (fraction && `.${fraction}`);
}

/** @param {number} value In nanoseconds. */
export function formatTime(value) {
  const units = ["ns", "\u00b5s", "ms", "s"];
  for (; value >= 999.5 && units.length > 1; units.shift()) value /= 1000;
  return `${formatNumber(value, value < 10 ? 2 : value < 100 ? 1 : 0)} ${units[0]}`;
}

/** @param {number} value @param {number} decimals @param {string} unit */
function formatWithUnit(value, decimals, unit) {
  const isSingular = value === 1 && (unit === "samples" || unit === "bytes");
  return `${formatNumber(value, decimals)} ${isSingular ? unit.slice(0, -1) : unit}`;
}

/** @param {Measure} measure @param {number} weight */
function formatWeight({ unit, factor, decimals, isLabel }, weight) {
  const value = (weight / 10 ** decimals) * factor;
  const shown = factor === 1 ? decimals : 3;
  if (isLabel) return `${formatNumber(value, shown)} ${unit}`;
  return unit === "nanoseconds" ? formatTime(value) : formatWithUnit(value, shown, unit);
}

/** @param {Measure} measure @param {number} count @param {number} weight */
export function formatTally(measure, count, weight) {
  const text = formatWeight(measure, weight);
  return measure.hasSamples ? `${formatWithUnit(count, 0, "samples")}, ${text}` : text;
}

/** @param {number} part @param {number} whole */
export function percentOf(part, whole) {
  return whole ? (100 * part) / whole : 0;
}

/** @param {number} percent */
export function formatPercent(percent) {
  return `${(Math.floor(Math.abs(percent) * 100 + 0.5) / 100).toFixed(2)}%`;
}

/** @param {number} points */
export function formatChange(points) {
  const text = formatPercent(points);
  return text === "0.00%" ? text : (points < 0 ? "-" : "+") + text;
}

/** @param {number} count @param {string} noun */
export function formatCount(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** For a narrow column: to three digits, with no unit but that of time.
 * @param {Measure} measure @param {number} weight */
export function formatBriefly({ unit, factor, decimals, isLabel }, weight) {
  let value = (weight / 10 ** decimals) * factor;
  if (unit === "nanoseconds" && !isLabel) return value ? formatTime(value) : "0";
  if (value < 1e5) return formatNumber(value, value < 100 ? 2 : 0);
  const prefixes = ["", "k", "M", "G", "T", "P"];
  for (; value >= 999.5 && prefixes.length > 1; prefixes.shift()) value /= 1000;
  return `${formatNumber(value, value < 10 ? 2 : value < 100 ? 1 : 0)} ${prefixes[0]}`;
}
