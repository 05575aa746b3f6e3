// The graph's commands on real builds. What they foretell is compared with what the bundler then does.
import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { BUNDLERS, bundle, functions } from './bundlers.mjs';
import { folder, run, runJson } from './program.mjs';

const pluginFile = join(folder({ 'plugin.mjs': (await run(['graph', '--plugin'])).stdout }), 'plugin.mjs');
const { default: plugin } = await import(pathToFileURL(pluginFile));

const build = (bundler, options = {}) => bundle(bundler, {
  ...options, config: { ...options.config, ...bundler === 'vite' && { plugins: [plugin()] } },
});
const ask = ({ dist }, ...words) => runJson([...words, '--dist', dist]);
const refusal = async (...words) => (await runJson(words, 2)).error;
const names = (rows) => rows.map(({ name }) => name);

function assertNear(value, expected, share) {
  assert.ok(Math.abs(value - expected) <= share * expected, `${value} is not within ${share * 100}% of ${expected}`);
}

// The page and extras.js each take one name from a package of re-exports.
const files = {
  'node_modules/icons/package.json': '{ "name": "icons", "main": "index.js", "sideEffects": false }',
  'node_modules/icons/index.js': "export { default as home } from './home.js';\nexport * from './plots.js';\n",
  'node_modules/icons/home.js': `export default ${functions('home', 20)};\n`,
  'node_modules/icons/plots.js': `export const plots = ${functions('plot', 400)};\n`,
  'src/tools/title.js': "import { home } from 'icons';\nexport const title = (text) => home[text];\n",
  'src/extras.js': `import { charts } from 'charts';
import { plots } from 'icons';
import legacy from 'legacy';
export const draw = () => console.log(charts, plots, legacy);
`,
};

for (const bundler of BUNDLERS) {
  test(`${bundler}: a deferral is priced, cut, explained and then seen`, async () => {
    const eager = await build(bundler, { files, base: '/shop/', query: true });
    const lazy = await build(bundler, { files, lazy: true, maps: false });
    const diff = await ask(lazy, 'graph-diff', '--against', eager.dist);
    assert.equal(diff.groups.find(({ name }) => name === 'charts').change, 'deferred');

    const priced = await ask(eager, 'what-if', 'extras.js');
    assert.deepEqual(priced.notes, []);
    assert.equal(priced.isEstimate, false);
    assertNear(priced.atMostBytes, -diff.deltaBytes, 0.05);
    // A metafile does not say who uses which of a barrel's exports.
    assertNear(priced.removedBytes, priced.atMostBytes, bundler === 'esbuild' ? 0.35 : 0);
    assert.ok(!names(priced.groups).includes('format'));

    const [first] = (await ask(eager, 'graph')).candidates;
    assert.deepEqual([first.module, first.retainedBytes, first.via.at(-1)], ['src/extras.js', priced.removedBytes, 'src/main.js']);
    const kept = await ask(eager, 'what-if', 'extras', '--keep', 'legacy,scales.js');
    assert.deepEqual(names(kept.removed).filter((name) => /charts|legacy/.test(name)), ['node_modules/charts/index.js']);
    assert.deepEqual((await ask(eager, 'cut', 'format')).cut.map(({ from }) => from).sort(), ['src/extras.js', 'src/view.js']);
    assert.equal((await ask(eager, 'what-if', 'unused.js')).state, 'shaken');

    const why = await ask(lazy, 'why', 'scales.js');
    assert.deepEqual([why.state, why.chain.filter(({ isDynamic }) => isDynamic)], ['lazy', [{ module: 'src/extras.js', isDynamic: true }]]);
    const rooted = await ask(lazy, 'what-if', 'charts', '--root', 'extras.js');
    assert.equal(rooted.isEstimate, bundler !== 'esbuild');
    assertNear(rooted.removedBytes, priced.groups[0].bytes, 0.1);

    assert.match(await refusal('graph', '--dist', eager.dist, '--graph', lazy.graph), /graph of another build/);
    const alone = await runJson(['graph', '--graph', eager.graph]);
    assert.deepEqual([alone.dist, alone.candidates[0]], [priced.dist, first]);
  });
}

