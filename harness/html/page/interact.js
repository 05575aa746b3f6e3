// The report of `interact`: what was rejected, each verdict, and each phase's figures.
import { glossary } from './activities.js';
import { place } from './axis.js';
import { choice, el, fill, guarded, named, section, set, swatch, table } from './dom.js';
import { MS, amount, capital, counted, interval, known, signed, toneOf } from './format.js';
import { codeText, conditionsOf, entry } from './run.js';
import { card, concernNote, invalidCard, judgedTone, warningList } from './summary.js';
/** @import { Format } from './format.js' */
/** @import { Interaction, Played, PlayedComparison, Shift } from './types.js' */

const MEASURE_FORMAT = { ...MS, decimals: 1 };

const PHASE_RELATIONS = new Map([
  ['faster', 'is faster than'],
  ['slower', 'is slower than'],
  ['same', 'is as fast as'],
  ['mixed', 'is partly slower than'],
]);

/** @param {string} name @param {string | null | undefined} cause */
const rejectedCard = (name, cause) =>
  !!cause &&
  card('bad.loud', 'Rejected', el('strong', named(name), ' did not do the work, so it has no figures.'), [{ tag: 'Cause', tone: 'bad', text: cause }]);

/** @param {string} label */
const figureName = (label) => (/^p\d/.test(label) ? label : capital(label));

/** @param {string | undefined} verdict @param {boolean} isSound good news that is in doubt does not look good */
const verdictTag = (verdict, isSound) =>
  verdict && el(`b.tag.${isSound || toneOf(verdict) === 'bad' ? toneOf(verdict) : 'doubtful'}`, verdict);

/** @param {Interaction} result @param {PlayedComparison} comparison */
const isSound = ({ valid }, { concerns }) => valid && !concerns.length;

/** @param {Interaction} result @param {string} name @param {PlayedComparison} comparison */
function playedCard(result, name, comparison) {
  const { verdict, base, summary, phases, concerns } = comparison;
  const relation = PHASE_RELATIONS.get(verdict);
  const headline = relation ? [named(name), ` ${relation} `, named(base)] : ['No verdict on ', named(name), ' against ', named(base)];
  const tone = verdict === 'rejected' || !result.valid ? 'bad' : judgedTone(comparison);
  const word = capital(verdict) + (relation && concerns.length ? `, with ${counted(concerns.length, 'concern')}` : '');
  const drawn = card(tone, word, [el('strong', headline, '.'), ' ', capital(summary)], concerns.map(concernNote));
  drawn.append(el('p.phases', phases.map((phase) => el('span', named(phase.name), verdictTag(phase.verdict, isSound(result, comparison))))));
  return drawn;
}

/** The interval against zero and the threshold, on a scale of its own. @param {Shift | undefined} shift */
function shiftPlot(shift) {
  const { delta, low, high, threshold } = shift ?? {};
  if (!known(delta) || !known(threshold)) return null;
  const reach = 1.15 * Math.max(2 * threshold, ...[delta, low, high].filter(known).map(Math.abs)) || 1;
  const axis = { from: -reach, to: reach, step: reach };
  return set(el('div.plot.shift',
    place(el('i.band'), axis, -threshold, threshold),
    place(el('i.zero'), axis, 0),
    known(low) && known(high) && place(el('i.range'), axis, low, high),
    place(el('i.mean'), axis, delta)), { title: `Threshold ±${Number(threshold.toPrecision(3))}` });
}

/**
 * @param {Interaction} result
 * @param {string} phase
 * @param {[string, Played][]} builds
 * @param {PlayedComparison} [comparison]
 */
