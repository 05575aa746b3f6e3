// Each pair as a dot, with the interval and the threshold; of a build alone, each load.
import { axisOver, gridLines, legend, percent, place, ruler } from './axis.js';
import { el, folded, section, set, swatch, table } from './dom.js';
import { FCP, LCP, amount, capital, counted, formatOf, interval, known, signed } from './format.js';
import { noteList, whyNoVerdict } from './summary.js';
/** @import { Axis } from './axis.js' */
/** @import { Comparison, Result, Section, View } from './types.js' */

const PAINTS = [LCP, FCP];
const PAINT_NAMES = new Map([[LCP, 'Largest contentful paint (LCP)'], [FCP, 'First contentful paint (FCP)']]);

const STOPS = new Map([
  ['known', ' Sampling stopped once the answer was known.'],
  ['time', ' Sampling stopped when its time ran out.'],
  ['most', ' Sampling stopped at the most pairs that it takes.'],
]);

/**
 * Each pair's change, or each load's time.
 *
 * @param {View} view
 * @param {string} id
 */
function dotValues({ builds: [base, candidate] }, id) {
  return base.variant.samples.map((sample, index) => {
    const [before, after] = [sample[id], candidate?.variant.samples[index]?.[id]];
    return !candidate ? before : known(before) && known(after) ? after - before : null;
  });
}

/**
 * Dots that would cover each other pile up.
 *
 * @param {View} view
 * @param {string} id
 * @param {Axis} axis
 */
function dots(view, id, axis) {
  const [WIDTH_PERCENT, ROOM_PX, DOT_PX] = [1.4, 40, 10];
  const outliers = view.comparison?.noise?.outliers ?? [];
  /** @type {number[]} where the last dot of each level is */
  const levels = [];
  const piled = dotValues(view, id)
    .flatMap((value, index) => (known(value) ? [{ value, round: index + 1 }] : []))
    .sort((a, b) => a.value - b.value)
    .map((dot) => {
      const free = levels.findIndex((last) => percent(axis, dot.value) - last >= WIDTH_PERCENT);
      const level = free < 0 ? levels.length : free;
      levels[level] = percent(axis, dot.value);
      return { ...dot, level };
    });
  return piled.map(({ value, round, level }) => {
    const odd = outliers.some((pair) => pair.round === round && pair.metric === id);
    const dot = place(el(`i.dot.${odd ? 'odd' : ''}`), axis, value);
    dot.style.marginBottom = `${level * Math.min(DOT_PX, ROOM_PX / (levels.length - 1))}px`;
    return set(dot, { title: view.comparison ? `Pair ${round}: ${signed(value)}` : `Load ${round}: ${amount(value)}` });
  });
}

/** @param {View} view @param {string} id @param {Axis} axis */
function paintRow(view, id, axis) {
  const medians = view.builds.map(({ variant }) => variant.metrics[id]);
  const difference = view.comparison?.metrics[id];
  const { delta, low, high, threshold = 0 } = difference ?? { delta: medians[0] };
  const figures = difference
    ? [
        el('b', signed(delta)),
        el('small', known(low) ? interval(difference) : 'no interval', el('br'), `threshold ±${amount(threshold)}`),
      ]
    : [el('b', amount(delta)), el('small', 'median')];
  return el(
    'div.lane',
    el('div.figures', el('span', PAINT_NAMES.get(id)), figures),
    el(
      'div.plot.dots',
      gridLines(axis),
      difference && [place(el('i.band'), axis, -threshold, threshold), place(el('i.zero'), axis, 0)],
      known(low) && known(high) && place(el('i.range'), axis, low, high),
      known(delta) && place(el('i.mean'), axis, delta),
      dots(view, id, axis),
    ),
  );
}

/** @param {View} view */
function pairTable(view) {
  const { builds, comparison } = view;
  const columns = PAINTS.flatMap((id) => [
    ...builds.map(({ name, variant }, side) => ({
      heading: [`${formatOf(id).label} `, swatch(name, side)],
      cells: variant.samples.map((sample) => amount(sample[id])),
    })),
    ...(comparison ? [{ heading: 'Change', cells: dotValues(view, id).map((value) => signed(value)) }] : []),
  ]);
  return table(
    'The loads',
    [comparison ? 'Pair' : 'Load', ...columns.map(({ heading }) => heading)],
    builds[0].variant.samples.map((_, index) => [index + 1, ...columns.map(({ cells }) => cells[index])]),
  );
}

/**
 * The picture may look like a verdict where there is none.
 *
 * @param {Result} result
 * @param {Comparison} comparison
 */
function noVerdictNote(result, comparison) {
  const looksSure = PAINTS.some((id) => {
    const { delta, low, high, threshold = 0 } = comparison.metrics[id];
    return Math.abs(delta ?? 0) > threshold && (low ?? delta ?? 0) * (high ?? delta ?? 0) > 0;
  });
  const strictness = comparison.morePairs && result.runs > 1 ? ' A verdict takes a stricter test than the 95% interval, and weighs both paints.' : '';
  const text = `${capital(whyNoVerdict(result, comparison))}.${strictness}`;
  return looksSure && noteList([{ tag: 'No verdict', tone: 'doubtful', text }]);
}

/**
 * Says so if the two LCPs that a picture shows are far from the mean change.
 *
 * @param {View} view
 * @param {{lcpMs: number | null}[]} shown the base's and the candidate's
 */
export function untypicalNote({ comparison }, [before, after]) {
  const { delta, threshold = 0 } = comparison?.metrics[LCP] ?? {};
  if (!known(delta) || !known(before.lcpMs) || !known(after?.lcpMs)) return null;
  const change = after.lcpMs - before.lcpMs;
  const text = `The LCP changes by ${signed(change)} in this picture, but by ${signed(delta)} as the mean of the pairs.`;
  const isFar = Math.abs(change - delta) > Math.max(threshold, Math.abs(delta) / 2, 30);
  return isFar && noteList([{ tag: 'Not typical', tone: 'doubtful', text }]);
}

/** @type {Section} */
export function pairs(view) {
  const { result, comparison, builds } = view;
  const bounds = PAINTS.flatMap((id) => {
    const { low, high, threshold = 0 } = comparison?.metrics[id] ?? {};
    return comparison ? [low, high, -1.5 * threshold, 1.5 * threshold] : [0];
  });
  const axis = axisOver([...bounds, ...PAINTS.flatMap((id) => dotValues(view, id))]);
  const hasOutliers = Boolean(comparison?.noise?.outliers.length);
  const lead = comparison
    ? [
        swatch(builds[1].name, 1),
        ' minus ',
        swatch(builds[0].name, 0),
        `, in ${counted(result.runs, 'pair')} of loads. Left of zero is faster.`,
        STOPS.get(result.sampling?.stop ?? ''),
      ]
    : `The paints in ${counted(result.runs, 'load')}.`;
  return section(
    comparison ? 'Every pair' : 'Every load',
    lead,
    comparison?.verdict === 'inconclusive' && noVerdictNote(result, comparison),
    PAINTS.map((id) => paintRow(view, id, axis)),
    ruler(axis, comparison && ((value) => signed(value))),
    comparison
      ? legend(
          ['dot', 'one pair'],
          hasOutliers && ['dot.odd', 'outlier'],
          result.runs > 1 && ['range', 'mean and 95% interval'],
          ['band', 'too small to count'],
        )
      : legend(['dot', 'one load'], ['mean', 'median']),
    folded('As a table', () => pairTable(view)),
  );
}
