/* exported watchView */

/**
 * Sets a document up for its pictures, from a world that the page cannot see: scrolls it, and covers its masks.
 *
 * @param {{masks: string[], screens: number}} setting
 */
function watchView({ masks, screens }) {
  /** @type {Element | null} the element that scrolls in the document's stead */
  let scroller = null;
  /** @type {HTMLElement | null} */
  let cover = null;

  /**
   * @param {string} selector
   * @param {Document | ShadowRoot} root
   * @returns {Element[]} also those in open shadow trees
   */
  function all(selector, root = document) {
    const inner = [...root.querySelectorAll('*')].flatMap(({ shadowRoot }) => (shadowRoot ? all(selector, shadowRoot) : []));
    return [...root.querySelectorAll(selector), ...inner];
  }

  /** @param {Element} element */
  function boxOf(element) {
    const { x, y, width, height } = element.getBoundingClientRect();
    return [x + scrollX, y + scrollY, width, height];
  }

  const hiddenBy = (/** @type {Element} */ element) => element.scrollHeight - element.clientHeight;
  const pageHeight = () => Math.max(document.scrollingElement?.scrollHeight ?? 0, innerHeight);
  const frame = () => new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, 500);
  });

  function findScroller() {
    if (pageHeight() > innerHeight * 1.1) return null;
    const area = (/** @type {Element} */ element) => element.clientWidth * element.clientHeight;
    const found = all('body, body *, :host *').filter((element) =>
      area(element) > (innerWidth * innerHeight) / 4 && hiddenBy(element) > 1 && element !== document.scrollingElement &&
      /auto|scroll/.test(getComputedStyle(element).overflowY));
    return found.sort((a, b) => area(b) - area(a))[0] ?? null;
  }

  // Chrome draws nothing of such an element while it is off the screen.
  function showSkipped() {
    for (const element of all('*')) {
      if (getComputedStyle(element).contentVisibility !== 'auto') continue;
      /** @type {HTMLElement} */ (element).style.setProperty('content-visibility', 'visible', 'important');
    }
  }

  /** @param {number[]} box */
  function patch([left, top, width, height]) {
    const element = document.createElementNS('http://www.w3.org/1999/xhtml', 'div');
    const [x, y] = [Math.floor(left), Math.floor(top)];
    element.style.cssText = `all: initial; position: absolute; background: #f0f; left: ${x}px; top: ${y}px;
      width: ${Math.ceil(left + width) - x}px; height: ${Math.ceil(top + height) - y}px`;
    return element;
  }

  const masked = () => masks.flatMap((mask) => all(mask));

  /**
   * An element without a size of its own may hold some that have one.
   *
   * @param {Element} element
   * @returns {number[][]}
   */
  function boxesOf(element) {
    const box = boxOf(element);
    return box[2] && box[3] ? [box] : [...element.children].flatMap(boxesOf);
  }

  return {
    all,
    boxOf,
    frame,
    masked,
    unmatched: () => masks.filter((mask) => !all(mask).length),

    /**
     * Says whether there was such a screen to scroll to.
     *
     * @param {number} screen from 0
     */
    async scroll(screen) {
      if (screen === 1) {
        showSkipped();
        scroller = findScroller();
      }
      const step = scroller?.clientHeight ?? innerHeight;
      const before = scroller?.scrollTop ?? scrollY;
      if (screen * step >= screens * innerHeight) return false;
      (scroller ?? window).scrollTo({ top: screen * step, behavior: 'instant' });
      if ((scroller?.scrollTop ?? scrollY) === before) return false;
      await frame();
      return true;
    },

    /** @param {string[]} urls of images; gives the boxes of the elements that show one */
    showing(urls) {
      /** @param {Element} element */
      const shows = (element) => {
        const backgrounds = [null, '::before', '::after'].map((part) => getComputedStyle(element, part).backgroundImage);
        const sources = `"${/** @type {HTMLImageElement} */ (element).currentSrc}" ${backgrounds}`.replace(/\\(.)/g, '$1');
        return urls.some((url) => sources.includes(`"${url}`));
      };
      return all('*').filter((element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true }))
        .filter(shows).map(boxOf);
    },

    /** How much of the page its scroller hides. */
    measure() {
      showSkipped();
      return scroller?.isConnected ? hiddenBy(scroller) : 0;
    },

    /** Covers the masks, and gives the sizes for a picture. */
    async cover() {
      const decoding = /** @type {HTMLImageElement[]} */ (all('img[decoding=async]')).filter((image) => image.complete);
      await Promise.allSettled(decoding.map((image) => image.decode()));
      const size = { width: innerWidth, screen: innerHeight, height: pageHeight() };
      const boxes = masked().flatMap(boxesOf);
      if (boxes.length) {
        // In the top layer, over any dialog; and clipped, so that the page does not grow.
        cover = patch([0, 0, size.width, size.height]);
        cover.style.cssText += 'background: none; overflow: clip; pointer-events: none';
        cover.attachShadow({ mode: 'closed' }).append(...boxes.map(patch));
        cover.popover = 'manual';
        document.documentElement.append(cover);
        cover.showPopover();
      }
      return { ...size, boxes };
    },

    uncover: () => cover?.remove(),
  };
}
