// The state at a step: a pure function of the history and the step's number.
import { changeAt, countWhile, livesAt, valueAt } from './track.mjs';
/**
 * @typedef {import('./track.mjs').Column} Column
 * @typedef {import('./track.mjs').History} History
 * @typedef {import('./track.mjs').Process} Process
 * @typedef {import('./track.mjs').Queue} Queue
 * @typedef {import('./track.mjs').Request} Request
 * @typedef {import('./track.mjs').Step} Step
 * @typedef {import('./track.mjs').Thing} Thing
 */

const RECENT_PACKETS = 7, RECENT_LINES = 4, FINISHED = /^(filled|done|failed)$/;

/** @type {(steps: Step[], index: number) => number} */
const countUpTo = (steps, index) => countWhile(steps, step => step.index <= index);

/** @type {(column: Column, thing: Thing) => boolean} */
export const belongs = (column, thing) => thing.process === column.process && (!column.side || column.side === thing.device);

/**
 * @param {Queue} queue
 * @param {number} index
 */
function queueAt(queue, index) {
    const requests = queue.all.filter(request => livesAt(request, index)).map(request => ({ request, stage: valueAt(request.stage, index) ?? '' }));
    return { depth: queue.depth, requests, waiting: requests.filter(({ stage }) => !FINISHED.test(stage)).length };
}

/**
 * Returns the call that a process is in, or else the last that it made.
 * @param {Process} process
 * @param {Step} now
 */
function placeAt(process, now) {
    const count = countUpTo(process.calls, now.index), last = process.calls[count - 1], next = process.calls[count];
    if (now.process === process && (now === last || (now.mark && /:\d+$/.test(now.event.at)))) return { step: now, how: 'at' };
    if (next?.event.began !== undefined && next.event.began <= now.time) return { step: next, how: 'in' };
    if (last && (last.until ?? 0) > now.time) return { step: last, how: 'in' };
    return last && { step: last, how: 'after' };
}

/**
 * @param {History} history
 * @param {Column} column
 * @param {Step} now
 */
function columnAt(history, column, now) {
    const { index } = now, { process } = column, printed = countUpTo(process.output, index);
    /** @type {<T extends Thing>(things: T[]) => {thing: T, used: number}[]} */
    const alive = things => things.filter(thing => belongs(column, thing) && livesAt(thing, index))
        .map(thing => ({ thing, used: changeAt(thing.used, index)?.[0] ?? 0 }));
    return {
        column,
        place: placeAt(process, now),
        output: process.output.slice(Math.max(0, printed - RECENT_LINES), printed),
        end: process.end && process.end.index <= index ? process.end : undefined,
        qps: alive(history.qps).map(qp => ({
            ...qp, state: valueAt(qp.thing.state, index), sends: queueAt(qp.thing.sends, index), receives: queueAt(qp.thing.receives, index),
        })),
        srqs: alive(history.srqs).map(srq => ({ ...srq, receives: queueAt(srq.thing.receives, index) })),
        cqs: alive(history.cqs).map(cq => ({
            ...cq, armed: valueAt(cq.thing.armed, index) ?? '', waiting: cq.thing.all.filter(completion => livesAt(completion, index)),
        })),
        regions: alive(history.regions).map(region => {
            const returned = changeAt(region.thing.returned, index), visitor = valueAt(region.thing.visited, index);
            const lent = region.thing.lent.filter(loan => livesAt(loan.request, index))
                .map(loan => ({ ...loan, done: FINISHED.test(valueAt(loan.request.stage, index) ?? '') }));
            return { ...region, lent, returned: returned?.[1], visitor: visitor && { request: visitor, stage: valueAt(visitor.stage, index) ?? '' } };
        }),
    };
}

/**
 * @param {History} history
 * @param {number} index
 */
export function stateAt(history, index) {
    const now = history.steps[index], sent = countUpTo(history.packets, index), delay = history.run.delay_ms * 1000;
    // A packet's arrival is not recorded. It is in flight as it leaves, and for as long as the link holds it.
    const flying = history.packets.slice(Math.min(countWhile(history.packets, packet => packet.time + delay <= now.time), Math.max(0, sent - 1)), sent)
        .filter(packet => packet.event.lost === '0' && (packet === now || packet.time + delay > now.time));
    return {
        now,
        columns: history.columns.map(column => columnAt(history, column, now)),
        packets: history.packets.slice(Math.max(0, sent - RECENT_PACKETS), sent),
        flying,
    };
}

/**
 * Returns the steps of a request, and those of the request at its other end.
 * @type {(request: Request) => number[]}
 */
export function journeyOf(request) {
    return [...new Set([...request.steps, ...request.partner?.steps ?? []])].sort((a, b) => a - b);
}

/** @typedef {ReturnType<typeof stateAt>} State */
