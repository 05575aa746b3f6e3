// The canvas of a flame graph or chart: boxes in rows, a window on them, and the pointer and keys that move it. Only the
// rows and pixels in sight are drawn, so a frame costs the same for any profile.
import { boxName } from './calls.js';
import { el, fill, set } from './dom.js';
/** @import { Palette } from './calls.js' */
/** @import { Child } from './dom.js' */
/** @import { Span, Spans, Stacks } from './stacks.js' */

/**
 * @typedef {ReturnType<typeof blaze>} Blaze
 * @typedef {object} BlazeHooks
 * @property {(span: Span) => Child} describe
 * @property {(span: Span) => void} open a click or Enter
 * @property {() => void} back Escape
 * @property {(from: number, to: number) => void} moved
 */

const ROW_PX = 19;
const LEAST_WINDOW_US = 20;
const DRAG_PX = 4;
const OUTLINE = '#5a43e0';
const FOUND = { box: '#6a4df0', ink: '#fff', outline: '#ffb000' };
const PASSED_OVER = { box: '#7d869438', ink: '#7d8694' };

/** Sizes and clears a canvas, for drawing in CSS pixels. @param {HTMLCanvasElement} canvas */
export function penOf(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.scale(devicePixelRatio, devicePixelRatio);
  return { pen, width, height };
}

/** @param {CanvasRenderingContext2D} pen @param {string} text @param {number} room */
function fitted(pen, text, room) {
  const { width } = pen.measureText(text);
  return width <= room ? text : `${text.slice(0, Math.max(Math.floor((text.length * room) / width) - 2, 1))}…`;
}

/**
 * @param {string} label
 * @param {Stacks} stacks
 * @param {Spans} spans
 * @param {Palette} palette
 * @param {BlazeHooks} hooks
 */
