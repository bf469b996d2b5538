// The one sentence that says what happened at a step.
import { belongs } from './state.mjs';
import { arrivedLength, isInbound } from './requests.mjs';
/**
 * @typedef {import('./track.mjs').History} History
 * @typedef {import('./track.mjs').Step} Step
 * @typedef {import('./track.mjs').Thing} Thing
 * @typedef {(step: Step, history: History) => string} Phrase What the process does, without its name.
 */

/** @type {(count: number | string, word: string) => string} */
export const several = (count, word) => `${Number(count).toLocaleString('en')} ${word}${Number(count) === 1 ? '' : 's'}`;

/**
 * Spaces out the first bytes of a buffer, and adds the text that they spell.
 * @type {(hex: string, length: number) => string}
 */
export function bytesText(hex, length) {
    const bytes = hex.match(/../g) ?? [], more = length > bytes.length ? '…' : '';
    const text = String.fromCharCode(...bytes.map(byte => parseInt(byte, 16))).replace(/\0+$/, '');
    return /^[ -~]{3,}$/.test(text) ? `"${text}${more}"` : bytes.slice(0, 8).join(' ') + (length > Math.min(bytes.length, 8) ? ' …' : '');
}

/**
 * Returns the number of the column that has a thing, or failing that the only one on a device, or -1.
 * @type {(history: History, thing?: Thing, device?: string) => number}
 */
export function columnOf({ columns }, thing, device = '') {
    if (thing) return columns.findIndex(column => belongs(column, thing));
    // A column without a device has queue pairs on both, or on none.
    const known = columns.filter(column => column.device === device), unknown = columns.filter(column => !column.device);
    const fitting = known.length && columns.length === 2 ? known : [...known, ...unknown];
    return device && fitting.length === 1 ? columns.indexOf(fitting[0]) : -1;
}

/**
 * Returns the columns that a packet goes from and to, and what to call them.
 * @type {(history: History, step: Step) => {column: number, name: string}[]}
 */
export function endsOf(history, { event, sender, target }) {
    const far = history.run.devices.find(device => device.name !== event.device)?.name;
    return [[sender, event.device], [target, far]].map(([thing, device]) => {
        const column = columnOf(history, thing, device);
        return { column, name: history.columns[column]?.name ?? device };
    });
}

const ENDINGS = new Map([
    ['deadline', 'was still running at the deadline, and is stopped'], ['flood', 'has written too much, and is stopped'],
    ['abandoned', 'is stopped, because another process has failed'], ['stopped', 'is no longer needed, and is stopped'],
    ['unstarted', 'was never started, because its server did not listen'],
]);

/** @type {(how: string) => string} */
export const endingText = how => ENDINGS.get(how) ?? how.replace('exit', 'exits with status').replace('signal', 'is ended by signal')
    .replace(/status (13[2-9])$/, (all, status) => `${all}, which is how a shell reports signal ${status - 128}`);

/** @type {Phrase} */
function postText({ event, request, filled }) {
    if (!request) return `posts a request to QP ${event.qp}`;
    const queue = event.srq ? `shared receive queue ${event.srq}` : `QP ${event.qp}`;
    const bytes = isInbound(request) || !event.data ? '' : ` (${bytesText(event.data, event.length)})`;
    return `posts ${request.name} to ${queue}, ${event.opcode ? 'of' : 'with room for'} ${several(event.length, 'byte')}${bytes}` +
        (event.signaled === '0' ? ', unsignalled' : '') + (filled ? ', and its send queue is now full' : '');
}

/** @type {Phrase} */
function pollText({ event, request, freed = 0 }) {
    if (event.empty) return event.empty > 1 ? `starts a run of ${several(event.empty, 'poll')} that find no completion` : 'polls, and finds no completion';
    const taken = `polls the completion of ${request?.name ?? `wr_id ${event.wr_id}`}`;
    if (event.status !== 'SUCCESS') return `${taken}, which has failed with ${event.status}`;
    if (event.data && request) return `${taken}, and may now read what arrived (${bytesText(event.data, arrivedLength(request))})`;
    if (event.imm_data) return `${taken}, with the immediate value ${event.imm_data}`;
    return freed > 1 ? `${taken}, which frees ${freed} slots of the send queue` : `${taken}, so that request no longer holds its buffer`;
}

/** @type {Phrase} */
const createQpText = ({ event }) => `creates QP ${event.qp}, of type ${event.type}, with room for ${several(event.max_send_wr, 'send')}` +
    (Number(event.srq) ? '' : ` and ${several(event.max_recv_wr, 'receive')}`);

