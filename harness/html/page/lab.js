// The report of `coverage` or `scan`: the checklist, then what each analysis found.
import { chunkSizes, coldBytes, ranking, rowName, scriptMap, styleUse } from './coverage.js';
import { el, guarded, named, section } from './dom.js';
import { KB, MS, amount, capital, counted, cutName, percentOf } from './format.js';
import { parityCard, parityPages } from './parity.js';
import { card, noteList, warningList } from './summary.js';
import { trial } from './trial.js';
/** @import { Check, Coverage, Discovery, Lab, Pictures, Profile, Result } from './types.js' */

const CHECK_TONES = new Map([
  ['OPEN', 'bad'],
  ['UNKNOWN', 'doubtful'],
  ['PENDING', 'even'],
  ['clear', 'good'],
]);

const FINE_MS = { ...MS, decimals: 1 };

/** @param {Check[]} checks @param {string[]} notices */
function checklist(checks, notices = []) {
  const stateOf = (/** @type {Check} */ { state }) => (CHECK_TONES.has(state) ? state : 'UNKNOWN');
  const line = (/** @type {Check} */ check) =>
    el(
      'li',
      el(`b.tag.${CHECK_TONES.get(stateOf(check))}`, stateOf(check)),
      el('span', el('b', named(check.id)), ' ', named(check.summary), check.state !== 'clear' && check.next && el('small', named(check.next))),
    );
  const ordered = [...CHECK_TONES.keys()].flatMap((state) => checks.filter((check) => stateOf(check) === state));
  return section('Checklist', null, el('ul.notes.checks', ordered.map(line)), noteList(notices.map((text) => ({ tag: 'Notice', tone: 'doubtful', text: named(text) }))));
}

/** @param {Check[]} checks @param {Coverage | null | undefined} coverage */
function leadCard(checks, coverage) {
  const open = checks.filter(({ state }) => state === 'OPEN').length;
  const pending = checks.filter(({ state }) => state === 'PENDING').length;
  const unknown = checks.filter(({ state }) => state !== 'clear').length - open - pending;
  const leads = open ? `${counted(open, 'lead')} ${open === 1 ? 'is' : 'are'} open` : 'No lead is open';
  const initial = coverage?.totals.initial;
  return card(open ? 'bad' : unknown || pending || !checks.length ? 'doubtful' : 'good', 'Leads', [
    el('strong', leads, unknown > 0 && `, ${open ? 'and' : 'but'} ${counted(unknown, 'check')} could not be made`, '.'),
    pending > 0 && ` ${counted(pending, 'check')} ${pending === 1 ? 'is' : 'are'} still to be made.`,
    !!initial?.totalBytes &&
      ` Of ${amount(initial.totalBytes, KB)} of script fetched before ${cutName(coverage?.leadCut ?? '')}, ${amount(initial.coldBytes, KB)} (${percentOf(initial.coldBytes, initial.totalBytes)}) had not run by then.`,
  ]);
}

/** @param {Lab} lab */
const keepCard = ({ keep, keepReason = '', overruled }) =>
  keep != null &&
  card(keep ? 'good' : overruled ? 'bad' : 'doubtful', 'Against the baseline', [
    el('strong', keep ? 'Keep this change.' : overruled ? 'Not a keeper.' : 'No gain was shown.'),
    ' ',
    named(`${capital(keepReason)}.`),
  ]);

/** @param {Profile} profile */
function bootCpu({ cut, totalMs, sourceMs, unattributedMs, engineMs, modules, unattributed, engine }) {
  const times = (/** @type {{selfMs: number}} */ { selfMs }) => [amount(selfMs, FINE_MS), percentOf(selfMs, totalMs)];
  const headings = (/** @type {string} */ title) => [title, 'Self time', 'Of all'];
  return section(
    'CPU',
    `${amount(totalMs)} until ${cutName(cut)}, in a load that the profiler slowed: ${amount(sourceMs)} in sources, ${amount(unattributedMs)} unattributed and ${amount(engineMs)} in the engine.`,
    ranking('CPU by module', headings('Module'), modules, (row) => [rowName(row.source, row.framework), ...times(row)]),
    ranking('Unattributed CPU', headings('Unattributed'), unattributed, (row) => [
      rowName(row.script ?? row.kind, false, [row.kind, row.reason && ['; ', named(row.reason)]]),
      ...times(row),
    ]),
    ranking('CPU of the engine', headings('Engine'), engine, (row) => [rowName(row.name), ...times(row)]),
  );
}

/** @param {Discovery} discovery */
function lateChunks({ lcp }) {
  const kinds = { groups: 'imported statically by ', dynamicGroups: 'imported dynamically by ', initiatorGroups: 'asked for by ' };
  const groups = Object.entries(kinds).flatMap(([key, how]) => (lcp[key] ?? []).map((group) => ({ ...group, how })));
  return (
    groups.length > 0 &&
    section(
      'Late chunks',
      'They arrived before the LCP, but were asked for only once another script had. The LCP may not have waited for them.',
      ranking('Late chunks', ['Files', 'Asked for after', 'Transferred', 'Loads'], groups, (group) => [
        rowName(group.files.join(', '), false, [group.how, named(group.ancestor)]),
        amount(group.delayMs),
        amount(group.bytes, KB),
        `${group.runsAffected} of ${lcp.runs}`,
      ]),
    )
  );
}

/**
 * A gain on a page that differs, or that could not be judged, does not look like one.
 *
 * @param {Lab & Result} lab
 */
function withParityConcern(lab) {
  const differs = lab.parity?.state === 'differs' || lab.original?.state === 'differs';
  if (!differs && lab.parity?.state !== 'UNKNOWN') return lab;
  const [kind, message] = differs
    ? ['parity', 'It renders differently from the original, so its times do not count.']
    : ['parity-unknown', 'It is not known to render the same pages as the original.'];
  const comparisons = Object.entries(lab.comparisons).map(([variant, comparison]) => {
    const concern = { kind, variant, message };
    return [variant, { ...comparison, concerns: [...comparison.concerns, concern] }];
  });
  return { ...lab, comparisons: Object.fromEntries(comparisons) };
}

/** @param {Lab | Coverage} result @param {Pictures | null} pictures */
export function labReport(result, pictures) {
  /** @type {Lab} */
  const lab = 'leadCut' in result ? { checks: result.checks, coverage: result } : result;
  const { coverage, profile, chunkDiscovery, parity } = lab;
  const { checks } = lab.verdict ?? lab;
  return [
    () => keepCard(lab),
    () => parity && parityCard({ ...parity, original: lab.original }),
    () => leadCard(checks, coverage),
    () => el('div.summary', warningList([...new Set([coverage, profile].flatMap((part) => part?.warnings ?? []))])),
    () => checklist(checks, parity ? [] : lab.original?.notices),
    () => parity && parityPages(parity),
    () => lab.variants && trial(withParityConcern(/** @type {Lab & Result} */ (lab)), pictures),
    ...[scriptMap, coldBytes, chunkSizes, styleUse].map((draw) => () => coverage && draw(coverage)),
    () => profile && bootCpu(profile),
    () => chunkDiscovery && lateChunks(chunkDiscovery),
  ].map(guarded);
}
