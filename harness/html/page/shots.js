// The pictures of one page: before and after under a slider, or their difference, with the changed regions outlined.
import { choice, el, fill, named, set } from './dom.js';
import { counted } from './format.js';
/** @import { Evidence, PageParity, Region, ShotName } from './types.js' */

/** @type {Record<ShotName, string>} */
const SHOT_TITLES = { first: 'First screen', full: 'Full page' };

/** What a region's number takes of a picture that is shrunk to fit a phone, in pixels. */
const NUMBER_ROOM = 60;

/** @type {Evidence | undefined} */
let embeddedEvidence;

/** @param {string} png in base64 */
function sizeOfPng(png) {
  const header = new DataView(Uint8Array.from(atob(png.slice(0, 32)), (letter) => letter.charCodeAt(0)).buffer);
  return { width: header.getUint32(16), height: header.getUint32(20) };
}

/** @param {number} part @param {number} whole */
const cssShare = (part, whole) => `${(100 * part) / whole}%`;

/**
 * Moves `--split` of `canvas`, by its own range for the keyboard, and by any pointer on the pictures.
 *
 * @param {HTMLElement} canvas
 * @param {string[]} names
 */
function wiper(canvas, [before, after]) {
  const range = /** @type {HTMLInputElement} */ (set(el('input'), { type: 'range', value: 50, 'aria-label': `How much of ${before} is shown` }));
  const move = () => canvas.style.setProperty('--split', `${range.value}%`);
  const follow = (/** @type {PointerEvent} */ { clientX }) => {
    const { left, width } = canvas.getBoundingClientRect();
    range.valueAsNumber = (100 * (clientX - left)) / width;
    move();
  };
  range.addEventListener('input', move);
  canvas.addEventListener('pointerdown', (event) => {
    canvas.setPointerCapture(event.pointerId);
    // A finger may have come to scroll.
    if (event.pointerType === 'mouse') follow(event);
  });
  canvas.addEventListener('pointermove', (event) => canvas.hasPointerCapture(event.pointerId) && follow(event));
  return el('div.wiper', el('span.swatch.side0', named(before)), el('span.swatch.side1', named(after)), range);
}

const differenceLegend = () =>
  el('div.legend.flush', el('span', el('i.key.changed'), 'changed'), el('span', el('i.key.unstable'), 'unstable, so not judged'));

/**
 * @param {Region[]} regions
 * @param {HTMLElement[]} outlines
 */
function regionList(regions, outlines) {
  const item = (/** @type {Region} */ { x, y, width, height, pixels, elements, why }, /** @type {number} */ index) => {
    const button = set(el('button', index + 1), { 'aria-label': `Show region ${index + 1}` });
    button.toggleAttribute('disabled', !outlines[index]?.parentNode);
    button.addEventListener('click', () => {
      for (const outline of outlines) outline.classList.toggle('picked', outline === outlines[index]);
      outlines[index].scrollIntoView({ block: 'nearest' });
    });
    const place = el('small', `${counted(pixels, 'pixel')} in ${width}×${height} at ${x}, ${y}`);
    const isNew = regions.findIndex((region) => region.why === why) === index;
    return el('li', button, el('span', elements.map((name) => [el('code', named(name)), ' ']), place, why && isNew && el('div', named(why))));
  };
  return regions.length > 0 && el('ul.regions', regions.map(item));
}

/**
 * @param {(string | undefined)[]} pngs before, after and their difference
 * @param {number} top where on the page they start
 * @param {Region[]} regions
 * @param {string[]} names
 * @param {boolean} asDifference
 */
function shotView(pngs, top, regions, names, asDifference) {
  const sizes = pngs.map((png) => (png ? sizeOfPng(png) : { width: 0, height: 0 }));
  const [width, height] = [Math.max(...sizes.map((size) => size.width)), Math.max(...sizes.map((size) => size.height))];
  const layer = (/** @type {number} */ index) => {
    const alt = names[index] ?? 'The difference';
    if (!pngs[index]) return el('p', named(alt), ': no picture');
    const image = set(el('img'), { src: `data:image/png;base64,${pngs[index]}`, alt, draggable: false });
    image.style.width = cssShare(sizes[index].width, width);
    return image;
  };
  const outlines = regions.map((region, index) => {
    const outline = el('div.outline', el('b', index + 1));
    Object.assign(outline.style, {
      left: cssShare(region.x, width),
      top: cssShare(region.y - top, height),
      width: cssShare(region.width, width),
      height: cssShare(region.height, height),
    });
    // With no room above, the number goes where it hides least.
    if (region.y - top < NUMBER_ROOM) outline.classList.add(region.height < 3 * NUMBER_ROOM ? 'under' : 'inward');
    return outline;
  });
  const inView = outlines.filter((_, index) => regions[index].y - top < height && regions[index].y + regions[index].height > top);
  const canvas = asDifference
    ? el('div.canvas', el('div.layer', layer(2)), inView)
    : el('div.canvas.wiped', el('div.layer', layer(0)), el('div.layer.after', layer(1)), el('div.seam'), inView);
  canvas.style.aspectRatio = `${width} / ${height}`;
  const pane = set(el('div.pane', canvas), { tabindex: 0, role: 'group', 'aria-label': 'The pictures' });
  const figure = el('div.shot', asDifference ? differenceLegend() : wiper(canvas, names), pane);
  figure.style.maxWidth = `${width + 2}px`;
  return { pane, parts: [figure, regionList(regions, outlines)], first: inView[0] };
}

/** @param {PageParity} page @param {string[]} names of the two builds */
export function shots({ folder, regions = [], evidence: files = {} }, names) {
  if (!folder || !Object.keys(files).length) return null;
  const evidence = (embeddedEvidence ??= /** @type {Evidence} */ (JSON.parse(document.getElementById('evidence')?.textContent ?? '')));
  const kinds = /** @type {ShotName[]} */ (Object.keys(SHOT_TITLES));
  let [kind, asDifference] = [regions[0]?.shot ?? kinds[0], false];
  const holder = el('div');

  /** @param {number} [scrollTop] */
  function show(scrollTop) {
    const { pngs, top } = evidence[kind][String(folder)] ?? { pngs: [], top: null };
    const own = regions.filter((region) => region.shot === kind);
    const notice = (/** @type {string} */ text) => el('p.lead', text, ' The files are in ', el('code', named(String(folder))), '.');
    if (!pngs) return fill(holder, notice('These pictures were left out, to keep the report small.'), regionList(own, []));
    if (pngs.every((index) => index === null)) return fill(holder, el('p.lead', 'There are no such pictures.'), regionList(own, []));
    const { pane, parts, first } = shotView(pngs.map((index) => evidence.pngs[index ?? -1]), top ?? 0, own, names, asDifference);
    fill(holder, top !== null && notice(`To keep the report small, this is only a band of the page, from ${top} px down.`), parts);
    requestAnimationFrame(() => (pane.scrollTop = scrollTop ?? (first?.offsetTop ?? 0) - pane.clientHeight / 2));
  }

  show();
  return [
    el(
      'div.controls',
      choice('Shot', Object.values(SHOT_TITLES), kinds.indexOf(kind), (index) => {
        kind = kinds[index];
        show();
      }),
      choice('View', ['Before and after', 'Difference'], 0, (index) => {
        asDifference = index === 1;
        show(holder.querySelector('.pane')?.scrollTop);
      }),
    ),
    holder,
  ];
}
