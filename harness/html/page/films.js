// The filmstrips, at the same moments, and a slider for every frame.
import { greatest } from './axis.js';
import { el, fill, folded, section, set, swatch } from './dom.js';
import { LCP, amount, known } from './format.js';
import { untypicalNote } from './pairs.js';
/** @import { Film, Section, Variant } from './types.js' */

const COLUMNS = 8;

/** A paint's time and its frame's may be one frame apart, as in browser/film.c. */
const PAINT_SLACK_MS = 20;

/** @param {Film} film @param {number} atMs */
function still({ name, frames, cutMs }, atMs) {
  if (known(cutMs) && atMs > cutMs) return el('div.still', 'film ended');
  const frame = frames.findLast((earlier) => earlier.atMs <= atMs);
  if (!frame) return el('div.still', 'no frame yet');
  return set(el('img.still'), { src: `data:image/jpeg;base64,${frame.jpeg}`, alt: `${name} at ${amount(atMs)}` });
}

/**
 * When the paint and its frame are both there.
 *
 * @param {Film} film
 * @param {number | null} paintMs
 */
const shownMs = ({ frames }, paintMs) =>
  known(paintMs)
    ? Math.max(paintMs, frames.findLast(({ atMs }) => atMs <= paintMs + PAINT_SLACK_MS)?.atMs ?? 0)
    : Infinity;

/** @param {Film} film @param {Variant} variant @param {number} side @param {number[]} moments */
function strip(film, variant, side, moments) {
  const paints = Object.entries({ FCP: film.fcpMs, LCP: film.lcpMs }).map(([label, ms]) => ({
    label,
    at: moments.find((moment) => moment >= shownMs(film, ms)),
  }));
  return [
    el(
      'div.caption',
      swatch(film.name, side),
      el('small', `LCP ${amount(film.lcpMs)} in this film, and ${amount(variant.metrics[LCP])} as the measured median`),
    ),
    moments.map((moment) => {
      const reached = paints
        .filter(({ at }) => at === moment)
        .map(({ label }) => label)
        .join(' + ');
      return el(`div.frame.side${side}.${reached && 'painted'}`, still(film, moment), reached && el('b', reached));
    }),
  ];
}

/** @param {Film[]} reels */
function stepper(reels) {
  const moments = [...new Set([0, ...reels.flatMap(({ frames }) => frames.map(({ atMs }) => atMs))])].sort(
    (a, b) => a - b,
  );
  const slider = /** @type {HTMLInputElement} */ (
    set(el('input'), { type: 'range', max: moments.length - 1, value: moments.length - 1 })
  );
  const [clock, screens] = [el('output'), el('div.screens')];
  const show = () => {
    const moment = moments[slider.valueAsNumber];
    set(slider, { 'aria-label': 'Time', 'aria-valuetext': amount(moment) });
    fill(clock, amount(moment));
    fill(
      screens,
      reels.map((film, side) => el('div', swatch(film.name, side), still(film, moment))),
    );
  };
  slider.addEventListener('input', show);
  show();
  return [el('div.controls', slider, clock), screens];
}

/** @type {Section} */
export function films(view) {
  const { builds, pictures } = view;
  const reels = builds.flatMap(({ film }) => film ?? []);
  if (pictures.filmsLeftOut)
    return section('Filmstrips', 'Left out, to keep this file small. A replay of this cell alone has them.');
  if (!reels.length) return null;
  const endMs = greatest(reels.map(({ lcpMs }) => lcpMs)) + PAINT_SLACK_MS;
  const unitMs = endMs > 4000 ? 100 : endMs > 800 ? 25 : 10;
  const stepMs = Math.ceil(endMs / COLUMNS / unitMs) * unitMs;
  const moments = Array.from({ length: COLUMNS }, (_, index) => (index + 1) * stepMs);
  return section(
    'Filmstrips',
    'From one extra load of each build. Filming slows a page, so these loads are in no other figure.',
    untypicalNote(view, reels),
    el(
      'div.film',
      builds.map(({ film, variant }, side) => film && strip(film, variant, side, moments)),
      el('span'),
      moments.map((moment) => el('small', amount(moment))),
    ),
    reels.length === builds.length && folded('Frame by frame', () => stepper(reels)),
  );
}
