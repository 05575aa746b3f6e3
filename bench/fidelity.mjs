// How well does a replay predict a deployment? For each scenario: deploy both builds and measure them over the real
// link (the truth); record only the base; replay both with no network and no hints; compare.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { fail, mean, percent, scratchFolder, signedPercent, startTable } from './support.mjs';

const USAGE = `usage: node bench/fidelity.mjs PATH/TO/reprise [options]    (as root)
  --only NAME,...    scenarios or sets (core, extra, protocols, lossy)
  --runs N           loads of each build, for the truth and for the replay (5)
  --keep DIR         keep each truth, recording and replay report; a truth that is there is used again
  --reuse-archives   use the recordings in --keep again too
  --scenarios FILE   instead of bench/scenarios.json
  --json FILE        write the rows and the summaries`;

/**
 * @typedef {{ name: string, set: string, network: string, server: string, base: string, candidate: string,
 *   url?: string, attach?: boolean }} Scenario
 */
/** @typedef {ReturnType<typeof judge>} Row */

/** @param {string} path */
const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
/** @param {string} path */
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
/** @type {(path: string, value: unknown) => void} */
const writeJson = (path, value) => writeFileSync(path, `${JSON.stringify(value, null, 2)}\n`);

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: 'string' },
    runs: { type: 'string', default: '5' },
    keep: { type: 'string' },
    'reuse-archives': { type: 'boolean' },
    scenarios: { type: 'string', default: beside('scenarios.json') },
    json: { type: 'string' },
    help: { type: 'boolean' },
  },
});
const runs = Number(options.runs);
if (options.help || positionals.length !== 1 || !(runs >= 1) || (options['reuse-archives'] && !options.keep)) fail(USAGE);

const reprise = resolve(positionals[0]);
const scenarios = choose(readJson(String(options.scenarios)), options.only?.split(','));
const networks = readJson(beside('testbed/networks.json'));
const cache = execFileSync(beside('testbed/setup'), { stdio: ['ignore', 'pipe', 'inherit'], encoding: 'utf8' }).trim();
const work = options.keep ? resolve(options.keep) : scratchFolder();
mkdirSync(work, { recursive: true });
process.env.REPRISE_STATE = scratchFolder();

/** @param {string} build */
const dist = (build) => join(cache, 'dists', build);
/** @param {string} build */
const deploy = (build) => join(cache, 'deploys', build);
/** @type {(scenario: Scenario) => string} */
const link = ({ network }) => networks[network] ?? network;

/** @type {(scenario: Scenario) => string} */
const urlOf = ({ url }) => url ?? 'https://www.site.test/';

/**
 * @param {Scenario[]} all
 * @param {string[]} [names]
 */
function choose(all, names) {
  const unknown = names?.find((wanted) => !all.some(({ name, set }) => wanted === name || wanted === set));
  if (unknown) fail(`No scenario or set is named ${unknown}. There are: ${all.map(({ name }) => name).join(', ')}`);
  return all.filter(({ name, set }) => !names || names.includes(name) || names.includes(set));
}

/**
 * Runs a command that prints JSON. Its log is shown only if it fails.
 * @param {string[]} command
 */
function runJson(...command) {
  try {
    const output = execFileSync(command[0], command.slice(1), { stdio: 'pipe', encoding: 'utf8', maxBuffer: 1 << 28 });
    return JSON.parse(output);
  } catch (cause) {
    const { stdout, signal } = /** @type {{ stdout?: string, signal?: string }} */ (cause);
    if (signal === 'SIGINT') process.exit(130);
    throw new Error(`${cause}\n${stdout ?? ''}`, { cause });
  }
}

/** @type {(scenario: Scenario, ...command: string[]) => any} */
const online = (scenario, ...command) => runJson(beside('testbed/testbed'), '--network', link(scenario),
  '--server', scenario.server, '--deploy', deploy(scenario.base), '--', ...command);

/** @type {(...command: string[]) => any} */
const offline = (...command) => runJson('unshare', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...command);

/**
 * The medians of the base and the candidate. A kept truth counts only if it is of this link, server and these builds.
 * @param {Scenario} scenario
 * @returns {{ lcp: number, fcp: number }[]}
 */
function truthOf(scenario) {
  const builds = [scenario.base, scenario.candidate];
  const pages = builds.map((build) => createHash('sha256').update(readFileSync(join(dist(build), 'index.html'))).digest('hex'));
  const subject = [link(scenario), scenario.server, ...pages].join(' ');
  const path = join(work, `${scenario.name}.truth.json`);
  const kept = existsSync(path) && readJson(path);
  if (kept && kept.subject === subject && kept.runs >= runs) return kept.builds;
  const measured = online(scenario, process.execPath, beside('testbed/truth.mjs'), urlOf(scenario),
    scenario.attach ? 'open' : 'cold', String(runs), ...builds.map(deploy));
  writeJson(path, { subject, runs, builds: measured });
  return measured;
}

