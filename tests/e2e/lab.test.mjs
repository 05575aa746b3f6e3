// The lab's loop in a real Chrome. What it decides from times is tested on made-up loads, in tests/harness/test_baseline.c.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';
import { eventually, folder, processesUsing, run, runJson, start, whileServing } from './program.mjs';

const main = (ready) => `document.querySelector('h1').textContent = 'Shop';\n  fetch('/api/items');\nwindow.__ready = ${ready};`;
const app = folder({
  'package.json': '{}',
  'build/index.html': `<!doctype html><link rel="stylesheet" href="/shop/all.css">
    <link rel="stylesheet" href="/shop/print.css" media="print"><h1></h1><script src="/shop/main.js"></script>`,
  'build/all.css': 'h1 { color: teal }',
  'build/print.css': 'h1 { color: black }',
  'build/main.js': main('{ menu: true, chart: true }'),
});
const stateOf = (checks, id) => checks.find((check) => check.id === id).state;

it('pins a first scan, and holds the next build to a copy of it', async () => {
  await runJson(['target', app, '--features', 'menu,chart', '--no-throttle']);
  const scan = start(['scan', '--settle', '200', '--runs', '2', '--allow-busy', '--json']);
  await eventually('the scan has a Chrome', () => processesUsing(scan.temp).length > 0 || scan.child.exitCode !== null);
  // It must go by the --settle that the scan stores only at its end.
  const waited = await run(['baseline']);
  assert.match(waited.stderr, /Waiting for another command/);
  assert.equal(waited.code, 0, waited.stderr);

  const first = JSON.parse((await scan.ended).stdout);
  assert.deepEqual([first.pinned, first.keep, first.guard.passed, first.needsArchive], [true, null, true, true]);
  assert.equal(first.samples.length, 2);
  const resource = (name) => first.resources.find(({ url }) => url.endsWith(name));
  assert.deepEqual([resource('/shop/all.css').renderBlocking, resource('print.css').renderBlocking], [true, false]);
  assert.equal(resource('all.css').requestPriority.initial, 'VeryHigh');
  assert.deepEqual(resource('/api/items').initiator, { type: 'script', url: resource('main.js').url, line: 2, column: 3 });
  assert.deepEqual([...new Set(first.verdict.checks.map(({ signal }) => signal))], ['timing', 'discovery', 'coverage', 'profile', 'graph', 'parity']);
  assert.deepEqual((await runJson(['verdict'])).checks, first.verdict.checks);

  writeFileSync(join(app, 'build/main.js'), `/* longer */ ${main("new Set(['menu'])")}`);
  assert.match((await runJson(['baseline'], 2)).error, /the build has changed/);
  assert.equal(stateOf((await runJson(['verdict'])).checks, 'coverage'), 'UNKNOWN');

  const report = join(folder(), 'scan.html');
  const second = await runJson(['scan', '--quick', '--allow-busy', '--exit-code', '--label', 'no chart', '--report', report], 1);
  assert.deepEqual([second.baseline.state, second.probe, second.keep, second.profile], ['paired', true, false, null]);
  assert.deepEqual(second.guard.missingFeatures, ['chart']);
  assert.equal(second.coverage.totals.initial.totalBytes, readFileSync(join(app, 'build/main.js')).length);
  assert.match(readFileSync(report, 'utf8'), /lacked chart/);
  const { results } = await runJson(['history', '--match', app]);
  assert.deepEqual(results.map(({ label, pinned }) => [label, pinned]), [[null, true], ['no chart', false]]);
  assert.ok(results[1].trials[0].comparisons.current.concerns.includes('guard'));
  assert.equal(results[1].distHashes.baseline, results[0].distHashes.current);
});

it('says when a target is new, and serves the current one', async () => {
  const other = await run(['target', '--dist', folder({ 'index.html': '<h1>Other</h1>' })]);
  assert.match(other.stderr, /new target.*--against/);
  await whileServing([], async ({ port }) => {
    assert.match(await (await fetch(`http://127.0.0.1:${port}/`)).text(), /Other/);
  });
});
