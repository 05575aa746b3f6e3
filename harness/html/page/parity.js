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
export function parityPages({ pages }, names = ['original', 'current']) {
  const ordered = [...PARITY_TONES.keys()].flatMap((state) => pages.filter((page) => pageState(page) === state));
  const draw = (/** @type {PageParity} */ page, /** @type {number} */ index) =>
    guarded(() => pageParity(page, names, index < (page.state === 'clear' ? 0 : PAGES_UNFOLDED)));
  return pages.length ? section('Pages', null, ordered.map(draw)) : null;
}

/** @param {Parity} parity */
function tallyOfPages({ pages, identical }) {
  if (identical) return ' They have the same files, so nothing was loaded.';
  const tally = Object.entries({ differs: 'different', UNKNOWN: 'not judged', approved: 'different but approved', clear: 'the same' })
    .map(([state, words]) => ({ words, count: pages.filter((page) => pageState(page) === state).length }))
    .filter(({ count }) => count)
    .map(({ words, count }) => `${count} ${words}`);
  return pages.length > 0 && ` Of ${counted(pages.length, 'view')}: ${tally.join(', ')}.`;
}

/** @param {Parity} parity @param {string[]} names of the two builds */
export function parityCard(parity, [before, after] = [parity.against ?? 'the original', 'This build']) {
  const state = PARITY_TONES.has(parity.state) ? parity.state : 'UNKNOWN';
  const worst = parity.pages.find((page) => page.state === state && page.reasons.length > 0);
  const notes = [
    ...tagged('Such as', String(PARITY_TONES.get(state)), worst ? [`On ${worst.page}, ${worst.reasons[0]}`] : []),
    ...tagged('Partial', 'doubtful', parity.partial ? ['Only some of the pages were compared.'] : []),
    ...tagged('Notice', 'doubtful', parity.original?.notices),
    ...tagged('Note', 'even', parity.notes),
  ];
  if (parity.frozen && state === 'clear')
    return card('even', 'Parity', [el('strong', 'This build is frozen as the original.'), ' Later ones must render like it.'], notes);
  const relation = { clear: 'renders the same as', differs: 'renders differently from' }[state] ?? 'is not known to render the same as';
  const but = state === 'clear' && parity.pages.some((page) => page.approved) && ', but for what was approved';
  const sentence = [el('strong', named(after), ` ${relation} `, named(before), but, '.'), tallyOfPages(parity)];
  return card(String(PARITY_TONES.get(state)), `Parity: ${state}`, sentence, notes);
}

/** @type {Section} */
export const comparedPages = ({ comparison, builds }) =>
  comparison?.parity ? parityPages(comparison.parity, builds.map(({ name }) => name)) : null;
