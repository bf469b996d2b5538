// Draws a state as elements. All text goes in as text, never as markup.
import { belongs } from './state.mjs';
import { arrivedLength, isInbound } from './requests.mjs';
import { bytesText, endingText, endsOf, several } from './words.mjs';
/**
 * @typedef {import('./track.mjs').History} History
 * @typedef {import('./track.mjs').Request} Request
 * @typedef {import('./track.mjs').Step} Step
 * @typedef {import('./track.mjs').Thing} Thing
 * @typedef {import('./state.mjs').State} State
 * @typedef {State['columns'][number]} ColumnState
 * @typedef {{history: History, state: State, followed?: Request, whole: boolean}} View `whole` shows long lists in full.
 * @typedef {Node | string | false | undefined} Child
 */

const SOURCE_LINES = 5, FEW_ROWS = 4, FEW_THINGS = 3, MOST_SHOWN = 300;

/**
 * Control characters, and those that reorder text, become visible.
 * @type {(text: string) => string}
 */
export const printable = text => text.replace(/(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, '\ufffd');

/**
 * `name` is a tag and its classes, with dots between.
 * @type {(name: string, ...children: Child[]) => HTMLElement}
 */
export function element(name, ...children) {
    const [tag, ...classes] = name.split('.'), made = document.createElement(tag);
    made.className = classes.join(' ');
    for (const child of children) if (child) made.append(typeof child === 'string' ? printable(child) : child);
    return made;
}

/** @type {(view: View, request?: Request) => boolean} */
const isFollowed = ({ followed }, request) => Boolean(request && followed && (request === followed || request === followed.partner));

/**
 * A row that stands for a request. Pressing it follows the request.
 * @type {(view: View, request: Request | undefined, ...children: Child[]) => HTMLElement}
 */
function requestRow(view, request, ...children) {
    if (!request) return element('div.row', ...children);
    const row = element(`button.row${request === view.state.now.request ? '.now' : ''}`, ...children);
    row.dataset.request = String(request.number);
    row.setAttribute('aria-pressed', String(isFollowed(view, request)));
    return row;
}

/**
 * Draws the first and last of a long list, and those that matter now.
 * @type {<T extends {request?: Request}>(view: View, items: T[], draw: (item: T) => HTMLElement) => HTMLElement[]}
 */
function rows(view, items, draw) {
    const shown = [];
    let skipped = 0;
    for (const [i, item] of items.entries()) {
        const matters = item.request && (item.request === view.state.now.request || isFollowed(view, item.request));
        if (items.length > FEW_ROWS && i >= (view.whole ? MOST_SHOWN : 1) && i < items.length - 1 && !matters) {
            skipped++;
            continue;
        }
        if (skipped) shown.push(element('button.more', `${skipped.toLocaleString('en')} more`));
        shown.push(draw(item));
        skipped = 0;
    }
    return shown;
}

/**
 * Draws those that were used last.
 * @type {<T extends {thing: Thing, used: number}>(view: View, all: T[], word: string, draw: (item: T) => HTMLElement) => Child[]}
 */
function boxes(view, all, word, draw) {
    const owners = [view.followed?.owner, view.followed?.partner?.owner];
    const latest = [...all].sort((a, b) => b.used - a.used).slice(0, view.whole ? MOST_SHOWN : FEW_THINGS);
    const shown = all.filter(item => latest.includes(item) || owners.some(owner => owner === item.thing));
    return [...shown.map(draw), shown.length < all.length && element('button.more', `and ${several(all.length - shown.length, word)} used longer ago`)];
}

/** @type {(view: View, kind: string, thing: Thing, title: string, facts: Child[], ...children: Child[]) => HTMLElement} */
function box(view, kind, thing, title, facts, ...children) {
    return element(`div.box.${kind}${thing === view.state.now.thing ? '.now' : ''}`,
        element('h3', element('b', `${title} ${thing.id}`), ...facts), ...children);
}

/** @type {(view: View, kind: string, queue: ColumnState['qps'][number]['sends']) => HTMLElement} */
function drawQueue(view, kind, { depth, requests, waiting }) {
    const gauge = element('div.gauge', element('i.finished'), element('i.waiting'));
    for (const [i, count] of [requests.length - waiting, waiting].entries())
        /** @type {HTMLElement} */ (gauge.children[i]).style.width = `${100 * count / Math.max(depth, requests.length, 1)}%`;
    const count = kind === 'send' ? `${requests.length} of ${depth} used` : `${waiting} of ${depth} ready`;
    return element(`div.queue.${kind}`, element('h4', element('span', `${kind} queue`), element('span.count', count)), gauge,
        requests.length > depth && element('div.more.bad', 'more than the program asked for'),
        !requests.length && element('div.more', 'empty'),
        ...rows(view, requests, ({ request, stage }) => requestRow(view, request, element('b', request.name), element('span.stage', stage))));
}

/** @type {(view: View, qp: ColumnState['qps'][number]) => HTMLElement} */
function drawQp(view, { thing, state, sends, receives }) {
    return box(view, 'qp', thing, 'QP',
        [element(`span.state${/ERR|NAK/.test(state ?? '') ? '.bad' : ''}`, state), element('small', `${thing.type}, number ${thing.qpn} on ${thing.device}`)],
        element('div.queues', drawQueue(view, 'send', sends),
            thing.srq ? element('div.more', `takes its receives from shared queue ${thing.srq.id}`) : drawQueue(view, 'receive', receives)));
}

/** @type {(view: View, cq: ColumnState['cqs'][number]) => HTMLElement} */
function drawCq(view, { thing, armed, waiting }) {
    return box(view, 'cq', thing, 'CQ',
        [element('span.state', armed || 'not armed'), element('small', `${waiting.length}${thing.size ? ` of ${thing.size}` : ''} at the last look`)],
        ...rows(view, waiting, ({ request, event }) => requestRow(view, request, element('b', request?.name ?? 'completion'),
            element('span', `wr_id ${event.wr_id}`), element(`span.stage${event.status === 'SUCCESS' ? '' : '.bad'}`, event.status))));
}

/** @type {(view: View, region: ColumnState['regions'][number]) => HTMLElement} */
function drawRegion(view, { thing, lent, returned, visitor }) {
    const { event } = thing, remote = visitor?.request;
    /** @type {(offset: number, length: number) => string} */
    const span = (offset, length) => `${length} B ${offset >= 0 && offset <= event.length ? `at +${offset}` : 'outside this region'}`;
    /** @type {(request: Request, length: number, first?: boolean) => Child} */
    const sent = (request, length, first = true) =>
        !isInbound(request) && first && request.event.data && element('code', bytesText(request.event.data, length));
    return box(view, 'region', thing, 'Region', [element('small', `${several(event.length, 'byte')} at ${event.addr}`)],
        element('p', `lkey ${event.lkey}, rkey ${event.rkey}; ${/[A-Z]/.test(event.access) ? event.access.replaceAll('|', ', ') : 'local read only'}`),
        lent.length > 0 && element('h4', 'the device owns'),
        ...rows(view, lent, ({ request, offset, length, first, done }) => requestRow(view, request, element('b', request.name),
            element('span', span(offset, length)),
            sent(request, length, first) || element('span.stage', done ? 'until it is polled' : isInbound(request) ? 'to write to' : 'to read'))),
        returned && element('h4', 'last filled, as it was polled'),
        returned && requestRow(view, returned.request, element('b', returned.request.name), element('span', `at +${returned.offset}`),
            element('code', bytesText(returned.request.polled?.data, arrivedLength(returned.request)))),
        remote && element('h4', 'last request from the other side'),
        remote && requestRow(view, remote, element('b', remote.name), element('span', span(remote.event.remote_addr - event.addr, remote.event.length)),
            sent(remote, remote.event.length), element('span.stage', visitor.stage)));
}

/** @type {(view: View, column: ColumnState) => HTMLElement} */
function drawSource({ history }, { column, place, end }) {
    const [, file, number] = /^(.*):(\d+)$/.exec(place?.step.event.at ?? '') ?? [];
    const lines = history.sources.get(file) ?? [], first = Math.max(0, Number(number) - 1 - (SOURCE_LINES >> 1));
    const shown = lines.slice(first, first + SOURCE_LINES), indent = Math.min(...shown.map(line => line.search(/\S/)).filter(at => at >= 0));
    const call = place && (place.step.event.in ?? (place.step.mark ? '' : place.step.call)).replace(/^program$/, 'its own code');
    const how = end && !column.process.hasSiblings ? endingText(end.event.text)
        : !place ? 'has made no RDMA call yet' : call && `${place.how === 'at' ? 'in' : place.how} ${call}`;
    const here = `span.here${place?.how === 'after' || end ? '.past' : ''}`;
    return element('div.source', element('h4', element('span.how', how), element('span', file && `${file.replace(/.*\//, '')}:${number}`)),
        place?.step.process?.hasSource ? element('pre', ...shown.map((line, i) => element(first + i + 1 === Number(number) ? here : 'span',
            element('i', String(first + i + 1)), line.slice(indent, 400).replace(/^ {13,}/, ' '.repeat(12)))))
            : place && element('div.more', 'no source for this program'));
}

/** @type {(column: ColumnState) => Child} */
const drawOutput = ({ output }) => output.length > 0 && element('pre.output', ...output.map(({ event }) => element('span', event.text.replace(/\r$/, ''))));

/** @type {(view: View, state: ColumnState) => HTMLElement} */
function drawColumn(view, state) {
    const { column } = state, { now } = view.state;
    const active = now.thing ? belongs(column, now.thing) : now.process === column.process && !column.side;
    return element(`section.column${active ? '.now' : ''}${state.end ? '.ended' : ''}`,
        element('h2', column.name, element('small', state.end ? 'has ended' : column.device)),
        !column.side && drawSource(view, state),
        ...boxes(view, state.qps, 'more QP', qp => drawQp(view, qp)),
        ...boxes(view, state.srqs, 'more queue', srq => box(view, 'srq', srq.thing, 'Shared queue', [], drawQueue(view, 'receive', srq.receives))),
        ...boxes(view, state.cqs, 'more CQ', cq => drawCq(view, cq)),
        ...boxes(view, state.regions, 'more region', region => drawRegion(view, region)),
        !column.side && drawOutput(state));
}

/** @type {(view: View, step: Step, across: (column: number) => number) => HTMLElement} */
function drawPacket(view, step, across) {
    const { event, request } = step, { history, state } = view;
    if (event.kind === 'link') return element('div.row.link', event.name);
    const [from, to] = endsOf(history, step), known = from.column >= 0 && to.column >= 0 && from.column !== to.column;
    const [start, stop] = known ? [across(from.column), across(to.column)] : event.device === history.run.devices[0].name ? [0, 100] : [100, 0];
    const arrow = element(`i.arrow.${start < stop ? 'right' : 'left'}${event.lost === '0' ? '' : '.lost'}`);
    arrow.style.marginLeft = `${Math.min(start, stop)}%`;
    arrow.style.width = `${Math.abs(stop - start)}%`;
    const tags = [!known && `${from.name} to ${to.name}`, event.retry !== '0' && `retry ${event.retry}`,
        event.lost !== '0' && 'lost', state.flying.includes(step) && 'on its way'];
    const name = request && !/ACK|NAK|response/.test(event.name) ? request.name : event.name;
    const row = requestRow(view, request, element('span.label', element(/NAK/.test(event.name) ? 'b.bad' : 'b', name),
        element('small', event.psn && `PSN ${event.psn}${event.packets > 1 ? `+${event.packets - 1}` : ''}`),
        ...tags.map(tag => tag && element('span.stage', tag))), arrow);
    // The label's middle is over the arrow's.
    const off = (start + stop) / 2 - 50;
    /** @type {HTMLElement} */ (row.firstChild).style.padding = `0 ${Math.max(0, -2 * off)}% 0 ${Math.max(0, 2 * off)}%`;
    row.classList.toggle('now', step === state.now);
    row.classList.add('packet');
    row.title = event.detail;
    return row;
}

/** @type {(view: View) => HTMLElement} */
function drawWire(view) {
    const { columns, packets, flying } = view.state;
    /** @type {(column: number) => number} */
    const across = column => columns.length === 2 ? 100 * column : 100 * (column + 0.5) / columns.length;
    return element('section.wire', element('h2', 'the wire', element('small', `${flying.length} on the way`)),
        element('div.ends', ...columns.map(({ column }) => element('span', column.name))),
        element('div.packets', !packets.length && element('div.more', view.history.packets.length ? 'no packet yet' : 'no packet was captured in this run'),
            ...packets.map(step => drawPacket(view, step, across))));
}

/**
 * Returns the elements of the stage. Between two columns is the wire; more columns have it above them.
 * @type {(view: View) => HTMLElement[]}
 */
export function drawStage(view) {
    const { columns } = view.state, drawn = columns.map(column => drawColumn(view, column));
    drawn.splice(columns.length === 2 ? 1 : 0, 0, drawWire(view));
    return columns[0].column.side ? [element('section.program', drawSource(view, columns[0]), drawOutput(columns[0])), ...drawn] : drawn;
}
