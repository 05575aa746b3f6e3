// The top of a report: each verdict in a sentence, and beside it all that puts it in doubt.
import { el, named } from './dom.js';
import { FCP, LCP, amount, capital, counted, formatOf, known, signed, toneOf } from './format.js';
/** @import { Child } from './dom.js' */
/** @import { Calibration, Comparison, Concern, Parity, Result } from './types.js' */

/** @typedef {{tag: string, tone: string, text: Child}} Note */

export const RELATIONS = new Map([
  ['faster', 'is faster than'],
  ['slower', 'is slower than'],
  ['same', 'is as fast as'],
  ['mixed', 'is slower on one paint than'],
]);

const OUTLIERS_SHOWN = 3;

const CALIBRATIONS = new Map([
  ['pass', 'reproduces the field.'],
  ['model-error', 'does not reproduce the field.'],
  ['record-again', 'cannot be checked against the field: record again.'],
]);

/** @param {Note[]} notes */
export const noteList = (notes) =>
  notes.length > 0 &&
  el(
    'ul.notes',
    notes.map(({ tag, tone, text }) => el('li', el(`b.tag.${tone}`, tag), el('span', text))),
  );

/** @param {string} tone @param {string} word @param {Child} sentence @param {Note[]} notes */
export const card = (tone, word, sentence, notes = []) =>
  el(`div.card.${tone}`, el('p.word', word), el('p.sentence', sentence), noteList(notes));

/** @param {Pick<Result, 'valid' | 'invalidReasons'>} result */
export const invalidCard = (result) =>
  !result.valid &&
  card(
    'bad.loud',
    'Not valid',
    el('strong', 'Do not use these numbers.'),
    result.invalidReasons.map((text) => ({ tag: 'Cause', tone: 'bad', text })),
  );

/** @param {string[]} warnings */
export const warningList = (warnings) => noteList(warnings.map((text) => ({ tag: 'Warning', tone: 'doubtful', text })));

/** @param {Concern[]} concerns */
export const rendersDifferently = (concerns) => concerns.some(({ kind }) => kind === 'parity');

/** @param {Concern[]} concerns */
export const mayRenderDifferently = (concerns) => concerns.some(({ kind }) => kind === 'parity-unknown');

/**
 * Good news that is in doubt does not look good.
 *
 * @param {{verdict: string, concerns: Concern[]}} judged
 */
export const judgedTone = ({ verdict, concerns }) =>
  rendersDifferently(concerns) ? 'bad' : concerns.length && toneOf(verdict) !== 'bad' ? 'doubtful' : toneOf(verdict);

/** @param {Concern} concern @returns {Note} */
export const concernNote = ({ kind, message }) => ({ tag: kind === 'parity' ? 'Differs' : 'Concern', tone: 'bad', text: message });

/** @param {Comparison} comparison @returns {Note[]} */
export function notesOf({ verdict, concerns, noise, outliers = [], withoutOutliers }) {
  const note = (/** @type {string} */ tag, /** @type {Child} */ text) => ({ tag, tone: 'doubtful', text });
  const oddPairs = noise?.outliers ?? [];
  const others = new Set(
    [noise?.verdictWithoutOutliers, withoutOutliers?.verdict].filter((other) => other && other !== verdict),
  );
  return [
    ...concerns.map(concernNote),
    ...(noise?.humps ?? []).map((humps) =>
      note('Two humps', [
        `The ${formatOf(humps.metric).label} of `,
        named(humps.variant),
        ` was about ${amount(humps.lowMs)} in `,
        `${counted(humps.lowCount, 'load')}, and about ${amount(humps.highMs)} in ${humps.highCount}.`,
      ]),
    ),
    ...oddPairs.slice(0, OUTLIERS_SHOWN).map((pair) =>
      note(
        'Outlier',
        `The ${formatOf(pair.metric).label} changed by ${signed(pair.deltaMs)} in pair ${pair.round}, and usually by ${signed(pair.usualMs)}.`,
      ),
    ),
    ...(oddPairs.length > OUTLIERS_SHOWN ? [note('Outlier', `And ${oddPairs.length - OUTLIERS_SHOWN} more, drawn as rings below.`)] : []),
    ...outliers.map((load) =>
      note('Slow server', [
        `In pair ${load.round} the ${load.request} of `,
        named(load.variant),
        ` waited ${amount(load.ttfbMs)}, and usually ${amount(load.medianMs)}.`,
      ]),
    ),
    ...[...others].map((other) => note('Outlier', `Outliers count. Without them the verdict would be “${other}”.`)),
  ];
}

/**
 * One paint can carry a verdict, so the other may be no more than noise.
 *
 * @param {Result} result
 * @param {Comparison} comparison
 * @param {string} id
 */
function paintChange(result, { verdict, base, metrics }, id) {
  const [{ delta, low, high }, before] = [metrics[id], result.variants[base].metrics[id]];
  if (!known(delta)) return null;
  const { label } = formatOf(id);
  if (Math.abs(delta) < 0.5) return `${label} unchanged`;
  const share = before ? Math.round((100 * Math.abs(delta)) / before) : 0;
  const isSure = verdict === 'same' || (low ?? 0) > 0 || (high ?? 0) < 0;
  const aside = !isSure ? ' (may be noise)' : share ? ` (${share}%)` : '';
  return `${label} ${amount(Math.abs(delta))} ${delta < 0 ? 'sooner' : 'later'}${aside}`;
}

