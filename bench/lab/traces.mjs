// The time and memory to summarise a 200 MB trace of each mix, beside Node's JSON.parse of the same file.
import { execFileSync } from 'node:child_process';
import { closeSync, openSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { fail, median, scratchFolder, startTable } from '../support.mjs';

const BYTES = 200e6;
const MAX_SECONDS = 5;
const MAX_MB = 500;
const RUNS = 3;
const FUNCTIONS = 5000;

let seed = 1;
const random = (/** @type {number} */ below) => (seed = (seed * 48271) % 2147483647) % below;

/** @param {string} name @param {number} ts @param {object} rest */
const event = (name, ts, rest) => ({ args: {}, cat: 'devtools.timeline', name, ph: 'X', pid: 1, tid: 1, ts, ...rest });
const layout = (/** @type {number} */ ts) => event('Layout', ts, { dur: 100, tdur: 90, tts: ts });
const callFrame = (/** @type {number} */ n) => ({ functionName: `f${n}`, scriptId: 3, url: 'https://example.com/app.js', lineNumber: n, columnNumber: 0 });
const screenshot = Buffer.from(Array.from({ length: 60_000 }, () => random(256))).toString('base64');

/**
 * Each gives the events of one round, which has 100 µs of layout and may take up to a second from `ts`.
 * @type {Record<string, (ts: number, round: number) => object[]>}
 */
const mixes = {
  page: (ts) => [
    event('RunTask', ts, { dur: 900, tdur: 800 }),
    event('FunctionCall', ts + 10, { dur: 500, tdur: 450, args: { data: callFrame(random(FUNCTIONS)) } }),
    layout(ts + 50),
    event('Paint', ts + 600, { dur: 200, tdur: 190, args: { data: { clip: [0, 0, 800, 0, 800, 600, 0, 600], nodeId: 2 } } }),
    event('RasterTask', ts + 900, { tid: 2 + random(4), dur: 300, tdur: 280, cat: 'disabled-by-default-devtools.timeline' }),
  ],

  // The shortest events there can be, in falling order of time.
  tiny: (ts) => [{ name: 'Layout', ph: 'X', pid: 1, tid: 1, ts: 1e13 - ts, dur: 100 }],

  pairs: (ts) => [event('RunTask', ts, { ph: 'B' }), event('Layout', ts + 10, { ph: 'B' }), event('Layout', ts + 110, { ph: 'E' }), event('RunTask', ts + 200, { ph: 'E' })],

  samples(ts, round) {
    const nodes = round ? [] : Array.from({ length: FUNCTIONS }, (_, n) => (
      n ? { id: n + 1, parent: 1 + random(n), callFrame: callFrame(n) } : { id: 1, callFrame: { functionName: '(root)' } }));
    const samples = Array.from({ length: 1000 }, () => 2 + random(round % 2 ? 8 : FUNCTIONS - 1));
    const data = { cpuProfile: { nodes, samples }, timeDeltas: samples.map(() => random(200) - 2) };
    const start = round ? [] : [event('Profile', ts, { ph: 'P', id: '0x1', args: { data: { startTime: ts } } })];
    return [...start, layout(ts), event('ProfileChunk', ts, { ph: 'P', id: '0x1', tid: 9, args: { data } })];
  },

  // Every sample is of a function not seen before.
  functions(ts, round) {
    const nodes = Array.from({ length: 100 }, (_, n) => round * 100 + n).map((n) => (
      n ? { id: n + 1, parent: 1 + random(n), callFrame: callFrame(n) } : { id: 1, callFrame: { functionName: '(root)' } }));
    const data = { cpuProfile: { nodes, samples: nodes.map(({ id }) => id) }, timeDeltas: nodes.map(() => 200) };
    const start = round ? [] : [event('Profile', ts, { ph: 'P', id: '0x1', args: { data: { startTime: ts } } })];
    return [...start, layout(ts), event('ProfileChunk', ts, { ph: 'P', id: '0x1', tid: 9, args: { data } })];
  },

  pictures: (ts) => [layout(ts), event('Screenshot', ts, { ph: 'O', id: '0x1', args: { snapshot: screenshot } })],
};

/**
 * Returns the number of rounds.
 * @param {string} file
 * @param {string} mix
 */
function writeTrace(file, mix) {
  const descriptor = openSync(file, 'w');
  const name = event('thread_name', 0, { ph: 'M', cat: '__metadata', args: { name: 'CrRendererMain' } });
  let rounds = 0;
  for (let bytes = writeSync(descriptor, `{"traceEvents":[${JSON.stringify(name)}`); bytes < BYTES;) {
    let text = '';
    for (; text.length < 1e6; rounds++) text += `,${JSON.stringify(mixes[mix]((rounds + 1) * 1e5, rounds)).slice(1, -1)}`;
    bytes += writeSync(descriptor, text);
  }
  writeSync(descriptor, ']}');
  closeSync(descriptor);
  return rounds;
}

/** @param {string} folder @param {string[]} command */
function measure(folder, ...command) {
  const usage = join(folder, 'usage');
  const output = execFileSync('time', ['-f', '%e %M', '-o', usage, ...command], { encoding: 'utf8', maxBuffer: Infinity });
  const [seconds, kib] = readFileSync(usage, 'utf8').split(' ').map(Number);
  return { seconds, mb: (kib * 1024) / 1e6, output };
}

/** @param {string} reprise */
export default function measureTraces(reprise) {
  const folder = scratchFolder();
  const file = join(folder, 'trace.json');
  console.log(`A trace of ${BYTES / 1e6} MB, through reprise view --json; medians of ${RUNS}`);
  const printRow = startTable({ mix: 12, 'reprise s': 0, 'reprise MB': 0, 'JSON.parse s': 0, 'JSON.parse MB': 0 });
  const short = [];
  for (const [mix, isGzipped] of [...Object.keys(mixes).map((key) => /** @type {const} */ ([key, false])), /** @type {const} */ (['page', true])]) {
    const title = isGzipped ? `${mix}, gzip` : mix;
    const layoutMs = writeTrace(file, mix) / 10;
    if (isGzipped) writeFileSync(file, gzipSync(readFileSync(file)));
    const parse = `JSON.parse(${isGzipped ? 'zlib.gunzipSync' : ''}(fs.readFileSync(process.argv[1])).toString())`;
    const rounds = Array.from({ length: RUNS }, () => [
      measure(folder, reprise, 'view', file, '--json'),
      measure(folder, process.execPath, '--max-old-space-size=4096', '-e', parse, file),
    ]);
    const { ms } = JSON.parse(rounds[0][0].output).activities.layout;
    if (!(Math.abs(ms - layoutMs) < 0.01)) fail(`${title}: layout took ${ms} ms, and not ${layoutMs}`);
    const [ours, peer] = [0, 1].map((side) => ({
      seconds: median(rounds.map((round) => round[side].seconds)),
      mb: median(rounds.map((round) => round[side].mb)),
    }));
    printRow(title, ours.seconds.toFixed(2), Math.round(ours.mb), peer.seconds.toFixed(2), Math.round(peer.mb));
    if (ours.seconds >= MAX_SECONDS || ours.mb >= MAX_MB) short.push(title);
  }
  if (short.length) fail(`not under ${MAX_SECONDS} s and ${MAX_MB} MB: ${short.join('; ')}`);
}
