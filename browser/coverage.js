/* exported holdFrames */

/**
 * Stops a document at the end of a frame, when all of its scripts for that frame have run and nothing is painted yet.
 * It runs in a world that the page cannot see. The other end is coverage.c.
 */
function holdFrames() {
  /** @typedef {PerformanceEntry & {paintTime?: number}} Paint */
  if (window !== window.top) return;

  // Resize callbacks are a frame's last scripts. They run in rounds, each for elements deeper than those of the round
  // before, so ours watch a chain that is in no document and deeper than any page.
  const DEPTH = 300;
  const ROUNDS = 8;
  const chain = [document.createElement('div')];
  while (chain.length < DEPTH) chain.push(chain[chain.length - 1].appendChild(document.createElement('div')));

  /** @type {ResizeObserver | undefined} */
  let observer;
  let request = 0;

  function repriseHold() {
    debugger; // eslint-disable-line no-debugger
  }

  /** @param {number} depth */
  function watch(depth) {
    observer?.disconnect();
    if (depth === DEPTH) {
      cancelAnimationFrame(request);
      repriseHold();
      return;
    }
    // A new one is called after all that the page has.
    observer = new ResizeObserver(() => watch(depth + 1));
    observer.observe(chain[depth]);
  }

  // This frame, if one is under way, else the next. Chrome drops a resize callback that falls due while the page is
  // paused, but keeps an animation callback.
  function repriseArm() {
    watch(DEPTH - ROUNDS);
    cancelAnimationFrame(request);
    request = requestAnimationFrame(() => watch(DEPTH - ROUNDS));
  }

  /**
   * @param {CSSStyleSheet | null} sheet
   * @param {boolean} isOff
   * @returns {string[]} the URLs of it and its imports that are for other media, or switched off
   */
  function findIdleSheets(sheet, isOff) {
    if (!sheet) return [];
    const media = sheet.media.mediaText;
    const off = isOff || sheet.disabled || (media !== '' && !matchMedia(media).matches);
    const own = off && sheet.href ? [sheet.href] : [];
    try {
      const imports = [...sheet.cssRules].filter((rule) => rule instanceof CSSImportRule);
      return own.concat(imports.flatMap((rule) => findIdleSheets(rule.styleSheet, off)));
    } catch {
      return own; // another origin's rules cannot be read
    }
  }

  function repriseFacts() {
    const paints = new PerformanceObserver(() => {});
    paints.observe({ type: 'largest-contentful-paint', buffered: true });
    /** @param {Paint} entry */
    const describe = ({ startTime, paintTime }) => ({ shown: startTime, painted: paintTime });
    return {
      fcp: performance.getEntriesByName('first-contentful-paint', 'paint').map(describe)[0],
      lcps: paints.takeRecords().map(describe),
      idleSheets: [...document.styleSheets].flatMap((sheet) => findIdleSheets(sheet, false)),
    };
  }

  Object.assign(globalThis, { repriseArm, repriseFacts });
  repriseArm();
}
