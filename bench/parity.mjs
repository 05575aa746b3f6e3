// Does parity catch each small break, and pass each harmless change, and what does a page cost? Run it on a quiet machine.
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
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
const known = [...all.map(({ name }) => name), 'shop'];
if (!program || names.some((name) => !known.includes(name))) {
  fail(`usage: node bench/parity.mjs PATH/TO/reprise [CASE...]\nThe cases: ${known.join(', ')} (as root)`);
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

/**
 * The test bed's shop gets its items from an API, so only a recording shows that a build has lost them.
 * @returns {string[]} what is wrong
 */
function checkShop() {
  const testbed = fileURLToPath(new URL('testbed', import.meta.url));
  const cache = execFileSync(join(testbed, 'setup'), { stdio: ['ignore', 'pipe', 'inherit'], encoding: 'utf8' }).trim();
  const [eager, lazy] = ['shop-eager', 'shop-lazy'].map((build) => join(cache, 'dists', build));
  const [archive, dropped] = ['archive', 'dropped'].map((name) => join(work, name));
  const { cable } = JSON.parse(readFileSync(join(testbed, 'networks.json'), 'utf8'));
  execFileSync(join(testbed, 'testbed'), ['--network', cable, '--server', 'h2o', '--deploy', join(cache, 'deploys', 'shop-eager'), '--',
    resolve(program), 'record', '--url', 'https://www.site.test/', '--build', eager, '--out', archive, '--runs', '1', '--no-probe', '--allow-busy'], { stdio: 'pipe' });
  cpSync(lazy, dropped, { recursive: true });
  for (const name of readdirSync(join(dropped, 'assets')).filter((file) => /^index-.*\.js$/.test(file))) {
    const script = join(dropped, 'assets', name);
    writeFileSync(script, readFileSync(script, 'utf8').replace('.slice(0,20)', '.slice(0,0)'));
  }
  return [
    { name: 'shop-lazy', build: lazy, flags: ['--archive', archive], state: 'clear' },
    { name: 'no items', build: dropped, flags: ['--archive', archive], state: 'differs' },
    { name: 'no items, no API', build: dropped, flags: [], state: 'clear' },
  ].flatMap(({ name, build, flags, state }, index) => {
    const dist = join(work, `shop-${index}`);
    cpSync(eager, dist, { recursive: true });
    parity('--dist', dist, ...flags);
    rmSync(dist, { recursive: true });
    cpSync(build, dist, { recursive: true });
    const [page] = parity('--dist', dist, ...flags);
    printRow(name, page.state, `${Number(page.state === state)} of 1`, page.loads, (page.ms / 1000).toFixed(1), page.reasons[0] ?? '');
    return page.state === state ? [] : [`${name}: ${page.state}, not ${state}`];
  });
}

const printRow = startTable({ Case: 18, State: 7, Right: 6, Loads: 0, Seconds: 0, 'First reason': 0 });
const asked = names.length ? names : known;
const faults = [...all.filter(({ name }) => asked.includes(name)).flatMap(check), ...asked.includes('shop') ? checkShop() : []];
for (const fault of faults) console.error(fault);
process.exitCode = faults.length ? 1 : 0;
