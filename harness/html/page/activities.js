// A trace's time by activity, for one build or two, in all and by thread.
import { axisOver, gridLines, place, ruler } from './axis.js';
import { fineChange, fineTime } from './calls.js';
import { choice, el, fill, folded, named, section, swatch, table } from './dom.js';
import { MS, amount, capital, known } from './format.js';
/** @import { Traced, TraceDifference } from './types.js' */

const ACTIVITY_NAMES = new Map([['decode', 'Image decode'], ['gc', 'GC'], ['ms', 'Elapsed time'], ['cpuMs', 'CPU time']]);
const CLOCKS = ['ms', 'cpuMs'];
const FINDING_TONES = new Map([['more', 'bad'], ['less', 'good']]);

/** @param {string} key */
export const activityName = (key) => ACTIVITY_NAMES.get(key) ?? capital(key);

/** @param {[string, string][]} terms */
export const glossary = (terms) => el('dl.glossary', terms.map(([term, meaning]) => [el('dt', term), el('dd', `${capital(meaning).replace(/\.$/, '')}.`)]));

/** A pool's threads share a name, and a row. @param {Traced} build @param {string[]} keys @param {string} clock */
function threadRows({ threads }, keys, clock) {
  /** @type {Map<string, {count: number, times: number[]}>} */
  const pools = new Map();
  for (const { name, activities } of threads ?? []) {
    const { count, times } = pools.get(name) ?? { count: 0, times: [] };
    pools.set(name, { count: count + 1, times: keys.map((key, index) => (times[index] ?? 0) + (activities[key][clock] ?? 0)) });
  }
  return [...pools]
    .filter(([, { times }]) => times.some(Boolean))
    .map(([name, { count, times }]) => [[named(name || '(unnamed)'), count > 1 && el('small', ` × ${count}`)], ...times.map((ms) => (ms ? fineTime(ms) : el('span.faint', '–')))]);
}

/**
 * On the clock that it was judged by, which is named if the bars show the other.
 *
 * @param {TraceDifference['activities'][string] | undefined} difference
 * @param {string} shown
 */
function activityChange(difference, shown) {
  if (!difference) return null;
  const { clock = 'ms', finding = '' } = difference;
  const [ms, tone] = [difference[clock], FINDING_TONES.get(finding)];
  return known(ms) && el(tone ? `b.tag.${tone}` : 'small', fineChange(ms), clock !== shown && (clock === 'cpuMs' ? ' CPU' : ' elapsed'));
}

/** @param {Traced[]} builds @param {number} side */
const whoseActivities = (builds, side) => builds.length > 1 && swatch(builds[side].name, side);

/** @param {Traced[]} builds @param {TraceDifference | null} difference @param {string[]} keys @param {string} clock */
function activitiesBy(builds, difference, keys, clock) {
  const axis = axisOver([0, ...builds.flatMap(({ activities }) => keys.map((key) => activities[key][clock]))]);
  /** @param {number | null} ms @param {number} side */
  const bar = (ms, side) => [
    !!ms && place(el(`i.bar.side${side}`), axis, 0, ms),
    place(el(`small.worth.side${side}`, known(ms) ? fineTime(ms) : 'not recorded'), axis, ms ?? 0),
  ];
  const lane = (/** @type {string} */ key) =>
    el(
      `div.lane.activity.${builds.length > 1 ? 'two' : ''}`,
      el('div.label', el('span', activityName(key)), activityChange(difference?.activities[key], clock)),
      el('div.plot', gridLines(axis), builds.map(({ activities }, side) => bar(activities[key][clock], side))),
    );
  return [
    el('div.activities', keys.map(lane), ruler(axis)),
    builds.map((build, side) => build.threads && [
      el('h3', 'By thread ', whoseActivities(builds, side)),
      table('By thread', ['', ...keys.map(activityName)], threadRows(build, keys, clock)),
    ]),
  ];
}

/** @param {Traced[]} builds @param {TraceDifference | null} difference @param {Record<string, string>} meanings */
export function activityBars(builds, difference, meanings) {
  const keys = Object.keys(builds[0].activities);
  const holder = el('div');
  const show = (/** @type {number} */ index) => fill(holder, activitiesBy(builds, difference, keys, CLOCKS[index]));
  const first = Math.max(CLOCKS.indexOf(difference?.activities[difference.liesIn[0] ?? keys[0]].clock ?? ''), 0);
  show(first);
  const counts = (/** @type {Traced} */ { activities }, /** @type {number} */ side) => [
    whoseActivities(builds, side) || 'Events',
    ...keys.map((key) => amount(activities[key].events, { ...MS, unit: '' })),
  ];
  const sides = builds.length > 1 && [whoseActivities(builds, 0), ' is above ', whoseActivities(builds, 1), '.'];
  return section(
    'Activities',
    ['The browser’s work, summed over its threads. ', sides, difference && ' A change is the second minus the first, and grey if it may be noise.'],
    el('div.controls', choice('Bars show', CLOCKS.map(activityName), first, show)),
    holder,
    folded('Events', () => table('Events', ['', ...keys.map(activityName)], builds.map(counts))),
    el('h3', 'What they mean'),
    glossary([...keys, ...CLOCKS, 'events'].filter((key) => meanings[key]).map((key) => [activityName(key), meanings[key]])),
  );
}