test('a manual chunk holds what would leave, until all of it does', async () => {
  const manualChunks = (id) => (/node_modules\/(charts|format)/.test(id) ? 'vendor' : null);
  const vite = await build('vite', { config: { build: { rollupOptions: { output: { manualChunks } } } } });
  const vendor = { test: /node_modules\/(charts|format)/, name: 'vendor', chunks: 'all' };
  const webpack = await build('webpack', { config: { optimization: { minimize: false, splitChunks: { cacheGroups: { vendor } } } } });
  for (const built of [vite, webpack]) {
    const priced = await ask(built, 'what-if', 'charts');
    assert.equal(priced.removedBytes, 0);
    assert.match(priced.heldIn[0].name, /vendor/);
    assertNear(priced.heldBytes, priced.bytes, 0);
    assert.deepEqual(names((await ask(built, 'cut', 'format')).groups), ['charts', 'format']);
  }
});

test('the HTML or --entry chooses among entries', async () => {
  const built = await build('esbuild', { hashes: false, config: { entryPoints: ['src/main.js', 'src/view.js'] } });
  assert.deepEqual((await ask(built, 'graph')).entries, ['src/main.js']);
  const other = await runJson(['what-if', 'charts', '--graph', built.graph, '--entry', 'view.js']);
  assert.deepEqual([other.entries, other.state], [['src/view.js'], 'lazy']);
  rmSync(join(built.dist, 'index.html'));
  assert.match((await ask(built, 'graph')).notes[0], /which of 2 entries/);
});

test('a graph is refused once a file of the same name and size differs, and its lack is cured', async () => {
  const built = await build('vite', { hashes: false, files: { 'package.json': '{ "devDependencies": { "vite": "6" } }' } });
  assert.ok(!readFileSync(built.graph, 'utf8').includes(built.app));
  assert.match(await refusal('why', 'index.js', '--dist', built.dist), /could be src\/tools\/index.js, node_modules/);
  assert.match(await refusal('why', 'chrats', '--dist', built.dist), /did you mean charts\?/);
  assert.match(await refusal('graph-diff', '--dist', built.dist), /no baseline/);
  const script = join(built.dist, 'index.js');
  writeFileSync(script, readFileSync(script, 'utf8').replace('chart 1', 'chart 2'));
  assert.match(await refusal('graph', '--dist', built.dist), /another build.*index.js has changed/);
  rmSync(built.graph);
  assert.match(await refusal('graph', '--dist', built.dist), /no module graph.*plugins: \[repriseGraph\(\)\].* to vite.config.js/);
});

test('coverage closes the lead of an import that the paint uses, and of no other', async () => {
  const used = { 'src/style.css': `h1 { content: '${'x'.repeat(60_000)}' }`,
    'node_modules/format/index.js': `export const formats = { format1: (at) => '${'x'.repeat(60_000)}'.at(at) };\n` };
  const lead = async (built) => (await ask(built, 'verdict')).checks.find(({ id }) => id === 'static-graph');
  const [lazy, eager] = [await build('esbuild', { files: used, lazy: true }), await build('esbuild', { files: used })];
  assert.equal((await lead(lazy)).state, 'OPEN');
  for (const built of [lazy, eager]) await ask(built, 'coverage');
  assert.equal((await lead(lazy)).state, 'clear');
  assert.match((await lead(eager)).next, /what-if src\/extras.js/);
});

test('a metafile finds its dist from whatever folder esbuild ran in', async () => {
  const metafile = (from) => JSON.stringify({
    inputs: { [`${from}main.js`]: { imports: [{ path: `${from}big.js` }] } },
    outputs: { [`${from}out/js/o.js`]: { entryPoint: `${from}main.js`, inputs: { [`${from}big.js`]: { bytesInOutput: 3 } } } },
  });
  for (const [from, file] of [['', 'out/meta.json'], ['../app/', 'meta.json'], ['apps/web/', 'out/meta.json']]) {
    const app = folder({ [file]: metafile(from), 'out/index.html': '<script src=js/o.js></script>', 'out/js/o.js': 'a();' });
    const priced = await runJson(['what-if', 'big.js', '--graph', join(app, file)]);
    assert.deepEqual([priced.dist, priced.removedBytes], [join(app, 'out'), 3]);
  }
});

test('the plugin works in Rollup alone', async () => {
  const { rollup } = await import('rollup');
  const app = folder({
    'main.js': "import big from './big.js';\nonclick = () => console.log(big);\n",
    'big.js': `export default ${functions('big', 100)};\n`,
  });
  await (await rollup({ input: join(app, 'main.js'), plugins: [plugin()] })).write({ dir: join(app, 'out'), sourcemap: true });
  const priced = await ask({ dist: join(app, 'out') }, 'what-if', 'big.js');
  assertNear(priced.removedBytes, readFileSync(join(app, 'big.js')).length, 0.02);
});
