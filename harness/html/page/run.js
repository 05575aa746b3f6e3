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

/** @type {Section} */
export function run({ result, builds }) {
  const { archive, seed, machine, voidLoads = [], next = {} } = result;
  return section(
    'This run',
    null,
    el(
      'dl',
      entry('Archive', codeText(archive)),
      builds.map(({ name, variant }) =>
        entry(
          named(name),
          codeText(variant.dist ?? variant.finalUrl),
          ...variant.errors.map((line) => ['Page error: ', codeText(line)]),
        ),
      ),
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
      entry('Next', ...Object.values(next).map(codeText)),
    ),
  );
}
