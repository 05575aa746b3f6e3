/* exported elements */

/**
 * The probe's part for steps that name an element: where to point at it, and whether it is as a step expects.
 *
 * @param {import('./kit.js').Kit} kit
 */
function elements({ frame, until, matches, boxOf, find, lineage, elementAt, pointsOn, describe }) {
  const STILL_WITHIN_MS = 1000;

  /** @type {{element: Element, selector: string, forTyping: boolean} | undefined} */
  let aimed;
  /** @type {Element | undefined} */
  let strayedTo;

  /**
   * Whether a press on `hit` is one on `element`. A placeholder that is drawn beside a field often lies over it.
   *
   * @param {Element | null} hit
   * @param {{element: Element, forTyping: boolean}} aim
   */
  function reaches(hit, { element, forTyping }) {
    const wrapper = forTyping && element.parentElement !== document.body ? element.parentElement : null;
    const fitsField = wrapper && wrapper.clientHeight < 3 * element.getBoundingClientRect().height;
    const isLabel = (/** @type {Element} */ at) => at instanceof HTMLLabelElement && at.control === element;
    return lineage(hit).some((at) => at === element || isLabel(at) || (at === wrapper && fitsField));
  }

  addEventListener(
    'pointerdown',
    (event) => {
      const hit = event.composedPath()[0];
      if (!aimed || aimed.forTyping || !event.isTrusted || !(hit instanceof Element)) return;
      const { selector } = aimed;
      // The page may have put an equal element in its place.
      if (!reaches(hit, aimed) && !lineage(hit).some((at) => at.matches(selector))) strayedTo = hit;
    },
    { capture: true, passive: true },
  );

  /** @param {Element} element */
  function placeOf(element) {
    const { x, y, width, height } = element.getBoundingClientRect();
    return [x, y, width, height].map(Math.round).join();
  }

  /**
   * A point at which the pointer is on the element, which is scrolled into view if need be. With `mayBeCovered`, one
   * where it is covered is returned at once, and marked.
   *
   * @param {{selector: string, timeoutMs: number, toPress: boolean, forTyping: boolean, mayBeCovered?: boolean}} step
   */
  async function locate({ selector, timeoutMs, toPress, forTyping, mayBeCovered }) {
    /** @type {number | undefined} */
    let firstSeen;
    return until(timeoutMs, async () => {
      const element = find(selector);
      if (typeof element === 'string') return element;
      if (toPress && (element.matches(':disabled') || element.closest('[aria-disabled=true]'))) {
        return `${selector} is disabled`;
      }
      const aim = { element, selector, forTyping };
      const box = boxOf(element) ?? element;
      const points = () => [...box.getClientRects()].slice(0, 4).flatMap((rect) => pointsOn(rect));
      const freePoint = () => points().find((point) => reaches(elementAt(point), aim));
      if (!freePoint()) box.scrollIntoView({ block: 'center', inline: 'nearest', behavior: 'instant' });

      // What slides in is left to arrive; what moves for ever is taken where it is.
      firstSeen ??= performance.now();
      for (let before; before !== placeOf(box) && performance.now() - firstSeen < STILL_WITHIN_MS; await frame()) {
        before = placeOf(box);
      }
      const point = freePoint();
      if (point) {
        [aimed, strayedTo] = [aim, undefined];
        return point;
      }
      const cover = points().map(elementAt)[0];
      if (!cover) return `${selector} is outside the viewport, and scrolling does not bring it in`;
      if (mayBeCovered) return { ...points()[0], isCovered: true };
      return lineage(element).includes(cover)
        ? `${selector} is clipped, inert or takes no pointer events`
        : `${selector} is covered by ${describe(cover)}`;
    });
  }

  function checkPress() {
    if (aimed && strayedTo) {
      throw new Error(`the click went to ${describe(strayedTo)}, as ${aimed.selector} had moved or been covered`);
    }
  }

  /**
   * What is faded out counts as gone. Outside the viewport it may only be waiting to be scrolled to.
   *
   * @param {Element} element
   */
  function isSeen(element) {
    const box = boxOf(element);
    return box && (box.checkVisibility({ opacityProperty: true }) || !pointsOn(box.getBoundingClientRect()).length);
  }

  /** @param {{selector: string, timeoutMs: number, gone: boolean}} step */
  async function wait({ selector, timeoutMs, gone }) {
    await until(timeoutMs, () => {
      const found = find(selector, isSeen);
      if (!gone) return found;
      return typeof found === 'string' ? null : `${selector} is still shown`;
    });
  }

  /** @param {Element} element */
  function textOf(element) {
    if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return element.value;
    return `${element.shadowRoot?.textContent ?? ''}${element.textContent}`;
  }

  /** @param {{selector: string, timeoutMs: number, text: string | null, count: number}} step */
  async function assert({ selector, timeoutMs, text, count }) {
    const squeeze = (/** @type {string} */ words) => words.replace(/\s+/g, ' ');
    await until(timeoutMs, () => {
      const found = count < 0 ? count : [...matches(selector)].length;
      if (found !== count) return `${selector} matches ${found}, not ${count}`;
      let fault = count ? `nothing matches ${selector}` : null;
      for (const element of matches(selector)) {
        if (text === null || squeeze(textOf(element)).includes(squeeze(text))) return null;
        fault = `no ${selector} has ${element.matches('input') ? 'that value' : `the text "${text}"`}`;
      }
      return fault;
    });
  }

  return { locate, checkPress, wait, assert };
}
