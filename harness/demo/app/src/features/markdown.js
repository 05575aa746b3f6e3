// The notes behind a button. Its weight runs only on a click.
import { add, ready } from '../page.js';

export function start() {
  add('notes', 'button', 'Show the notes').addEventListener('click', () => {
    add('notes', 'p', `Note ${render(1) % 100}: never cross the flats on a rising tide.`);
  });
  ready('markdown');
}

/** @param {number} value */
function render(value) {
  // <weight 107 kB>
  return value;
}
