// The lab's loop on the demo app, and late chunks as Chrome really asks for them.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { bundle } from './bundlers.mjs';
import { folder, run, runJson } from './program.mjs';

const WINS = ['charts', 'markdown', 'analytics'];
const LEADS = ['defer-candidates', 'cold-bytes', 'late-chunks'];
const states = ({ verdict }) => LEADS.map((id) => verdict.checks.find((check) => check.id === id).state);
const modules = (rows) => rows.map(({ source }) => source.match(/(\w+)\.js$/)[1]);

test('deferring what coverage names closes its leads, and breaks no feature', async () => {
  const scan = () => runJson(['scan', '--quick', '--no-throttle', '--allow-busy']);
  const { entryBytes } = await runJson(['gen', '--app', join(folder(), 'demo')]);
  const before = await scan();
  assert.deepEqual(modules(before.coverage.candidates), [...WINS, 'badges']);
  assert.deepEqual(modules(before.coverage.largeAtPaint), ['i18n', 'hero_data']);
  assert.deepEqual(states(before), ['OPEN', 'OPEN', 'clear']);

  for (const feature of WINS) assert.equal((await runJson(['defer', feature])).changed, true);
  const built = await runJson(['build']);
  assert.ok(built.entryBytes < entryBytes / 4);
  const after = await scan();
  assert.deepEqual(states(after), ['clear', 'clear', 'clear']);
  assert.deepEqual([after.guard.passed, after.metrics['runtime.js_request_count']], [true, 4]);
});

test("another app's chain of chunks is found without a manifest, and the demo's commands leave it alone", async () => {
  const { app } = await bundle('esbuild', {
    files: {
      'src/main.js': "import('./route.js').then(({ go }) => go());",
      'src/route.js': "export const go = () => import('./view.js').then(({ show }) => show());",
    },
  });
  const { chunkDiscovery } = await runJson(['measure', '--app', app, '--runs', '1', '--rtt', '40', '--cpu', '1', '--settle', '200', '--allow-busy']);
  assert.deepEqual(chunkDiscovery.lcp.initiatorGroups[0].files.map((file) => file.split('-')[0]), ['route', 'view']);

  const { code, stderr } = await run(['build']);
  assert.equal(code, 2);
  assert.match(stderr, /build is for the demo app only/);
});
