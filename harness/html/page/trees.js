// A profile as tables: its top calls, and its bottom-up and top-down trees. A row is made when it is shown.
import { callLabel, callName, callPlace, fineShare, fineTime } from './calls.js';
import { button, choice, el, fill, section, set } from './dom.js';
import { counted } from './format.js';
/** @import { Palette } from './calls.js' */
/** @import { Child } from './dom.js' */
/** @import { Stacks } from './stacks.js' */
/** @import { Call, TopCall } from './types.js' */

/** @typedef {{call: Call, ms: number, selfMs?: number, branches: () => Branch[]}} Branch */

const CALL_ROWS = 20;
const MORE_CALL_ROWS = 200;
const OPENED_CALLEES = 25;
const OPENED_CALLERS = 4;
const MOST_INDENTS = 28;
const LIGHT_PERCENTS = [0, 0.1, 1, 5];

/** @param {Stacks} stacks @param {number} node @returns {Branch[]} */
const calleesOf = (stacks, node) =>
  stacks.childrenOf(node).map((child) => ({
    call: stacks.callOf(child),
    ms: stacks.totalUs[child] / 1000,
    selfMs: stacks.flame.selfUs[child] / 1000,
    branches: () => calleesOf(stacks, child),
  }));

/**
 * Groups nodes by their function.
 *
 * @param {Stacks} stacks
 * @param {[number, number][]} shares a node, and the self time that was reached through it
 * @returns {Branch[]}
 */
function callersOf(stacks, shares) {
  const { frames, nodes } = stacks.flame;
  /** @type {Map<number, [number, number][]>} */
  const groups = new Map();
  for (const share of shares.filter(([node, us]) => node && us)) {
    const group = groups.get(nodes.frame[share[0]]) ?? [];
    group.push(share);
    groups.set(nodes.frame[share[0]], group);
  }
  return Array.from(groups, ([frame, group]) => ({
    call: frames[frame],
    ms: group.reduce((sum, [, us]) => sum + us, 0) / 1000,
    branches: () => callersOf(stacks, group.map(([node, us]) => [nodes.parent[node], us])),
  })).sort((a, b) => b.ms - a.ms);
}

/** @param {Stacks} stacks @returns {TopCall[]} */
export function topCallsOf({ flame, totalUs, ownedUs, rank, lowest, ranked }) {
  const calls = flame.frames.map((call) => ({ ...call, selfMs: 0, totalMs: 0 }));
  /** By frame, the lowest rank under the last of its nodes whose total was counted. */
  const countedTo = new Int32Array(calls.length).fill(ranked.length);
  for (const node of ranked.toReversed().subarray(1)) {
    const frame = flame.nodes.frame[node];
    calls[frame].selfMs += ownedUs[node] / 1000;
    if (rank[node] >= countedTo[frame]) continue;
    calls[frame].totalMs += totalUs[node] / 1000;
    countedTo[frame] = lowest[node];
  }
  return calls.filter(({ selfMs, totalMs, native }) => (native ? selfMs : totalMs) > 0);
}

/** @param {number} ms @param {number} wholeMs */
function timeCell(ms, wholeMs) {
  const cell = el('td.weight', fineTime(ms), el('small', fineShare(ms, wholeMs)));
  cell.style.setProperty('--share', `${(100 * ms) / wholeMs}%`);
  return cell;
}

/**
 * The first rows, and a button for more.
 *
 * @template T
 * @param {T[]} items
 * @param {(item: T) => HTMLElement[]} rowsOf
 * @param {(row: HTMLElement) => HTMLElement} [indent]
 * @returns {HTMLElement[]}
 */
export function paged(items, rowsOf, indent = (row) => row, count = CALL_ROWS) {
  const rest = items.slice(count);
  const more = el('tr', set(el('th', button(counted(rest.length, 'more row'), () => {
    const rows = paged(rest, rowsOf, indent, MORE_CALL_ROWS);
    more.replaceWith(...rows);
    set(rows[0], { tabindex: -1 }).focus();
  })), { colspan: 9 }));
  return [...items.slice(0, count).flatMap(rowsOf), ...(rest.length ? [indent(more)] : [])];
}

/** @param {string} label @param {Child} headings @param {HTMLElement} body */
export const callTable = (label, headings, body) =>
  el('div.scroller.calls', set(el('table', el('thead', el('tr', headings)), body), { 'aria-label': label }));

/** @typedef {{wholeMs: number, palette: Palette, leastMs: number}} Setting */

