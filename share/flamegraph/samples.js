// When each stack was sampled, and on which thread. lib/export/svg/timeline.h defines the terms.
// Times are in ticks from the origin of --time. A range holds its first tick and not its last.

/**
 * @typedef {[number, number]} Range
 * @typedef {{name: string, id?: number, threads: number}} Lane A thread, or all others of a name.
 * @typedef {{first: number, end: number, name: number}} Burst Stacks, and the frame that has them.
 *
 * @typedef {object} Timing
 * @property {number} tick In nanoseconds.
 * @property {number} start
 * @property {number} end
 * @property {number} interval The usual time from one sample of a thread to the next.
 * @property {number} period The usual weight of a sample.
 * @property {number} waits How many there are.
 * @property {boolean} weighsTime Weights are nanoseconds.
 * @property {[number, number] | null} epoch The origin, in seconds since 1970 and nanoseconds.
 * @property {Lane[]} lanes The busiest first.
 * @property {Burst[]} bursts
 *
 * @typedef {object} Points In order of stack, and then of time.
 * @property {Int32Array} firsts Where each stack's points begin, and where the last one's end.
 * @property {Int32Array} ticks From the start.
 * @property {Int32Array} lanes
 * @property {Int32Array} counts
 * @property {Float64Array} weights
 *
 * @typedef {object} Wait Off the CPU for as many nanoseconds as it weighs.
 * @property {number} stack
 * @property {number} lane
 * @property {number} time In nanoseconds.
 * @property {number} weight
 */

/**
 * Adds a stack's points from one tick up to another. Opening a graph runs this for the whole
 * recording, and so leaves it compiled for the first range, as it would not a single long loop.
 * @param {Points} points @param {number} stack @param {number} from @param {number} to
 * @param {Uint8Array} chosen @param {Float64Array} count @param {Float64Array} weight
 */
function addStack(points, stack, from, to, chosen, count, weight) {
  const { firsts, ticks, lanes, counts, weights } = points;
  for (let i = firsts[stack]; i < firsts[stack + 1] && ticks[i] < to; i++) {
    if (ticks[i] < from || !chosen[lanes[i]]) continue;
    count[stack] += counts[i];
    weight[stack] += weights[i];
  }
}

export class Samples {
  /** @param {Timing} timing @param {Points} points @param {Wait[]} waits */
  constructor(timing, points, waits) {
    this.timing = timing;
    this.points = points;
    this.waits = waits;
    this.stacks = points.firsts.length - 1;
    /** @type {Range} */
    this.whole = [timing.start, timing.end];
    this.allLanes = new Uint8Array(timing.lanes.length).fill(1);
  }

  /** How many nanoseconds of a wait lie in a range. @param {Wait} wait @param {Range} range */
  overlap({ time, weight }, [from, to]) {
    const { tick } = this.timing;
    return Math.min(time + weight, to * tick) - Math.max(time, from * tick);
  }

  /**
   * Each stack's tally, as --time gives it: a wait counts with the part that is in range.
   * @param {Range[]} ranges @param {Uint8Array | null} chosen By lane; null for all.
   */
  sum(ranges, chosen) {
    const count = new Float64Array(this.stacks);
    const weight = new Float64Array(this.stacks);
    for (const range of ranges) {
      this.addPoints(range, chosen, count, weight);
      for (const wait of this.waits) {
        const part = this.overlap(wait, range);
        if (part <= 0 || (chosen && !chosen[wait.lane])) continue;
        count[wait.stack]++;
        weight[wait.stack] += part;
      }
    }
    return { count, weight };
  }

  /** @param {Range} range @param {Uint8Array | null} chosen
   * @param {Float64Array} count @param {Float64Array} weight */
  addPoints(range, chosen, count, weight) {
    const { start, end } = this.timing;
    // Whole numbers of 32 bits keep the loop quick.
    const [from, to] = range.map((time) => (Math.min(Math.max(time, start), end) - start) | 0);
    const lanes = chosen ?? this.allLanes;
    for (let stack = 0; stack < this.stacks; stack++) {
      addStack(this.points, stack, from, to, lanes, count, weight);
    }
  }

  /** A lane as the address has it: "NAME/ID" if its name is not its alone. @param {number} lane */
  nameLane(lane) {
    const { lanes } = this.timing;
    const { name, id } = lanes[lane];
    const isShared = lanes.some((other, i) => i !== lane && other.name === name);
    return (isShared || !name) && id !== undefined ? `${name}/${id}` : name;
  }

  /** By lane, whether it is the thread "NAME" or "NAME/ID". @param {string} wanted */
  markLanes(wanted) {
    // Frames spell a thread's spaces as underscores.
    const plain = (/** @type {string} */ text) => text.replaceAll(" ", "_");
    return Uint8Array.from(this.timing.lanes, ({ name, id }) =>
      Number([name, `${name}/${id}`].map(plain).includes(plain(wanted))),
    );
  }
}
