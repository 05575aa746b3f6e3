// One or two loads on one axis. A request and its counterpart share a row, and the rows are one stop for the Tab key.
import { axisOver, greatest, gridLines, least, legend, percent, place, ruler } from './axis.js';
import { choice, el, fill, named, section, set, swatch } from './dom.js';
import { KB, amount, counted, fromTo, known } from './format.js';
import { linkUse } from './link.js';
import { untypicalNote } from './pairs.js';
/** @import { Axis } from './axis.js' */
/** @import { Fetch, Load, Result, Section } from './types.js' */

/** @typedef {{sides: (Fetch | undefined)[], shown: Fetch}} Track */

const MOST_TRACKS = 5000;

/** Headers alone make two transfers of one file differ by up to this. */
const HEADER_BYTES = 1000;

/**
 * By start.
 *
 * @param {Load[]} loads
 * @returns {Track[]}
 */
function tracksOf(loads) {
  /** @type {Map<string, Track>} */
  const tracks = new Map();
  loads.forEach(({ requests }, side) => {
    const seen = new Map();
    for (const request of requests) {
      seen.set(request.key, (seen.get(request.key) ?? 0) + 1);
      const id = `${seen.get(request.key)} ${request.key}`;
      const sides = tracks.get(id)?.sides ?? loads.map(() => undefined);
      sides[side] = request;
      tracks.set(id, { sides, shown: request });
    }
  });
  const start = (/** @type {Track} */ { sides }) => least(sides.map((request) => request?.startMs));
  return [...tracks.values()].sort((a, b) => start(a) - start(b));
}

/**
 * The file's name, and what else tells it from the page's own files.
 *
 * @param {Fetch} request
 * @param {string} pageUrl
 */
function shortName({ url, method, type }, pageUrl) {
  const [, , host, ...path] = url.split('?')[0].split('/');
  const hints = [
    type === 'Preflight' ? 'preflight' : method !== 'GET' && method,
    path.some(Boolean) && host !== pageUrl.split('/')[2] && host,
  ];
  return [
    named(path.findLast(Boolean) ?? host ?? url),
    el(
      'small',
      hints.map((hint) => hint && ` ${hint}`),
    ),
  ];
}

/** @param {Fetch} request */
const failed = ({ status }) => !status || status >= 400;

/** @param {Fetch} request @param {number} side @param {Axis} axis */
function bar({ startMs, firstByteMs, endMs }, side, axis) {
  const end = endMs ?? (known(firstByteMs) ? axis.to : startMs);
  return (
    startMs < axis.to && [
      place(el(`i.bar.waiting.side${side}`), axis, startMs, firstByteMs ?? end),
      known(firstByteMs) && firstByteMs < axis.to && place(el(`i.bar.side${side}`), axis, firstByteMs, end),
    ]
  );
}

/** @param {Track['sides']} sides */
function sizeOf(sides) {
  const [before, after = before] = sides.flatMap((request) => request?.bytes ?? []);
  return Math.abs(after - before) < HEADER_BYTES ? amount(after, KB) : fromTo(before, after, KB);
}

/** @param {Track} track @param {Load[]} loads @param {Axis} axis */
function trackRow({ sides, shown }, loads, axis) {
  const is = (/** @type {'lcpUrl' | 'gateUrl'} */ key) =>
    sides.some((request, side) => request && request.type !== 'Preflight' && request.url === loads[side][key]);
  const failure = sides.find((request) => request && failed(request));
  const label = el(
    'div.label',
    set(el('span', shortName(shown, loads[0].requests[0]?.url ?? '')), { title: shown.url }),
    is('lcpUrl') && el('b.tag.even', 'LCP'),
    is('gateUrl') && set(el('b.tag.even', 'gate'), { title: 'The fetch or XHR that the LCP waited for' }),
    failure && el('b.tag.bad', failure.status || 'no answer'),
    el('small.size', sizeOf(sides)),
  );
  return set(
    el(
      'div.lane',
      label,
      el(
        'div.plot',
        sides.map((request, side) => request && bar(request, side, axis)),
      ),
    ),
    { role: 'option' },
  );
}

/** @param {Track} track @param {Load[]} loads */
const trackDetails = ({ sides }, loads) =>
  sides.map((request, side) =>
    el(
      'p',
      swatch(loads[side].name, side),
      !request
        ? ' did not make it.'
        : [
            ' ',
            el('code', request.method, ' ', named(request.url)),
            el('br'),
            el(
              'small',
              [
                request.type,
                request.priority && `priority ${request.priority}`,
                request.status || 'no answer',
                amount(request.bytes, KB),
                `start ${amount(request.startMs)}`,
                `sent ${amount(request.sentMs)}`,
                `first byte ${amount(request.firstByteMs)}`,
                `end ${amount(request.endMs)}`,
              ]
                .filter(Boolean)
                .join(' · '),
            ),
          ],
    ),
  );

/** @param {Load} load @param {number} side @param {Axis} axis */
const paintLines = ({ fcpMs, lcpMs }, side, axis) => [
  known(fcpMs) && place(el(`i.paint.first.side${side}`), axis, fcpMs),
  known(lcpMs) && place(el(`i.paint.side${side}`), axis, lcpMs),
];

/**
 * Each label lies on the side of its line that has more room.
 *
 * @param {Load} load
 * @param {number} side
 * @param {Axis} axis
 */
