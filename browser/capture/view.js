/* exported watchView */

/**
 * Sets a document up for its pictures, from a world that the page cannot see: finds its elements, and covers its masks.
 *
 * @param {string[]} masks
 */
function watchView(masks) {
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

  const pageHeight = () => Math.max(document.scrollingElement?.scrollHeight ?? 0, innerHeight);
  const frame = () => new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, 500);
  });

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
    height: pageHeight,
    masked,
    unmatched: () => masks.filter((mask) => !all(mask).length),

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
