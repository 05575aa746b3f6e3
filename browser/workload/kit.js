/* exported kit */

/** @typedef {ReturnType<typeof kit>} Kit */

/**
 * What the probe's parts share: finding elements, and waiting for frames. A part throws when the page has skipped
 * work, and the message is the cause.
 */
function kit() {
  const POLL_MS = 40;
  const QUIET_MS = 100;
  const QUIET_FRAMES = 3;
  const REST_MAX_MS = 3000;
  const WALK_SHARE = 0.02; // of the page's time
  const HIDDEN = 'the page was hidden, as when it opens another tab, so it draws no frames';

  const { scheduler } = /** @type {{scheduler: {postTask: (task: () => void, options: object) => void}}} */ (
    /** @type {unknown} */ (globalThis)
  );
  let walked = { roots: /** @type {ParentNode[]} */ ([]), freshUntil: 0 };

  /** @param {number} ms */
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

  /**
   * Resolves just after the next frame, when layout is done and reading it costs the page nothing.
   *
   * @returns {Promise<void>}
   */
  function frame() {
    return new Promise((resolve, reject) => {
      const giveUp = () => reject(new Error(HIDDEN));
      if (document.hidden) return giveUp();
      document.addEventListener('visibilitychange', giveUp);
      requestAnimationFrame(() => {
        document.removeEventListener('visibilitychange', giveUp);
        scheduler.postTask(resolve, { priority: 'user-blocking' });
      });
    });
  }

  /**
   * Repeats `look` until it returns no string, which is what is still wrong. One look always begins after the time is
   * up, so a page that was busy all along gets its turn.
   *
   * @template T
   * @param {number} timeoutMs
   * @param {() => T | string | Promise<T | string>} look
   * @returns {Promise<T>}
   */
  async function until(timeoutMs, look) {
    walked.freshUntil = 0;
    for (const end = performance.now() + timeoutMs; ; await sleep(POLL_MS)) {
      const isLast = performance.now() >= end;
      if (isLast) walked.freshUntil = 0;
      await frame();
      const found = await look();
      if (typeof found !== 'string') return found;
      if (isLast) throw new Error(timeoutMs ? `${found} (waited ${timeoutMs} ms)` : found);
    }
  }

  /**
   * Waits until nothing scrolls up or down. Something that never stops, such as a ticker, is given up on.
   *
   * @param {Element} [scroller] one that may be in a shadow tree, whose events do not reach the window
   */
  async function rest(scroller) {
    const start = performance.now();
    /** @type {Map<Element, number>} */
    const offsets = new Map(scroller ? [[scroller, scroller.scrollTop]] : []);
    const note = (/** @type {Event} */ { target }) => {
      const element = target instanceof Element ? target : root();
      if (!offsets.has(element)) offsets.set(element, NaN);
    };
    addEventListener('scroll', note, true);
    try {
      for (let moved = start, frames = 0; frames < QUIET_FRAMES || performance.now() - moved < QUIET_MS; frames++) {
        await frame();
        if (performance.now() - start > REST_MAX_MS) return;
        for (const [element, offset] of offsets) {
          if (element.scrollTop === offset) continue;
          offsets.set(element, element.scrollTop);
          [moved, frames] = [performance.now(), -1];
        }
      }
    } finally {
      removeEventListener('scroll', note, true);
    }
  }

  const root = () => document.scrollingElement ?? document.documentElement;

  // Only a walk of the whole page finds them, so while a step waits the walk is repeated only as often as is cheap.
  function shadowRoots() {
    const start = performance.now();
    if (start < walked.freshUntil) return walked.roots;
    /** @type {(Document | ShadowRoot)[]} */
    const trees = [document];
    for (const tree of trees) {
      for (const walker = document.createTreeWalker(tree, NodeFilter.SHOW_ELEMENT); walker.nextNode(); ) {
        const { shadowRoot } = /** @type {Element} */ (walker.currentNode);
        if (shadowRoot) trees.push(shadowRoot);
      }
    }
    walked = { roots: trees.slice(1), freshUntil: start + (performance.now() - start) / WALK_SHARE };
    return walked.roots;
  }

  /**
   * The matches in the document, then those in each open shadow root.
   *
   * @param {string} selector
   * @returns {Generator<Element>}
   */
  function* matches(selector) {
    try {
      yield* document.querySelectorAll(selector);
    } catch {
      throw new Error(`${selector} is not a CSS selector`);
    }
    for (const tree of shadowRoots()) if (tree.isConnected) yield* tree.querySelectorAll(selector);
  }

  /**
   * The element that has a box to show for `element`: itself, or a child if it only holds floats or has no box.
   *
   * @param {Element} element
   * @returns {Element | undefined}
   */
  function boxOf(element) {
    if (element.checkVisibility({ visibilityProperty: true })) {
      const { width, height } = element.getBoundingClientRect();
      if (width && height) return element;
      if (getComputedStyle(element).overflow !== 'visible') return undefined;
    } else if (getComputedStyle(element).display !== 'contents') {
      return undefined;
    }
    return [...(element.shadowRoot ?? element).children].find(boxOf);
  }

  /**
   * The first match that is shown, or why there is none.
   *
   * @param {string} selector
   * @param {(element: Element) => unknown} isShown
   */
  function find(selector, isShown = boxOf) {
    let fault = `nothing matches ${selector}`;
    for (const element of matches(selector)) {
      if (isShown(element)) return element;
      fault = `${selector} is hidden`;
    }
    return fault;
  }

  /**
   * `element` and what it is drawn in, from the inside out.
   *
   * @param {Element | null} element
   */
  function lineage(element) {
    const line = [];
    for (let at = element; at; ) {
      line.push(at);
      at = at.assignedSlot ?? (at.parentNode instanceof ShadowRoot ? at.parentNode.host : at.parentElement);
    }
    return line;
  }

  function focused() {
    let element = document.activeElement;
    while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
    return element;
  }

  /** @param {{x: number, y: number}} point */
  function elementAt({ x, y }) {
    let element = document.elementFromPoint(x, y);
    for (let inner; (inner = element?.shadowRoot?.elementFromPoint(x, y)) && inner !== element; ) element = inner;
    return element;
  }

  /**
   * Points on the part of `box` that is in the viewport, the middle first.
   *
   * @param {{left: number, top: number, right: number, bottom: number}} box
   * @param {number[]} shares of its width and of its height
   */
  function pointsOn(box, shares = [0.5, 0.25, 0.75, 0.04, 0.96]) {
    const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
    const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
    if (right <= left || bottom <= top) return [];
    return shares.flatMap((down) =>
      shares.map((across) => ({
        x: Math.floor(left + (right - left) * across),
        y: Math.floor(top + (bottom - top) * down),
      })),
    );
  }

  /**
   * Such as "button#save", never the page's text.
   *
   * @param {Element} element
   */
  function describe(element) {
    const id = element.getAttribute('id');
    return [element.localName, ...(id ? [`#${id}`] : [...element.classList].slice(0, 2).map((name) => `.${name}`))]
      .join('')
      .slice(0, 80);
  }

  return { frame, until, rest, root, matches, boxOf, find, lineage, elementAt, pointsOn, describe, focused };
}
