/**
 * Appends an element with this text to the one whose id is `parent`.
 * @param {string} parent
 * @param {string} tag
 * @param {string} text
 */
export function add(parent, tag, text) {
  const element = document.createElement(tag);
  element.textContent = text;
  document.getElementById(parent)?.append(element);
  return element;
}

/**
 * Runs `work` once the first content is on the screen.
 * @param {() => unknown} work
 */
export function afterPaint(work) {
  new PerformanceObserver((entries, observer) => {
    if (entries.getEntriesByName('first-contentful-paint').length === 0) return;
    observer.disconnect();
    setTimeout(work, 100);
  }).observe({ type: 'paint', buffered: true });
}

/**
 * Tells the lab's guard that a feature works.
 * @param {string} feature
 */
export function ready(feature) {
  Reflect.set(window, '__ready', { ...Reflect.get(window, '__ready'), [feature]: true });
}
