// How the result came about, and what to run next.
import { el, named, section } from './dom.js';
import { brief, known } from './format.js';
/** @import { Child } from './dom.js' */
/** @import { Result, Section } from './types.js' */

/** @param {Pick<Result, 'conditions'>} result */
export function conditionsOf({ conditions }) {
  if (!conditions) return 'the real network';
  const { throttled, linkTrace, bandwidthMbps, rttMs, lossPercent, cpu } = conditions;
  return [
    throttled
      ? `${brief(bandwidthMbps)}\u00a0Mbit/s${linkTrace ? ' (a trace’s mean)' : ''}, ${brief(rttMs)}\u00a0ms round trip`
      : 'no throttle',
    lossPercent > 0 && `${brief(lossPercent)}% loss`,
    cpu > 1 && `CPU ${cpu}× slower`,
  ]
    .filter(Boolean)
    .join(', ');
}

/** A term of a list, if it has any value. @param {Child} term @param {Child[]} values */
export const entry = (term, ...values) =>
  values.some(Boolean) && [
    el('dt', term),
    el(
      'dd',
      values.map((value) => value && el('div', value)),
    ),
  ];

/** @param {string | null | undefined} text */
export const codeText = (text) => text && el('code', named(text));

/** @param {Pick<Result, 'next'>} result */
export const nextEntry = ({ next = {} }) => entry('Next', ...Object.values(next).map(codeText));

/** @param {string} name @param {string} place @param {string[]} errors @param {Child[]} more */
export const buildEntry = (name, place, errors, ...more) =>
  entry(named(name), codeText(place), ...errors.map((line) => ['Page error: ', codeText(line)]), ...more);

/** @param {Pick<Result, 'archive' | 'seed' | 'machine' | 'voidLoads' | 'next'>} result @param {Child[]} entries */
export function runSection(result, ...entries) {
  const { archive, seed, machine, voidLoads = [] } = result;
  return section(
    'This run',
    null,
    el(
      'dl',
      entry('Archive', codeText(archive)),
      entries,
      entry('Seed', known(seed) && String(seed)),
      entry('Chrome', [machine?.chromeVersion, machine?.renderer].filter(Boolean).join(', ')),
      entry(
        'Machine',
        known(machine?.spareCores) && `at least ${machine.spareCores.toFixed(1)} of ${machine.cores} cores were free`,
      ),
      entry(
        'Void loads',
        ...voidLoads.map(({ variant, round, reason }) => [named(variant), `, round ${round}: ${reason}`]),
      ),
      nextEntry(result),
    ),
  );
}

/** @type {Section} */
export const run = ({ result, builds }) =>
  runSection(result, builds.map(({ name, variant }) => buildEntry(name, variant.dist ?? variant.finalUrl, variant.errors)));
