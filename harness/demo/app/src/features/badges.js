// A badge below the fold. It is too small for deferring it to show in the paint.
import { add, ready } from '../page.js';

export function start() {
  add('badge', 'p', `Checked by ${countPilots(1) % 50 + 2} pilots`);
  ready('badges');
}

/** @param {number} value */
function countPilots(value) {
  // <weight 4 kB>
  return value;
}
