// A treemap of the bytes that ran by the paint, later and never. It zooms one level at a time.
import { button, el, fill, named, set } from './dom.js';
import { KB, abridged, amount, percentOf } from './format.js';
import { shownChildren, squarify, tileTree } from './tiles.js';
/** @import { Box, Tile } from './tiles.js' */
/** @import { ModuleRow } from './types.js' */

const TITLE_PX = 19;
const INSET_PX = 3;
const MOST_LEVELS = 5;

/**
 * Shades an element in three bands.
 *
 * @param {HTMLElement} element
 * @param {{bytes: number, early: number, settled: number}} shares
 */
export function shaded(element, { bytes, early, settled }) {
  element.classList.add('shaded');
  element.style.setProperty('--early', `${(100 * early) / bytes}%`);
  element.style.setProperty('--settled', `${(100 * settled) / bytes}%`);
  return element;
}

/** @param {Tile} tile @param {string} paint */
const tileFigures = ({ bytes, early, settled }, paint) =>
  `${amount(bytes, KB)}: ${percentOf(early, bytes)} ran by ${paint}, ${percentOf(settled - early, bytes)} later, ${percentOf(bytes - settled, bytes)} never`;

/**
 * @param {Tile} tile
 * @param {Box} box
 * @param {number} level
 * @param {WeakMap<Element, Tile>} drawn
 * @returns {HTMLElement}
 */
function drawTile(tile, { x, y, width, height }, level, drawn) {
  const element = el(level ? 'span.tile' : 'button.tile');
  drawn.set(element, tile);
  Object.assign(element.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
  if (width > 36 && height > TITLE_PX) element.append(el('span.title', named(tile.name), el('small', amount(tile.bytes, KB))));
  if (!tile.children.length || tile.isRest || level + 1 === MOST_LEVELS || width < 70 || height < 3 * TITLE_PX) return shaded(element, tile);
  const children = shownChildren(tile);
  const boxes = squarify(children.map(({ bytes }) => bytes), width - 2 * INSET_PX, height - TITLE_PX - INSET_PX);
  element.append(...boxes.map((box, n) => drawTile(children[n], { ...box, x: box.x + INSET_PX, y: box.y + TITLE_PX }, level + 1, drawn)));
  return element;
}

/**
 * @param {ModuleRow[]} rows
 * @param {string} paint as in "the LCP"
 */
export function treemap(rows, paint) {
  const trail = [tileTree(rows)];
  const crumbs = set(el('nav.crumbs'), { 'aria-label': 'Levels of the treemap' });
  const field = set(el('div.treemap'), { role: 'group', 'aria-label': 'Treemap' });
  const details = el('p.chosen');
  /** @type {WeakMap<Element, Tile>} */
  const drawn = new WeakMap();
  /** @type {HTMLElement[]} */
  let buttons = [];

  const describe = (/** @type {Tile} */ tile) =>
    fill(
      details,
      el('b', named(abridged(tile.row?.kind === 'module' ? tile.row.source : tile.name))),
      el('span', tileFigures(tile, paint), tile.row?.framework && '. A framework’s runtime: no import can defer it'),
      tile.row?.reason && el('span', named(tile.row.reason)),
    );

  const focusTile = (/** @type {number} */ index) => buttons[Math.max(Math.min(index, buttons.length - 1), 0)]?.focus();

  const leaveTo = (/** @type {number} */ depth) => {
    const [left] = trail.splice(depth + 1);
    draw();
    focusTile(buttons.findIndex((button) => drawn.get(button)?.name === left?.name));
  };

  function draw() {
    const top = trail[trail.length - 1];
    const children = shownChildren(top);
    const boxes = squarify(children.map(({ bytes }) => bytes), field.clientWidth, field.clientHeight);
    buttons = children.map((tile, index) => {
      const button = drawTile(tile, boxes[index], 0, drawn);
      set(button, { tabindex: index ? -1 : 0, 'aria-label': `${tile.name}, ${tileFigures(tile, paint)}` });
      button.addEventListener('focus', () => {
        for (const other of buttons) other.tabIndex = other === button ? 0 : -1;
        describe(tile);
      });
      if (tile.children.length)
        set(button, { 'aria-expanded': false }).addEventListener('click', () => {
          trail.push(tile);
          draw();
          focusTile(0);
        });
      return button;
    });
    fill(field, buttons);
    const ancestors = trail.slice(0, -1).map((tile, depth) => button(named(tile.name), () => leaveTo(depth)));
    fill(crumbs, ancestors, el('b', named(top.name)));
    describe(top);
  }

  field.addEventListener('keydown', (event) => {
    const at = buttons.findIndex((button) => button === event.target);
    const moves = { ArrowRight: at + 1, ArrowDown: at + 1, ArrowLeft: at - 1, ArrowUp: at - 1, Home: 0, End: Infinity };
    const next = new Map(Object.entries(moves)).get(event.key);
    if (next !== undefined) focusTile(next);
    else if (['Escape', 'Backspace'].includes(event.key) && trail.length > 1) leaveTo(trail.length - 2);
    else return;
    event.preventDefault();
  });
  field.addEventListener('pointermove', ({ target }) => {
    const tile = drawn.get(/** @type {Element} */ (target).closest('.tile') ?? field);
    if (tile) describe(tile);
  });
  new ResizeObserver(draw).observe(field);

  const key = (/** @type {string} */ kind, /** @type {string} */ label) => el('span', el(`i.key.${kind}`), label);
  return [crumbs, field, el('div.legend.flush', key('early', `Ran by ${paint}`), key('later', 'Ran later'), key('never', 'Never ran')), details];
}
