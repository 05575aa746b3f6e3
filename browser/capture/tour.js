/* exported planTour */

/**
 * Scrolls through a document, so that what it draws on the way is there for one picture of all of it. Stops are half a
 * screen apart, as pages wait until a section is well in view.
 *
 * @param {any} view of view.js
 * @param {number} depth in pixels, of that picture
 */
function planTour(view, depth) {
  const FAR_SCREENS = 40;

  /** @type {Element | null} the element that scrolls in the document's stead */
  let scroller = null;
  /** @type {Map<HTMLElement, {distance: number, opacity: string, transform: string}>} when nearest the screen's middle */
  const looks = new Map();
  let target = 0;
  let end = 0;

  const hiddenBy = (/** @type {Element} */ element) => element.scrollHeight - element.clientHeight;
  const position = () => scroller?.scrollTop ?? scrollY;
  const reach = () => (scroller ? hiddenBy(scroller) : view.height() - innerHeight);
  /** @type {(element: Element, property: string, value: string) => void} */
  const force = (element, property, value) => /** @type {HTMLElement} */ (element).style?.setProperty(property, value, 'important');

  function findScroller() {
    if (view.height() > innerHeight * 1.1) return null;
    const area = (/** @type {Element} */ element) => element.clientWidth * element.clientHeight;
    const found = /** @type {Element[]} */ (view.all('body, body *, :host *')).filter((element) =>
      area(element) > (innerWidth * innerHeight) / 4 && hiddenBy(element) > 1 && element !== document.scrollingElement &&
      /auto|scroll/.test(getComputedStyle(element).overflowY));
    return found.sort((a, b) => area(b) - area(a))[0] ?? null;
  }

  // Chrome draws nothing of such an element while it is off the screen.
  function showSkipped() {
    for (const element of view.all('*')) {
      if (getComputedStyle(element).contentVisibility === 'auto') force(element, 'content-visibility', 'visible');
    }
  }

  function look() {
    for (const element of view.all('*')) {
      const { top, bottom } = element.getBoundingClientRect();
      const distance = Math.abs(top + bottom - innerHeight);
      if (bottom <= 0 || top >= innerHeight || distance > (looks.get(element)?.distance ?? Infinity)) continue;
      const { opacity, transform } = getComputedStyle(element);
      looks.set(element, { distance, opacity, transform });
    }
  }

  /** @param {number} top */
  async function go(top) {
    target = top;
    (scroller ?? window).scrollTo({ top, behavior: 'instant' });
    await view.frame();
    return true;
  }

  return {
    /** Says whether there is anything to scroll to. */
    begin() {
      showSkipped();
      scroller = findScroller();
      // A feed has no end, so only a page that is long from the start is followed past the picture.
      end = Math.max(depth - innerHeight, Math.min(reach(), FAR_SCREENS * innerHeight));
      return reach() > 0;
    },

    /** Says whether there was another stop. */
    next() {
      if (target < depth) look();
      const screen = scroller?.clientHeight || innerHeight;
      return target < Math.min(reach(), end) && go(target + (target < depth ? screen / 2 : screen));
    },

    /** Goes to the top, and says whether that was a move. */
    home: () => position() !== 0 && go(0),

    /** Shows again what the page shows only while it is in view. */
    keepShown() {
      for (const [element, { opacity, transform }] of looks) {
        if (opacity === '0' || getComputedStyle(element).opacity !== '0') continue;
        if (element.getBoundingClientRect().bottom <= innerHeight) continue;
        for (const [name, value] of Object.entries({ transition: 'none', opacity, transform })) force(element, name, value);
      }
    },

    /** How much of the page its scroller hides. */
    measure() {
      showSkipped();
      return scroller?.isConnected ? hiddenBy(scroller) : 0;
    },

    /** Lets what the scroller hides spill out, so that the document is as high. */
    unfold() {
      for (let element = scroller; element; ) {
        force(element, 'overflow', 'visible');
        force(element, 'contain', 'none');
        if (getComputedStyle(element).position === 'fixed') force(element, 'position', 'absolute');
        element = element.assignedSlot ?? element.parentElement ?? /** @type {ShadowRoot} */ (element.parentNode).host;
      }
      scroller = null;
    },
  };
}
