/* exported meter */

/**
 * The probe's part that notes frames, long tasks, interactions and the page's measures during a phase.
 *
 * @param {import('./kit.js').Kit} kit
 */
function meter({ frame, rest, root, describe }) {
  /** @typedef {PerformanceEventTiming & {interactionId: number}} Timing */
  /** @typedef {{startTime: number, duration: number, forcedStyleAndLayoutDuration: number}} Script */
  const MEASURE_NAMES_MAX = 100;
  const NAME_LENGTH_MAX = 100;

  const blank = () => ({
    start: performance.now(),
    end: Infinity,
    durationMs: 0,
    gaps: /** @type {number[]} */ ([]),
    longTasks: /** @type {number[]} */ ([]),
    interactions: /** @type {Map<number, {ms: number, work: number, event: string, element: string}>} */ (new Map()),
    measures: /** @type {Map<string, {name: string, count: number, ms: number}>} */ (new Map()),
    inputs: 0,
    longFrameScriptMs: 0,
  });
  let phase = blank();
  let request = 0;

  for (const type of ['pointerup', 'keyup']) {
    addEventListener(type, (event) => (phase.inputs += Number(event.isTrusted)), { capture: true, passive: true });
  }

  /**
   * An interaction lasts as long as its longest event, and is named after the one whose handlers took longest.
   *
   * @param {Timing} entry
   */
  function onEvent({ interactionId, startTime, duration, name, target, processingStart, processingEnd }) {
    if (!interactionId || startTime < phase.start) return;
    const known = phase.interactions.get(interactionId) ?? { ms: 0, work: -1, event: name, element: '' };
    const work = processingEnd - processingStart;
    if (work > known.work) Object.assign(known, { work, event: name });
    known.element ||= target instanceof Element ? describe(target) : '';
    known.ms = Math.max(known.ms, duration);
    phase.interactions.set(interactionId, known);
  }

  /** @param {PerformanceEntry} entry */
  function onMeasure(entry) {
    const name = entry.name.slice(0, NAME_LENGTH_MAX);
    const known = phase.measures.get(name) ?? { name, count: 0, ms: 0 };
    if (!known.count && phase.measures.size >= MEASURE_NAMES_MAX) return;
    phase.measures.set(name, { name, count: known.count + 1, ms: known.ms + entry.duration });
  }

  /** @param {Script} script */
  function onScript({ startTime, duration, forcedStyleAndLayoutDuration }) {
    if (startTime < phase.start || startTime >= phase.end) return;
    phase.longFrameScriptMs += duration - forcedStyleAndLayoutDuration;
  }

  /** @param {PerformanceEntry & {scripts?: Script[]}} entry */
  function onEntry(entry) {
    entry.scripts?.forEach(onScript);
    if (entry.entryType === 'event') return onEvent(/** @type {Timing} */ (entry));
    const end = entry.startTime + entry.duration;
    if (entry.entryType === 'measure' && end >= phase.start && end <= phase.end) onMeasure(entry);
    if (entry.entryType === 'longtask' && entry.startTime >= phase.start && entry.startTime < phase.end) {
      phase.longTasks.push(entry.duration);
    }
  }
  const observer = new PerformanceObserver((list) => list.getEntries().forEach(onEntry));

  async function beginPhase() {
    await frame();
    phase = blank();
    observer.observe({ type: 'longtask' });
    observer.observe({ type: 'long-animation-frame' });
    observer.observe({ type: 'measure' });
    observer.observe(/** @type {PerformanceObserverInit} */ ({ type: 'event', durationThreshold: 16 }));
    let last = NaN;
    request = requestAnimationFrame(function onFrame(time) {
      if (time > last) phase.gaps.push(time - last);
      last = time;
      request = requestAnimationFrame(onFrame);
    });
    await frame();
  }

  // What the page puts off still counts, but the idle frames of waiting for it would hide slow ones.
  async function endFrames() {
    await rest();
    cancelAnimationFrame(request);
    phase.durationMs = performance.now() - phase.start;
  }

  function endPhase() {
    phase.end = performance.now();
  }

  async function readPhase() {
    await frame();
    observer.takeRecords().forEach(onEntry);
    observer.disconnect();
    return {
      durationMs: phase.durationMs,
      gaps: phase.gaps,
      longTasks: phase.longTasks,
      inputs: phase.inputs,
      longFrameScriptMs: phase.longFrameScriptMs,
      interactions: [...phase.interactions.values()].sort((a, b) => b.ms - a.ms),
      measures: [...phase.measures.values()],
      height: root().scrollHeight,
    };
  }

  return { frame, rest: () => rest(), beginPhase, endFrames, endPhase, readPhase };
}
