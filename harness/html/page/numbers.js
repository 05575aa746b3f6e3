// Every metric and critical-path row.
import { el, section, swatch, table } from './dom.js';
import { METRICS, ROWS, amount, interval, known, signed, timeFormat } from './format.js';
/** @import { Format } from './format.js' */
/** @import { Section } from './types.js' */

/** @type {Section} */
export function numbers({ builds, comparison }) {
  /** @param {'metrics' | 'criticalPath'} group @param {string} key @param {Format} format */
  const line = (group, key, format) => {
    const medians = builds.map(({ variant }) => variant[group][key]);
    const difference = comparison?.[group][key];
    const change = comparison
      ? [signed(difference?.delta, format), el('span.faint', interval(difference, format))]
      : [];
    return medians.some(known) ? [[format.label, ...medians.map((median) => amount(median, format)), ...change]] : [];
  };
  const lines = [
    ...[...METRICS].flatMap(([id, format]) => line('metrics', id, format)),
    ...[...ROWS]
      .filter(([row]) => row !== 'lcp' && row !== 'fcp')
      .flatMap(([row, label]) => line('criticalPath', row, timeFormat(label))),
    [
      'LCP element',
      ...builds.map(({ variant }) => el('code', variant.lcpElement ?? '–')),
      ...(comparison ? ['', ''] : []),
    ],
  ];
  const headings = [
    '',
    ...builds.map(({ name }, side) => swatch(name, side)),
    ...(comparison ? ['Mean change', '95% interval'] : []),
  ];
  return section(
    'Numbers',
    'Medians. The gate is the fetch or XHR that the LCP waited for.',
    table('Numbers', headings, lines),
  );
}
