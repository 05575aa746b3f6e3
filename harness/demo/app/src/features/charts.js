// A chart below the fold, drawn after the paint.
import { add, ready } from '../page.js';

export function start() {
  const bars = Array.from({ length: 12 }, (_, hour) => '#'.repeat(waterLevel(hour) % 40 + 1));
  add('chart', 'pre', bars.join('\n'));
  ready('charts');
}

/** @param {number} value */
function waterLevel(value) {
  // <weight 145 kB>
  return value;
}
