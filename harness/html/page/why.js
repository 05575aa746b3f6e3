// What moved: the LCP's parts, and the requests that changed.
import { axisOver, gridLines, place, ruler } from './axis.js';
import { el, folded, named, section, set, swatch, table } from './dom.js';
import { KB, LCP, amount, counted, fromTo, signed } from './format.js';
import { untypicalNote } from './pairs.js';
/** @import { Axis } from './axis.js' */
/** @import { Build, Change, Section, View } from './types.js' */

const PARTS = Object.entries({
  firstByte: 'First byte',
  loadDelay: 'Load delay',
  loadTime: 'Load time',
  renderDelay: 'Render delay',
});
const SIZE_CHANGES = ['removed', 'grown', 'shrunk'];
const CHANGES_SHOWN = 6;

/** @param {Build} build @param {number} side @param {Axis} axis */
function partsBar({ name, variant }, side, axis) {
  let start = 0;
  const pieces = PARTS.map(([key, label]) => {
    const ms = variant.lcpParts?.[key] ?? 0;
    const piece = place(el(`i.part.${key}`, ms > axis.to / 12 && el('span', amount(ms))), axis, start, (start += ms));
    return ms > 0 && set(piece, { title: `${label}: ${amount(ms)}` });
  });
  return el(
    'div.lane',
    el('div.label', swatch(name, side), el('small', amount(start))),
    el('div.plot.parts', gridLines(axis), pieces),
  );
}

/** @param {View} view */
function lcpParts({ builds, comparison }) {
  const axis = axisOver([0, ...builds.map(({ variant }) => variant.metrics[LCP])]);
  const keys = PARTS.map(([key, label]) =>
    el(
      'span',
      el(`i.key.part.${key}`),
      label,
      el('b', comparison ? signed(comparison.lcpParts?.[key].delta) : amount(builds[0].variant.lcpParts?.[key])),
    ),
  );
  return [builds.map((build, side) => partsBar(build, side, axis)), ruler(axis), el('p.legend', keys)];
}

/** @param {Change[]} changes */
const changeTable = (changes) =>
  table(
    'Requests that changed',
    ['Request', 'Change', 'Size', 'Start', 'End'],
    changes.map((change) => [
      [
        set(named(change.name), { title: change.url }),
        change.isLcp ? el('b.tag.even', 'LCP') : !change.beforeLcp && el('small', ' after the LCP'),
      ],
      change.changes.join(', '),
      fromTo(
        change.changes.some((kind) => SIZE_CHANGES.includes(kind)) && change.base?.transferBytes,
        change.candidate?.transferBytes,
        KB,
      ),
      fromTo(change.base?.startMs, change.candidate?.startMs),
      fromTo(change.base?.endMs, change.candidate?.endMs),
    ]),
  );

/** @type {Section} */
export function why(view) {
  if (!view.builds[0].variant.lcpParts) return null;
  if (!view.comparison) return section('The parts of the LCP', 'They add up to the median LCP.', lcpParts(view));
  const { why: sentences = [], requests = [] } = view.comparison;
  const rest = requests.slice(CHANGES_SHOWN);
  return section(
    'What changed',
    !sentences.length && 'These pairs single out no cause.',
    sentences.length > 0 &&
      el(
        'ul.reasons',
        sentences.map((sentence) => el('li', sentence)),
      ),
    el(
      'h3',
      'The parts of the LCP ',
      el('small', 'The bars add up to the median LCP; the changes are means over the pairs.'),
    ),
    untypicalNote(view, view.builds.map(({ variant }) => ({ lcpMs: variant.metrics[LCP] }))),
    lcpParts(view),
    requests.length > 0 && [el('h3', 'Requests that changed'), changeTable(requests.slice(0, CHANGES_SHOWN))],
    rest.length > 0 && folded(counted(rest.length, 'more request'), () => changeTable(rest)),
  );
}
