// The report of `interact`: what was rejected, each verdict, and each phase's figures.
import { glossary } from './activities.js';
import { legend, place } from './axis.js';
import { choice, el, fill, guarded, named, section, set, swatch, table } from './dom.js';
import { MS, amount, capital, counted, interval, known, signed, toneOf } from './format.js';
import { buildEntry, codeText, conditionsOf, entry, runSection } from './run.js';
import { RELATIONS, card, concernNote, invalidCard, judgedTone, warningList, whyNoVerdict } from './summary.js';
/** @import { Format } from './format.js' */
/** @import { Concern, Interaction, Played, PlayedComparison, Shift } from './types.js' */

const MEASURE_FORMAT = { ...MS, decimals: 1 };

const PHASE_RELATIONS = new Map([...RELATIONS, ['mixed', 'is partly slower than']]);

/** @param {string} name @param {string} cause @param {Concern[]} concerns */
const rejectedCard = (name, cause, concerns) =>
  card('bad.loud', 'Rejected', el('strong', named(name), ' did not do the work, so it has no figures.'), [{ tag: 'Cause', tone: 'bad', text: cause }, ...concerns.map(concernNote)]);

/** @param {string} label */
const figureName = (label) => (/^p\d/.test(label) ? label : capital(label));

/** @param {string | undefined} verdict @param {boolean} isSound good news that is in doubt does not look good */
const verdictTag = (verdict, isSound) =>
  verdict && el(`b.tag.${isSound || toneOf(verdict) === 'bad' ? toneOf(verdict) : 'doubtful'}`, verdict);

/** @param {Interaction} result @param {string} name @param {PlayedComparison} comparison */
function playedCard(result, name, comparison) {
  const { verdict, base, summary, phases, concerns } = comparison;
  const relation = PHASE_RELATIONS.get(verdict);
  const headline = relation ? [named(name), ` ${relation} `, named(base)] : ['No verdict on ', named(name), ' against ', named(base), `: ${whyNoVerdict(result, comparison)}`];
  const word = capital(verdict) + (relation && concerns.length ? `, with ${counted(concerns.length, 'concern')}` : '');
  const drawn = card(judgedTone(comparison), word, [el('strong', headline, '.'), ' ', capital(summary)], concerns.map(concernNote));
  drawn.append(el('p.phases', phases.map((phase) => el('span', named(phase.name), verdictTag(phase.verdict, !concerns.length)))));
  return drawn;
}

/** The interval against zero and the threshold, on a scale of its own. @param {Shift | undefined} shift */
function shiftPlot(shift) {
  const { delta, low, high, threshold } = shift ?? {};
  if (!known(delta) || !known(threshold)) return null;
  const reach = 1.15 * Math.max(2 * threshold, ...[delta, low, high].filter(known).map(Math.abs)) || 1;
  const axis = { from: -reach, to: reach, step: reach };
  return el('div.plot.shift',
    place(el('i.band'), axis, -threshold, threshold),
    place(el('i.zero'), axis, 0),
    known(low) && known(high) && place(el('i.range'), axis, low, high),
    place(el('i.mean'), axis, delta));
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
  const sound = !comparison?.concerns.length;
  /** @param {Shift | undefined} shift @param {Format} format */
  const changeCells = (shift, format) =>
    change
      ? [[verdictTag(shift?.verdict, sound), signed(shift?.delta, format)], el('span.faint', interval(shift, format)), known(shift?.threshold) && el('span.faint', `±${amount(shift.threshold, format)}`), shiftPlot(shift)]
      : [];
  const isAlone = builds.length === 1;
  const figureRows = result.figures
    .filter(({ id }) => id === 'longTasks' || change?.figures[id]?.verdict || played.some((own) => own?.figures[id]?.max))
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
      ...totals.map((total) => [total && el('small', `${counted(total.count, 'time')}, `), amount(total?.totalMs, MEASURE_FORMAT)]),
      ...(isAlone ? [''] : changeCells(change?.measures.find(isIt), MEASURE_FORMAT)),
    ];
  });
  const headings = ['', ...builds.map(([name], side) => swatch(name, side)), ...(isAlone ? ['Least to most'] : change ? ['Mean change', '95% interval', 'Threshold', ''] : [])];
  const targets = builds.map(([name], side) => played[side]?.inpTarget && el('p.hint', 'The slowest interaction of ', named(name), ': ', codeText(played[side].inpTarget)));
  return el('section.phase', el('h2', named(phase), verdictTag(change?.verdict, sound)), table(phase, headings, [...figureRows, ...measureRows]),
    change && legend(['range', 'mean and 95% interval'], ['band', 'threshold']), targets);
}

/** @param {Interaction} result */
function playedRun(result) {
  const { url, viewport, workload, variants } = result;
  return runSection(result,
    entry('Page', codeText(url)),
    Object.entries(variants).map(([name, { dist, errors, unrecorded }]) =>
      buildEntry(name, dist, errors, ...unrecorded.map((request) => ['Not recorded: ', codeText(`${request.method} ${request.url}`)]))),
    entry('Workload', codeText(workload.name)),
    entry('Conditions', `${viewport.width} × ${viewport.height}, ${conditionsOf(result)}`));
}

/** @param {Interaction} result */
export function interactReport(result) {
  const variants = Object.entries(result.variants);
  const [[firstName, first]] = variants;
  const judged = Object.entries(result.comparisons).filter(([name]) => result.valid && !result.variants[name].rejected);
  const holder = el('div');
  /** With no comparison left, the first build is shown alone. @param {number} index */
  function show(index) {
    const [candidate, comparison] = judged[index] ?? [];
    const builds = (comparison ? [comparison.base, candidate] : [firstName]).map((name) => /** @type {[string, Played]} */ ([name, result.variants[name]]));
    const lead = [
      `A build’s figure is the median of ${counted(result.runs, 'run')}.`,
      comparison && ' A change is the mean of the pairs. Figures with a threshold decide the verdict, by a stricter test than the 95% interval; for them, less is better.',
    ];
    fill(holder, el('p.lead.loose', lead), result.workload.phases.map((phase) => guarded(() => phaseSection(result, phase, builds, comparison))));
  }
  const concernsOf = (/** @type {string} */ name) => (result.comparisons[name] ?? result.variants[name]).concerns;
  const isMeasured = variants.length === 1 && result.valid;
  const told = variants.filter(([name, { rejected }]) => rejected || isMeasured || judged.some(([other]) => other === name)).flatMap(([name]) => concernsOf(name));
  const meanings = [...result.figures, { id: 'measures', label: 'Measure' }].filter(({ id }) => result.meanings[id]);
  return [
    () => el(`div.summary.${variants.length > 3 ? 'many' : ''}`,
      variants.map(([name, { rejected }]) => !!rejected && rejectedCard(name, rejected, concernsOf(name))),
      invalidCard(result),
      judged.map(([name, comparison]) => playedCard(result, name, comparison)),
      isMeasured &&
        card(told.length ? 'doubtful' : 'even', 'Measured', el('strong', named(firstName), ` played ${counted(result.workload.phases.length, 'phase')}, in ${counted(result.runs, 'run')}.`), told.map(concernNote)),
      warningList(result.warnings.filter((line) => !told.some(({ message }) => message === line)))),
    () => judged.length > 1 && choice('Details of', judged.map(([name]) => named(name)), 0, show),
    () => first.phases.length > 0 && (show(0), holder),
    () => first.phases.length > 0 && section('What the figures mean', null, glossary(meanings.map(({ id, label }) => [figureName(label), result.meanings[id]]))),
    () => playedRun(result),
  ].map(guarded);
}
