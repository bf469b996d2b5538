// Reads a run into a history: its steps in order, and each object with the steps at which it changed.
import { OBJECT_EFFECTS } from './objects.mjs';
import { REQUEST_EFFECTS, followPacket, noteRefusal } from './requests.mjs';
/**
 * @typedef {import('./track.mjs').Column} Column
 * @typedef {import('./track.mjs').Happening} Happening
 * @typedef {import('./track.mjs').History} History
 * @typedef {import('./track.mjs').Process} Process
 * @typedef {import('./track.mjs').Run} Run
 * @typedef {import('./track.mjs').Step} Step
 */

/** These calls cause packets while they run, so they stand at their beginning. All others stand at their end. */
const CAUSES = /^(ibv_post_|rdma_(connect|accept|reject|disconnect)$)/;
const MARKS = new Map([['finding', 'finding'], ['note', 'note'], ['explain', 'error'], ['crash', 'error'], ['blocked', 'error'], ['failure', 'failure']]);
const SHORT_RUN = 300, FEW = 6, CONTEXT = 4, SHORTEST_FOLD = 20;

/** @type {(event: Happening) => number} */
const momentOf = event => (event.empty || CAUSES.test(event.kind) ? event.began : undefined) ?? event.time;

/** @type {(run: Run) => Process[]} */
function findProcesses(run) {
    return run.processes.flatMap(name => {
        const pids = new Set(run.events.filter(event => event.process === name && event.pid).map(event => event.pid));
        return (pids.size ? [...pids] : [''])
            .map(pid => ({ name, pid, hasSiblings: pids.size > 1, calls: [], output: [], objects: new Map(), counts: new Map() }));
    });
}

/**
 * A lone process that uses both devices gets a column for each.
 * @type {(history: History) => Column[]}
 */
function findColumns({ run, processes, qps }) {
    const [near, far] = run.devices.map(device => device.name);
    const columns = processes.flatMap(process => {
        const devices = [...new Set(qps.filter(qp => qp.process === process).map(qp => qp.device))];
        if (processes.length === 1 && devices.includes(near) && devices.includes(far) && near !== far)
            return [near, far].map(device => ({ name: device === near ? 'client' : 'server', process, device, side: device }));
        const name = process.hasSiblings ? `${process.name} (pid ${process.pid})` : process.name;
        return [{ name, process, device: devices.length === 1 ? devices[0] : '', side: '' }];
    });
    // As in the ladder, the client is on the left.
    return columns.length === 2 && (columns[0].device === far || columns[1].device === near) ? columns.reverse() : columns;
}

/**
 * An inner call lasts as long as the call around it, and a sleep until the next.
 * @type {(process: Process, step: Step, isStep: boolean) => void}
 */
function noteCall({ calls }, step, isStep) {
    const { event } = step, last = calls[calls.length - 1];
    if (event.kind === 'inner') step.until = last?.event.kind !== 'wait' && (last?.until ?? 0) > event.time ? last.until : Infinity;
    else step.until = event.kind === 'wait' ? Infinity : event.time;
    if (event.kind !== 'inner' && last?.until === Infinity) last.until = event.time;
    if (isStep) calls.push(step);
}

/**
 * Applies an event. Returns whether it is a step.
 * @type {(history: History, step: Step) => boolean}
 */
function apply(history, step) {
    const { event, process } = step;
    step.mark = MARKS.get(event.kind);
    if (event.kind === 'full') {
        history.full = Math.min(history.full, step.index);
        return history.full === step.index;
    }
    if (event.kind === 'output') process?.output.push(step);
    if (event.kind === 'end' && process) {
        for (const other of history.processes) if (other.name === process.name) other.end = step;
        if (!/^(exit 0|stopped)$/.test(event.text)) step.mark = 'error';
    }
    if (process && /^(crash|blocked)$/.test(event.kind)) process.calls.push(step);
    if (step.mark || /^(output|end)$/.test(event.kind)) return true;
    if (history.full < Infinity) return false;
    if (/^(packet|link)$/.test(event.kind)) {
        if (event.kind === 'packet') followPacket(history, step);
        history.packets.push(step);
        return true;
    }
    if (!process) return false;
    const effect = (event.result ?? 'ok') === 'ok' ? OBJECT_EFFECTS.get(step.call) ?? REQUEST_EFFECTS.get(step.call) : undefined;
    noteRefusal(step);
    if (!effect) step.thing = ['qp', 'cq', 'channel'].map(kind => process.objects.get(`${kind} ${event[kind]}`)).find(Boolean);
    const isStep = effect ? effect(history, step, process) ?? true : event.kind !== 'inner';
    if (event.kind !== 'landed') noteCall(process, step, isStep);
    return isStep;
}

/** @type {(run: Run) => History} */
export function readRun(run) {
    /** @type {History} */
    const history = {
        run, processes: findProcesses(run), columns: [], steps: [], packets: [], qps: [], srqs: [], cqs: [], regions: [], requests: [],
        sources: new Map(Object.entries(run.sources).map(([name, text]) => [name, text.split(/\r\n|\r|\n/)])),
        index: new Map(), full: Infinity,
    };
    const events = run.events.map(event => ({ event, time: momentOf(event) })).sort((a, b) => a.time - b.time);
    for (const { event, time } of events) {
        const process = history.processes.find(known => known.name === event.process && (!event.pid || known.pid === event.pid));
        const step = { index: history.steps.length, time, event, process, call: event.kind === 'inner' ? event.call : event.kind };
        if (apply(history, step)) history.steps.push(step);
    }
    for (const process of history.processes) process.hasSource = process.calls.some(({ event }) => history.sources.has(event.at?.replace(/:\d+$/, '')));
    history.columns = findColumns(history);
    return history;
}

/**
 * Returns the numbers of the steps that are not folded: the first few of each kind, and those around them.
 * @type {(history: History) => number[]}
 */
export function foldSteps({ steps }) {
    const seen = new Map(), shown = new Uint8Array(steps.length).fill(steps.length <= SHORT_RUN ? 1 : 0);
    for (const { index, event, mark, filled } of steps) {
        const kind = [event.process, event.device, event.kind, event.at, event.name, event.opcode, event.status, event.result,
            event.signaled, event.lost, event.retry > 0, !event.empty, filled].join();
        seen.set(kind, (seen.get(kind) ?? 0) + 1);
        if (mark || seen.get(kind) <= FEW || index === steps.length - 1) shown.fill(1, Math.max(0, index - CONTEXT), index + CONTEXT + 1);
    }
    /** @type {number[]} */
    const numbers = [];
    for (let i = 0, next = 0; i < steps.length; i++) {
        if (!shown[i]) continue;
        for (let step = i - next < SHORTEST_FOLD ? next : i; step <= i; step++) numbers.push(step);
        next = i + 1;
    }
    return numbers;
}
