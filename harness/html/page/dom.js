// The only way into the document. A string is always text.

/** @typedef {Node | string | number | null | undefined | false | Children} Child */
/** @typedef {Child[]} Children */

/** These would reorder the text round them. */
const DIRECTION_MARKS = /[\u202a-\u202e\u2066-\u2069]/g;

/** @param {Child} child @returns {(Node | string)[]} */
function toNodes(child) {
  if (Array.isArray(child)) return child.flatMap(toNodes);
  if (child == null || child === false) return [];
  return [child instanceof Node ? child : String(child).replace(DIRECTION_MARKS, '\ufffd')];
}

/**
 * Replaces what `element` holds.
 *
 * @template {Element} T
 * @param {T} element
 * @param {Children} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const node of toNodes(children)) element.append(node);
  return element;
}

/** @template {Element} T @param {T} element @param {Record<string, string | number | boolean>} attributes */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/** @param {string} selector as in "td.number.good" @param {Children} children */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  return fill(element, children);
}

/**
 * A name or URL from the result.
 *
 * @param {string} text
 */
export const named = (text) => el('bdi', text);

/**
 * A build's name, in its colour.
 *
 * @param {string} name
 * @param {number} side 0 for the base
 */
export const swatch = (name, side) => el(`span.swatch.side${side}`, named(name));

/** @param {Child} label @param {() => void} act */
export function button(label, act) {
  const element = el('button', label);
  element.addEventListener('click', act);
  return element;
}

/** @param {string} title @param {Child} lead @param {Children} children */
export const section = (title, lead, ...children) =>
  el('section', el('h2', title), lead && el('p.lead', lead), children);

/**
 * Made only when it is opened.
 *
 * @param {string} title
 * @param {() => Child} make
 */
export function folded(title, make) {
  const details = el('details', el('summary', title));
  details.addEventListener('toggle', () => details.append(...toNodes(make())), { once: true });
  return details;
}

/**
 * The first cell of a row is its heading. What is too wide scrolls.
 *
 * @param {string} label
 * @param {Children} headings
 * @param {Children[]} rows
 */
export function table(label, headings, rows) {
  const row = (/** @type {Children} */ [heading, ...cells]) =>
    el(
      'tr',
      set(el('th', heading), { scope: 'row' }),
      cells.map((cell) => el('td', cell)),
    );
  const head = el(
    'thead',
    el(
      'tr',
      headings.map((heading) => el('th', heading)),
    ),
  );
  return el('div.scroller', set(el('table', head, el('tbody', rows.map(row))), { 'aria-label': label }));
}

/**
 * One of `labels`, chosen by the arrow keys too.
 *
 * @param {string} title
 * @param {Children} labels
 * @param {number} chosen
 * @param {(index: number) => void} choose
 */
export function choice(title, labels, chosen, choose) {
  const name = `choice${Math.random()}`;
  const options = labels.map((label, index) => {
    const input = set(el('input'), { type: 'radio', name, ...(index === chosen && { checked: '' }) });
    input.addEventListener('change', () => choose(index));
    return el('label', input, label);
  });
  return set(el('div.choice', el('span', title), options), { role: 'radiogroup', 'aria-label': title });
}

/**
 * What `draw` returns, or a notice in its place.
 *
 * @param {() => Child} draw
 * @returns {Child}
 */
export function guarded(draw) {
  try {
    return draw();
  } catch (error) {
    console.error(error);
    return el('p.card.doubtful', 'A part of this report is missing: its data is not as Reprise writes it.');
  }
}
