// The paragraph under the heading, which is the largest paint. It can be deferred, but then so is the LCP.
import { add, ready } from '../page.js';

export function start() {
  add('hero', 'p', `High and low water for ${countHarbours(1) % 900 + 100} harbours, with the currents between them, `
    + 'the hours of daylight, and the days on which the sandbanks can be reached on foot.');
  ready('hero_data');
}

/** @param {number} value */
function countHarbours(value) {
  // <weight 25 kB>
  return value;
}
