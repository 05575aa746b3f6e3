// What the benchmarks share.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** @param {number[]} values */
export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** @param {number[]} values */
export function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** @param {number} fraction */
export const percent = (fraction, digits = 1) => `${(fraction * 100).toFixed(digits)}%`;

/** @param {number} fraction */
export const signedPercent = (fraction, digits = 1) => (fraction < 0 ? '' : '+') + percent(fraction, digits);

/**
 * Prints a table's heading and returns a function that prints a row, so that rows show as they are measured.
 * @param {Record<string, number>} columns the width of each, by its title
 */
export function startTable(columns) {
  const widths = Object.entries(columns).map(([title, width]) => Math.max(title.length, width));
  /** @param {(string | number)[]} cells */
  const printRow = (...cells) => {
    console.log(cells.map((cell, n) => (n ? String(cell).padStart(widths[n]) : String(cell).padEnd(widths[n]))).join('  '));
  };
  printRow(...Object.keys(columns));
  return printRow;
}

/** @type {string[]} */
const scratchFolders = [];

/** A folder that is removed when this process exits. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'reprise-bench-'));
  if (scratchFolders.push(folder) === 1) {
    process.on('exit', () => scratchFolders.forEach((each) => rmSync(each, { recursive: true, force: true })));
  }
  return folder;
}

/** Makes Ctrl-C run the exit handlers. */
export function exitOnSignals() {
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));
}

/** @type {(message: string) => never} */
export function fail(message) {
  console.error(message);
  process.exit(2);
}
