// Numbers and names, as the terminal has them.
/** @import { Difference } from './types.js' */

/** @typedef {{label: string, unit: string, per: number, decimals: number}} Format */

export const LCP = 'runtime.lcp_ms';
export const FCP = 'runtime.fcp_ms';

/** @param {string} label @returns {Format} */
export const timeFormat = (label) => ({ label, unit: '\u00a0ms', per: 1, decimals: 0 });
export const MS = timeFormat('');
export const KB = { label: 'Transferred', unit: '\u00a0kB', per: 1000, decimals: 1 };

export const METRICS = new Map([
  [LCP, timeFormat('LCP')],
  ['runtime.lcp_p75_ms', timeFormat('LCP p75')],
  [FCP, timeFormat('FCP')],
  ['runtime.ttfb_ms', timeFormat('TTFB')],
  ['runtime.load_ms', timeFormat('Load')],
  ['runtime.cls', { label: 'CLS', unit: '', per: 1, decimals: 3 }],
  ['runtime.transfer_bytes', KB],
  ['runtime.js_request_count', { label: 'Scripts', unit: '', per: 1, decimals: 0 }],
]);

export const ROWS = new Map(
  Object.entries({
    lcp: 'LCP',
    fcp: 'FCP',
    documentEnd: 'Document end',
    gateStart: 'Gate start',
    beforeGate: 'Before gate',
    gateTtfb: 'Gate TTFB',
    gateDownload: 'Gate download',
    afterGate: 'After gate',
  }),
);

const TONES = new Map(
  Object.entries({
    faster: 'good',
    pass: 'good',
    same: 'even',
    slower: 'bad',
    mixed: 'bad',
    'model-error': 'bad',
    invalid: 'bad',
  }),
);

/**
 * The class for a verdict's colour.
 *
 * @param {string} verdict
 */
export const toneOf = (verdict) => TONES.get(verdict) ?? 'doubtful';

/** @param {string} id */
export const formatOf = (id) => METRICS.get(id) ?? timeFormat(id);

/** @param {unknown} value @returns {value is number} */
export const known = (value) => Number.isFinite(value);

/** @param {unknown} value @param {Format} format @param {string} plus what marks a positive one */
export function amount(value, { unit, per, decimals } = MS, plus = '') {
  if (!known(value)) return '–';
  const digits = Math.abs(value / per).toFixed(decimals);
  const sign = Number(digits) === 0 ? '' : value < 0 ? '−' : plus;
  return sign + digits.replace(/\B(?=(\d{3})+(\.|$))(?<!\.\d*)/g, ',') + unit;
}

/** @param {unknown} value @param {Format} format */
export const signed = (value, format = MS) => amount(value, format, '+');

/** @param {Difference | undefined} difference @param {Format} format */
export const interval = (difference, format = MS) =>
  known(difference?.low)
    ? `${signed(difference.low, { ...format, unit: '' })} to ${signed(difference.high, format)}`
    : '–';

/**
 * Only the one that there is, if they do not differ.
 *
 * @param {unknown} before
 * @param {unknown} after
 * @param {Format} format
 */
export function fromTo(before, after, format = MS) {
  if (!known(before) || !known(after) || amount(before, format) === amount(after, format))
    return amount(after ?? before, format);
  return `${amount(before, { ...format, unit: '' })} → ${amount(after, format)}`;
}

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${amount(count, { ...MS, unit: '' })} ${noun}${count === 1 ? '' : 's'}`;

/** @param {number} value */
export const brief = (value) => String(Number(Number(value).toPrecision(3)));

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {number} part @param {number} whole */
export const percentOf = (part, whole) => amount((100 * part) / whole, { ...MS, unit: '%' });

/**
 * Without its middle, if it is longer than any real path.
 *
 * @param {string} name
 */
export const abridged = (name) => (name.length > 240 ? `${name.slice(0, 120)}…${name.slice(-120)}` : name);

/** @param {string} cut */
export const cutName = (cut) => (cut === 'gate' ? 'the gate' : `the ${cut.toUpperCase()}`);
