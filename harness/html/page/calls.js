// How a function is named, timed and coloured, wherever it is shown.
import { el, named, set } from './dom.js';
import { MS, abridged, amount, signed } from './format.js';
/** @import { Stacks } from './stacks.js' */
/** @import { Call, Flame } from './types.js' */

/** @typedef {ReturnType<typeof paletteOf>} Palette */

const HUES = [36, 212, 150, 4, 268, 184, 58, 322, 96];
const NO_SOURCE = 'engine and built-ins';

/** With the decimals that its size deserves. @param {number | null | undefined} ms */
const fineFormat = (ms) => ({ ...MS, decimals: ms && Math.abs(ms) < 1 ? 2 : 1 });

/** @param {number | null | undefined} ms */
export const fineTime = (ms) => amount(ms, fineFormat(ms));

/** @param {number} ms */
export const fineChange = (ms) => signed(ms, fineFormat(ms));

/** @param {number} part @param {number} whole */
export const fineShare = (part, whole) => amount((100 * part) / whole, { ...MS, unit: '%', decimals: 1 });

/** @param {Call} call */
export const callName = ({ name }) => abridged(name || '(anonymous)');

/** @param {Stacks} stacks @param {number} node */
export const boxName = (stacks, node) => (node ? callName(stacks.callOf(node)) : 'All');

/** @param {Call} call */
export const callPlace = ({ file, line }) => (file ? abridged(file) + (line ? `:${line}` : '') : line ? `line ${line}` : '');

/** The last two parts of a path tell files apart, and fit. @param {string} path */
export const pathEnd = (path) => abridged(path.startsWith('node:') ? path : path.split(/[\\/]/).slice(-2).join('/'));

/** Its package, or else its file. @param {Call} call */
function originOf({ file, line }) {
  if (!file) return line ? 'unnamed scripts' : NO_SOURCE;
  if (file.startsWith('node:')) return 'Node.js';
  const inside = file.split(/node_modules[\\/]/);
  return inside.length > 1 ? inside[inside.length - 1].split(/[\\/]/, 2).slice(0, inside.at(-1)?.startsWith('@') ? 2 : 1).join('/') : file;
}

/** @param {string} text */
function textHash(text) {
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 16777619);
  return hash >>> 8;
}

/**
 * One hue for each package or file, the same in all `flames`, and a shade of it for each function. The heaviest get the
 * hues that are furthest apart.
 *
 * @param {Flame[]} flames
 */
export function paletteOf(flames) {
  /** @type {Map<string, number>} */
  const weights = new Map();
  for (const { frames, nodes, selfUs } of flames) {
    const origins = frames.map(originOf);
    nodes.frame.forEach((frame, node) => weights.set(origins[frame], (weights.get(origins[frame]) ?? 0) + selfUs[node]));
  }
  const heaviest = [...weights].filter(([origin]) => origin !== NO_SOURCE).sort((a, b) => b[1] - a[1]).slice(0, HUES.length).map(([origin]) => origin);
  /** @param {string} origin @param {number} shade */
  function paint(origin, shade) {
    if (origin === NO_SOURCE) return `hsl(216 14% ${76 + shade}%)`;
    const hue = HUES[heaviest.indexOf(origin)];
    return hue === undefined ? `hsl(${textHash(origin) % 360} 28% ${76 + shade}%)` : `hsl(${hue} 76% ${73 + shade}%)`;
  }
  /** @param {string} origin */
  function key(origin) {
    const mark = el('i.key');
    mark.style.background = paint(origin, 0);
    return mark;
  }
  const keyed = (/** @type {string} */ origin) => set(el('span', key(origin), named(pathEnd(origin))), { title: abridged(origin) });
  return {
    colour: (/** @type {Call} */ call) => paint(originOf(call), (textHash(String(call.name)) % 13) - 6),
    key: (/** @type {Call} */ call) => key(originOf(call)),
    legend: () => el('p.legend.flush.origins', [...heaviest, NO_SOURCE].map(keyed), weights.size > HUES.length + 1 && el('span', 'Others are duller')),
  };
}

/** A function in a table. @param {Call} call @param {Palette} palette */
export const callLabel = (call, palette) =>
  set(el('span.call', palette.key(call), named(callName(call)), el('small', named(pathEnd(callPlace(call))))), {
    title: `${callName(call)} ${callPlace(call)}`.trim(),
  });
