// Does parity catch each small break and pass each harmless change, and what does a page cost? Run it on a quiet machine.
import { execFile, execFileSync } from 'node:child_process';
import { cpSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { exitOnSignals, fail, median, scratchFolder, startTable } from './support.mjs';

/**
 * @typedef {{name: string, says?: RegExp[], phone?: boolean, once?: boolean}} Case
 * @typedef {{page: string, viewport: {width: number}, state: string, reasons: string[], loads: number, ms: number}} Page
 * @typedef {{pages: Page[], seconds: number}} Check
 */

const LEAST_BREAKS = 15;
const LEAST_HARMLESS = 10;
const MOST_SECONDS = 5;
const LANES = 2;
const COST_TIMES = 3;
const PHONE_WIDTH = 600;
const USAGE = `usage: node bench/parity.mjs PATH/TO/reprise [--times=N] [PART|CASE...]
  breaks    each small break is caught, with a reason that points at it
  harmless  each harmless change is clear, and most of them 5 times in a row, or --times
  shop      shop-lazy renders as shop-eager, and only a recording shows that its items are lost (as root)
  cost      a page takes at most ${MOST_SECONDS} s, and identical files no load
A CASE is a name in tests/e2e/breaks.mjs.`;

const { BREAKS, HARMLESS, faultOf, pageOf, writeBuild } = await import(new URL('../tests/e2e/breaks.mjs', import.meta.url).href);
/** @type {Case[]} */
const all = [...BREAKS, ...HARMLESS];
/** @type {Record<string, () => string[] | Promise<string[]>>} each prints its figures, and returns what falls short */
const parts = { breaks, harmless, shop, cost };
const [program, ...words] = process.argv.slice(2);
const times = Number(words.find((word) => word.startsWith('--times='))?.split('=')[1] ?? 5);
const names = words.filter((word) => !word.startsWith('--times='));
const picked = all.filter(({ name }) => names.includes(name));
const isKnown = (/** @type {string} */ name) => Object.hasOwn(parts, name) || picked.some((one) => one.name === name);
if (!program || !Number.isInteger(times) || times < 1 || !names.every(isKnown)) fail(USAGE);

exitOnSignals();
const reprise = resolve(program);
const testbed = fileURLToPath(new URL('testbed', import.meta.url));
const work = scratchFolder();
process.env.REPRISE_STATE = join(work, 'state');
let targets = 0;

const OUTPUT = /** @type {const} */ ({ encoding: 'utf8', maxBuffer: 1 << 28 });

/** @type {(...args: string[]) => Check} */
function parity(...args) {
  const startMs = performance.now();
  const output = execFileSync(reprise, ['parity', '--json', ...args], { stdio: 'pipe', ...OUTPUT });
  return { ...JSON.parse(output), seconds: (performance.now() - startMs) / 1000 };
}

/**
 * Freezes one build as a new target's original, and puts another in its place.
 * @param {(dist: string, side: 'before' | 'after') => void} write
 * @param {string[]} flags
 */
function target(write, ...flags) {
  const dist = join(work, `dist-${targets++}`);
  write(dist, 'before');
  parity('--dist', dist, ...flags);
  rmSync(dist, { recursive: true });
  write(dist, 'after');
  return dist;
}

/** @type {(before: string, after: string, ...flags: string[]) => string} */
const targetOfCopies = (before, after, ...flags) =>
  target((dist, side) => cpSync({ before, after }[side], dist, { recursive: true }), ...flags);

/**
 * Checks the cases as pages of one build, so many times.
 * @param {Case[]} cases
 * @param {number} count
 * @param {string[]} flags
 */
async function checkTogether(cases, count, ...flags) {
  /** @type {Page[]} */
  const pages = [];
  if (!cases.length) return pages;
  const list = cases.map(pageOf).join(',');
  const dist = target((folder, side) => writeBuild(folder, cases, side), '--pages', list, ...flags);
  for (let i = 0; i < count; i++) {
    const { stdout } = await promisify(execFile)(reprise, ['parity', '--json', '--dist', dist, '--only', list], OUTPUT);
    pages.push(...JSON.parse(stdout).pages);
  }
  return pages;
}

/**
 * Prints a row for each case, and returns what is wrong with each that fails. A load mostly waits, so several run at once.
 * @param {Case[]} cases
 * @param {number} count of checks
 */
async function checkCases(cases, count) {
  const printRow = startTable({ Case: 20, State: 7, Right: 6, Loads: 0, 'First reason': 0 });
  const wide = cases.filter(({ phone }) => !phone);
  const results = (await Promise.all([
    ...Array.from({ length: LANES }, (_, lane) => checkTogether(wide.filter((_one, i) => i % LANES === lane), count)),
    checkTogether(cases.filter(({ phone }) => phone), count, '--viewport', 'phone'),
  ])).flat();
  return cases.flatMap((one) => {
    /** @param {Page} page */
    const isAimedAt = (page) => !one.phone || page.viewport.width < PHONE_WIDTH;
    const own = results.filter(({ page }) => page === pageOf(one));
    const pages = own.filter(isAimedAt);
    if (pages.length !== count) return [`${one.name}: checked ${pages.length} times, not ${count}`];
    const faults = own.map((page) => faultOf(isAimedAt(page) ? one : {}, page)).filter(Boolean);
    printRow(one.name, pages[0].state, `${Math.max(count - faults.length, 0)} of ${count}`, Math.max(...pages.map(({ loads }) => loads)),
      pages[0].reasons[0] ?? '');
    return faults.slice(0, 1).map((fault) => `${one.name}: ${fault}`);
  });
}

async function breaks() {
  const faults = await checkCases(BREAKS, 1);
  console.log(`${BREAKS.length - faults.length} of ${BREAKS.length} breaks are caught, with their cause.`);
  return BREAKS.length < LEAST_BREAKS ? [...faults, `there are fewer than ${LEAST_BREAKS} breaks`] : faults;
}

async function harmless() {
  const repeated = HARMLESS.filter((/** @type {Case} */ { once }) => !once);
  const others = HARMLESS.filter((/** @type {Case} */ { once }) => once);
  const faults = await checkCases(repeated, times);
  console.log(`${repeated.length - faults.length} of ${repeated.length} harmless changes are clear in ${times} of ${times} checks.\n`);
  const more = await checkCases(others, 1);
  console.log(`${others.length - more.length} of ${others.length} more are clear in one check.`);
  if (repeated.length < LEAST_HARMLESS) faults.push(`fewer than ${LEAST_HARMLESS} harmless changes are repeated`);
  return [...faults, ...more];
}

function testbedCache() {
  return execFileSync(join(testbed, 'setup'), { stdio: ['ignore', 'pipe', 'inherit'], encoding: 'utf8' }).trim();
}

// The shop gets its items from an API.
function shop() {
  const cache = testbedCache();
  const [eager, lazy] = ['shop-eager', 'shop-lazy'].map((build) => join(cache, 'dists', build));
  const [archive, dropped] = ['archive', 'dropped'].map((name) => join(work, name));
  execFileSync(join(testbed, 'testbed'), ['--network', '4g', '--server', 'nginx', '--deploy', join(cache, 'deploys', 'shop-eager'), '--',
    reprise, 'record', '--url', 'https://www.site.test/', '--build', eager, '--out', archive, '--runs', '1', '--no-probe', '--allow-busy'], { stdio: 'pipe' });
  cpSync(lazy, dropped, { recursive: true });
  for (const name of readdirSync(join(dropped, 'assets')).filter((file) => /^index-.*\.js$/.test(file))) {
    const script = join(dropped, 'assets', name);
    writeFileSync(script, readFileSync(script, 'utf8').replace('.slice(0,20)', '.slice(0,0)'));
  }
  const printRow = startTable({ 'Against shop-eager': 26, State: 7, Loads: 0, Seconds: 0, 'First reason': 0 });
  return [
    { name: 'shop-lazy, with archive', build: lazy, flags: ['--archive', archive], state: 'clear' },
    { name: 'no items, with archive', build: dropped, flags: ['--archive', archive], state: 'differs' },
    { name: 'no items, without archive', build: dropped, flags: [], state: 'clear' },
  ].flatMap(({ name, build, flags, state }) => {
    const [page] = parity('--dist', targetOfCopies(eager, build, ...flags), ...flags).pages;
    printRow(name, page.state, page.loads, (page.ms / 1000).toFixed(1), page.reasons[0] ?? '');
    return page.state === state ? [] : [`${name}: ${page.state}, not ${state}: ${page.reasons.join(' | ')}`];
  });
}

// The seconds are those of the whole command, with Chrome's start.
function cost() {
  const [eager, lazy] = ['shop-eager', 'shop-lazy'].map((build) => join(testbedCache(), 'dists', build));
  /** @param {string} name */
  const ofCase = (name) => {
    const cases = all.filter((one) => one.name === name);
    return ['--dist', target((dist, side) => writeBuild(dist, cases, side), '--pages', pageOf(cases[0])), '--only', pageOf(cases[0])];
  };
  const printRow = startTable({ 'One page': 26, State: 7, Loads: 0, Seconds: 0 });
  return [
    { name: 'shop-lazy', args: ['--dist', targetOfCopies(eager, lazy)], state: 'clear' },
    { name: 'an endless animation', args: ofCase('frame-loop'), state: 'clear' },
    { name: 'a break below the fold', args: ofCase('below-fold'), state: 'differs' },
    { name: 'a break beside a clock', args: ofCase('beside-clock'), state: 'differs' },
    { name: 'identical files', args: ['--dist', targetOfCopies(eager, eager)], state: 'clear', isFree: true },
  ].flatMap(({ name, args, state, isFree }) => {
    const checks = Array.from({ length: COST_TIMES }, () => parity(...args));
    const pages = checks.flatMap((check) => check.pages);
    const seconds = median(checks.map((check) => check.seconds));
    const loads = Math.max(...pages.map((page) => page.loads));
    printRow(name, pages[0].state, loads, seconds.toFixed(2));
    if (pages.length !== COST_TIMES || pages.some((page) => page.state !== state)) return [`${name}: not one page that is "${state}"`];
    if (isFree && loads !== 0) return [`${name}: ${loads} loads`];
    return seconds > MOST_SECONDS ? [`${name}: ${seconds.toFixed(1)} s, which is over ${MOST_SECONDS}`] : [];
  });
}

const asked = Object.keys(parts).filter((name) => !names.length || names.includes(name)).map((name) => parts[name]);
for (const part of picked.length ? [...asked, () => checkCases(picked, 1)] : asked) {
  for (const fault of await part()) {
    console.error(`FAILED ${fault}`);
    process.exitCode = 1;
  }
  console.log();
}
