// What ran of a build's scripts, and what its style sheets matched.
import { choice, el, fill, folded, named, section, table } from './dom.js';
import { KB, abridged, amount, counted, cutName, percentOf } from './format.js';
import { noteList } from './summary.js';
import { moduleName } from './tiles.js';
import { shaded, treemap } from './treemap.js';
/** @import { Child, Children } from './dom.js' */
/** @import { Coverage, RuleBytes, Sizes } from './types.js' */

const FIRST_ROWS = 12;

const TIMINGS = new Map([
  ['ran-before', 'ran before the paint'],
  ['fetched-before', 'fetched before the paint, not run by it'],
  ['deferred', 'fetched after the paint'],
]);

/**
 * A table with all but its first rows folded away; nothing if it has none.
 *
 * @template T
 * @param {string} label
 * @param {Children} headings
 * @param {T[]} items
 * @param {(item: T) => Children} row
 */
export const ranking = (label, headings, items, row) =>
  items.length > 0 &&
  el(
    'div.ranking',
    table(label, headings, items.slice(0, FIRST_ROWS).map(row)),
    items.length > FIRST_ROWS &&
      folded(counted(items.length - FIRST_ROWS, 'more row'), () => table(label, headings, items.slice(FIRST_ROWS).map(row))),
  );

/** @param {string} name @param {boolean} [isFramework] @param {Child} [aside] */
export const rowName = (name, isFramework, aside) => [
  named(abridged(name)),
  isFramework && el('span.tag.even', 'framework'),
  aside && el('small', aside),
];

/** @param {string} paint */
const sizeHeadings = (paint) => ['Cold', 'Size', `By ${paint}`, 'By settle', ''];

/** @param {Sizes} sizes */
function sizeCells({ totalBytes: bytes, coldBytes, settleBytes: settled }) {
  const early = bytes - coldBytes;
  const bar = shaded(el('span.shares'), { bytes, early, settled });
  return [amount(coldBytes, KB), amount(bytes, KB), percentOf(early, bytes), percentOf(settled, bytes), bar];
}

/** @param {Coverage} coverage */
export function scriptMap({ modules, leadCut }) {
  if (!modules.length) return section('Scripts', 'The page ran no script of this build.');
  const holder = el('div');
  const scopes = [modules.filter(({ timing }) => timing !== 'deferred'), modules];
  const isSplit = scopes[0].length > 0 && scopes[0].length < modules.length;
  const show = (/** @type {number} */ index) => fill(holder, treemap(scopes[index], cutName(leadCut)));
  show(isSplit ? 0 : 1);
  return section(
    'Scripts',
    'Area is bytes before compression. Click a tile or press Enter to open it; the arrows move, and Escape goes back.',
    isSplit && choice('Chunks', ['Fetched before the paint', 'All'], 0, show),
    holder,
  );
}

/** @param {Coverage} coverage */
export function coldBytes({ coldAtPaint, packages, leadCut, chunks }) {
  const paint = cutName(leadCut);
  return (
    coldAtPaint.length + packages.length > 0 &&
    section(
      'Cold bytes',
      `What had not run at ${paint}, of the chunks that had begun to.`,
      ranking('Packages', ['Package', ...sizeHeadings(paint)], packages, (row) => [
        rowName(row.package ?? 'Your own code', row.framework),
        ...sizeCells(row),
      ]),
      ranking('Modules', ['Module', ...sizeHeadings(paint)], coldAtPaint, (row) => [
        rowName(moduleName(row), row.framework, (chunks.length > 1 || row.kind !== 'module') && named(row.chunk)),
        ...sizeCells(row),
      ]),
    )
  );
}

/** @param {Coverage} coverage */
export function chunkSizes({ chunks, thirdParty = [], leadCut, notCovered = [] }) {
  /** @param {string} title @param {Coverage['chunks']} rows */
  const list = (title, rows) =>
    ranking(title, [title, ...sizeHeadings(cutName(leadCut))], rows, (row) => [
      rowName(row.file, false, [TIMINGS.get(row.timing), rows === chunks && row.reason && ['; ', named(row.reason)]]),
      ...sizeCells(row),
    ]);
  return (
    chunks.length + thirdParty.length + notCovered.length > 0 &&
    section(
      'Chunks',
      null,
      list('Chunk', chunks),
      list('Not of this build', thirdParty),
      noteList(notCovered.map((text) => ({ tag: 'Not covered', tone: 'even', text }))),
    )
  );
}

/** @param {Coverage} coverage */
export function styleUse({ css }) {
  const headings = ['Unused', 'Size', 'Used', 'Conditional', 'Not judged'];
  const cells = (/** @type {RuleBytes} */ row) =>
    [row.unusedBytes, row.totalBytes, row.usedBytes, row.conditionalBytes, row.otherBytes].map((bytes) => amount(bytes, KB));
  return (
    css.sheets.length > 0 &&
    section(
      'CSS',
      'An unused rule matched nothing on this page; it may serve another. A conditional one waits for a state such as :hover, or for a media query.',
      ranking('Style sheets', ['Style sheet', ...headings], css.sheets, (row) => [
        rowName(row.file, false, !row.ofBuild && 'not of this build'),
        ...cells(row),
      ]),
      ranking('Sources of styles', ['Source', ...headings], css.sources, (row) => [
        rowName(row.source ?? '(unmapped)', false, css.sheets.length > 1 && named(row.sheet)),
        ...cells(row),
      ]),
    )
  );
}
