/* exported watchFacts */

/**
 * Reads what a document shows, in the world of observe.js.
 *
 * @param {any} view of view.js
 * @param {{elements: number, lines: number, list: number}} limits
 */
function watchFacts(view, limits) {
  /** @typedef {{element: Element, text: string}} Line */
  const TEXT_MAX = 200;
  const LINE_MAX = 10000;
  const FONTS_MAX = 40;
  const STYLES = `display position visibility opacity z-index overflow-x overflow-y transform filter clip-path color
    background-color background-image background-size background-position mask-image font-family font-size font-weight
    font-style line-height letter-spacing text-align text-transform text-decoration-line white-space margin padding
    border-top border-right border-bottom border-left border-radius outline box-shadow text-shadow flex-direction
    flex-wrap justify-content align-items gap grid-template-columns list-style-type object-fit fill stroke`.split(/\s+/);
  const UNSEEN = new Set(['head', 'script', 'style', 'link', 'meta', 'template', 'noscript', 'title', 'defs']);
  const OPAQUE = new Set(['textarea', 'iframe', 'canvas', 'video', 'audio', 'select']);

  const bridge = /** @type {any} */ (globalThis);
  /** @type {Element[]} one for each kind of text on the first screen */
  const fontSamples = [];
  /** @type {object | undefined} */
  let paintedLook;

  const tidy = (/** @type {string | null} */ text, most = TEXT_MAX) => (text ?? '').replace(/\s+/g, ' ').trim().slice(0, most);

  /** @param {Element} element */
  function name(element) {
    const id = element.getAttribute('id');
    const classes = [...element.classList].slice(0, 2).map((one) => `.${one}`);
    return (element.localName + (id ? `#${id}` : classes.join(''))).slice(0, 120);
  }

  /** @param {Element} element */
  function selectorOf(element) {
    const own = name(element);
    const parent = element.parentElement;
    return own === element.localName && parent && parent !== document.body && element !== document.body
      ? `${name(parent)} > ${own}` : own;
  }

  /** @param {Element} element */
  function lookOf(element) {
    const { backgroundImage } = getComputedStyle(element);
    const image = element instanceof HTMLVideoElement ? element.poster : /** @type {HTMLImageElement} */ (element).currentSrc;
    const background = backgroundImage === 'none' ? '' : backgroundImage;
    return { box: view.boxOf(element), text: tidy(element.textContent), image: tidy(image, 2000), background: tidy(background, 2000) };
  }
  bridge.repriseOnPaint = (/** @type {Element} */ element) => (paintedLook = lookOf(element));

  /**
   * The children as they are drawn.
   *
   * @param {Element} element
   */
  function childrenOf(element) {
    if (OPAQUE.has(element.localName)) return [];
    if (element instanceof HTMLDetailsElement && !element.open) return [...element.querySelectorAll(':scope > summary')];
    const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    return assigned.length ? assigned : [...(element.shadowRoot ?? element).childNodes];
  }

  function walk() {
    const masked = new Set(view.masked());
    /** @type {Line[]} */
    const lines = [];
    /** @type {object[]} */
    const elements = [];
    /** @type {object[]} */
    const images = [];
    /** @type {Map<string, number>} */
    const styles = new Map();
    /** @type {Map<string, number>} */
    const fonts = new Map();
    /** @type {Line | null} */
    let line = null;

    /**
     * @param {string} text
     * @param {Element} block
     */
    function write(text, block) {
      if (!line && !text.trim()) return;
      if (!line) lines.push((line = { element: block, text: '' }));
      line.text += text;
    }

    /**
     * @param {Element} element
     * @param {CSSStyleDeclaration} style
     * @param {string} text
     * @param {number} top
     */
    function fontOf(element, style, text, top) {
      if (!text || top >= innerHeight || style.display === 'none') return undefined;
      const key = `${style.fontFamily} ${style.fontWeight} ${style.fontStyle} ${/[^ -ÿ]/.exec(text)?.[0]}`;
      if (!fonts.has(key) && fonts.size < FONTS_MAX) fonts.set(key, fontSamples.push(element) - 1);
      return fonts.get(key);
    }

    /**
     * @param {Element} element
     * @param {CSSStyleDeclaration} style
     * @param {Node[]} children
     * @param {number} parent
     */
    function list(element, style, children, parent) {
      if (elements.length >= limits.elements) return parent;
      const values = STYLES.map((property) => style.getPropertyValue(property).slice(0, 500)).join('\n');
      if (!styles.has(values)) styles.set(values, styles.size);
      const text = tidy(children.map((child) => (child instanceof Text ? child.data : '')).join(''));
      const box = view.boxOf(element);
      const visible = style.display === 'contents' || element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
      const font = fontOf(element, style, text, box[1]);
      return elements.push({ selector: selectorOf(element), text, box, parent, visible, style: styles.get(values), font }) - 1;
    }

    /** @param {HTMLImageElement} image */
    function listImage(image) {
      const { currentSrc, complete, naturalWidth: width, naturalHeight: height } = image;
      const url = tidy(currentSrc, 2000);
      images.push({ selector: selectorOf(image), url, box: view.boxOf(image), width, height, broken: !!url && complete && !width });
    }

    /**
     * @param {Element} element
     * @param {Element} block
     * @param {number} parent
     */
    function visit(element, block, parent) {
      if (UNSEEN.has(element.localName) || masked.has(element) || lines.length > limits.lines) return;
      const style = getComputedStyle(element);
      const children = childrenOf(element);
      const index = list(element, style, children, parent);
      if (style.display === 'none' || style.contentVisibility === 'hidden') return;
      if (element instanceof HTMLImageElement && images.length < limits.list) listImage(element);
      const breaks = element.localName === 'br' || !/^(inline|contents|ruby)/.test(style.display);
      if (breaks) line = null;
      for (const child of children) {
        if (child instanceof Element) visit(child, breaks ? element : block, index);
        if (!(child instanceof Text) || style.visibility !== 'visible') continue;
        const parts = style.getPropertyValue('white-space-collapse') === 'collapse' ? [child.data] : child.data.split('\n');
        parts.forEach((part, i) => {
          if (i) line = null;
          write(part, breaks ? element : block);
        });
      }
      if (breaks) line = null;
    }

    const root = document.documentElement;
    if (root) visit(root, root, -1);
    const toStyle = (/** @type {string} */ values) => Object.fromEntries(values.split('\n').map((value, i) => [STYLES[i], value]));
    return {
      truncated: lines.length > limits.lines,
      lines: lines.slice(0, limits.lines).map(({ element, text }) =>
        ({ text: tidy(text, LINE_MAX), selector: selectorOf(element), box: view.boxOf(element) })),
      elements,
      images,
      styles: [...styles.keys()].map(toStyle),
    };
  }

  return {
    fontSamples,

    lcp() {
      const lcp = bridge.repriseLcp();
      if (!lcp) return null;
      const { element, settled, size, url, replaced } = lcp;
      /** @param {Element} mask */
      const hides = (mask) => mask.contains(settled ?? null) || (!url && element?.contains(mask));
      if (view.masked().some(hides)) return null;
      // The element may have got another picture by the time that we hear of the paint.
      const image = replaced === 'image' || !element ? { image: url } : {};
      const background = replaced === 'background' ? { background: `url("${url}")` } : {};
      const painted = { ...(element && paintedLook), ...image, ...background };
      return { tag: element?.localName, selector: element && selectorOf(settled ?? element), size, replaced, painted, settled: settled && lookOf(settled) };
    },

    /** The last thing to ask, as it takes the masks out of the accessibility tree. */
    read() {
      fontSamples.length = 0;
      const faces = [...document.fonts].filter(({ status }) => status !== 'unloaded').slice(0, limits.list)
        .map(({ family, weight, style, status }) => ({ family: family.replace(/^"|"$/g, ''), weight, style, loaded: status === 'loaded' }));
      const facts = { ...walk(), faces, url: location.href, unmatched: view.unmatched(), fontSamples: fontSamples.length };
      for (const element of view.masked()) for (const flag of ['aria-hidden', 'inert']) element.setAttribute(flag, 'true');
      return JSON.stringify(facts);
    },
  };
}
