// A sweep: for each candidate a grid of networks by CPU speeds, whose cells open their own reports.
import { el, fill, guarded, named, section, set, table } from './dom.js';
import { FCP, LCP, amount, capital, counted, interval, known, signed } from './format.js';
import { parityCard, parityPages } from './parity.js';
import { conditionsOf, run } from './run.js';
import { card, invalidCard, judgedTone, mayRenderDifferently, notesOf, rendersDifferently, warningList } from './summary.js';
import { baseOf, trial } from './trial.js';
/** @import { Note } from './summary.js' */
/** @import { Cell, Pictures, Result, Sweep } from './types.js' */

/** @typedef {Cell & {result: Result}} Played */

/** @param {{network: string, cpu: number}} cell */
const cellName = ({ network, cpu }) => (cpu === 1 ? network : `${network} at ${cpu}×`);

/**
 * What a cell must not hide, each once.
 *
 * @param {Result} result
 * @param {string} name
 * @returns {Note[]}
 */
function cellFlags(result, name) {
  const notes = [
    ...(result.valid ? [] : [{ tag: 'Not valid', tone: 'bad', text: '' }]),
    ...(result.budgets ?? []).flatMap(({ ok, variant }) =>
      !ok && variant === name ? [{ tag: 'Budget broken', tone: 'bad', text: '' }] : [],
    ),
    ...(result.calibration && result.calibration.verdict !== 'pass'
      ? [{ tag: 'Not calibrated', tone: 'bad', text: '' }]
      : []),
    ...(Object.hasOwn(result.comparisons, name) ? notesOf(result.comparisons[name]) : []),
  ];
  return [...new Map(notes.map((note) => [note.tag, note])).values()];
}

/** @param {Played[]} cells @param {string} name @returns {Note[]} */
function sweepFlags(cells, name) {
  const flagged = cells.flatMap((cell) => cellFlags(cell.result, name).map((note) => ({ note, cell })));
  return [...new Map(flagged.map(({ note }) => [note.tag, note])).values()]
    .sort((a, b) => a.tone.localeCompare(b.tone))
    .map(({ tag, tone }) => ({
      tag,
      tone,
      text: `On ${flagged
        .filter(({ note }) => note.tag === tag)
        .map(({ cell }) => cellName(cell))
        .join('; ')}.`,
    }));
}

/** @param {Sweep} sweep @param {Played[]} cells @param {string} name */
function sweepCard({ changes, cells: planned }, cells, name) {
  const base = baseOf(cells[0].result);
  if (name === base)
    return card(
      'even',
      'Sweep',
      el('strong', named(name), ` was measured under ${counted(cells.length, 'condition')}.`),
      sweepFlags(cells, name),
    );
  const verdicts = cells.map(({ result }) => result.comparisons[name].verdict);
  const tally = ['faster', 'slower', 'mixed', 'same', 'inconclusive']
    .map((verdict) => ({ verdict, count: verdicts.filter((other) => other === verdict).length }))
    .filter(({ count }) => count);
  const phrases = tally.map(
    ({ verdict, count }, index) =>
      `${verdict === 'same' ? 'the same' : verdict} in ${count}${index ? '' : ` of ${counted(planned.length, 'condition')}`}`,
  );
  const tones = cells.map(({ result }) => judgedTone(result.comparisons[name]));
  const turns = changes
    .filter(({ variant }) => variant === name)
    .map(({ from, to }) => ({
      tag: 'Turns',
      tone: 'even',
      text: `From ${[from, to].map((end) => `${end.verdict}${end.fcpOnly ? ' in FCP only' : ''} on ${cellName(end)}`).join(' to ')}.`,
    }));
  const isWhole = tally.length === 1 && cells.length === planned.length && !turns.length;
  const word = isWhole
    ? `${capital(verdicts[0])} throughout`
    : changes.some(({ variant }) => variant === name)
      ? 'It depends'
      : 'Sweep';
  const { concerns } = cells[0].result.comparisons[name];
  const objection = rendersDifferently(concerns)
    ? 'It does not count: a page differs'
    : mayRenderDifferently(concerns) && 'It does not count yet: a page could not be judged';
  return card(
    ['bad', 'doubtful', 'good'].find((tone) => tones.includes(tone)) ?? 'even',
    objection || word,
    [el('strong', named(name), ' against ', named(base), ':'), ` ${new Intl.ListFormat('en').format(phrases)}.`],
    [...sweepFlags(cells, name), ...turns],
  );
}

