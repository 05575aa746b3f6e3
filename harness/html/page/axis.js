// Charts are boxes placed by percent, so they fit any width and their text stays text.
import { el, set } from './dom.js';
import { MS, amount, known } from './format.js';

/** @typedef {{from: number, to: number, step: number}} Axis */

/** @param {unknown[]} values */
export const greatest = (values) => values.filter(known).reduce((most, value) => Math.max(most, value), -Infinity);

/** @param {unknown[]} values */
export const least = (values) => -greatest(values.filter(known).map((value) => -value));

/**
 * Holds `values`, with a little room.
 *
 * @param {unknown[]} values
 * @returns {Axis}
 */
export function axisOver(values) {
  const [low, high] = values.some(known) ? [least(values), greatest(values)] : [0, 0];
  const span = Math.max(high - low, 10);
  const power = 10 ** Math.floor(Math.log10(span / 6));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= span / 6) ?? 10);
  return { from: low && low - span / 20, to: low + span * 1.05, step };
}

/**
 * Where `value` is, from 0 to 100.
 *
 * @param {Axis} axis
 * @param {number} value
 */
export const percent = ({ from, to }, value) => Math.min(Math.max((100 * (value - from)) / (to - from), 0), 100);

/**
 * Puts `element` at a value, or between two.
 *
 * @param {HTMLElement} element
 * @param {Axis} axis
 * @param {number} from
 * @param {number} [to]
 */
export function place(element, axis, from, to) {
  element.style.left = `${percent(axis, from)}%`;
  if (to !== undefined) element.style.width = `${percent(axis, to) - percent(axis, from)}%`;
  return element;
}

/** @param {Axis} axis */
const ticksOf = ({ from, to, step }) =>
  Array.from({ length: 9 }, (_, index) => (Math.ceil(from / step) + index) * step).filter((value) => value <= to);

/** @param {Axis} axis */
export const gridLines = (axis) => ticksOf(axis).map((value) => place(el('i.grid'), axis, value));

/** @param {Axis} axis @param {(value: number) => string} label */
export function ruler(axis, label = (value) => amount(value, MS)) {
  const ticks = ticksOf(axis).filter((value) => percent(axis, value) < 97);
  const labels = ticks.map((value) => place(el('span', label(value)), axis, value));
  return set(el('div.lane', el('span'), el('div.ruler', labels)), { 'aria-hidden': true });
}

/** @param {(string[] | false)[]} keys the classes of a mark, and what it means */
export const legend = (...keys) =>
  el(
    'p.legend',
    keys.map((key) => key && el('span', el(`i.key.${key[0]}`), key[1])),
  );
