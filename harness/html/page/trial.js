// One replay or field run: its summary, then the sections, for one candidate at a time.
import { calibration } from './calibration.js';
import { choice, el, fill, guarded, named } from './dom.js';
import { films } from './films.js';
import { numbers } from './numbers.js';
import { pairs } from './pairs.js';
import { comparedPages, parityCard } from './parity.js';
import { run } from './run.js';
import { summary } from './summary.js';
import { waterfalls } from './waterfall.js';
import { why } from './why.js';
/** @import { Pictures, Result, Section } from './types.js' */

const PICTURES_VERSION = 1;

/** @param {Result} result */
export const baseOf = (result) => Object.values(result.comparisons)[0]?.base ?? Object.keys(result.variants)[0];

/**
 * @param {Result} result
 * @param {Pictures | null | undefined} given
 * @param {string} [first] the candidate to start with
 */
export function trial(result, given, first) {
  const pictures = given?.version === PICTURES_VERSION ? given : {};
  const [base, candidates] = [baseOf(result), Object.keys(result.comparisons)];
  /** @type {Section[]} */
  const sections = candidates.length
    ? [comparedPages, pairs, why, films, waterfalls, calibration, numbers, run]
    : [calibration, pairs, why, films, waterfalls, numbers, run];
  const build = (/** @type {string} */ name) => {
    const find = (/** @type {any} */ list) =>
      Array.isArray(list) ? list.find((item) => item?.name === name) : undefined;
    return { name, variant: result.variants[name], load: find(pictures.loads), film: find(pictures.films) };
  };
  const holder = el('div');
  const show = (/** @type {number} */ index) => {
    const chosen = candidates.slice(index, index + 1);
    const view = {
      result,
      pictures,
      builds: [base, ...chosen].map(build),
      comparison: chosen.map((name) => result.comparisons[name])[0],
    };
    fill(
      holder,
      sections.map((draw) => guarded(() => draw(view))),
    );
  };
  const differing = candidates.find((name) => result.comparisons[name].parity?.state === 'differs');
  const start = Math.max(candidates.indexOf(first ?? differing ?? ''), 0);
  show(start);
  return [
    guarded(() => summary(result, base, parityCard)),
    candidates.length > 1 && choice('Details of', candidates.map(named), start, show),
    holder,
  ];
}
