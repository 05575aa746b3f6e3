// The time to turn a 20 MB source map into bytes by source, beside source-map-explorer.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fail, median, scratchFolder, startTable } from '../support.mjs';
import { compile, peerFile } from './support.mjs';

const MAP_BYTES = 20e6;
const RUNS = 5;
const DIGITS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';

/** @param {number} value */
function vlq(value) {
  let text = '';
  for (let bits = value < 0 ? (-value << 1) | 1 : value << 1; bits || !text; bits >>= 5)
    text += DIGITS[(bits & 31) | (bits > 31 ? 32 : 0)];
  return text;
}

/**
 * A minified bundle on one line, with a mapping for each token, names, and the sources' contents.
 * Returns the true bytes of each source.
 * @param {string} script
 */
function generate(script) {
  let seed = 1;
  const random = (/** @type {number} */ below) => (seed = (seed * 48271) % 2147483647) % below;
  const names = Array.from({ length: 20_000 }, (_, n) => `${['get', 'render', 'is', 'on'][n % 4]}Item${n.toString(36)}`);
  /** @type {string[][]} */
  const [code, segments, contents] = [[], [], []];
  /** @type {Map<string, number>} */
  const truth = new Map();
  const last = [0, 0, 0, 0, 0];
  for (let column = 0, mapBytes = 0; mapBytes < MAP_BYTES; ) {
    let [content, bytes] = ['', 0];
    for (let line = 0, lines = 5 + random(1 + random(300)); line < lines; line++) {
      const tokens = ['if', '(', 0, ')', '{', 0, '=', 0, '.', 0, '(', line % 50 ? '"text"' : '"größer…"', ')', '}'];
      let original = '  ';
      for (const token of tokens) {
        const name = random(names.length);
        const fields = [column, truth.size, line, original.length, ...(token ? [] : [name])];
        const segment = fields.map((value, n) => vlq(value - last[n])).join('');
        const text = String(token || DIGITS[name % 52]);
        last.splice(0, fields.length, ...fields);
        segments.push(segment);
        code.push(text);
        original += `${token || names[name]} `;
        column += text.length;
        bytes += Buffer.byteLength(text);
        mapBytes += segment.length + 1;
      }
      content += `${original}${line % 2 ? '// Says why this step is needed, as the lines of a library often do.' : ''}\n`;
    }
    contents.push(content);
    truth.set(`node_modules/package-${truth.size % 90}/lib/module-${truth.size}.js`, bytes);
    mapBytes += JSON.stringify(content).length;
  }
  const sources = [...truth.keys()].map((name) => `../${name}`);
  writeFileSync(script, `${code.join('')}\n//# sourceMappingURL=bundle.js.map\n`);
  writeFileSync(`${script}.map`, JSON.stringify({ version: 3, sources, sourcesContent: contents, names, mappings: segments.join() }));
  return truth;
}

/** @param {string} program @param {string[]} args */
function timed(program, ...args) {
  const startMs = performance.now();
  const output = execFileSync(program, args, { encoding: 'utf8', maxBuffer: 1e8 });
  return { ms: performance.now() - startMs, output };
}

export default function measureMaps() {
  const peer = peerFile('source-map-explorer/bin/cli.js');
  const folder = scratchFolder();
  const [script, program] = [join(folder, 'bundle.js'), join(folder, 'attribute')];
  compile(program, 'attribute.c', 'modules/maps');
  const truth = generate(script);
  const rounds = Array.from({ length: RUNS }, () => [timed(program, script), timed(process.execPath, peer, script, '--tsv', '--no-border-checks')]);

  // The last source also has the line's end.
  const found = new Map(rounds[0][0].output.split('\n').map((row) => [row.split('\t')[1], parseInt(row)]));
  const wrong = [...truth].find(([name, bytes], n) => found.get(name) !== bytes + Number(n === truth.size - 1));
  if (wrong) fail(`${wrong[0]} has ${wrong[1]} bytes, but was given ${found.get(wrong[0])}`);

  const megabytes = (/** @type {string} */ file) => (readFileSync(file).length / 1e6).toFixed(1);
  console.log(`A map of ${megabytes(`${script}.map`)} MB, for ${megabytes(script)} MB of script from ${truth.size} sources; medians of ${RUNS}`);
  const [oursMs, peerMs] = [0, 1].map((side) => median(rounds.map((round) => round[side].ms)));
  const printRow = startTable({ program: 19, ms: 6, 'times ours': 0 });
  printRow('reprise', Math.round(oursMs), '1.0');
  printRow('source-map-explorer', Math.round(peerMs), (peerMs / oursMs).toFixed(1));
}
