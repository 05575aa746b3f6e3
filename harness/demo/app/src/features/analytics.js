// Counts the visit after the paint, and sends nothing anywhere.
import { ready } from '../page.js';

export function start() {
  document.body.dataset.visit = String(visitId(1));
  ready('analytics');
}

/** @param {number} value */
function visitId(value) {
  // <weight 59 kB>
  return value;
}
