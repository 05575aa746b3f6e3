// Can a verdict be trusted, and what does it cost? The shop is recorded on `cable`, then compared with copies of itself.
import { execFileSync, spawn } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { exitOnSignals, fail, mean, median, scratchFolder, startTable } from './support.mjs';

const ADDED_MS = 80;
const parts = { same, busy, added, cost, sweep };
const [program, ...asked] = process.argv.slice(2);
if (!program || asked.some((name) => !(name in parts))) {
  fail(`usage: node bench/verdicts.mjs PATH/TO/reprise [${Object.keys(parts).join('|')}]...    (as root)`);
}

exitOnSignals();
const reprise = resolve(program);
const testbed = fileURLToPath(new URL('testbed', import.meta.url));
const cache = execFileSync(join(testbed, 'setup'), { stdio: ['ignore', 'pipe', 'inherit'], encoding: 'utf8' }).trim();
const work = scratchFolder();
process.env.REPRISE_STATE = join(work, 'state');

/** @param {string} build */
const dist = (build) => join(cache, 'dists', build);

/**
 * @param {string} build
 * @param {string} network
 */
function record(build, network) {
  const link = JSON.parse(readFileSync(join(testbed, 'networks.json'), 'utf8'))[network];
  const archive = join(work, `${build}-${network}`);
  execFileSync(join(testbed, 'testbed'), ['--network', link, '--server', 'h2o', '--deploy', join(cache, 'deploys', build), '--',
    reprise, 'record', '--url', 'https://www.site.test/', '--build', dist(build), '--out', archive], { stdio: 'pipe' });
  return archive;
}

/**
 * The result, with the seconds that the whole command took.
 * @param {string} archive
 * @param {string} base
 * @param {string} candidate
 * @param {string[]} flags
 */
function replay(archive, base, candidate, ...flags) {
  const startMs = performance.now();
  const output = execFileSync(reprise, ['replay', '--archive', archive, '--dist', `base=${base}`, '--dist', `candidate=${candidate}`,
    '--json', ...flags], { stdio: 'pipe', encoding: 'utf8', maxBuffer: 1 << 28 });
  return { ...JSON.parse(output), seconds: (performance.now() - startMs) / 1000 };
}

/**
 * A copy of shop-lazy whose script first runs for so long.
 * @param {number} ms
 */
function copyWithWork(ms) {
  const copy = join(work, `copy-${ms}`);
  cpSync(dist('shop-lazy'), copy, { recursive: true });
  const script = join(copy, String(/src="([^"]+\.js)"/.exec(readFileSync(join(copy, 'index.html'), 'utf8'))?.[1]));
  if (ms) writeFileSync(script, `for(const end=performance.now()+${ms};performance.now()<end;);${readFileSync(script, 'utf8')}`);
  return copy;
}

/**
 * @param {string} title
 * @param {number} count
 * @param {number} addedMs
 * @param {string[]} flags
 */
function repeat(title, count, addedMs, ...flags) {
  const copy = copyWithWork(addedMs);
  const results = Array.from({ length: count }, (_, seed) => replay(shop, dist('shop-lazy'), copy, '--seed', String(seed), ...flags));
  const comparisons = results.map((result) => result.comparisons.candidate);
  const verdicts = comparisons.map(({ verdict }) => verdict);
  const seconds = results.map((result) => result.seconds);
  console.log(`${title}: ${[...new Set(verdicts)].map((name) => `${verdicts.filter((one) => one === name).length} ${name}`).join(', ')};`,
    `LCP ${mean(comparisons.map(({ metrics }) => metrics['runtime.lcp_ms'].delta)).toFixed(1)} ms;`,
    `median ${median(results.map(({ runs }) => runs))} pairs and ${median(seconds).toFixed(0)} s, at most ${Math.max(...seconds).toFixed(0)} s`);
}

function same() {
  repeat('Against itself', 20, 0);
}

function busy() {
  const spinner = spawn('sh', ['-c', 'while :; do :; done'], { stdio: 'ignore' });
  try {
    repeat('Against itself, with one core kept busy', 20, 0, '--allow-busy');
  } finally {
    spinner.kill();
  }
}

function added() {
  repeat(`With ${ADDED_MS} ms of script added`, 10, ADDED_MS);
}

// What a run costs however long it is, such as starting Chrome, cancels between a short one and a long one.
function cost() {
  const [short, long] = [2, 12].map((runs) => replay(shop, dist('shop-lazy'), copyWithWork(0), '--runs', String(runs)));
  const loads = [short, long].map((result) => 2 * result.runs + result.voidLoadCount);
  const loadS = (long.seconds - short.seconds) / (loads[1] - loads[0]);
  const { metrics } = long.variants.base;
  const ownS = Math.max(metrics['runtime.lcp_ms'], metrics['runtime.load_ms']) / 1000;
  console.log(`A load of ${ownS.toFixed(2)} s costs ${(loadS - ownS).toFixed(2)} s more, and a run`,
    `${(short.seconds - loads[0] * loadS).toFixed(1)} s beyond its measured loads`);
}

function sweep() {
  const result = replay(record('shop-eager', '4g'), dist('shop-eager'), dist('shop-chain'), '--sweep', 'slow,4g,cable,far');
  const printRow = startTable({ 'shop-chain on': 0, Verdict: 12, 'LCP, ms': 0, 'FCP, ms': 0, Pairs: 0 });
  for (const { network, result: { comparisons: { candidate }, runs } } of result.sweep.cells) {
    printRow(network, candidate.verdict, ...['lcp', 'fcp'].map((paint) => Math.round(candidate.metrics[`runtime.${paint}_ms`].delta)), runs);
  }
}

const shop = record('shop-lazy', 'cable');
for (const [name, part] of Object.entries(parts)) if (!asked.length || asked.includes(name)) part();
