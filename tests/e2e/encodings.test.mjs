// A dist's files are compressed as the deployed ones of their kind were.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';
import { get } from './client.mjs';
import { QUICKLY, deploy, encode, page, record, reply } from './origin.mjs';
import { folder, runJson, whileServing } from './program.mjs';
import { shared } from './scene.mjs';

const ENCODINGS = { 'app.js': 'br', 'style.css': 'gzip', 'texts.json': 'zstd' };

function build(version) {
  const name = (n) => `_${createHash('md5').update(`${version} ${n}`).digest('hex').slice(0, 6)}`;
  const filler = (line) => Array.from({ length: 2000 }, (_, n) => line(name(n), name(n % 97), name(n % 31))).join('\n');
  // The page paints only if Chrome could decode all three, to their ends.
  return {
    'index.html': page('<link rel="stylesheet" href="/style.css"><script type="module" src="/app.js"></script>', '<h1 hidden></h1>'),
    'app.js': `${filler((a, b, c) => `window.${a} = (e) => ${b}(e.${c});`)}
      document.querySelector('h1').textContent = (await (await fetch('/texts.json')).json()).title;`,
    'style.css': `${filler((a, b, c) => `.${a} > .${b} { --${c}: 1; }`)} h1[hidden] { display: block; }`,
    'texts.json': `{${filler((a, b, c) => `"${a}": ["${b}", "${c}"],`)} "title": "Version ${version}"}`,
  };
}

const [deployed, candidate] = [build(1), build(2)];
const dist = folder(candidate);
const deployedBytes = (name) => encode[ENCODINGS[name]](candidate[name]).length;

const recording = shared(async () => {
  const encoded = Object.entries(ENCODINGS).map(([name, encoding]) => [`/${name}`, reply(deployed[name], { encoding })]);
  const { archive, result } = await record({ ...deploy(deployed), ...Object.fromEntries(encoded) }, '--build', folder(deployed), ...QUICKLY);
  assert.equal(result.complete, true);
  return archive;
});

for (const [name, encoding] of Object.entries(ENCODINGS)) {
  test(`${name} comes in ${encoding}, at the size that the site would give it`, async () => {
    await whileServing(['--archive', await recording(), '--dist', dist, '--no-throttle'], async ({ port }) => {
      const file = await get(port, `/${name}`);
      assert.equal(file.encoding, encoding);
      assert.equal(file.text, candidate[name]);
      assert.ok(Math.abs(file.wire.length / deployedBytes(name) - 1) < 0.05, `${file.wire.length} bytes, not ${deployedBytes(name)}`);
    });
  });
}

test('Chrome decodes them all, and the report counts their encoded bytes', async () => {
  const { variants } = await runJson(['replay', '--archive', await recording(), '--dist', `new=${dist}`, '--runs', '1', '--allow-busy']);
  assert.match(variants.new.lcpElement, /^h1/);
  const expected = Object.keys(ENCODINGS).reduce((sum, name) => sum + deployedBytes(name), 0);
  const transferred = variants.new.metrics['runtime.transfer_bytes'];
  assert.ok(transferred > 0.95 * expected && transferred < 1.05 * expected + 2000, `${transferred} bytes, not ${expected}`);
});