export function blaze(label, stacks, spans, palette, hooks) {
  const canvas = /** @type {HTMLCanvasElement} */ (el('canvas'));
  const [sheet, tip] = [el('div', canvas), el('div.tip')];
  const pane = set(el('div.blaze', sheet), { tabindex: 0, role: 'application', 'aria-label': label });
  const details = set(el('p.chosen'), { 'aria-live': 'polite' });
  sheet.style.height = `${stacks.rows * ROW_PX}px`;
  tip.hidden = true;
  const colours = stacks.flame.frames.map(palette.colour);
  let [from, to, isDue] = [0, spans.endUs, false];
  /** @type {Span | null} */
  let chosen = null;
  /** @type {boolean[] | null} by frame */
  let found = null;

  function draw() {
    isDue = false;
    const { pen, width, height } = penOf(canvas);
    pen.font = `12px ${getComputedStyle(pane).fontFamily}`;
    const pixelOf = (/** @type {number} */ us) => Math.min(Math.max(Math.round(((us - from) * width) / (to - from)), 0), width);
    const samples = Array.from({ length: width }, (_, x) => spans.sampleAt(from + ((x + 0.5) * (to - from)) / width));
    const top = pane.scrollTop;
    for (let depth = Math.floor(top / ROW_PX); depth * ROW_PX < top + height; depth++)
      for (let x = 0, y = depth * ROW_PX - top; x < width; x++) {
        const span = spans.spanAt(samples[x], depth);
        if (!span) continue;
        const room = Math.max(pixelOf(span.to) - x, 1);
        const frame = stacks.flame.nodes.frame[span.node];
        const { box, ink } = !found ? { box: colours[frame], ink: '#10151d' } : found[frame] ? FOUND : PASSED_OVER;
        pen.fillStyle = box;
        pen.fillRect(x, y, room > 2 ? room - 1 : room, ROW_PX - 1);
        pen.fillStyle = ink;
        if (room > 28) pen.fillText(fitted(pen, boxName(stacks, span.node), room - 8), x + 4, y + 13, room - 7);
        x += room - 1;
      }
    if (!chosen || chosen.to <= from || chosen.from >= to) return;
    Object.assign(pen, { strokeStyle: found ? FOUND.outline : OUTLINE, lineWidth: 2 });
    pen.strokeRect(pixelOf(chosen.from) + 1, chosen.depth * ROW_PX - top + 1, Math.max(pixelOf(chosen.to) - pixelOf(chosen.from) - 3, 1), ROW_PX - 3);
  }

  function redraw() {
    if (!isDue) requestAnimationFrame(draw);
    isDue = true;
  }

  /** @param {number} start @param {number} end */
  function show(start, end) {
    const length = Math.min(Math.max(end - start, LEAST_WINDOW_US), spans.endUs);
    from = Math.min(Math.max(start, 0), spans.endUs - length);
    to = from + length;
    tip.hidden = true;
    hooks.moved(from, to);
    redraw();
  }
  const pan = (/** @type {number} */ windows) => show(from + windows * (to - from), to + windows * (to - from));
  const zoom = (/** @type {number} */ factor, about = (from + to) / 2) => {
    const scale = Math.max(1 / factor, LEAST_WINDOW_US / (to - from));
    show(about - (about - from) * scale, about + (to - about) * scale);
  };

  /** Describes a box, and brings it into sight with room for its callees. @param {Span | null} span */
  function choose(span) {
    if (!span) return;
    chosen = span;
    fill(details, hooks.describe(span));
    const y = span.depth * ROW_PX;
    pane.scrollTop = Math.min(Math.max(pane.scrollTop, y - pane.clientHeight / 2), y);
    if (span.to <= from || span.from >= to) pan(((span.from + span.to) / 2 - (from + to) / 2) / (to - from));
    redraw();
  }

  /** @param {MouseEvent} event */
  const timeAt = ({ clientX }) => from + ((clientX - canvas.getBoundingClientRect().left) * (to - from)) / canvas.clientWidth;
  /** @param {MouseEvent} event */
  const spanUnder = (event) => spans.spanAt(spans.sampleAt(timeAt(event)), Math.floor((event.clientY - sheet.getBoundingClientRect().top) / ROW_PX));

  /** @param {PointerEvent} event */
  function hover(event) {
    const span = event.pointerType === 'touch' ? null : spanUnder(event);
    tip.hidden = !span;
    canvas.style.cursor = span ? 'pointer' : '';
    if (!span) return;
    fill(tip, hooks.describe(span));
    const below = event.clientY + 18;
    tip.style.left = `${Math.max(Math.min(event.clientX + 12, document.documentElement.clientWidth - tip.offsetWidth - 8), 0)}px`;
    tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : event.clientY - tip.offsetHeight - 10}px`;
  }

  /** @type {{x: number, hasMoved: boolean} | null} */
  let drag = null;
  canvas.addEventListener('pointerdown', (event) => {
    if (event.button) return;
    drag = { x: event.clientX, hasMoved: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener('pointermove', (event) => {
    if (!drag || (!drag.hasMoved && Math.abs(event.clientX - drag.x) < DRAG_PX)) return hover(event);
    pan((drag.x - event.clientX) / canvas.clientWidth);
    drag = { x: event.clientX, hasMoved: true };
  });
  canvas.addEventListener('pointerup', (event) => {
    const span = drag && !drag.hasMoved && spanUnder(event);
    if (span) hooks.open(span);
  });
  canvas.addEventListener('lostpointercapture', () => (drag = null));
  canvas.addEventListener('pointerleave', () => (tip.hidden = true));
  canvas.addEventListener('wheel', (event) => {
    if (event.ctrlKey || event.metaKey) zoom(2 ** Math.min(Math.max(-event.deltaY / 100, -1), 1), timeAt(event));
    else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan((event.deltaX || event.deltaY) / canvas.clientWidth);
    else return;
    event.preventDefault();
  }, { passive: false });

  pane.addEventListener('keydown', (event) => {
    const at = chosen ?? spans.spanAt(0, 0);
    if (!at || event.ctrlKey || event.metaKey || event.altKey) return;
    const middle = (Math.max(at.from, from) + Math.min(at.to, to)) / 2;
    const about = middle > from && middle < to ? middle : undefined;
    const acts = {
      ArrowUp: () => choose(spans.spanAt(at.first, at.depth - 1)),
      ArrowDown: () => choose(spans.seek(at.depth + 1, Math.min(Math.max(spans.sampleAt(from), at.first), at.last), at.last + 1)),
      ArrowLeft: () => (event.shiftKey ? pan(-0.25) : choose(spans.seek(at.depth, at.first - 1, -1))),
      ArrowRight: () => (event.shiftKey ? pan(0.25) : choose(spans.seek(at.depth, at.last + 1, spans.count))),
      Enter: () => hooks.open(at),
      Escape: hooks.back,
      '+': () => zoom(2, about),
      '=': () => zoom(2, about),
      '-': () => zoom(0.5, about),
    };
    const act = new Map(Object.entries(acts)).get(event.key);
    if (act) event.preventDefault();
    act?.();
  });
  pane.addEventListener('scroll', () => {
    tip.hidden = true;
    redraw();
  });
  new ResizeObserver(redraw).observe(canvas);

  /** @param {boolean[] | null} frames */
  function highlight(frames) {
    found = frames;
    redraw();
  }
  return { element: el('div', pane, tip), details, show, zoom, choose, highlight, focus: () => pane.focus(), window: () => ({ from, to }) };
}
