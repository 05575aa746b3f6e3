// Does parity catch each small break, and pass each harmless change, and what does a page cost? Run it on a quiet machine.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { exitOnSignals, fail, median, scratchFolder, startTable } from './support.mjs';

/** @typedef {{name: string, says?: RegExp[], phone?: boolean, slow?: boolean}} Case */
/** @typedef {{page: string, viewport: {width: number}, state: string, reasons: string[], signature: string, loads: number, ms: number}} Page */

const HARMLESS_TIMES = 5;
const BREAK_TIMES = 2;
const MOST_SECONDS = 5;
const PHONE_WIDTH = 600;

const { BREAKS, HARMLESS, faultOf, pageOf, writeBuild } = await import(new URL('../tests/e2e/breaks.mjs', import.meta.url).href);
const [program, ...names] = process.argv.slice(2);
/** @type {Case[]} */
const all = [...BREAKS, ...HARMLESS];
if (!program || names.some((name) => !all.some((one) => one.name === name))) {
  fail(`usage: node bench/parity.mjs PATH/TO/reprise [CASE...]\nThe cases: ${all.map(({ name }) => name).join(', ')}`);
}

exitOnSignals();
const work = scratchFolder();
process.env.REPRISE_STATE = join(work, 'state');

/** @type {(...args: string[]) => Page[]} */
const parity = (...args) => JSON.parse(execFileSync(resolve(program), ['parity', '--json', ...args],
  { stdio: 'pipe', encoding: 'utf8', maxBuffer: 1 << 28 })).pages;

/**
 * Prints a row for the case, and returns what is wrong.
 * @param {Case} one
 * @returns {string[]}
 */
function check(one) {
  const dist = join(work, one.name);
  writeBuild(dist, [one], 'before');
  parity('--dist', dist, '--pages', pageOf(one), ...one.phone ? ['--viewport', 'phone'] : []);
  rmSync(dist, { recursive: true });
  writeBuild(dist, [one], 'after');
  const checks = Array.from({ length: one.says ? BREAK_TIMES : HARMLESS_TIMES }, () => parity('--dist', dist, '--only', pageOf(one)));
  /** @param {Page} page */
  const isAimedAt = (page) => !one.phone || page.viewport.width < PHONE_WIDTH;
  const pages = checks.flat().filter(isAimedAt);
  const faults = checks.flat().map((page) => faultOf(isAimedAt(page) ? one : {}, page)).filter(Boolean);
  const right = `${checks.length - faults.length} of ${checks.length}`;
  const seconds = median(pages.map(({ ms }) => ms)) / 1000;
  if (pages.length !== checks.length) faults.push('it was not checked each time');
  if (new Set(pages.map(({ signature }) => signature)).size > 1) faults.push('its signature changed between checks');
  if (seconds > MOST_SECONDS && !one.slow) faults.push(`it took more than ${MOST_SECONDS} s`);
  printRow(one.name, pages[0].state, right, Math.max(...pages.map(({ loads }) => loads)), seconds.toFixed(1), pages[0].reasons[0] ?? '');
  return [...new Set(faults)].map((fault) => `${one.name}: ${fault}`);
}

const printRow = startTable({ Case: 18, State: 7, Right: 6, Loads: 0, Seconds: 0, 'First reason': 0 });
const faults = all.filter(({ name }) => !names.length || names.includes(name)).flatMap(check);
for (const fault of faults) console.error(fault);
process.exitCode = faults.length ? 1 : 0;
