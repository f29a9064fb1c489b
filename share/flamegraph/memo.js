// Keeps the last result of each of several computations, until one of its inputs changes.

export class Memo {
  constructor() {
    /** @type {Map<string, {inputs: unknown[], result: unknown}>} */
    this.kept = new Map();
  }

  /** @template T @param {string} key @param {unknown[]} inputs @param {() => T} compute */
  get(key, inputs, compute) {
    let last = this.kept.get(key);
    if (!last?.inputs.every((input, i) => input === inputs[i])) {
      this.kept.set(key, (last = { inputs, result: compute() }));
    }
    return /** @type {T} */ (last.result);
  }
}
