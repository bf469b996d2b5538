// The page's controls: which run, which step, and which request is followed.
import { countWhile } from './track.mjs';
import { foldSteps, readRun } from './history.mjs';
import { journeyOf, stateAt } from './state.mjs';
import { sentenceOf, several } from './words.mjs';
import { drawStage, element, printable } from './draw.mjs';
/** @typedef {import('./track.mjs').Step} Step */

const PLAY_MS = 700, ADDRESS_MS = 300, MOST_JOURNEY = 14;
const MARK_SIGNS = new Map([['finding', '!'], ['error', '×'], ['note', 'i'], ['failure', '✗']]);

/** @type {(id: string) => HTMLInputElement} */
const part = id => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {{title: string, runs: import('./track.mjs').Run[]}} */
const replay = JSON.parse(part('replay').textContent ?? '');
let runNumber = -1, current = 0, player = 0, addressTimer = 0;
/** @type {import('./track.mjs').History} */
let story;
/** The numbers of steps: those on the time line, those that stay when it is folded, and those with a mark. */
let shown = [0], unfolded = [0], marked = [0];
/** @type {import('./track.mjs').Request | undefined} */
let followed;

/** @type {(step: number, ...children: (Node | string)[]) => HTMLElement} */
function stepButton(step, ...children) {
    const button = element('button', ...children);
    button.dataset.step = String(step);
    return button;
}

/** @type {(step: number) => number} */
const placeOf = step => Math.max(0, countWhile(shown, other => other <= step) - 1);

function drawTimeLine() {
    shown = part('unfold').checked ? story.steps.map(step => step.index) : unfolded;
    part('slider').max = String(shown.length - 1);
    /** @type {(made: HTMLElement, place: number) => HTMLElement} */
    const at = (made, place) => Object.assign(made, { style: `left: ${100 * place / Math.max(1, shown.length - 1)}%` });
    part('marks').replaceChildren(
        ...shown.flatMap((step, place) => step > shown[place - 1] + 1 ? [at(element('i.fold'), place - 0.5)] : []),
        ...marked.map(index => {
            const step = story.steps[index], button = stepButton(index, MARK_SIGNS.get(step.mark ?? '') ?? '');
            return at(Object.assign(button, { className: step.mark, title: sentenceOf(step, story), ariaLabel: sentenceOf(step, story) }), placeOf(index));
        }));
}

/**
 * What the checker or the check said, or else the record itself.
 * @type {(step: Step) => (HTMLElement | false)[]}
 */
function drawDetail({ event, mark }) {
    if (mark && event.kind !== 'end' && event.text) {
        return [element(mark === 'failure' ? 'pre' : 'p', event.text), event.why && element('p', element('b', 'Why '), event.why),
            event.likely && element('p', element('b', 'Likely '), event.likely.replaceAll(',', ', ')),
            event.read && element('p', element('b', 'Read '), event.read)];
    }
    const fields = Object.entries(event).filter(([key]) => !/^(kind|time|began|process|pid|at|text)$/.test(key));
    return [element('p.record', event.kind === 'packet' ? `${event.name} ${event.detail}` : fields.map(([key, value]) => `${key}=${value}`).join(' '))];
}

function drawJourney() {
    part('journey').hidden = !followed;
    if (!followed) return;
    const steps = journeyOf(followed), near = Math.max(0, countWhile(steps, step => step < current) - MOST_JOURNEY / 2);
    const first = Math.min(near, Math.max(0, steps.length - MOST_JOURNEY));
    part('following').textContent = `Following ${followed.name} (wr_id ${followed.event.wr_id}), in ${several(steps.length, 'step')}`;
    part('stops').replaceChildren(...steps.slice(first, first + MOST_JOURNEY).map((step, i) =>
        Object.assign(element(step === current ? 'li.now' : 'li', stepButton(step, sentenceOf(story.steps[step], story))), { value: first + i + 1 })));
}

function draw() {
    const step = story.steps[current], place = placeOf(current), folded = shown[place] === current ? current - shown[place - 1] - 1 : 0;
    const focus = /** @type {HTMLElement} */ (document.activeElement), area = focus.closest('#stage, #stops');
    const again = focus.dataset.request ? `[data-request="${focus.dataset.request}"]` : `[data-step="${focus.dataset.step}"]`;
    part('slider').value = String(place);
    part('where').textContent = `step ${(current + 1).toLocaleString('en')} of ${story.steps.length.toLocaleString('en')}, ` +
        `${((step.time - story.steps[0].time) / 1000).toFixed(2)} ms (+${((step.time - (story.steps[current - 1] ?? step).time) / 1000).toFixed(2)})` +
        (folded > 0 ? `, after ${several(folded, 'folded step')}` : '');
    part('sentence').textContent = printable(sentenceOf(step, story));
    part('detail').replaceChildren(...element('div', ...drawDetail(step)).children);
    part('now').className = step.mark ?? '';
    part('stage').className = `${story.columns.length === 2 ? 'two' : 'many'}${current >= story.full ? ' stale' : ''}`;
    part('stage').style.setProperty('--columns', String(Math.min(story.columns.length, 5)));
    part('stage').replaceChildren(...drawStage({ history: story, state: stateAt(story, current), followed, whole: part('whole').checked }));
    drawJourney();
    /** @type {HTMLElement | null | undefined} */ (area?.querySelector(again))?.focus({ preventScroll: true });
    clearTimeout(addressTimer);
    addressTimer = setTimeout(() => history.replaceState(null, '', `#run=${runNumber + 1}&step=${current + 1}`), ADDRESS_MS);
}

