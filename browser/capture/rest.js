/* exported bringToRest */

/**
 * Brings a document to rest, a step at a time, so that the caller can watch the network in between. It runs in the
 * page's own world, ahead of its scripts, as only there can it know what the page is waiting for.
 *
 * @param {any} clock of clock.js
 * @param {any} motion of motion.js
 */
function bringToRest(clock, motion) {
  'use strict';
  /**
   * @typedef {{left: number, top: number, right: number, bottom: number}} Edges
   * @typedef {{count: number, first: number, last: number, path?: Edges}} Changes
   */
  const QUIET_MS = 50;
  const BLANK_QUIET_MS = 400;
  const STRIDE_MS = 100;
  const PATIENCE_MS = 2000;
  const ANSWER_MS = 1000;
  const RESTLESS_CHANGES = 5;
  const GRACE_MS = 1500;
  const PAUSE_MS = 600;
  const TRACKED_MAX = 200;
  const KEY = Symbol.for('reprise.rest');

  const realm = /** @type {any} */ (globalThis);
  const { then } = Promise.prototype;
  /** @type {Map<Element, Changes>} */
  const changes = new Map();
  /** @type {Map<object, number>} until when each is awaited */
  const jobs = new Map();
  let changedAt = 0;
  /** @type {{until: number, realUntil: number} | null} */
  let grace = null;
  let frozenAt = 0;
  let hurrying = false;
  let leapAfter = false;

  /** @param {MutationRecord} record */
  function isIdle({ type, target, oldValue, attributeName, addedNodes, removedNodes }) {
    if (type === 'attributes') return /** @type {Element} */ (target).getAttribute(`${attributeName}`) === oldValue;
    if (type === 'characterData') return target.nodeValue === oldValue;
    return addedNodes.length === 1 && removedNodes.length === 1 && addedNodes[0].isEqualNode(removedNodes[0]);
  }

  const observer = new MutationObserver((records) => {
    const now = clock.now();
    const targets = records.filter((record) => !isIdle(record)).map(({ target }) => target);
    for (const node of new Set(targets)) {
      const element = node instanceof Element ? node : (node.parentElement ?? /** @type {ShadowRoot} */ (node).host);
      let seen = changes.get(element);
      if (!seen || now - seen.last > PAUSE_MS) seen = { count: 0, first: now, last: now };
      seen.count++;
      seen.last = now;
      if (element) changes.set(element, seen);
      if (seen.count < RESTLESS_CHANGES || now - seen.first < clock.HORIZON_MS / 2) changedAt = clock.realNow();
    }
  });

  /** @param {Document | ShadowRoot} root */
  function watch(root) {
    observer.observe(root, { subtree: true, childList: true, attributeOldValue: true, characterDataOldValue: true });
    motion.add(root);
  }

  /**
   * @param {any} owner
   * @param {string[]} names
   * @param {(result: any, self: any) => void} note
   */
  function after(owner, names, note) {
    for (const name of names.filter((one) => owner?.[one])) {
      owner[name] = new Proxy(owner[name], {
        apply(real, self, args) {
          const result = Reflect.apply(real, self, args);
          return note(result, self) ?? result;
        },
      });
    }
  }

  /**
   * @param {EventTarget} target
   * @param {string[]} events
   */
  function awaitEvent(target, events, ms = PATIENCE_MS) {
    jobs.set(target, clock.realNow() + ms);
    for (const event of events) target.addEventListener(event, () => finish(target), { once: true });
  }

  /** @param {Promise<unknown>} promise */
  function awaitPromise(promise) {
    jobs.set(promise, clock.realNow() + PATIENCE_MS);
    // The page gets the derived promise, so that a rejection that it does not handle is still reported.
    return then.call(promise, (value) => (finish(promise), value), (reason) => {
      finish(promise);
      throw reason;
    });
  }

  /** @param {object} job */
  function finish(job) {
    if (jobs.delete(job)) changedAt = clock.realNow();
  }

  // Work that goes on outside the page's thread, with no request to show for it.
  function watchJobs() {
    after(WebAssembly, ['compile', 'instantiate', 'compileStreaming', 'instantiateStreaming'], awaitPromise);
    after(realm.CacheStorage?.prototype, ['open', 'match'], awaitPromise);
    after(realm.Cache?.prototype, ['match'], awaitPromise);
    after(realm.Scheduler?.prototype, ['postTask'], awaitPromise);
    after(HTMLImageElement.prototype, ['decode'], awaitPromise);
    after(IDBFactory.prototype, ['open'], (request) => awaitEvent(request, ['success', 'error']));
    after(IDBDatabase.prototype, ['transaction'], (transaction) => awaitEvent(transaction, ['complete', 'abort']));
    after(Worker.prototype, ['postMessage'], (_, worker) => awaitEvent(worker, ['message', 'error'], ANSWER_MS));
  }

  // One picture must hold every section, so once the scrolling begins, none is told that it has left the view.
  function keepInView() {
    /** @type {(element: any) => number} */
    const placeOf = (element) => (element ? element.offsetTop + placeOf(element.offsetParent) : 0);
    realm.IntersectionObserver = new Proxy(IntersectionObserver, {
      construct(real, [callback, ...others], newTarget) {
        /** @type {WeakMap<Element, number>} */
        const places = new WeakMap();
        // The mark at the end of a feed is pushed out of view, and must hear of that.
        const isNews = (/** @type {IntersectionObserverEntry} */ { target, isIntersecting }) => {
          if (isIntersecting) places.set(target, placeOf(target));
          return isIntersecting || !frozenAt || places.get(target) !== placeOf(target);
        };
        /** @type {IntersectionObserverCallback} */
        const filtered = (entries, self) => {
          const news = entries.filter(isNews);
          if (news.length) callback.call(self, news, self);
        };
        return Reflect.construct(real, [typeof callback === 'function' ? filtered : callback, ...others], newTarget);
      },
    });
  }

  /** The elements that have changed time and again, up to now. */
  function restless() {
    const now = clock.now();
    for (const [element, { last }] of changes) if (now - last > PAUSE_MS) changes.delete(element);
    return [...changes].filter(([element, { count }]) => count >= RESTLESS_CHANGES && element.isConnected);
  }

  /**
   * @param {Element} element
   * @param {Edges} [path] where it has been
   */
  function extend(element, path) {
    const { left, top, right, bottom, width } = element.getBoundingClientRect();
    if (!width) return path;
    return {
      left: Math.min(left + scrollX, path?.left ?? Infinity),
      top: Math.min(top + scrollY, path?.top ?? Infinity),
      right: Math.max(right + scrollX, path?.right ?? 0),
      bottom: Math.max(bottom + scrollY, path?.bottom ?? 0),
    };
  }

  /** @param {number} end */
  async function hurry(end) {
    await clock.skipTo(end);
    for (const [element, seen] of restless().slice(0, TRACKED_MAX)) seen.path = extend(element, seen.path);
    hurrying = true;
    return 'its timers keep running';
  }

  /** The canvases that are drawn anew, and not alike, from one moment to the next. */
  async function findMovingCanvases() {
    const canvases = /** @type {HTMLCanvasElement[]} */ (motion.all('canvas')).slice(0, TRACKED_MAX);
    if (!canvases.length || !clock.spins()) return [];
    /** @param {HTMLCanvasElement} canvas */
    const read = (canvas) => {
      try {
        const copy = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(96, 96).getContext('2d'));
        copy.imageSmoothingQuality = 'high';
        copy.drawImage(canvas, 0, 0, 96, 96);
        return copy.getImageData(0, 0, 96, 96).data.join();
      } catch {
        return ''; // it is empty, or holds another origin's picture
      }
    };
    // WebGL's picture can be read only in the frame that draws it.
    const sample = () => new Promise((resolve) => clock.inFrame(() => resolve(canvases.map(read))));
    const before = await sample();
    await clock.skipTo(clock.now() + PAUSE_MS);
    const later = await sample();
    return canvases.filter((_, i) => before[i] !== later[i]);
  }

  /** The frames of this origin that are shown, each with its own copy of this script. */
  function frames() {
    return /** @type {HTMLIFrameElement[]} */ (motion.all('iframe'))
      .filter((frame) => frame.clientWidth > 1 && frame.clientHeight > 1 && frame.contentDocument?.body?.firstChild)
      .map((frame) => ({ frame, rest: /** @type {any} */ (frame.contentWindow).Math[KEY] }))
      .filter(({ rest }) => rest);
  }

  /**
   * A frame that is removed, or goes to another page, never answers.
   *
   * @template T
   * @param {Promise<T>} answer
   * @param {T} otherwise
   * @returns {Promise<T>}
   */
  const inTime = (answer, otherwise) => Promise.race([answer, clock.sleep(ANSWER_MS).then(() => otherwise)]);

  const own = {
    /**
     * Says what the document is still doing, or '' if it is at rest.
     *
     * @param {{networkQuietMs: number, brief: boolean, impatient: boolean}} how `brief` needs no quiet window at the
     *   end, and `impatient` no longer waits for changes, nor for a timer like one that has run
     */
    async step({ networkQuietMs, brief, impatient }) {
      const quietMs = Math.min(networkQuietMs, impatient ? Infinity : clock.realNow() - changedAt);
      const wasHurrying = hurrying;
      const mayLeap = leapAfter;
      hurrying = leapAfter = false;
      /** @param {string} reason */
      const wait = async (reason) => (await clock.frame(), reason);
      if (!wasHurrying) {
        for (const { shadowRoot } of motion.all('*')) if (shadowRoot && !motion.roots.has(shadowRoot)) watch(shadowRoot);
        if (motion.endAnimations() && !impatient) return wait('it keeps starting animations');
      }
      if (document.readyState === 'loading') return wait('its document has not ended');
      if (document.readyState !== 'complete' && !impatient) return wait('its load event has not fired');
      if (document.fonts.status === 'loading') return wait('a font is still loading');
      for (const [job, until] of jobs) if (clock.realNow() > until) jobs.delete(job);
      if (jobs.size && !impatient) return wait('it is waiting for a worker or for storage');

      const painted = performance.getEntriesByName('first-contentful-paint').length > 0;
      const isQuiet = quietMs >= (painted || brief ? QUIET_MS : BLANK_QUIET_MS);
      const changedBefore = changedAt;
      const isStill = async () => isQuiet && (impatient || ((await clock.isIdle()) && changedAt === changedBefore));
      const task = clock.awaited(impatient);
      const now = clock.now();
      if (task) {
        // What was drawn last must be seen before the clock leaps, or a placeholder would never be painted.
        const goesOn = (painted || wasHurrying) && task.age > Math.max(task.delay, QUIET_MS);
        if (goesOn) return hurry(Math.max(task.due, now + STRIDE_MS));
        // A request may have begun while we were waiting, and only the caller knows.
        if (mayLeap && isQuiet) return hurry(task.due);
        leapAfter = await isStill();
        return leapAfter ? 'its timers keep running' : wait('its timers keep running');
      }
      // A page may hide itself until a script comes or a timer gives up on it.
      if (!painted && isQuiet && !impatient && window === top && clock.admitLate()) return 'its timers keep running';
      // A loop that never ends may drive an animation that does.
      const isYoung = (/** @type {[Element, Changes]} */ [, { first }]) => now - first < clock.HORIZON_MS;
      if (!impatient && clock.spins() && restless().some(isYoung)) return hurry(now + STRIDE_MS);
      // Or one that has yet to begin.
      if (!impatient && !brief && clock.spins()) {
        grace ??= { until: now + GRACE_MS, realUntil: clock.realNow() + GRACE_MS / 3 };
        if (now < grace.until && clock.realNow() < grace.realUntil) return hurry(now + STRIDE_MS);
      }
      if (wasHurrying && motion.endAnimations() && !impatient) return wait('it keeps starting animations');
      if (motion.stopMedia() && !impatient) return wait('a video is still loading');
      return brief || ((await isStill()) && !clock.awaited(true)) ? '' : wait('it keeps changing');
    },

    /** Stops everything, and gives the boxes of what would not have stopped by itself. */
    async freeze() {
      const canvases = await findMovingCanvases();
      const endless = restless().filter(([element, { first, last }]) =>
        last - first > clock.HORIZON_MS / 2 && element !== document.body && element !== document.documentElement);
      clock.stop(true);
      frozenAt = clock.now();
      changes.clear();
      for (const [element, seen] of endless) changes.set(element, seen);
      motion.endAnimations();
      motion.stopMedia();
      const others = [...canvases, ...motion.all('marquee, progress:indeterminate')];
      return [...endless.map(([element, { path }]) => extend(element, path)), ...others.map((one) => extend(one))]
        .filter((edges) => edges !== undefined)
        .map(({ left, top, right, bottom }) => [left, top, right - left, bottom - top]);
    },
  };

  const api = {
    /** @param {Parameters<typeof own.step>[0]} how */
    async step(how) {
      const inner = frames().map(({ rest }) => inTime(rest.step(how), how.impatient ? '' : 'a frame is busy'));
      const doing = (await Promise.all([own.step(how), ...inner])).find(Boolean) ?? '';
      if (!doing && window === top) clock.endChains();
      return doing;
    },

    async freeze() {
      const inner = frames().map(async ({ frame, rest }) => {
        const { left, top } = frame.getBoundingClientRect();
        const boxes = await inTime(rest.freeze(), /** @type {number[][]} */ ([]));
        return boxes.map(([x, y, ...size]) => [x + left + frame.clientLeft + scrollX, y + top + frame.clientTop + scrollY, ...size]);
      });
      return (await Promise.all([own.freeze(), ...inner])).flat();
    },

    thaw() {
      grace = null;
      clock.stop(false);
      for (const { rest } of frames()) rest.thaw();
    },

    /** Lets the late timers in, and says whether there was one. What has changed with each scroll is not restless. */
    endTour() {
      for (const [element, { first }] of changes) if (first > frozenAt) changes.delete(element);
      return clock.admitLate();
    },
  };

  watch(document);
  after(Element.prototype, ['attachShadow'], watch);
  watchJobs();
  keepInView();
  // Nobody steps a frame of another origin, so it ends its own animations.
  if (window !== top) {
    for (const event of ['load', 'transitionrun']) addEventListener(event, () => motion.endAnimations(), true);
    addEventListener('load', () => motion.stopMedia());
  }
  Object.defineProperty(Math, KEY, { value: api });
}
