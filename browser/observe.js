/* exported observe */

/**
 * Watches one document from a world that the page cannot see, and keeps the measurements until `repriseReport` is
 * called.
 *
 * @param {string | null} ignored a CSS selector for what is not the LCP
 */
function observe(ignored) {
  /**
   * @typedef {PerformanceEntry & {element: Element | null, url: string, size: number}} Paint
   * @typedef {PerformanceEntry & {value: number, hadRecentInput: boolean}} Shift
   * @typedef {PerformanceEntry & {renderBlockingStatus?: string}} Resource
   * @typedef {{repriseReport: () => Promise<object>, repriseLcp: () => object | null, repriseOnPaint?: Function}} Bridge
   */
  if (window !== window.top) return;

  const SPANS_MAX = 10000;
  const IDLE_WITHIN_MS = 200;
  const SHIFT_GAP_MS = 1000;
  const SHIFT_WINDOW_MS = 5000;

  const bridge = /** @type {Bridge} */ (/** @type {unknown} */ (globalThis));

  /** @type {{start: number, size: number, url: string | null, element: string | null} | null} */
  let lcp = null;
  /** @type {{element: Element | null, url: string, text: string, size: number} | null} */
  let painted = null;
  let lastPaintIgnored = false;
  let hidden = document.hidden;
  /** @type {PerformanceEntry | null} */
  let lastTask = null;
  let cls = 0;
  let shifts = { first: -Infinity, last: -Infinity, sum: 0 };
  /** @type {PerformanceEntry[]} */
  const longTasks = [];
  /** @type {PerformanceEntry[]} */
  const userTiming = [];

  /** @param {Element} element */
  function describe(element) {
    const id = element.getAttribute('id');
    const classes = [...element.classList].slice(0, 2).map((name) => `.${name}`);
    return (element.localName + (id ? `#${id}` : classes.join(''))).slice(0, 120);
  }

  /**
   * Chrome names no element if it is already gone, as a splash screen may be, or if it is in a shadow tree.
   *
   * @param {Element | null} element
   */
  function isIgnored(element) {
    if (!ignored) return false;
    if (element) return element.closest(ignored) !== null;
    return ![...document.querySelectorAll('*')].some((host) => host.shadowRoot && !host.closest(ignored));
  }

  /** @param {PerformanceEntry} entry */
  function onPaint(entry) {
    const { element, startTime, size, url } = /** @type {Paint} */ (entry);
    lastPaintIgnored = isIgnored(element);
    if (lastPaintIgnored) return;
    const address = /^https?:/.test(url) ? url : null;
    lcp = { start: startTime, size, url: address, element: element && describe(element) };
    painted = { element, url, text: url ? '' : (element?.textContent ?? ''), size };
    if (element) bridge.repriseOnPaint?.(element);
  }

  /**
   * What differs between `element` and what was painted. Chrome cuts the URL of a data: image short.
   *
   * @param {Element} element
   * @param {{url: string, text: string}} then
   */
  function findChange(element, { url, text }) {
    const words = (/** @type {string | null} */ all) => all?.replace(/\s+/g, ' ').trim();
    if (!url) return words(element.textContent) === words(text) ? null : 'text';
    const shown = element instanceof HTMLImageElement && element.currentSrc;
    if (shown && shown.startsWith(url)) return null;
    if (!shown && !(element instanceof HTMLElement && element.localName !== 'video')) return null;
    const backgrounds = [null, '::before', '::after'].map((part) => getComputedStyle(element, part).backgroundImage);
    if (backgrounds.join().replace(/\\(.)/g, '$1').includes(url)) return null;
    return shown ? 'image' : 'background';
  }

  // A swap of the same size makes no new entry, so only the settled page shows that a placeholder was timed.
  function settleLcp() {
    observer.takeRecords().forEach(handle);
    if (!painted) return null;
    const then = painted;
    const { element } = then;
    if (element?.isConnected) return { ...then, settled: element, replaced: findChange(element, then) };
    // Chrome names no element in a shadow tree. A framework may put an equal element in the place of the first.
    const all = [...document.querySelectorAll(element?.localName ?? '*')];
    if (!element) return { ...then, replaced: all.some((host) => host.shadowRoot) ? null : 'removed' };
    const settled = all.find((twin) => !findChange(twin, then));
    return { ...then, settled, replaced: settled ? null : 'removed' };
  }

  /** @param {PerformanceEntry} entry */
  function onShift(entry) {
    const { startTime, value, hadRecentInput } = /** @type {Shift} */ (entry);
    if (hadRecentInput) return;
    if (startTime - shifts.last > SHIFT_GAP_MS || startTime - shifts.first > SHIFT_WINDOW_MS) {
      shifts = { first: startTime, last: startTime, sum: 0 };
    }
    shifts.last = startTime;
    shifts.sum += value;
    cls = Math.max(cls, shifts.sum);
  }

  /** @param {PerformanceEntry} entry */
  function onLongTask(entry) {
    if (longTasks.length < SPANS_MAX) longTasks.push(entry);
    lastTask = entry;
  }

  /** @param {PerformanceEntry} entry */
  function onUserTiming(entry) {
    if (userTiming.length < SPANS_MAX) userTiming.push(entry);
  }

  /** @type {Record<string, (entry: PerformanceEntry) => void>} */
  const handlers = {
    'largest-contentful-paint': onPaint,
    'layout-shift': onShift,
    longtask: onLongTask,
    mark: onUserTiming,
    measure: onUserTiming,
  };
  const handle = (/** @type {PerformanceEntry} */ entry) => handlers[entry.entryType](entry);
  const observer = new PerformanceObserver((list) => list.getEntries().forEach(handle));
  observer.observe({ entryTypes: Object.keys(handlers) });
  document.addEventListener('visibilitychange', () => (hidden ||= document.hidden));

  function countStorageKeys() {
    try {
      return localStorage.length;
    } catch {
      return 0; // a sandboxed document has no storage
    }
  }

  // One that the profile already has never starts, as it is bypassed, so only the page can tell of it.
  async function findServiceWorker() {
    try {
      return (await navigator.serviceWorker.getRegistration()) !== undefined;
    } catch {
      return false; // an insecure or sandboxed document has none
    }
  }

  /** @param {PerformanceEntry} entry */
  const toSpan = ({ name, startTime, duration }) => ({ name: name.slice(0, 200), start: startTime, duration });

  /** @param {string} status */
  function resourcesThatAre(status) {
    const resources = /** @type {Resource[]} */ (performance.getEntriesByType('resource').slice(0, SPANS_MAX));
    return resources.filter((entry) => entry.renderBlockingStatus === status).map((entry) => entry.name.split('#')[0]);
  }

  bridge.repriseLcp = settleLcp;
  bridge.repriseReport = async () => {
    // Work that is cut into short tasks makes no long one, but leaves no idle moment either. In some pages the headless
    // shell counts no moment as idle until it has drawn another frame.
    requestAnimationFrame(() => {});
    /** @type {IdleDeadline} */
    const idle = await new Promise((resolve) => requestIdleCallback(resolve, { timeout: IDLE_WITHIN_MS }));
    const hasServiceWorker = await findServiceWorker();
    observer.takeRecords().forEach(handle);
    const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType('navigation'));
    const { connection } = /** @type {{connection?: {effectiveType: string}}} */ (/** @type {unknown} */ (navigator));
    return {
      busy: idle.didTimeout,
      hidden,
      url: location.href,
      now: performance.now(),
      lastTask: lastTask && toSpan(lastTask),
      ttfb: navigation?.responseStart,
      load: navigation?.loadEventStart || null,
      fcp: performance.getEntriesByName('first-contentful-paint', 'paint')[0]?.startTime,
      lcp,
      lcpReplaced: settleLcp()?.replaced,
      lastPaintIgnored,
      cls,
      longTasks: longTasks.map(toSpan),
      userTiming: userTiming.map(toSpan),
      blocking: resourcesThatAre('blocking'),
      nonBlocking: resourcesThatAre('non-blocking'),
      rating: connection?.effectiveType,
      storageKeys: countStorageKeys(),
      hasServiceWorker,
      timeOrigin: performance.timeOrigin,
      timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
      languages: navigator.languages.join(),
    };
  };
}
