// A trace's time by activity, for one build or two, in all and by thread.
import { axisOver, gridLines, place, ruler } from './axis.js';
import { fineChange, fineTime } from './calls.js';
import { el, folded, named, section, swatch, table } from './dom.js';
import { MS, amount, capital, known } from './format.js';
/** @import { Traced, TraceDifference } from './types.js' */

const ACTIVITY_NAMES = new Map([['decode', 'Image decode'], ['gc', 'GC'], ['ms', 'Time'], ['cpuMs', 'CPU time']]);
const FINDING_TONES = new Map([['more', 'bad'], ['less', 'good']]);

/** @param {string} key */
export const activityName = (key) => ACTIVITY_NAMES.get(key) ?? capital(key);

/** @param {[string, string][]} terms */
export const glossary = (terms) => el('dl.glossary', terms.map(([term, meaning]) => [el('dt', term), el('dd', `${capital(meaning).replace(/\.$/, '')}.`)]));

/** A pool's threads share a name, and a row. @param {Traced} build @param {string[]} keys */
function threadRows({ threads }, keys) {
  /** @type {Map<string, {count: number, times: number[]}>} */
  const pools = new Map();
  for (const { name, activities } of threads ?? []) {
    const { count, times } = pools.get(name) ?? { count: 0, times: [] };
    pools.set(name, { count: count + 1, times: keys.map((key, index) => (times[index] ?? 0) + (activities[key].ms ?? 0)) });
  }
  return [...pools]
    .filter(([, { times }]) => times.some(Boolean))
    .map(([name, { count, times }]) => [[named(name || '(unnamed)'), count > 1 && el('small', ` × ${count}`)], ...times.map((ms) => (ms ? fineTime(ms) : el('span.faint', '–')))]);
}

/**
 * @param {Traced[]} builds
 * @param {TraceDifference | null | undefined} difference
 * @param {Record<string, string>} [meanings]
 */
export function activityBars(builds, difference, meanings = {}) {
  const keys = Object.keys(builds.find(({ activities }) => activities)?.activities ?? {});
  if (!keys.length) return null;
  const axis = axisOver([0, ...builds.flatMap(({ activities }) => keys.map((key) => activities?.[key].ms))]);
  /** @param {string} key */
  function change(key) {
    const { clock = 'ms', finding = '', ...changes } = difference?.activities[key] ?? { ms: null, cpuMs: null };
    const ms = changes[clock];
    const tone = FINDING_TONES.get(finding);
    return known(ms) && el(tone ? `b.tag.${tone}` : 'small', fineChange(ms), clock === 'cpuMs' && ' CPU');
  }
  /** @param {number | null | undefined} ms @param {number} side */
  const bar = (ms, side) =>
    known(ms) && [place(el(`i.bar.side${side}`), axis, 0, ms), place(el(`small.worth.side${side}`, fineTime(ms)), axis, ms)];
  const lane = (/** @type {string} */ key) =>
    el(`div.lane.activity.${builds.length > 1 ? 'two' : ''}`, el('div.label', el('span', activityName(key)), change(key)), el('div.plot', gridLines(axis), builds.map(({ activities }, side) => bar(activities?.[key].ms, side))));
  const whose = (/** @type {Traced} */ { name }, /** @type {number} */ side) => builds.length > 1 && swatch(name, side);
  const figures = (/** @type {string} */ key) =>
    builds.flatMap(({ activities }) => [fineTime(activities?.[key].ms), fineTime(activities?.[key].cpuMs), amount(activities?.[key].events, { ...MS, unit: '' })]);
  return section(
    'Activities',
    ['The browser’s work, summed over its threads. ', builds.length > 1 && [swatch(builds[0].name, 0), ' is above ', swatch(builds[1].name, 1), difference && '. A change is the second minus the first, and grey if it may be noise', '.']],
    el('div.activities', keys.map(lane), ruler(axis)),
    builds.map((build, side) => build.activities && [
      el('h3', 'By thread ', whose(build, side)),
      table('By thread', ['', ...keys.map(activityName)], threadRows(build, keys)),
    ]),
    folded('CPU time and events', () =>
      table('CPU time and events', ['', ...builds.flatMap((build, side) => [[whose(build, side), ' Time'], 'CPU time', 'Events'])], keys.map((key) => [activityName(key), ...figures(key)]))),
    [el('h3', 'What they mean'), glossary([...keys, 'ms', 'cpuMs', 'events'].filter((key) => meanings[key]).map((key) => [activityName(key), meanings[key]]))],
  );
}
