// The sections with a profile's flame graph and flame chart.
import { axisOver, ruler } from './axis.js';
import { blaze } from './blaze.js';
import { boxName, callPlace, fineShare, fineTime } from './calls.js';
import { button, el, fill, named, section, set } from './dom.js';
import { MS, amount, counted } from './format.js';
import { overviewStrip } from './overview.js';
import { searchStacks, spansByStack, spansByTime } from './stacks.js';
/** @import { Blaze } from './blaze.js' */
/** @import { Palette } from './calls.js' */
/** @import { Child } from './dom.js' */
/** @import { Span, Spans, Stacks } from './stacks.js' */

const MOST_CRUMBS = 4;

/** @param {Stacks} stacks @param {number} node @param {Child} figures */
const boxDetails = (stacks, node, figures) =>
  [el('b', named(boxName(stacks, node))), el('span', figures), el('small', named(callPlace(stacks.callOf(node))))];

/** @param {Stacks} stacks @param {number} us */
const timeAndShare = ({ totalUs }, us) => `${fineTime(us / 1000)} (${fineShare(us, totalUs[0])})`;

/** @param {Stacks} stacks @param {number} node */
function stackTimes(stacks, node) {
  const [total, self, owned] = [stacks.totalUs[node], stacks.flame.selfUs[node], stacks.ownedUs[node]];
  if (!node) return `${fineTime(total / 1000)} in calls`;
  return `${timeAndShare(stacks, total)} total, ${timeAndShare(stacks, self)} self${owned > self ? `, or ${fineTime(owned / 1000)} with its native calls` : ''}`;
}

/**
 * Highlights as one types. Enter goes through the matches, the heaviest first.
 *
 * @param {string} label
 * @param {Stacks} stacks
 * @param {Spans} spans
 * @param {Blaze} picture
 * @param {(span: Span) => void} visit
 */
function flameSearch(label, stacks, spans, picture, visit) {
  const input = /** @type {HTMLInputElement} */ (set(el('input'), { type: 'search', placeholder: 'Find a function or file', 'aria-label': label }));
  const status = set(el('small'), { role: 'status' });
  /** @type {ReturnType<typeof searchStacks> | null} */
  let found = null;
  let next = 0;
  input.addEventListener('input', () => {
    const text = input.value.trim();
    [found, next] = [text ? searchStacks(stacks, text) : null, 0];
    picture.highlight(found?.frames ?? null);
    fill(status, found && (found.nodes.length ? `${timeAndShare(stacks, found.us)} in ${counted(found.nodes.length, 'stack')}. Enter goes to each.` : 'No match'));
  });
  input.addEventListener('keydown', ({ key }) => {
    const span = key === 'Enter' && found?.nodes.length && spans.longestOf(found.nodes[next++ % found.nodes.length]);
    if (span) visit(span);
  });
  return el('div.finder', input, status);
}

/** @param {Stacks} stacks @param {Palette} palette */
export function flameGraph(stacks, palette) {
  const spans = spansByStack(stacks);
  const root = /** @type {Span} */ (spans.spanAt(0, 0));
  const crumbs = set(el('nav.crumbs'), { 'aria-label': 'Levels of the flame graph' });
  /** @type {Span[]} each lies in the one before it */
  let trail = [];
  /** @param {Span} span */
  function open(span) {
    trail = [...trail.filter(({ depth, from, to }) => depth < span.depth && from <= span.from && to >= span.to), span];
    graph.show(span.from, span.to);
    graph.choose(span);
  }
  /** @param {number} from @param {number} to */
  function moved(from, to) {
    const last = trail[trail.length - 1];
    const isAdrift = Math.abs(from - last.from) + Math.abs(to - last.to) >= 1;
    const title = (/** @type {Span} */ { node }) => named(boxName(stacks, node));
    const above = (isAdrift ? trail : trail.slice(0, -1)).filter((_, index, all) => !index || index > all.length - MOST_CRUMBS);
    const back = (/** @type {Span} */ span) => {
      open(span);
      graph.focus();
    };
    fill(crumbs, above.map((span) => button(title(span), () => back(span))), !isAdrift && el('b', title(last)));
  }
  const describe = (/** @type {Span} */ { node }) => boxDetails(stacks, node, stackTimes(stacks, node));
  const graph = blaze('Flame graph', stacks, spans, palette, { describe, open, moved, back: () => open(trail.at(-2) ?? root) });
  open(root);
  return section(
    'Flame graph',
    'A box is as wide as its total time, and what it called is below it. Its self time is the part with nothing below. Left to right is not time: equal stacks are merged, the heaviest first.',
    el('div.controls', crumbs, flameSearch('Find in the flame graph', stacks, spans, graph, open)),
    graph.element,
    palette.legend(),
    graph.details,
    el('p.hint', 'Click a box to zoom to it, or turn the wheel with Ctrl. Arrows choose a box, Enter zooms, and Escape goes back.'),
  );
}

/** @param {Stacks} stacks @param {Palette} palette */
export function flameChart(stacks, palette) {
  const spans = spansByTime(stacks);
  const root = /** @type {Span} */ (spans.spanAt(0, 0));
  const [scale, range] = [el('div.timescale'), el('small.window')];
  /** @param {Span} span */
  function open(span) {
    const margin = (span.to - span.from) / 20;
    chart.show(span.from - margin, span.to + margin);
    chart.choose(span);
  }
  /** @param {number} from @param {number} to */
  function moved(from, to) {
    const { step } = axisOver([from, to]);
    const format = { ...MS, per: 1000, decimals: Math.max(3 - Math.floor(Math.log10(step)), 0) };
    fill(scale, ruler({ from, to, step }, (us) => amount(us, format)));
    fill(range, `${amount(from, { ...format, unit: '' })} to ${amount(to, format)}`);
    strip.moved(from, to);
  }
  const describe = (/** @type {Span} */ { node, from, to }) =>
    boxDetails(stacks, node, [`${fineTime((to - from) / 1000)}, `, node ? `starting at ${fineTime(from / 1000)}. Over the whole profile: ` : 'with ', stackTimes(stacks, node)]);
  const reset = () => chart.show(0, spans.endUs);
  const chart = blaze('Flame chart', stacks, spans, palette, { describe, open, moved, back: reset });
  const strip = overviewStrip(stacks, spans, palette, chart);
  open(root);
  const zoomer = (/** @type {string} */ sign, /** @type {string} */ label, /** @type {number} */ factor) =>
    set(button(sign, () => chart.zoom(factor)), { 'aria-label': label });
  return section(
    'Flame chart',
    'Left to right is time, from the profile’s start. A box is a stretch of samples with that function on the stack, so calls in a row can look like one. In a gap none of the profiled scripts ran.',
    el('div.controls', el('div.finder', zoomer('+', 'Zoom in', 2), zoomer('−', 'Zoom out', 0.5), button('Reset', reset), range), flameSearch('Find in the flame chart', stacks, spans, chart, open)),
    strip.element,
    scale,
    chart.element,
    palette.legend(),
    chart.details,
    el('p.hint', 'Drag across the strip or click a box to zoom, and drag the chart to pan. Ctrl with the wheel, or + and −, zoom; Shift with the arrows pans.'),
  );
}