/** @type {(step: number | undefined) => void} */
function go(step) {
    if (step === undefined) return;
    current = Math.max(0, Math.min(story.steps.length - 1, step));
    draw();
}

/**
 * Goes to the next of these steps, or with -1 to the one before.
 * @type {(steps: number[], way: number) => void}
 */
function jump(steps, way) {
    go(way > 0 ? steps[countWhile(steps, step => step <= current)] : steps[countWhile(steps, step => step < current) - 1]);
}

/** @type {(on: boolean) => void} */
function play(on) {
    clearInterval(player);
    player = on ? setInterval(() => current === story.steps.length - 1 ? play(false) : jump(shown, 1), PLAY_MS) : 0;
    part('play').textContent = on ? 'Pause' : 'Play';
}

/** @type {(number: number) => void} */
function openRun(number) {
    const run = replay.runs[runNumber = number];
    story = readRun(run);
    unfolded = foldSteps(story);
    marked = story.steps.filter(step => step.mark).map(step => step.index);
    followed = undefined;
    current = story.steps.find(step => step.mark === 'failure')?.index ?? 0;
    for (const [i, tab] of [...part('runs').children].entries()) tab.setAttribute('aria-pressed', String(i === number));
    const cut = story.full < Infinity ? [`This run is too long to show whole. After step ${story.full + 1}, only findings, errors and output are kept.`] : [];
    part('about').replaceChildren(element('p', run.about), ...[...run.notices, ...cut].map(text => element('p.notice', text)));
    part('finding').disabled = part('finding-back').disabled = !marked.length;
    part('packet').disabled = part('packet-back').disabled = !story.packets.length;
    part('folds').hidden = unfolded.length === story.steps.length;
    part('folded').textContent = `Unfold ${several(story.steps.length - unfolded.length, 'step')}`;
    drawTimeLine();
}

function openAddress() {
    const address = new URLSearchParams(location.hash.slice(1));
    const number = Number(address.get('run') ?? 1) - 1, step = Math.trunc(Number(address.get('step')));
    if (number !== runNumber) openRun(replay.runs[number] ? number : 0);
    go(step ? step - 1 : current);
}

/**
 * Each has a key, and most have a button of the same id.
 * @type {Map<string, [string, () => void]>}
 */
const ACTIONS = new Map([
    ['Home', ['first', () => go(0)]], ['End', ['last', () => go(Infinity)]],
    ['ArrowLeft', ['back', () => jump(shown, -1)]], ['ArrowRight', ['forward', () => jump(shown, 1)]],
    ['p', ['packet', () => jump(story.packets.map(step => step.index), 1)]], ['P', ['packet-back', () => jump(story.packets.map(step => step.index), -1)]],
    ['f', ['finding', () => jump(marked, 1)]], ['F', ['finding-back', () => jump(marked, -1)]],
    ['r', ['', () => jump(followed ? journeyOf(followed) : [], 1)]], ['R', ['', () => jump(followed ? journeyOf(followed) : [], -1)]],
    ['Escape', ['unfollow', () => {
        followed = undefined;
        draw();
    }]],
]);

document.addEventListener('keydown', event => {
    const action = ACTIONS.get(event.key), presses = /** @type {Element} */ (event.target).matches('button, [type=checkbox]');
    if (event.altKey || event.ctrlKey || event.metaKey || !(action || (event.key === ' ' && !presses))) return;
    event.preventDefault();
    play(!action && !player);
    action?.[1]();
});

document.addEventListener('click', event => {
    const button = /** @type {Element} */ (event.target).closest('button');
    if (!button) return;
    const { request, step, run } = button.dataset;
    if (event.detail) button.blur(); // so that after a click of the mouse, Space plays
    play(button.id === 'play' && !player);
    if (request) followed = followed === story.requests[Number(request)] ? undefined : story.requests[Number(request)];
    if (button.matches('.more')) part('whole').click();
    if (run) openRun(Number(run));
    if (request || run || step) go(step ? Number(step) : current);
    for (const [id, act] of ACTIONS.values()) if (id && id === button.id) act();
});

part('slider').addEventListener('input', () => go(shown[Number(part('slider').value)]));
part('unfold').addEventListener('change', () => {
    drawTimeLine();
    draw();
});
part('whole').addEventListener('change', draw);
window.addEventListener('hashchange', openAddress);

document.title = part('title').textContent = printable(replay.title);
part('runs').replaceChildren(...(replay.runs.length > 1 ? replay.runs : []).map((run, i) => {
    const tab = element('button', run.title);
    tab.dataset.run = String(i);
    return tab;
}));
openAddress();