/** @param {Scenario} scenario */
function judge(scenario) {
  const { name, set, base, candidate } = scenario;
  const truth = truthOf(scenario);
  const archive = join(work, name);
  if (!options['reuse-archives'] || !existsSync(join(archive, 'archive.json'))) {
    const attach = scenario.attach ? [process.execPath, beside('testbed/attach.mjs'), urlOf(scenario)] : [];
    online(scenario, ...attach, reprise, 'record', '--url', urlOf(scenario), '--build', dist(base), '--out', archive, '--json');
  }
  const { network } = runJson(reprise, 'inspect', '--archive', archive, '--json');
  const report = offline(reprise, 'replay', '--archive', archive, '--dist', `base=${dist(base)}`,
    '--dist', `candidate=${dist(candidate)}`, '--runs', String(runs), '--json');
  writeJson(join(work, `${name}.replay.json`), report);

  /** @param {'lcp' | 'fcp'} paint */
  function compare(paint) {
    const real = truth.map((build) => build[paint]);
    /** @type {number[]} */
    const replayed = [report.variants.base, report.variants.candidate].map(({ metrics }) => metrics[`runtime.${paint}_ms`]);
    const errors = real.map((ms, n) => replayed[n] / ms - 1);
    return { real, replayed, errors, realDelta: real[1] - real[0], replayedDelta: replayed[1] - replayed[0] };
  }
  const [bandwidthMbps, , rttMs] = link(scenario).split(',').map(Number);
  return {
    name, set, lcp: compare('lcp'), fcp: compare('fcp'),
    bandwidthMbps: { real: bandwidthMbps, fitted: Number(network.bandwidthMbps) },
    rttMs: { real: rttMs, fitted: Number(network.rttMs) },
  };
}

/** @param {Row[]} rows */
function summarise(rows) {
  const [lcpErrors, fcpErrors] = [rows.flatMap((row) => row.lcp.errors), rows.flatMap((row) => row.fcp.errors)]
    .map((errors) => errors.map(Math.abs));
  return {
    meanLcpError: mean(lcpErrors),
    worstLcpError: Math.max(...lcpErrors),
    meanFcpError: mean(fcpErrors),
    worstFcpError: Math.max(...fcpErrors),
    meanDeltaErrorMs: mean(rows.map(({ lcp }) => Math.abs(lcp.replayedDelta - lcp.realDelta))),
  };
}

/** @param {Row} row */
function cells({ name, lcp, fcp, bandwidthMbps, rttMs }) {
  return [
    name,
    ...[lcp.real, lcp.replayed].map((pair) => pair.map(Math.round).join(' > ')),
    ...[lcp, fcp].map(({ errors }) => errors.map((error) => signedPercent(error).padStart(6)).join(' ')),
    `${Math.round(lcp.replayedDelta)} (${Math.round(lcp.realDelta)})`,
    `${bandwidthMbps.fitted.toFixed(2)} (${bandwidthMbps.real})`,
    `${rttMs.fitted.toFixed(1)} (${rttMs.real})`,
  ];
}

const printRow = startTable({
  scenario: 14, 'real LCP': 11, 'replayed LCP': 11, 'LCP error': 13, 'FCP error': 13,
  'delta (real)': 13, 'Mbit/s (real)': 11, 'RTT (real)': 11,
});
/** @type {Row[]} */
const rows = [];
/** @type {string[]} */
const failed = [];
for (const scenario of scenarios) {
  try {
    const row = judge(scenario);
    rows.push(row);
    printRow(...cells(row));
  } catch (error) {
    failed.push(scenario.name);
    console.error(`${scenario.name} failed: ${/** @type {Error} */ (error).message}`);
  }
}

const sets = [...new Set(rows.map(({ set }) => set))].map((set) => ({ set, ...summarise(rows.filter((row) => row.set === set)) }));
console.log();
for (const summary of sets) {
  console.log(`${summary.set}: LCP error mean ${percent(summary.meanLcpError)}, worst ${percent(summary.worstLcpError)}; ` +
    `FCP error mean ${percent(summary.meanFcpError)}, worst ${percent(summary.worstFcpError)}; ` +
    `A/B delta error mean ${Math.round(summary.meanDeltaErrorMs)} ms`);
}
if (options.json) writeJson(options.json, { sets, rows, failed });
if (failed.length) fail(`Failed, and left out of the summaries: ${failed.join(', ')}`);
