// `view` on Node's profile of a real bundle, and on profiles and traces that are written here.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { buildSync } from 'esbuild';
import { folder, run, runJson } from './program.mjs';

const sum = (rows, key) => rows.reduce((all, row) => all + row[key], 0);
const near = (one, other) => assert.ok(Math.abs(one - other) < 0.01, `${one} is not ${other}`);
const frameOf = ([functionName, url = '', lineNumber = -1, columnNumber = -1]) => (
  { functionName, url, lineNumber, columnNumber, scriptId: url ? '1' : '0' });

/** A profile of `[ms, ...frames]` in turn, each frame as `[name, url, line, column]`. */
function profileOf(stacks) {
  const nodes = [{ id: 1, callFrame: frameOf(['(root)']), children: [] }];
  const samples = stacks.map(([, ...frames]) => frames.reduce((parent, frame) => {
    nodes[parent - 1].children.push(nodes.length + 1);
    return nodes.push({ id: nodes.length + 1, callFrame: frameOf(frame), children: [] });
  }, 1));
  const times = stacks.map(([ms]) => ms * 1000);
  return { nodes, samples, timeDeltas: [0, ...times.slice(0, -1)], startTime: 0, endTime: times.reduce((a, b) => a + b) };
}

const save = (json) => join(folder({ 'file.json': JSON.stringify(json) }), 'file.json');

function bundle(lead) {
  const app = folder({
    'src/main.js': "import { onClick } from './click.js';\nglobalThis.handlers = [onClick];\nglobalThis.handlers[0]();\n",
    'src/click.js': `${lead}export function onClick() {
  let turns = 0;
  for (const end = Date.now() + 60; turns < 5e7 || Date.now() < end;) turns++;
  return turns;
}\n`,
  });
  const { metafile } = buildSync({
    absWorkingDir: app, entryPoints: ['src/main.js'], outdir: 'dist', entryNames: '[name]-[hash]', bundle: true,
    minify: true, sourcemap: true, metafile: true,
  });
  const script = join(app, Object.keys(metafile.outputs).find((path) => path.endsWith('.js')));
  const file = join(app, 'run.cpuprofile');
  execFileSync(process.execPath, ['--cpu-prof', '--cpu-prof-name=run.cpuprofile', script], { cwd: app });
  return { app, script, file };
}