function phaseSection(result, phase, builds, comparison) {
  const played = builds.map(([, { phases }]) => phases.find(({ name }) => name === phase));
  const change = comparison?.phases.find(({ name }) => name === phase);
  const sound = !!comparison && isSound(result, comparison);
  /** @param {Shift | undefined} shift @param {Format} format */
  const changeCells = (shift, format) =>
    change ? [signed(shift?.delta, format), el('span.faint', interval(shift, format)), shiftPlot(shift), verdictTag(shift?.verdict, sound)] : [];
  const isAlone = builds.length === 1;
  const figureRows = result.figures
    .filter(({ id }) => played.some((own) => own?.figures[id]))
    .map(({ id, label, unit, decimals }) => {
      const format = { label, unit, decimals, per: 1 };
      const { min, max } = played[0]?.figures[id] ?? {};
      return [
        set(el('span', figureName(label)), { title: result.meanings[id] ?? '' }),
        ...played.map((own) => amount(own?.figures[id]?.median, format)),
        ...(isAlone ? [el('span.faint', `${amount(min, { ...format, unit: '' })} to ${amount(max, format)}`)] : changeCells(change?.figures[id], format)),
      ];
    });
  const measureRows = [...new Set(played.flatMap((own) => own?.measures.map(({ name }) => name) ?? []))].map((measure) => {
    const isIt = (/** @type {{name: string}} */ { name }) => name === measure;
    const totals = played.map((own) => own?.measures.find(isIt));
    return [
      [el('small', 'measure '), named(measure)],
      ...totals.map((total) => [total && el('small', `${total.count} × in `), amount(total?.totalMs, MEASURE_FORMAT)]),
      ...(isAlone ? [''] : changeCells(change?.measures.find(isIt), MEASURE_FORMAT)),
    ];
  });
  const headings = ['', ...builds.map(([name], side) => swatch(name, side)), ...(isAlone ? ['Least to most'] : change ? ['Change', '95% interval', 'Against the threshold', ''] : [])];
  const targets = builds.map(([name], side) => played[side]?.inpTarget && el('p.hint', 'The slowest interaction of ', named(name), ' was on ', codeText(played[side].inpTarget)));
  return el('section.phase', el('h2', named(phase), verdictTag(change?.verdict, sound)), table(phase, headings, [...figureRows, ...measureRows]), targets);
}

/** @param {Interaction} result */
function playedRun(result) {
  const { url, archive, renderer, viewport, workload, seed, machine, variants, voidLoads = [], next = {} } = result;
  return section('This run', null, el('dl',
    entry('Page', codeText(url)),
    entry('Archive', codeText(archive)),
    Object.entries(variants).map(([name, { dist, errors, unrecorded }]) =>
      entry(named(name), codeText(dist), ...errors.map((line) => ['Page error: ', codeText(line)]), ...unrecorded.map((request) => ['Not recorded: ', codeText(`${request.method} ${request.url}`)]))),
    entry('Workload', codeText(workload.name)),
    entry('Conditions', `${viewport.width} × ${viewport.height}, ${conditionsOf(result)}`),
    entry('Renderer', named(renderer ?? 'not recorded')),
    entry('Chrome', machine?.chromeVersion),
    entry('Seed', known(seed) && String(seed)),
    entry('Void runs', ...voidLoads.map(({ variant, round, reason }) => [named(variant), `, round ${round}: ${reason}`])),
    entry('Next', ...Object.values(next).map(codeText))));
}

/** @param {Interaction} result */
export function interactReport(result) {
  const [variants, comparisons] = [Object.entries(result.variants), Object.entries(result.comparisons)];
  const holder = el('div');
  /** @param {number} index */
  function show(index) {
    const [candidate, comparison] = comparisons[index] ?? [];
    const names = comparison ? [comparison.base, candidate] : [variants[0][0]];
    const builds = names.map((name) => /** @type {[string, Played]} */ ([name, result.variants[name]])).filter(([, { phases }]) => phases.length);
    const lead = `Each build’s figure is the median of ${counted(result.runs, 'run')}.${comparison?.phases.length ? ' A change is the mean of the pairs, and below zero is better. Figures with a threshold decide the verdict.' : ''}`;
    fill(holder, builds.length > 0 && [el('p.lead.loose', lead), result.workload.phases.map((phase) => guarded(() => phaseSection(result, phase, builds, comparison)))]);
  }
  const [[firstName, first]] = variants;
  const judged = comparisons.filter(([name]) => !result.variants[name].rejected);
  const isMeasured = !comparisons.length && result.valid && !first.rejected;
  const concerns = isMeasured ? first.concerns : judged.flatMap(([, comparison]) => comparison.concerns);
  const meanings = [...result.figures, { id: 'measures', label: 'Measure' }].filter(({ id }) => result.meanings[id]);
  return [
    () => el(`div.summary.${comparisons.length > 2 ? 'many' : ''}`,
      variants.map(([name, { rejected }]) => rejectedCard(name, rejected)),
      invalidCard(result),
      judged.map(([name, comparison]) => playedCard(result, name, comparison)),
      isMeasured &&
        card(concerns.length ? 'doubtful' : 'even', 'Measured', el('strong', named(firstName), ` played ${counted(result.workload.phases.length, 'phase')}, in ${counted(result.runs, 'run')}.`), concerns.map(concernNote)),
      warningList(result.warnings.filter((line) => !concerns.some(({ message }) => message === line)))),
    () => comparisons.length > 1 && choice('Details of', comparisons.map(([name]) => named(name)), 0, show),
    () => (show(0), holder),
    () => section('What the figures mean', null, glossary(meanings.map(({ id, label }) => [figureName(label), result.meanings[id]]))),
    () => playedRun(result),
  ].map(guarded);
}
