// What each function amounts to within the zoom: by itself, and with all that it calls.
import { percentOf } from "./format.js";

/** @typedef {import("./scene.js").Amounts & {self: number, selfBefore: number}} Sums */
/** @typedef {Sums & {name: number}} FunctionRow */

/** @param {import("./scene.js").Scene} graph @returns {FunctionRow[]} */
export function sumFunctions({ tree, zoom, fromLeaf, profile }) {
  const { names, colors } = profile;
  /** @type {FunctionRow[]} */
  const rows = [];
  const places = new Int32Array(names.texts.length);
  const rowOf = (/** @type {number} */ name) => {
    const row = {
      name,
      count: 0,
      weight: 0,
      countBefore: 0,
      weightBefore: 0,
      self: 0,
      selfBefore: 0,
    };
    return rows[(places[name] ||= rows.push(row)) - 1];
  };
  // By name, the frame after the last one that was counted. Frames before it are recursion.
  const counted = new Int32Array(names.texts.length);
  const { count, weight, countBefore, weightBefore } = tree.sums;
  const add = (/** @type {number} */ frame, /** @type {number} */ part) => {
    const name = tree.name[frame];
    if (frame < counted[name]) return;
    const [first, end] = [tree.first[part], tree.end[part]];
    const row = rowOf(name);
    counted[name] = tree.after[frame];
    row.count += count[end] - count[first];
    row.weight += weight[end] - weight[first];
    row.countBefore += countBefore[end] - countBefore[first];
    row.weightBefore += weightBefore[end] - weightBefore[first];
    if (fromLeaf && tree.depth[frame] === 1) {
      row.self += weight[end] - weight[first];
      row.selfBefore += weightBefore[end] - weightBefore[first];
    }
  };
  const isUsed = (/** @type {number} */ first, /** @type {number} */ end) =>
    weight[end] > weight[first] || weightBefore[end] > weightBefore[first];
  if (!isUsed(tree.first[zoom], tree.end[zoom])) return [];
  for (const frame of tree.pathTo(zoom)) add(frame, zoom);
  for (let frame = zoom + 1; frame < tree.after[zoom];) {
    if (isUsed(tree.first[frame], tree.end[frame])) add(frame, frame++);
    else frame = tree.after[frame];
  }
  for (let i = tree.first[zoom]; !fromLeaf && i < tree.end[zoom]; i++) {
    if (!tree.leaf[i] || !isUsed(i, i + 1)) continue;
    const row = rowOf(tree.name[tree.leaf[i]]);
    row.self += weight[i + 1] - weight[i];
    row.selfBefore += weightBefore[i + 1] - weightBefore[i];
  }
  // A thread is no function, but an allocated class has time of its own and is worth a row.
  return rows.filter(
    (row) => names.categories[row.name] !== colors.label || row.self + row.selfBefore,
  );
}

/**
 * The table's columns of numbers, each in percent or in points.
 * @param {import("./scene.js").Scene} graph
 * @returns {Record<string, (row: FunctionRow) => number>}
 */
export function functionColumns(graph) {
  const { isDiff, whole } = graph.selection;
  const base = isDiff ? whole : graph.weightOf(graph.zoom);
  const shares = {
    self: (/** @type {FunctionRow} */ row) => percentOf(row.self, base),
    total: (/** @type {FunctionRow} */ row) => percentOf(row.weight, base),
  };
  if (!isDiff) return shares;
  return {
    self: shares.self,
    selfchange: (row) => graph.change(row.self, row.selfBefore),
    total: shares.total,
    totalchange: (row) => graph.change(row.weight, row.weightBefore),
  };
}
