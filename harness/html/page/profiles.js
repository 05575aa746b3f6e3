// The reports of `view` and `trace`: where the time went.
import { activityBars, activityName } from './activities.js';
import { callLabel, callName, callPlace, fineChange, fineShare, fineTime, paletteOf, pathEnd } from './calls.js';
import { choice, el, fill, folded, guarded, named, section, set, swatch } from './dom.js';
import { flameChart, flameGraph } from './flames.js';
import { counted } from './format.js';
import { codeText, entry, nextEntry } from './run.js';
import { stacksOf } from './stacks.js';
import { card, invalidCard, warningList } from './summary.js';
import { callTable, callViews, paged, topCallsOf } from './trees.js';
/** @import { Palette } from './calls.js' */
/** @import { Child } from './dom.js' */
/** @import { Stacks } from './stacks.js' */
/** @import { CallChange, Pictures, TraceResult, ViewResult } from './types.js' */

const MOST_MAP_WARNINGS = 2;
const NO_CALL = 'No call was sampled.';
const SIDES = ['Before', 'After'];

/**
 * The flames and calls of one profile at a time.
 *
 * @param {Stacks[]} profiles
 * @param {Child[]} titles
 * @param {Palette} palette
 */
function profileParts(profiles, titles, palette) {
  const holder = el('div');
  const parts = (/** @type {Stacks} */ stacks) =>
    stacks.totalUs[0] > 0 ? [flameGraph, flameChart, callViews].map((draw) => guarded(() => draw(stacks, palette))) : section('Flames', 'There are no calls to draw.');
  const show = (/** @type {number} */ index) => fill(holder, parts(profiles[index]));
  show(0);
  return [profiles.length > 1 && el('div.profiles', choice('Calls of', titles, 0, show)), holder];
}

/** The result's own top calls may be filtered. @param {ViewResult} result @param {Stacks} stacks */
function heaviestCard({ totalMs, durationMs, samples, thread }, stacks) {
  const [heaviest] = topCallsOf(stacks).sort((a, b) => b.selfMs - a.selfMs);
  if (!heaviest) return card('doubtful', 'Calls', el('strong', NO_CALL));
  return card('even', 'Heaviest call', [
    el('strong', named(callName(heaviest)), ` has ${fineTime(heaviest.selfMs)} of self time`, heaviest.file && [', in ', named(pathEnd(callPlace(heaviest)))], '.'),
    ` That is ${fineShare(heaviest.selfMs, totalMs)} of the ${fineTime(totalMs)} in calls, from ${counted(samples, 'sample')} over ${fineTime(durationMs)}`,
    thread && [' on ', named(thread.name)],
    '.',
  ]);
}

/** @param {NonNullable<ViewResult['comparison']>} comparison */
const changedCard = ({ totalMs, otherTotalMs, differenceMs, note, calls: [most] }) =>
  card('even', 'Comparison', [
    el('strong', `Calls went from ${fineTime(totalMs)} to ${fineTime(otherTotalMs)}: ${fineChange(differenceMs)}.`),
    !!most?.differenceMs && [' The largest change listed is in ', named(callName(most)), most.file && [' of ', named(pathEnd(most.file))], `: ${fineChange(most.differenceMs)}.`],
  ], [{ tag: 'Note', tone: 'even', text: note }]);

/** @param {string} file @param {NonNullable<ViewResult['comparison']>} comparison @param {Palette} palette */
function callChanges(file, { file: other, calls }, palette) {
  const row = (/** @type {CallChange} */ call) => {
    const label = callLabel(call, palette);
    if (call.status !== 'both') label.append(el('b.tag.even', call.status));
    const cells = [call.status === 'new' ? '–' : fineTime(call.selfMs), call.status === 'gone' ? '–' : fineTime(call.otherSelfMs), el('b', fineChange(call.differenceMs))];
    return [el('tr', set(el('th', label), { scope: 'row' }), cells.map((cell) => el('td', cell)))];
  };
  const headings = ['Function', ...SIDES.map(swatch), 'Change'].map((title) => el('th', title));
  return section(
    'Comparison',
    ['Self time, from ', swatch(pathEnd(file), 0), ' to ', swatch(pathEnd(other), 1), ', the largest change first.'],
    callTable('Comparison', headings, el('tbody', paged(calls, row))),
  );
}

