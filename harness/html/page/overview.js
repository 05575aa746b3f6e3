// The strip above a flame chart: the stack's depth over the whole profile, and the part that the chart shows.
import { place } from './axis.js';
import { penOf } from './blaze.js';
import { el, set } from './dom.js';
/** @import { Blaze } from './blaze.js' */
/** @import { Palette } from './calls.js' */
/** @import { Spans, Stacks } from './stacks.js' */

/** @param {Stacks} stacks @param {Spans} spans @param {Palette} palette @param {Blaze} chart */
export function overviewStrip(stacks, spans, palette, chart) {
  const canvas = /** @type {HTMLCanvasElement} */ (el('canvas'));
  const lens = el('i.lens');
  const strip = set(el('div.overview', canvas, lens), { 'aria-hidden': true });

  function draw() {
    const { pen, width, height } = penOf(canvas);
    const tops = Array.from({ length: width }, (_, x) => spans.nodes[spans.sampleAt(((x + 0.5) * spans.endUs) / width)] ?? 0);
    const deepest = Math.max(...tops.map((node) => stacks.depth[node]), 1);
    tops.forEach((node, x) => {
      const bar = Math.sqrt(stacks.depth[node] / deepest) * (height - 2);
      pen.fillStyle = palette.colour(stacks.callOf(node));
      pen.fillRect(x, height - bar, 1, bar);
    });
  }
  new ResizeObserver(draw).observe(canvas);

  /** @param {PointerEvent} event */
  const timeAt = ({ clientX }) => Math.min(Math.max((clientX - canvas.getBoundingClientRect().left) / canvas.clientWidth, 0), 1) * spans.endUs;
  /** @type {((us: number) => void) | null} */
  let dragTo = null;
  strip.addEventListener('pointerdown', (event) => {
    const [start, { from, to }] = [timeAt(event), chart.window()];
    const slide = (/** @type {number} */ us) => chart.show(from + us - start, to + us - start);
    const mark = (/** @type {number} */ us) => Math.abs(us - start) > spans.endUs / 500 && chart.show(Math.min(us, start), Math.max(us, start));
    dragTo = event.target === lens && to - from < spans.endUs ? slide : mark;
    if (dragTo === mark) chart.show(start - (to - from) / 2, start + (to - from) / 2);
    strip.setPointerCapture(event.pointerId);
  });
  strip.addEventListener('pointermove', (event) => dragTo?.(timeAt(event)));
  strip.addEventListener('lostpointercapture', () => (dragTo = null));

  /** @param {number} from @param {number} to */
  function moved(from, to) {
    place(lens, { from: 0, to: spans.endUs, step: 0 }, from, to).classList.toggle('whole', to - from >= spans.endUs);
  }
  return { element: strip, moved };
}
