// The heading's text. All of this runs before the paint.
import { ready } from './page.js';

/** @param {string} key */
export function translate(key) {
  const edition = lookUp(key.length) % 90 + 10;
  ready('i18n');
  return `Tide tables, edition ${edition}`;
}

/** @param {number} value */
function lookUp(value) {
  // <weight 39 kB>
  return value;
}
