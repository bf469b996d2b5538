// The types of a replay, and tracks: values that change from step to step.

/**
 * @typedef {{kind: string, time: number, began?: number} & Record<string, any>} Happening An event of the JSON.
 * @typedef {{title: string, about: string, notices: string[], processes: string[], delay_ms: number,
 *     devices: {name: string, gids: string[]}[], sources: Record<string, string>, events: Happening[]}} Run
 *
 * @typedef {{name: string, pid: string, hasSiblings: boolean, calls: Step[], output: Step[], end?: Step, hasSource?: boolean,
 *     objects: Map<string, any>, counts: Map<string, number>}} Process
 * @typedef {{name: string, process: Process, device: string, side: string}} Column
 *     `side` is a device if the process has a column for each of its devices. Otherwise it is empty.
 *
 * @typedef {{from: number, to: number}} Life It exists from the first of these steps until just before the second.
 * @typedef {Life & {id: string, process: Process, device: string, used: Track<true>}} Thing
 * @typedef {{depth: number, all: Request[], open: Request[]}} Queue
 *     `open` holds those that have not finished, as far as the events have been read.
 * @typedef {Thing & {type: string, qpn: string, sendCq: string, state: Track<string>, sends: Queue, receives: Queue,
 *     srq?: Srq, attributes: Record<string, string>, numbered: Request[], packets: number, unfreed: Request[],
 *     undelivered: number, unanswered: number, unpaired: Request[], astray: boolean}} Qp
 * @typedef {Thing & {receives: Queue}} Srq
 * @typedef {Thing & {size: number, armed: Track<string>, raised: number, all: Completion[], open: Completion[]}} Cq
 * @typedef {Thing & {event: Happening, lent: Loan[], returned: Track<Loan>, visited: Track<Request>}} Region
 * @typedef {{request: Request, offset: number, length: number, first: boolean}} Loan Bytes that the device owns.
 * @typedef {Life & {name: string, number: number, event: Happening, owner: Qp | Srq, stage: Track<string>, steps: number[],
 *     loans: [Region, Loan][], firstPacket: number, packets: number, delivered?: number, partner?: Request,
 *     polled?: Happening}} Request
 * @typedef {Life & {event: Happening, request?: Request}} Completion
 *
 * @typedef {{index: number, time: number, event: Happening, call: string, process?: Process, thing?: Thing,
 *     request?: Request, sender?: Thing, target?: Thing, mark?: string, until?: number, filled?: boolean, freed?: number}} Step
 * @typedef {{run: Run, sources: Map<string, string[]>, steps: Step[], packets: Step[], processes: Process[], columns: Column[], qps: Qp[], srqs: Srq[],
 *     cqs: Cq[], regions: Region[], requests: Request[], index: Map<string, any>, full: number}} History
 */

/**
 * @template T
 * @typedef {[number, T][]} Track Each value, after the step from which it holds.
 */

/**
 * Returns how many items pass the test. Those that pass must come first.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => boolean} test
 */
export function countWhile(items, test) {
    let low = 0, high = items.length;
    while (low < high) {
        const middle = (low + high) >> 1;
        if (test(items[middle])) low = middle + 1;
        else high = middle;
    }
    return low;
}

/**
 * @template T
 * @param {Track<T>} track
 * @param {number} step
 * @returns {[number, T] | undefined}
 */
export function changeAt(track, step) {
    return track[countWhile(track, change => change[0] <= step) - 1];
}

/**
 * @template T
 * @param {Track<T>} track
 * @param {number} step
 */
export function valueAt(track, step = Infinity) {
    return changeAt(track, step)?.[1];
}

/** @type {(life: Life, step: number) => boolean} */
export const livesAt = (life, step) => life.from <= step && step < life.to;
