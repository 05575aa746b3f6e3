// The field against the replay of the recorded build.
import { axisOver, legend, place } from './axis.js';
import { el, section, swatch, table } from './dom.js';
import { ROWS, amount, known, signed } from './format.js';
import { waterfallOf } from './waterfall.js';
/** @import { Section } from './types.js' */

/** @type {Section} */
export function calibration({ result, pictures, builds: [base] }) {
  if (!result.calibration) return null;
  const { rows } = result.calibration;
  const axis = axisOver(rows.flatMap(({ errorMs, allowedMs }) => [errorMs, -allowedMs, allowedMs]));
  const lines = rows.map(({ row, ok, fieldMs, replayMs, errorMs, allowedMs }) => [
    ROWS.get(row) ?? row,
    amount(fieldMs),
    amount(replayMs),
    signed(errorMs),
    `±${amount(allowedMs)}`,
    el(
      'div.plot.error',
      place(el('i.band'), axis, -allowedMs, allowedMs),
      place(el('i.zero'), axis, 0),
      known(errorMs) && place(el(`i.dot.${ok ? '' : 'odd'}`), axis, errorMs),
    ),
    el(`b.tag.${ok ? 'good' : 'bad'}`, ok ? 'within' : 'off'),
  ]);
  return section(
    'Field against replay',
    'Medians of the recorded loads and of the replayed ones.',
    rows.length > 0 && [
      table('Calibration', ['', swatch('field', 0), swatch('replay', 1), 'Error', 'Allowed', '', ''], lines),
      legend(['dot', 'error'], ['band', 'allowed']),
    ],
    pictures.field &&
      base.load && [
        el('h3', 'Waterfalls ', el('small', 'Of each, the middle load by LCP; of an even number, the quicker one.')),
        waterfallOf([pictures.field, { ...base.load, name: 'replay' }], result.conditions),
      ],
  );
}
