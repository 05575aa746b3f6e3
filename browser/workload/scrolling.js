/* exported scrolling */

/**
 * The probe's part that finds what scrolls, says where it stands, and makes jumps. scrolling.c judges.
 *
 * @param {import('./kit.js').Kit} kit
 */
function scrolling({ frame, until, rest, root, find, boxOf, lineage, elementAt, pointsOn, describe, focused }) {
  const MAIN_SHARE = 0.4; // of the viewport: a smaller scroller in a page that scrolls is a widget
  const PANE_SHARE = 0.2;
  const SCROLLING_KEYS = ['Home', 'End', 'PageUp', 'PageDown', 'ArrowUp', 'ArrowDown', ' '];
  const PICTURES = 'img, svg, canvas, video, iframe, object, embed, input, textarea';

  let scroller = root();
  /** @type {string | null} */
  let named = null;
  let moves = 0;
  const countMove = () => moves++;

  const viewport = () => ({ left: 0, top: 0, right: innerWidth, bottom: innerHeight });
  const rangeOf = (/** @type {Element} */ element) => element.scrollHeight - element.clientHeight;
  const nameOf = (/** @type {Element} */ element) => (element === root() ? 'the page' : describe(element));

  // The viewport takes its overflow from the body if the root element has none.
  function viewportSource() {
    const { documentElement, body } = document;
    return getComputedStyle(documentElement).overflow === 'visible' && body ? body : documentElement;
  }

  /** @param {Element} element */
  const isViewport = (element) => [root(), document.documentElement, viewportSource()].includes(element);

  /** @param {Element} element */
  const overflowOf = (element) => getComputedStyle(element === root() ? viewportSource() : element).overflowY;

  /** @param {Element} element */
  function scrolls(element) {
    const overflow = overflowOf(element);
    const allows = overflow === 'auto' || overflow === 'scroll' || (overflow === 'visible' && element === root());
    return allows && rangeOf(element) > 1;
  }

  /**
   * What a wheel at `point` may scroll, from the inside out. A frame may keep the wheel to itself.
   *
   * @param {{x: number, y: number}} point
   */
  function chainAt(point) {
    const takesWheel = (/** @type {Element} */ at) => !isViewport(at) && (at.localName === 'iframe' || scrolls(at));
    return [...lineage(elementAt(point)).filter(takesWheel), root()];
  }

  /** @param {Element} element */
  function shareOf(element) {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    const across = Math.min(right, innerWidth) - Math.max(left, 0);
    return (across * (Math.min(bottom, innerHeight) - Math.max(top, 0))) / (innerWidth * innerHeight);
  }

  // The page, unless an app shell or a dialog scrolls in its place.
  function mainScroller() {
    const points = pointsOn(viewport());
    const innerAt = (/** @type {{x: number, y: number}} */ point) => chainAt(point).slice(0, -1).filter(scrolls);
    const largest = (/** @type {Element[]} */ all) => all.sort((a, b) => shareOf(b) - shareOf(a))[0];
    const middle = largest(innerAt(points[0]));
    if (scrolls(root())) {
      return middle && shareOf(middle) > MAIN_SHARE && rangeOf(root()) < innerHeight / 2 ? middle : root();
    }
    if (middle || rangeOf(root()) > 1) return middle ?? root();
    const pane = largest([...new Set(points.flatMap(innerAt))]);
    return pane && shareOf(pane) > PANE_SHARE ? pane : root();
  }

  /** @param {string | null} selector */
  function choose(selector) {
    const found = selector ? find(selector) : mainScroller();
    return typeof found !== 'string' && isViewport(found) ? root() : found;
  }

  // A list that grows upwards, as a chat does, counts from its bottom.
  function topOffset() {
    const { display, flexDirection } = getComputedStyle(scroller);
    const isReversed = scroller !== root() && display.endsWith('flex') && flexDirection === 'column-reverse';
    return isReversed ? -rangeOf(scroller) : 0;
  }

  function stand() {
    const successor = scroller.isConnected ? scroller : choose(named);
    if (typeof successor === 'string') throw new Error(successor);
    scroller = successor;
    (scroller === root() ? document : scroller).addEventListener('scroll', countMove, { passive: true });
    return {
      name: nameOf(scroller),
      moves,
      offset: scroller.scrollTop - topOffset(),
      range: rangeOf(scroller),
      height: scroller.scrollHeight,
      snaps: getComputedStyle(scroller === root() ? document.documentElement : scroller).scrollSnapType !== 'none',
    };
  }

  /**
   * Chooses what the following calls are about, once it has something to scroll.
   *
   * @param {{selector: string | null, timeoutMs: number, afterInput: boolean}} step
   */
  async function chooseScroller({ selector, timeoutMs, afterInput }) {
    named = selector;
    scroller = await until(timeoutMs, () => {
      const found = choose(selector);
      if (typeof found === 'string' || scrolls(found)) return found;
      if (rangeOf(found) <= 1) return `${nameOf(found)} has nothing to scroll, as all of it fits`;
      return `${nameOf(found)} cannot be scrolled, as its overflow is ${overflowOf(found)}`;
    });
    if (afterInput) await rest(scroller);
    return stand();
  }

  /**
   * A map or a chart may zoom under the wheel, so a person scrolls beside it.
   *
   * @param {{x: number, y: number}} point
   */
  function mayZoomAt(point) {
    const element = elementAt(point);
    return element && (element.localName === 'canvas' || /grab|move|url/.test(getComputedStyle(element).cursor));
  }

  // Where a wheel reaches the scroller, as near its middle as may be.
  async function wheelPoint() {
    const points = () => pointsOn(scroller === root() ? viewport() : scroller.getBoundingClientRect());
    const isDirect = (/** @type {{x: number, y: number}} */ point) => chainAt(point)[0] === scroller;
    const free = () => points().find((point) => isDirect(point) && !mayZoomAt(point)) ?? points().find(isDirect);
    if (scroller !== root() && !free()) {
      scroller.scrollIntoView({ block: 'center', behavior: 'instant' });
      await rest();
    }
    const point = free() ?? points().find((at) => chainAt(at).includes(scroller));
    if (!point) throw new Error(`${nameOf(scroller)} is covered, so the wheel does not reach it`);
    return point;
  }

  /** @param {{atRest: boolean}} options */
  async function standing({ atRest }) {
    await (atRest ? rest(scroller) : frame());
    return stand();
  }

  /** @param {{offset: number}} options */
  function jump({ offset }) {
    scroller.scrollTo({ top: offset + topOffset(), behavior: 'instant' });
  }

  /** @param {{selector: string, timeoutMs: number}} step */
  async function jumpToElement({ selector, timeoutMs }) {
    // An anchor may have no size.
    const element = await until(timeoutMs, () => find(selector, (one) => boxOf(one) ?? one.checkVisibility()));
    const box = boxOf(element) ?? element;
    const before = box.getBoundingClientRect().top;
    const isInView = () => {
      const { top, bottom } = box.getBoundingClientRect();
      return bottom >= 0 && top <= innerHeight;
    };
    scroller = lineage(box).find((at) => at !== box && !isViewport(at) && scrolls(at)) ?? root();
    named = null;
    if (!isInView() && !scrolls(scroller)) throw new Error(`nothing that a user can scroll leads to ${selector}`);
    const from = stand();
    box.scrollIntoView({ block: 'start', behavior: 'instant' });
    const distance = Math.abs(box.getBoundingClientRect().top - before);
    await rest(scroller);
    if (box.isConnected ? !isInView() : typeof find(selector) === 'string') {
      throw new Error(`the jump did not land: ${selector} is not in view`);
    }
    return { ...from, distance };
  }

  /** @type {Map<Element, number> | undefined} where all that keys may scroll stood before them */
  let keyed;
  addEventListener(
    'keydown',
    ({ key, isTrusted }) => {
      if (keyed || !isTrusted || !SCROLLING_KEYS.includes(key) || focused()?.matches(':read-write')) return;
      keyed = new Map([root(), scroller, ...lineage(focused())].map((element) => [element, element.scrollTop]));
    },
    { capture: true, passive: true },
  );

  async function followKeys() {
    if (keyed) await rest();
    const distances = [...(keyed ?? [])].map(([element, offset]) => Math.abs(element.scrollTop - offset));
    keyed = undefined;
    return distances.reduce((sum, distance) => sum + distance, 0);
  }

  /**
   * A row or a card counts as a whole. What is taller than the viewport, as the spacer of a virtual list is, counts
   * only for what it shows itself.
   *
   * @param {Element} element
   */
  function showsContent(element) {
    if (element.closest(PICTURES) || getComputedStyle(element).backgroundImage !== 'none') return true;
    if (element.getBoundingClientRect().height < scroller.clientHeight) {
      return Boolean(element.shadowRoot || element.textContent?.trim() || element.querySelector(PICTURES));
    }
    return [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
  }

  // Of a hundred points on the scroller, how many show some of its content.
  function fill() {
    if (!scroller.isConnected) return null;
    const isPinned = (/** @type {Element} */ at) => /fixed|sticky/.test(getComputedStyle(at).position);
    // Uneven, so as not to fall into the gaps of a grid.
    const shares = [0.03, 0.14, 0.22, 0.35, 0.46, 0.53, 0.64, 0.77, 0.86, 0.95];
    const points = pointsOn(scroller === root() ? viewport() : scroller.getBoundingClientRect(), shares);
    return points.filter((point) => {
      const line = lineage(elementAt(point));
      const inside = line.slice(0, line.indexOf(scroller) + 1);
      return inside.length && !inside.slice(0, -1).some(isPinned) && showsContent(line[0]);
    }).length;
  }

  return { chooseScroller, wheelPoint, standing, jump, jumpToElement, followKeys, fill };
}