test("Node's profile of a bundle is named through its map, compared, and never named through another's", async () => {
  const first = bundle(''), second = bundle('globalThis.more = [() => 1];\nfunction other() {}\nglobalThis.other = other;\n');
  const result = await runJson(['view', first.file, '--compare', second.file, '--top', '100000']);
  const isHandler = (row) => row.name === 'onClick' && row.file === 'src/click.js';
  assert.equal(result.topCalls.find(isHandler).line, 1);
  assert.deepEqual(result.comparison.calls.filter(isHandler).map((row) => row.status), ['both']);
  near(sum(result.comparison.calls, 'differenceMs'), result.comparison.differenceMs);

  for (const rows of [result.topCalls, result.topDown, result.bottomUp.filter((row) => !row.depth)]) near(sum(rows, 'selfMs'), result.totalMs);

  renameSync(join(second.app, 'dist'), join(second.app, 'moved'));
  const moved = await run(['view', second.file, '--dist', join(second.app, 'moved'), '--bottom-up']);
  assert.match(moved.stdout, /onClick +src\/click\.js:4:17/);

  writeFileSync(first.script, readFileSync(second.script.replace('/dist/', '/moved/'), 'utf8').replace(/\/\/# .*/, ''));
  writeFileSync(`${first.script}.map`, readFileSync(`${second.script.replace('/dist/', '/moved/')}.map`));
  const stale = await runJson(['view', first.file]);
  assert.deepEqual(stale.scripts.map((script) => script.map), ['stale']);
  assert.match(stale.warnings.join(), /not where the profile has them/);
  assert.ok(stale.topCalls.every((row) => !row.mapped));
});

test("a map that fits all but a bundle's last modules is not used", async () => {
  const library = Array.from({ length: 200 }, (_, i) => `export function part${i}(value) { return value.length + ${i}; }`).join('\n');
  const build = (wait) => buildSync({
    absWorkingDir: folder({
      'library.js': library,
      'main.js': `import * as parts from './library.js'; globalThis.parts = [parts, '${wait}'];
function save(event) { return document.querySelector(event.target.value).classList.toggle(event.detail.length); }
document.addEventListener(location.pathname, save); window.onchange = save;`,
    }),
    entryPoints: ['main.js'], outdir: 'dist', bundle: true, minify: true, sourcemap: true, write: false,
  }).outputFiles.map((file) => file.text);
  const [[map, script], [otherMap]] = [build('a'), build('abcd')];
  const { 1: name, index } = script.match(/(?<=function (\w+))\(\w+\)\{return document/);
  const file = save(profileOf([[1, [name, 'https://app.test/main.js', 0, index]]]));
  for (const [text, ...expected] of [[map, 'save', 'used'], [otherMap, name, 'stale']]) {
    const result = await runJson(['view', file, '--dist', folder({ 'main.js': script, 'main.js.map': text })]);
    assert.deepEqual([result.topCalls[0].name, result.scripts[0].map], expected);
  }
});

test("Node's own modules are lent no native time, a package's source is not the app's, and plain code needs no map", async () => {
  const root = folder({
    'app.js': 'function main(){}', 'node_modules/kit/dist/a.js': 'f()',
    'node_modules/kit/dist/a.js.map': JSON.stringify({ version: 3, sources: ['../src/a.ts'], names: [], mappings: 'AAAA' }),
  });
  const main = ['main', join(root, 'app.js'), 0, 13];
  const result = await runJson(['view', save(profileOf([
    [9, main, ['readFileSync', 'node:fs', 1, 1], ['read']], [5, main, ['read']], [2, main, ['', join(root, 'node_modules/kit/dist/a.js'), 0, 0]],
  ]))]);
  assert.deepEqual(result.topCalls.map((row) => [row.name, row.selfMs, row.totalMs]), [['read', 9, 9], ['main', 5, 16], ['(top level)', 2, 2], ['readFileSync', 0, 9]]);
  assert.deepEqual([result.topCalls[2].file, result.warnings, result.durationMs], ['node_modules/kit/src/a.ts', [], 16]);
});

test('the lightest of very many calls are summed, unless --top asks for them', async () => {
  const file = save(profileOf(Array.from({ length: 20_003 }, (_, i) => [i < 3 ? 1 : 2, [`f${i}`, 'https://app.test/a.js', i, 0]])));
  const [{ topCalls, omitted }, whole] = await Promise.all([runJson(['view', file]), runJson(['view', file, '--top', '30000'])]);
  assert.deepEqual([topCalls.length, omitted.calls, omitted.selfMs], [20_000, 3, 3]);
  assert.deepEqual([whole.topCalls.length, whole.omitted.calls], [20_003, 0]);
});

test('a handler in a mostly idle trace is first, by the map that the trace holds', async () => {
  const url = 'https://app.test/a.js?token=secret';
  const sourceMap = {
    version: 3, sources: ['src/click.js'], names: [], mappings: 'UACA', sourcesContent: ['\nfunction onClick() {}'],
  };
  const { nodes, samples, timeDeltas } = profileOf([
    [900, ['(idle)']], [20, ['', url, 0, 18]], [180, ['', url, 0, 18], ['now']], [5, ['(garbage collector)']],
    [400, ['(program)']], [300, ['onFrame', 'reprise:workload', 9, 9], ['requestAnimationFrame']], [1, ['(idle)']],
  ]);
  for (const node of nodes) for (const id of node.children) nodes[id - 1].parent = node.id;
  const at = { pid: 1, tid: 1, ts: 1000, id: '0x1', cat: 'disabled-by-default-v8.cpu_profiler', ph: 'P' };
  const traceOf = (renderer) => save({
    traceEvents: [
      { ...at, ph: 'M', cat: '__metadata', name: 'thread_name', args: { name: 'CrRendererMain' } },
      { ...at, ph: 'X', cat: 'devtools.timeline', name: 'FunctionCall', ts: 901000, dur: 200000, args: {} },
      { ...at, name: 'Profile', args: { data: { startTime: 1000 } } },
      { ...at, name: 'ProfileChunk', args: { data: { cpuProfile: { nodes, samples }, timeDeltas } } },
    ],
    metadata: { resources: [{ url, content: 'o("click",function(){})' }], sourceMaps: [{ url, sourceMap }], reprise: { renderer } },
  });
  const result = await runJson(['view', traceOf('software')]);
  assert.deepEqual(result.topCalls[0], {
    name: 'onClick', file: 'src/click.js', line: 2, column: 1, mapped: true,
    selfMs: 200, totalMs: 200, nativeMs: 180, natives: [{ name: 'now', ms: 180 }],
  });
  assert.deepEqual([result.totalMs, result.probeMs], [205, 300]);
  assert.doesNotMatch(JSON.stringify(result), /secret/);
  const { error } = await runJson(['view', traceOf('software'), '--compare', traceOf('a GPU')], 2);
  assert.match(error, /different renderers/);
});

test('functions that nothing tells apart share a row of a comparison', async () => {
  const build = (hash, shift, ms) => save(profileOf([
    [ms, [shift ? 'b' : 'a', `https://app.test/app-${hash}.js`, 0, 100 + shift]],
    [1, [shift ? 'a' : 'b', `https://app.test/app-${hash}.js`, 0, 200 + shift]],
    [3, ['render', `https://app.test/app-${hash}.js`, 0, 300 + shift]],
  ]));
  const { comparison } = await runJson(['view', build('Ab3dE9fG', 0, 50), '--compare', build('Zy8xW7vU', 7, 20)]);
  assert.deepEqual(comparison.calls.map((row) => [row.name, row.functions, row.differenceMs]), [['(minified)', 2, -30], ['render', 1, 0]]);
});

test('names stay one frame each in folded stacks, and a light call stays with its caller', async () => {
  const main = ['a;b 7\nc\u001b', 'x y.js', 0, 4];
  const { stdout } = await run(['view', save(profileOf([[98, main], [2, main, ['light', 'x y.js', 1, 0]]])), '--folded', '--min', '5']);
  assert.equal(stdout, 'a_b_7_c_@x_y.js:1:5 100000\n');
});

test("a profile's paths lead to no pipe, to no other kind of file, and to no map outside a script's folder", async () => {
  const map = JSON.stringify({ version: 3, sources: ['private.js'], names: [], mappings: 'AAAA' });
  const root = folder({
    'notes.txt': 'f()', 'notes.txt.map': map, 'outside.map': map, 'in/up.js': 'f()\n//# sourceMappingURL=../outside.map', 'in/piped.js': 'f()',
    'in/good.js': 'f()', 'in/good.js.map': map.replace('private', 'good'),
  });
  execFileSync('mkfifo', [join(root, 'pipe.js'), join(root, 'in/piped.js.map')]);
  symlinkSync('notes.txt', join(root, 'link.js'));
  const paths = ['notes.txt', 'link.js', 'pipe.js', 'in/up.js', 'in/piped.js', 'in/good.js'];
  const result = await runJson(['view', save(profileOf(paths.map((path) => [1, ['', `file://${join(root, path)}`, 0, 0]])))]);
  assert.deepEqual(result.scripts.map((script) => script.map), ['no-script', 'no-script', 'no-script', 'missing', 'absent', 'used']);
  assert.doesNotMatch(JSON.stringify(result), /private/);
});

test('a profile that is cut short or foreign is refused with the cause', async () => {
  const root = folder({ cut: JSON.stringify(profileOf([[1, ['a']]])).slice(0, -20), other: '{"name": "app"}' });
  assert.match((await runJson(['view', join(root, 'cut')], 2)).error, /cut short/);
  assert.match((await runJson(['view', join(root, 'other')], 2)).error, /not a|neither/);
});