/** @param {Pick<Result, 'valid' | 'runs'>} result @param {Pick<Comparison, 'concerns' | 'morePairs'>} comparison */
export function whyNoVerdict(result, { concerns, morePairs }) {
  if (!result.valid) return 'the run is not valid';
  if (concerns.some(({ kind }) => kind === 'withheld')) return 'a page seems broken';
  if (morePairs) return `it would take about ${counted(morePairs, 'more pair')}`;
  return result.runs < 2 ? 'one pair gives no interval' : 'these loads do not settle it';
}

/** @param {Result} result @param {string} name @param {Comparison} comparison */
function verdictCard(result, name, comparison) {
  const { verdict, base } = comparison;
  const relation = RELATIONS.get(verdict);
  const changes = [LCP, FCP]
    .map((id) => paintChange(result, comparison, id))
    .filter(Boolean)
    .join(', ');
  const isWelcome = ['faster', 'same'].includes(verdict);
  const isVoid = isWelcome && rendersDifferently(comparison.concerns);
  const isUnproven = isWelcome && mayRenderDifferently(comparison.concerns);
  const sentence = relation
    ? [
        el('strong', named(name), ` ${relation} `, named(base), isVoid && ', but on a page that differs', isUnproven && ', but on a page that could not be judged', ':'),
        ` ${changes}${verdict === 'same' ? ', within the threshold' : ''}.`,
      ]
    : [
        el('strong', 'No verdict on ', named(name), ' against ', named(base), ':'),
        ` ${whyNoVerdict(result, comparison)}.`,
      ];
  const doubt =
    comparison.concerns.length > 0 && relation ? `, with ${counted(comparison.concerns.length, 'concern')}` : '';
  const but = isVoid ? ', but it does not count' : isUnproven ? ', but it does not count yet' : doubt;
  return card(judgedTone(comparison), capital(verdict) + but, sentence, notesOf(comparison));
}

/** @param {string} name @param {Calibration} calibration */
function calibrationCard(name, calibration) {
  const { verdict, concerns, divergence } = calibration;
  const sentence = [
    'The replay of ',
    named(name),
    ` ${CALIBRATIONS.get(verdict) ?? 'was disturbed, and says nothing of the field.'}`,
  ];
  const notes = [
    ...(divergence ? [{ tag: 'Divergence', tone: 'bad', text: divergence.summary }] : []),
    ...concerns.map(concernNote),
  ];
  return card(judgedTone(calibration), `Calibration: ${verdict.replace('-', ' ')}`, el('strong', sentence), notes);
}

/** @param {Result} result @returns {Note[]} */
const budgetNotes = ({ budgets = [], runs, valid }) =>
  budgets.map(({ variant, metric, limit, value, ok, loadsOver }) => {
    const format = formatOf(metric);
    const budget = `budget of ${amount(limit, format)}`;
    const outcome = known(value)
      ? ` is ${amount(value, format)}, against a ${budget}; ${loadsOver} of ${counted(runs, 'load')} over.`
      : ` was not measured, or its page seems broken. That breaks its ${budget}.`;
    return {
      tag: ok ? 'Kept' : 'Broken',
      tone: !ok ? 'bad' : valid ? 'good' : 'doubtful',
      text: [
        `${format.label} of `,
        named(variant),
        outcome,
      ],
    };
  });

/** @param {Result} result */
function budgetCard(result) {
  const notes = budgetNotes(result);
  const broken = notes.filter(({ tone }) => tone === 'bad').length;
  const word = result.valid ? 'Within budget' : 'Within budget, but not valid';
  if (!broken) return notes.length > 0 && el(`div.card.${notes[0].tone}`, el('p.word', word), noteList(notes));
  return card(
    'bad',
    'Budget',
    el('strong', notes.length === 1 ? 'The budget is broken.' : `${broken} of ${notes.length} budgets ${broken === 1 ? 'is' : 'are'} broken.`),
    notes,
  );
}

/** @param {Result} result @param {string} base @param {(parity: Parity, names: string[]) => Child} drawParity */
export function summary(result, base, drawParity) {
  const comparisons = Object.entries(result.comparisons);
  const { metrics } = result.variants[base];
  const concerns = [...comparisons.map(([, comparison]) => comparison), result.calibration].flatMap(
    (judged) => judged?.concerns ?? [],
  );
  const shown = new Set(concerns.map(({ message }) => message));
  return el(
    `div.summary.${comparisons.length > 2 ? 'many' : ''}`,
    invalidCard(result),
    comparisons.map(([name, comparison]) => [
      verdictCard(result, name, comparison),
      comparison.parity && drawParity(comparison.parity, [base, name]),
    ]),
    result.calibration && calibrationCard(base, result.calibration),
    !comparisons.length &&
      !result.calibration &&
      card('even', 'Measured', [
        el('strong', named(base), ` has an LCP of ${amount(metrics[LCP])}.`),
        ` That is the median of ${counted(result.runs, 'load')}.`,
        known(metrics[FCP]) && ` Its FCP is ${amount(metrics[FCP])}.`,
      ]),
    budgetCard(result),
    warningList(result.warnings.filter((line) => !shown.has(line))),
  );
}
