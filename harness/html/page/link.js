// What came down the link over time, on a waterfall's axis.
import { greatest, gridLines, ruler } from './axis.js';
import { el, set, swatch } from './dom.js';
import { KB, amount, brief, known } from './format.js';
/** @import { Axis } from './axis.js' */
/** @import { Child } from './dom.js' */
/** @import { Load, Result } from './types.js' */

const MOST_STEPS = 160;

/**
 * Mbit/s in each step that the axis holds; long loads get longer steps.
 *
 * @param {Load} load
 * @param {Axis} axis
 */
function rates({ traffic }, axis) {
  if (!traffic) return { stepMs: 0, mbps: [] };
  const merged = Math.ceil(axis.to / traffic.stepMs / MOST_STEPS);
  const stepMs = merged * traffic.stepMs;
  const mbps = Array.from(
    { length: Math.min(Math.ceil(axis.to / stepMs), MOST_STEPS) },
    (_, index) =>
      (traffic.bytes.slice(index * merged, (index + 1) * merged).reduce((sum, bytes) => sum + bytes, 0) * 8) /
      1000 /
      stepMs,
  );
  return { stepMs, mbps };
}

/** @param {{stepMs: number, mbps: number[]}} steps @param {Axis} axis @param {number} topMbps */
function area({ stepMs, mbps }, axis, topMbps) {
  const shape = (/** @type {string} */ tag) => document.createElementNS('http://www.w3.org/2000/svg', tag);
  const svg = set(shape('svg'), { viewBox: `0 -1 ${axis.to} 1`, preserveAspectRatio: 'none', 'aria-hidden': true });
  svg.append(set(shape('path'), { d: `M0 0${mbps.map((rate) => `V${-rate / topMbps}h${stepMs}`).join('')}V0Z` }));
  return svg;
}

/** @param {Load} load */
function bytesByLcp({ traffic, lcpMs }) {
  const bytes = traffic && known(lcpMs) && traffic.bytes.slice(0, Math.round(lcpMs / traffic.stepMs));
  return (
    bytes &&
    `${amount(
      bytes.reduce((sum, more) => sum + more, 0),
      KB,
    )} by the LCP`
  );
}

/**
 * One lane for each load that has traffic.
 *
 * @param {Load[]} loads
 * @param {Axis} axis
 * @param {Result['conditions']} conditions
 * @param {(side: number) => Child} marks
 */
export function linkUse(loads, axis, conditions, marks) {
  if (!loads.some(({ traffic }) => traffic))
    return [el('h3', 'Link use'), el('p.lead', 'Not known: only a throttled replay sees the link.')];
  const steps = loads.map((load) => rates(load, axis));
  const capacity = conditions?.linkTrace ? null : conditions?.bandwidthMbps;
  const topMbps = known(capacity) ? capacity : greatest(steps.flatMap(({ mbps }) => mbps));
  const lanes = loads.map(
    (load, side) =>
      load.traffic &&
      el(
        `div.lane.side${side}`,
        el('div.label.stacked', swatch(load.name, side), el('small', bytesByLcp(load))),
        el('div.plot.link', gridLines(axis), area(steps[side], axis, topMbps), marks(side)),
      ),
  );
  const scale = known(capacity)
    ? `Full height is a full link: ${brief(topMbps)} Mbit/s.`
    : `Full height is ${brief(topMbps)} Mbit/s.`;
  return [el('h3', 'Link use ', el('small', scale)), el('div.gutter', lanes, ruler(axis))];
}