/** A list of scripts without maps would push the flames off the screen. @param {ViewResult} result */
function viewWarnings(result) {
  const parts = result.comparison ? [result, result.comparison] : [result];
  const isOfAll = (/** @type {string} */ line) => parts.every(({ warnings }) => warnings.includes(line));
  const told = parts.flatMap(({ warnings }, side) => warnings.map((line) => (isOfAll(line) ? line : `${SIDES[side]}: ${line}`)));
  const lines = [...new Set(told)].filter((line) => result.comparison || line !== NO_CALL);
  const marks = ['`scripts`', ...parts.flatMap(({ scripts }) => scripts.flatMap(({ reason }) => reason ?? []))];
  const ofMaps = lines.filter((line) => marks.some((mark) => line.includes(mark)));
  if (ofMaps.length <= MOST_MAP_WARNINGS) return warningList(lines);
  return [warningList(lines.filter((line) => !ofMaps.includes(line))), folded('Several scripts have no source map of use', () => warningList(ofMaps))];
}

/** @param {ViewResult} result @param {Pictures | null} pictures */
export function viewReport(result, pictures) {
  const { file, comparison, activities, threads, meanings, renderer } = result;
  const flames = pictures?.flames ?? [];
  const [profiles, palette] = [flames.map(stacksOf), paletteOf(flames)];
  const other = comparison?.activities ? [{ name: SIDES[1], activities: comparison.activities }] : [];
  return [
    () => el('div.summary', comparison ? changedCard(comparison) : heaviestCard(result, profiles[0]), viewWarnings(result)),
    () => comparison && callChanges(file, comparison, palette),
    () => activities && activityBars([{ name: SIDES[0], activities, threads }, ...other], null, meanings),
    () => profileParts(profiles, flames.map(({ title }, side) => [`${SIDES[side]}: `, named(pathEnd(title))]), palette),
    () =>
      section(comparison ? 'These profiles' : 'This profile', null, el('dl',
        comparison ? [file, comparison.file].map((path, side) => entry(SIDES[side], codeText(path))) : entry('File', codeText(file)),
        entry('Renderer', renderer && named(renderer)),
        entry(comparison ? 'In no call, before' : 'In no call',
          `${fineTime(result.idleMs)} idle`,
          `${fineTime(result.programMs)} in the engine’s or the browser’s own code`,
          result.probeMs > 0 && `${fineTime(result.probeMs)} in the scripts with which Reprise drove the page`))),
  ].map(guarded);
}

/** @param {TraceResult} result */
function traceCard({ builds, difference, note }) {
  const notes = note ? [{ tag: 'Note', tone: 'even', text: note }] : [];
  if (difference) return card('even', 'Difference', el('strong', difference.summary), notes);
  const [heaviest] = builds.length > 1 ? [] : Object.entries(builds[0].activities).sort((a, b) => (b[1].ms ?? 0) - (a[1].ms ?? 0));
  return heaviest && card('even', 'Traced', [
    el('strong', `${activityName(heaviest[0])} took the most elapsed time: ${fineTime(heaviest[1].ms)}.`),
    ` The trace is ${fineTime(builds[0].durationMs)} long.`,
  ], notes);
}

/** @param {TraceResult} result @param {Pictures | null} pictures */
export function traceReport(result, pictures) {
  const { builds, difference, meanings, renderer } = result;
  const flames = pictures?.flames ?? [];
  return [
    () => el('div.summary', invalidCard(result), traceCard(result), warningList(result.warnings)),
    () => activityBars(builds, difference, meanings),
    () => profileParts(flames.map(stacksOf), flames.map(({ title }) => named(title)), paletteOf(flames)),
    () =>
      section('This trace', 'The files open in DevTools and Perfetto.', el('dl',
        builds.map(({ name, file }) => entry(named(name), codeText(file))),
        entry('Renderer', named(renderer ?? 'not recorded')),
        nextEntry(result))),
  ].map(guarded);
}