/** @param {Result} result @param {string} name */
function cellButton(result, name) {
  const comparison = Object.hasOwn(result.comparisons, name) ? result.comparisons[name] : null;
  const figure = (/** @type {string} */ id) =>
    comparison ? signed(comparison.metrics[id].delta) : amount(result.variants[name].metrics[id]);
  return el(
    `button.cell.${comparison ? judgedTone(comparison) : 'even'}`,
    comparison && el('span.word', comparison.verdict),
    el('b', `LCP ${figure(LCP)}`),
    known(comparison?.metrics[LCP].low) && el('small', interval(comparison?.metrics[LCP])),
    el('small', `FCP ${figure(FCP)}`),
    el(
      'span',
      cellFlags(result, name).map(({ tag, tone }) => el(`b.tag.${tone}`, tag)),
    ),
  );
}

/** @param {Result} result @param {Sweep} sweep @param {Pictures | null} pictures */
export function sweepReport(result, sweep, pictures) {
  const cells = /** @type {Played[]} */ (sweep.cells.filter((cell) => cell.result));
  if (!cells.length) return invalidCard(result);
  const candidates = Object.keys(cells[0].result.comparisons);
  const names = candidates.length ? candidates : [baseOf(cells[0].result)];
  // It is checked once, and each cell has the same.
  const parities = Object.entries(cells[0].result.comparisons).flatMap(([name, { base, parity }]) => (parity ? [{ parity, sides: [base, name] }] : []));
  const opened = el('div.opened', parities.map(({ parity, sides }) => parityPages(parity, sides)), run({ result, pictures: {}, builds: [] }));

  /** @param {Played} cell @param {string} name */
  function opener(cell, name) {
    const button = set(cellButton(cell.result, name), { 'aria-pressed': false });
    button.addEventListener('click', () => {
      for (const other of document.querySelectorAll('button.cell')) set(other, { 'aria-pressed': other === button });
      fill(
        opened,
        el('h2', `On ${cellName(cell)} `, el('small', conditionsOf(cell.result))),
        guarded(() => trial(cell.result, pictures?.cells?.[sweep.cells.indexOf(cell)], name)),
      );
      opened.firstElementChild?.scrollIntoView({ block: 'nearest' });
    });
    return button;
  }

  const grid = (/** @type {string} */ name) =>
    table(
      'The sweep',
      ['Network', ...sweep.cpus.map((cpu) => (cpu === 1 ? 'CPU as it is' : `CPU ${cpu}× slower`))],
      sweep.networks.map((network) => [
        named(network),
        ...sweep.cpus.map((cpu) => {
          const cell = sweep.cells.find((other) => other.network === network && other.cpu === cpu);
          return cell?.result
            ? opener(/** @type {Played} */ (cell), name)
            : el('div.cell.bad', el('span.word', 'not measured'), el('small', cell?.error));
        }),
      ]),
    );
  return [
    el(
      'div.summary',
      invalidCard(result),
      names.map((name) => sweepCard(sweep, cells, name)),
      parities.map(({ parity, sides }) => parityCard(parity, sides)),
      warningList(result.warnings),
    ),
    section(
      'The sweep',
      'Choose a cell for its pairs, its waterfalls and its warnings.',
      names.map((name) => el('div.sweep', names.length > 1 && el('h3', named(name)), grid(name))),
    ),
    opened,
  ];
}