function paintLane(load, side, axis) {
  const { name, fcpMs, lcpMs, requests } = load;
  const paints = fcpMs === lcpMs ? { 'FCP, LCP': lcpMs } : { FCP: fcpMs, LCP: lcpMs };
  const flags = Object.entries(paints).map(
    ([label, ms]) =>
      known(ms) &&
      el(
        'div.plot.flags',
        place(el(`b.flag.${percent(axis, ms) > 50 ? 'left' : ''}`, `${label} ${amount(ms)}`), axis, ms),
      ),
  );
  return el(
    `div.lane.side${side}`,
    el('div.label', swatch(name, side), el('small.size', counted(requests.length, 'request'))),
    el('div.marks', el('div.plot.lines', paintLines(load, side, axis)), flags),
  );
}

/**
 * Lets a click or the keys choose one of `rows`.
 *
 * @param {HTMLElement} list
 * @param {HTMLElement[]} rows
 * @param {(index: number) => void} show
 */
function makeChoosable(list, rows, show) {
  const id = `row${Math.random()}`;
  let chosen = -1;
  const choose = (/** @type {number} */ index) => {
    if (!rows.length) return;
    for (const name of ['id', 'aria-selected']) rows[chosen]?.removeAttribute(name);
    chosen = Math.min(Math.max(index, 0), rows.length - 1);
    set(rows[chosen], { id: id + chosen, 'aria-selected': true }).scrollIntoView({ block: 'nearest' });
    set(list, { 'aria-activedescendant': id + chosen });
    show(chosen);
  };
  rows.forEach((row, index) => row.addEventListener('click', () => choose(index)));
  list.addEventListener('keydown', (event) => {
    const move = new Map(
      Object.entries({ ArrowDown: 1, ArrowUp: -1, PageDown: 15, PageUp: -15, End: rows.length, Home: -rows.length }),
    ).get(event.key);
    if (!move) return;
    event.preventDefault();
    choose(chosen + move);
  });
  return set(list, { role: 'listbox', 'aria-label': 'Requests', tabindex: 0 });
}

/** @param {Load[]} loads @param {Track[]} tracks @param {Axis} axis @param {Result['conditions']} conditions */
function chart(loads, tracks, axis, conditions) {
  const rows = tracks.slice(0, MOST_TRACKS).map((track) => trackRow(track, loads, axis));
  const details = set(
    el(
      'div.chosen',
      el(
        'small',
        rows.length ? 'Choose a request, by a click or the arrow keys, for its URL and times.' : 'No request matches.',
      ),
    ),
    { role: 'status' },
  );
  const lines = set(
    el(
      'div.lane.lines',
      el('span'),
      el(
        'div.plot',
        gridLines(axis),
        loads.map((load, side) => paintLines(load, side, axis)),
      ),
    ),
    { 'aria-hidden': true },
  );
  return [
    el(
      'div.gutter',
      ruler(axis),
      loads.map((load, side) => paintLane(load, side, axis)),
    ),
    makeChoosable(el(`div.gutter.tracks.${loads.length > 1 ? 'paired' : ''}`, el('div', lines, rows)), rows, (index) =>
      fill(details, trackDetails(tracks[index], loads)),
    ),
    rows.length < tracks.length &&
      el('p.lead', `These are the first ${counted(rows.length, 'request')}. Filter to see the others.`),
    legend(['bar.waiting', 'until the first byte'], ['bar', 'download'], ['paint.first', 'FCP'], ['paint', 'LCP']),
    details,
    linkUse(loads, axis, conditions, (side) => paintLines(loads[side], side, axis)),
  ];
}

/** @param {Load[]} loads @param {Result['conditions']} conditions */
export function waterfallOf(loads, conditions) {
  const tracks = tracksOf(loads);
  const paintedMs = greatest(loads.map(({ lcpMs }) => lcpMs));
  const endMs = greatest([
    paintedMs,
    ...loads.flatMap(({ requests }) => requests.map((request) => request.endMs ?? request.startMs)),
  ]);
  const ends = [1.1 * paintedMs, endMs];
  const hasTail = ends[0] > 0 && ends[0] < endMs;
  let end = hasTail && endMs > 2 * paintedMs ? 0 : 1;
  const filter = /** @type {HTMLInputElement} */ (
    set(el('input'), { type: 'search', placeholder: 'Filter by URL or type', 'aria-label': 'Filter the requests' })
  );
  const holder = el('div.waterfall');
  const draw = () => {
    const axis = axisOver([0, ends[end]]);
    const matches = (/** @type {Fetch | undefined} */ request) =>
      request &&
      (filter.value || !(request.startMs > axis.to)) &&
      `${request.url} ${request.type}`.toLowerCase().includes(filter.value.toLowerCase());
    fill(
      holder,
      chart(
        loads,
        tracks.filter(({ sides }) => sides.some(matches)),
        axis,
        conditions,
      ),
    );
  };
  filter.addEventListener('input', draw);
  draw();
  return [
    el(
      'div.controls',
      filter,
      hasTail &&
        choice('Show', ['Until the LCP', 'The whole load'], end, (index) => {
          end = index;
          draw();
        }),
    ),
    holder,
  ];
}

/**
 * A build that is calibrated alone is drawn beside the field.
 *
 * @type {Section}
 */
export function waterfalls(view) {
  const { result, pictures, builds } = view;
  const loads = builds.flatMap(({ load }) => load ?? []);
  if (loads.length < builds.length || (pictures.field && builds.length === 1)) return null;
  const which = result.runs % 2 ? 'the one with the median LCP' : 'the quicker of the middle two by LCP';
  const lead = `One load${builds.length > 1 ? ' of each build' : ''}: ${which}.`;
  return section(builds.length === 1 ? 'Waterfall' : 'Waterfalls', lead, untypicalNote(view, loads), waterfallOf(loads, result.conditions));
}
