// Whether a build renders the original's pages: a card for the whole, and each page with its reasons and pictures.
import { el, folded, guarded, named, section } from './dom.js';
import { counted } from './format.js';
import { shots } from './shots.js';
import { card, noteList } from './summary.js';
/** @import { PageParity, Parity, Section } from './types.js' */

const PARITY_TONES = new Map([
  ['differs', 'bad'],
  ['UNKNOWN', 'doubtful'],
  ['approved', 'even'],
  ['clear', 'good'],
]);

const LAB_SIDES = ['original', 'current'];

/** More pages than these have their pictures folded. */
const PAGES_UNFOLDED = 3;

/** @param {PageParity} page */
const pageState = ({ state, approved }) => (approved && state === 'clear' ? 'approved' : PARITY_TONES.has(state) ? state : 'UNKNOWN');

/** @param {string} tag @param {string} tone @param {string[]} texts */
const tagged = (tag, tone, texts = []) => texts.map((text) => ({ tag, tone, text: named(text) }));

/** @param {PageParity} page @param {string[]} names @param {boolean} unfolded */
function pageParity(page, names, unfolded) {
  const state = pageState(page);
  const tone = String(PARITY_TONES.get(state));
  const pictures = () => guarded(() => shots(page, names));
  return el(
    'article.compared',
    el('h3', el(`b.tag.${tone}`, state), ' ', named(page.page), el('small', `${page.viewport.width}×${page.viewport.height}`)),
    noteList([
      ...tagged('Approved', 'even', page.approved ? [page.approved.reason] : []),
      ...tagged('Reason', tone, page.reasons),
      ...tagged('Note', 'even', page.notes?.filter((note) => !page.approved || !note.endsWith(`: ${page.approved.reason}`))),
    ]),
    Object.keys(page.evidence ?? {}).length > 0 && (unfolded ? pictures() : folded('Pictures', pictures)),
  );
}

/** @param {Parity} parity @param {string[]} names of the two builds */
export function parityPages({ pages }, names = LAB_SIDES) {
  const ordered = [...PARITY_TONES.keys()].flatMap((state) => pages.filter((page) => pageState(page) === state));
  const draw = (/** @type {PageParity} */ page, /** @type {number} */ index) =>
    guarded(() => pageParity(page, names, index < (page.state === 'clear' ? 0 : PAGES_UNFOLDED)));
  return pages.length ? section('Pages', null, ordered.map(draw)) : null;
}

/** @param {Parity} parity @param {string[]} names of the two builds */
export function parityCard({ state, pages, identical, notes }, [before, after] = LAB_SIDES) {
  const whole = PARITY_TONES.has(state) ? state : 'UNKNOWN';
  const tally = Object.entries({ differs: 'different', UNKNOWN: 'not judged', approved: 'different but approved', clear: 'the same' })
    .map(([key, words]) => ({ words, count: pages.filter((page) => pageState(page) === key).length }))
    .filter(({ count }) => count)
    .map(({ words, count }) => `${count} ${words}`);
  const relation = { clear: 'renders the same as', differs: 'renders differently from' }[whole] ?? 'is not known to render the same as';
  const approved = pages.some((page) => pageState(page) === 'approved') && whole === 'clear' ? ', but for what was approved' : '';
  const detail = identical ? ' They have the same files, so nothing was loaded.' : pages.length > 0 && ` Of ${counted(pages.length, 'view')}: ${tally.join(', ')}.`;
  return card(String(PARITY_TONES.get(whole)), `Parity: ${whole}`, [el('strong', named(after), ` ${relation} `, named(before), approved, '.'), detail], tagged('Note', 'even', notes));
}

/** @type {Section} */
export const comparedPages = ({ comparison, builds }) =>
  comparison?.parity ? parityPages(comparison.parity, builds.map(({ name }) => name)) : null;