/** @type {Map<string, Phrase>} */
const PHRASES = new Map(Object.entries(/** @type {Record<string, Phrase>} */ ({
    ibv_post_send: postText, ibv_post_recv: postText, ibv_post_srq_recv: postText, ibv_poll_cq: pollText,
    ibv_create_qp: createQpText, ibv_create_qp_ex: createQpText,
    ibv_open_device: ({ event }) => `opens the device ${event.device}`,
    ibv_alloc_pd: () => 'allocates a protection domain',
    ibv_create_cq: ({ event }) => `creates CQ ${event.cq}, with room for ${several(event.cqe, 'completion')}`,
    ibv_reg_mr: ({ event }) => `registers ${several(event.length, 'byte')} as region ${event.mr}`,
    ibv_dereg_mr: ({ event }) => `deregisters region ${event.mr}, so its keys are no longer valid`,
    ibv_destroy_qp: ({ event }) => `destroys QP ${event.qp}`,
    ibv_destroy_cq: ({ event }) => `destroys CQ ${event.cq}`,
    ibv_modify_qp: ({ event }) => event.state === 'none' ? `changes the attributes of QP ${event.qp}` : `moves QP ${event.qp} to ${event.state}`,
    ibv_query_qp: ({ event }) => `queries QP ${event.qp}${event.state ? `, and learns that it is in ${event.state}` : ''}`,
    ibv_req_notify_cq: ({ event }) => `arms CQ ${event.cq}, so that a new completion will raise an event`,
    ibv_get_cq_event: ({ event }) => `takes an event of CQ ${event.cq}`,
    ibv_ack_cq_events: ({ event }) => `acknowledges ${several(event.count, 'event')} of CQ ${event.cq}`,
    ibv_get_async_event: ({ event }) => `takes the asynchronous event ${event.event}`,
    wait: ({ event }) => `calls ${event.in}() to sleep until a CQ has an event${event.ready === '1' ? ', but one is there already' : ''}`,
    rdma_listen: () => 'listens for connections',
    rdma_resolve_addr: ({ event }) => `asks which device reaches ${event.addr}`,
    rdma_connect: ({ event }) => `asks for a connection, with ${several(event.receives, 'receive')} posted`,
    rdma_accept: ({ event }) => `accepts the connection, with ${several(event.receives, 'receive')} posted`,
    rdma_reject: () => 'rejects the connection',
    rdma_disconnect: () => 'disconnects',
    rdma_get_cm_event: ({ event }) => `takes the connection event ${event.event}`,
    rdma_ack_cm_event: ({ event }) => `acknowledges the event ${event.event}`,
    output: ({ event }) => `prints: ${event.text.slice(0, 200)}${event.text.length > 200 ? '…' : ''}`,
    end: ({ event }) => endingText(event.text),
    crash: ({ event }) => `crashes with SIG${event.signal}${event.in === 'program' ? '' : ` in ${event.in}`}`,
    blocked: ({ event }) => `is still ${event.in === 'program' ? 'running' : `in ${event.in}`} when the lab stops it`,
})));

/**
 * A name such as rank0 or rxe0 takes no article, and one such as clients must not be read as a plural.
 * @type {(name: string) => string}
 */
const named = name => /\d/.test(name) ? name : `the ${name}${name.endsWith('s') ? ' program' : ''}`;

/** @type {Phrase} */
function packetText(step, history) {
    const { event, request } = step, ends = endsOf(history, step), [from, to] = ends.map(end => named(end.name));
    const subject = request?.name ?? 'a request', lost = event.lost === '0' ? '' : ', but the link loses it';
    const device = ends[0].column < 0 ? `the device ${from}` : `${from}'s device`;
    if (event.qpn === '') return `the connection manager sends ${event.name.slice(3)} from ${from} to ${to}${lost}.`;
    if (event.name === 'RNR NAK') return `${subject} has found no receive ready, so ${device} answers with an RNR NAK${lost}.`;
    if (event.name === 'NAK') return `${device} answers${request ? ` ${subject}` : ''} with a NAK ${event.detail}${lost}.`;
    if (event.name === 'ACK') return `${device} sends an ACK${request ? ` for ${subject}` : ''}${lost}.`;
    if (/ACK|response/.test(event.name)) return `${device} sends the answer to ${subject}, without its program's help${lost}.`;
    const part = request && Number(event.packets) < request.packets && !isInbound(request) ? 'part of ' : '';
    return `${device} sends ${part}${request?.name ?? `a ${event.name}`} to ${to}${event.retry === '0' ? '' : ` again (retry ${event.retry})`}${lost}.`;
}

/** @type {Phrase} */
function stepText(step, history) {
    const { event, request, call } = step;
    const column = history.columns[columnOf(history, step.thing)] ?? history.columns.find(known => known.process === step.process && !known.side);
    // Output and an ending belong to a command, which may have had several processes.
    const owner = named(!column ? 'program' : event.pid ? column.name : column.process.name);
    const who = owner + (event.tid ? `, in thread ${event.tid},` : '');
    switch (event.kind) {
    case 'packet': return packetText(step, history);
    case 'link': return `${event.name}.`;
    case 'full': return 'the run is too long: the calls and packets from here on are left out.';
    case 'failure': return 'this is where the check failed.';
    case 'finding': return `the checker finds a mistake in ${owner}: ${event.name}.`;
    case 'note': return `the checker has a note on ${owner}: ${event.name}.`;
    case 'explain': return `the checker explains why ${owner}'s ${event.call} ended with ${event.event ?? event.errno ?? event.status}.`;
    case 'landed':
        return `by now, ${owner}'s CQ ${event.cq} holds the completion of ${request?.name ?? `wr_id ${event.wr_id}`}` +
            `${event.status === 'SUCCESS' ? '' : `, with the status ${event.status}`}.`;
    default:
    }
    if ((event.result ?? 'ok') !== 'ok') return `${who} calls ${call}, which fails with ${event.result}.`;
    const deed = PHRASES.get(call)?.(step, history) ?? `calls ${call}`;
    return event.kind === 'inner' ? `${who} is in ${event.in}, which ${deed}.` : `${who} ${deed}${event.kind === 'output' ? '' : '.'}`;
}

/** @type {Phrase} */
export const sentenceOf = (step, history) => stepText(step, history).replace(/^(the|this|by|a) /, word => word[0].toUpperCase() + word.slice(1));