/** @param {TopCall[]} calls @param {Setting} setting */
function topCallTable(calls, { wholeMs, palette, leastMs }) {
  const body = el('tbody');
  const row = (/** @type {TopCall} */ call) =>
    [el('tr', set(el('th', callLabel(call, palette)), { scope: 'row' }), timeCell(call.selfMs, wholeMs), timeCell(call.totalMs, wholeMs))];
  /** @type {[string, string, (a: TopCall, b: TopCall) => number][]} */
  const orders = [
    ['Function', 'ascending', (a, b) => callName(a).localeCompare(callName(b)) || callPlace(a).localeCompare(callPlace(b))],
    ['Self', 'descending', (a, b) => b.selfMs - a.selfMs],
    ['Total', 'descending', (a, b) => b.totalMs - a.totalMs],
  ];
  const headings = orders.map(([title], column) => el('th', button(title, () => sortBy(column))));
  /** @param {number} column */
  function sortBy(column) {
    headings.forEach((heading, index) => set(heading, { 'aria-sort': index === column ? orders[index][1] : 'none' }));
    fill(body, paged(calls.filter(({ totalMs }) => totalMs >= leastMs).sort(orders[column][2]), row));
  }
  sortBy(1);
  return callTable('Top calls', headings, body);
}

/**
 * Opens along its heaviest path.
 *
 * @param {string} label
 * @param {string[]} headings
 * @param {Branch[]} roots
 * @param {number} opened how many levels open at once
 * @param {Setting} setting
 */
function treeTable(label, headings, roots, opened, { wholeMs, palette, leastMs }) {
  const shown = (/** @type {Branch[]} */ branches) => branches.filter(({ ms }) => ms > 0 && ms >= leastMs);
  /** @param {Branch[]} branches @param {number} level @param {number} toOpen levels @returns {HTMLElement[]} */
  function rowsOf(branches, level, toOpen) {
    const indent = (/** @type {HTMLElement} */ row) => {
      row.style.setProperty('--level', String(Math.min(level, MOST_INDENTS)));
      return set(row, { 'data-level': level });
    };
    const heaviest = branches.find(({ call }) => call.file) ?? branches[0];
    return paged(branches, (branch) => {
      const below = shown(branch.branches());
      const isOpen = branch === heaviest && toOpen > 0;
      const name = [level > MOST_INDENTS && el('small.level', level), callLabel(branch.call, palette)];
      const twig = below.length ? set(button(name, toggle), { 'aria-expanded': isOpen }) : el('span.leaf', name);
      const row = indent(el('tr', set(el('th', twig), { scope: 'row' }), timeCell(branch.ms, wholeMs), branch.selfMs !== undefined && timeCell(branch.selfMs, wholeMs)));
      function toggle() {
        const opens = twig.ariaExpanded === 'false';
        twig.ariaExpanded = String(opens);
        if (opens) row.after(...rowsOf(below, level + 1, opened));
        else while (Number(row.nextElementSibling?.getAttribute('data-level')) > level) row.nextElementSibling?.remove();
      }
      return [row, ...(isOpen ? rowsOf(below, level + 1, toOpen - 1) : [])];
    }, indent);
  }
  return callTable(label, headings.map((title) => el('th', title)), el('tbody', rowsOf(shown(roots), 0, opened)));
}

/** @param {Stacks} stacks @param {Palette} palette */
export function callViews(stacks, palette) {
  const wholeMs = stacks.totalUs[0] / 1000;
  /** @type {[string, string, (setting: Setting) => Child][]} */
  const views = [
    ['Top calls', 'Self is the time in a function’s own code and its native calls. Total adds what it called, and counts recursion once. A share is of the time in all calls.', (setting) => topCallTable(topCallsOf(stacks), setting)],
    [
      'Bottom-up',
      'Each function by its self time. Under it are its callers, each with the part of that time which came through it.',
      (setting) => treeTable('Bottom-up', ['Function, then its callers', 'Self time'], callersOf(stacks, [...stacks.ownedUs.entries()]), OPENED_CALLERS, setting),
    ],
    [
      'Top-down',
      'From each entry point to what it called. The times are those of that path alone, and native calls have rows of their own.',
      (setting) => treeTable('Top-down', ['Function, then its callees', 'Total', 'Self'], calleesOf(stacks, 0), OPENED_CALLEES, setting),
    ],
  ];
  const holder = el('div');
  let [view, light] = [0, 1];
  const show = () => fill(holder, el('p.lead', views[view][1]), views[view][2]({ wholeMs, palette, leastMs: (wholeMs * LIGHT_PERCENTS[light]) / 100 }));
  show();
  return section(
    'Calls',
    null,
    el(
      'div.controls',
      choice('View', views.map(([title]) => title), view, (index) => ((view = index), show())),
      choice('Hide calls under', LIGHT_PERCENTS.map((percent) => `${percent}%`), light, (index) => ((light = index), show())),
    ),
    holder,
  );
}
