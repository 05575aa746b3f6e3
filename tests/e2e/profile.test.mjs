// Modules that spin on the clock, so that each takes a known time on any machine and at any slowdown.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, it } from 'node:test';
import { bundle } from './bundlers.mjs';
import { folder, run, runJson } from './program.mjs';

const spin = (ms) => `for (const end = performance.now() + ${ms}; performance.now() < end;) JSON.parse('[1, 2, 3]');`;
const files = {
  'src/main.js': `import './table.js';
import { layOut } from 'heavy';
import { later } from './later.js';
globalThis.keep = [layOut, later];
layOut();
import('./page.js').then(({ show }) => show());
new PerformanceObserver(() => setTimeout(later)).observe({ type: 'largest-contentful-paint' });
`,
  'src/table.js': `${spin(200)}\nexport {};\n`,
  'src/page.js': `export function show() {\n  ${spin(200)}\n  document.body.innerHTML = '<h1>The app has rendered</h1>';\n}\n`,
  'src/later.js': `export function later() {\n  ${spin(200)}\n}\n`,
  'node_modules/heavy/package.json': '{ "name": "heavy", "version": "1.0.0", "main": "index.js" }',
  'node_modules/heavy/index.js': `export function layOut() {\n  ${spin(600)}\n}\n`,
};

const sum = (rows) => rows.reduce((total, { selfMs }) => total + selfMs, 0);
const timeOf = (rows, key, name) => sum(rows.filter((row) => row[key] === name));
// A busy machine can only stretch a spin, and what goes to the wrong row is missing from the right one.
const holds = (ms, spunMs, what) => assert.ok(ms > spunMs / 2, `${what}: ${ms} ms of ${spunMs}`);
const states = ({ checks }) => checks.map(({ id, state }) => `${id} ${state}`);

function assertAddsUp(profile) {
  const { modules, packages, unattributed, engine, sourceMs, unattributedMs, engineMs, totalMs, idleMs, startMs, cutMs } = profile;
  const pairs = [[sum(modules), sourceMs], [sum(packages), sourceMs], [sum(unattributed), unattributedMs], [sum(engine), engineMs],
    [sourceMs + unattributedMs + engineMs, totalMs]];
  for (const [parts, whole] of pairs) assert.ok(Math.abs(parts - whole) < 0.1, `${parts} and ${whole}`);
  assert.ok(totalMs + idleMs <= cutMs - startMs + 0.1);
}

describe('profile', () => {
  it('gives a slowed CPU to the sources of every chunk, up to the paint', async () => {
    const { dist } = await bundle('esbuild', { files, config: { minify: false } });
    const profile = await runJson(['profile', '--dist', dist, '--no-throttle', '--cpu', '2', '--settle', '200']);
    assert.deepEqual([profile.cut, profile.cpuSlowdown, profile.checks[0].state], ['fcp', 2, 'OPEN']);
    assertAddsUp(profile);
    holds(timeOf(profile.packages, 'package', 'heavy'), 600, 'a function');
    holds(timeOf(profile.modules, 'source', 'src/table.js'), 200, 'top-level code');
    holds(timeOf(profile.modules, 'source', 'src/page.js'), 200, 'a dynamic import');
    assert.equal(timeOf(profile.modules, 'source', 'src/later.js'), 0);
    assert.match(profile.modules.find(({ source }) => source === 'src/page.js').chunks.join(), /^page-\w+\.js$/);

    const saved = JSON.parse(readFileSync(join(dirname(profile.cpuprofile), 'profile.json'), 'utf8'));
    assert.deepEqual(saved, profile);
    const { nodes } = JSON.parse(readFileSync(profile.cpuprofile, 'utf8'));
    assert.ok(nodes.some(({ callFrame }) => callFrame.functionName === 'later'));
  });

  it('keeps apart what no source can be named for, behind a redirect and a shell', async () => {
    const { dist } = await bundle('webpack', { files: { ...files, 'src/main.js': files['src/main.js'].replace(/new Perf.*/, '') } });
    const [main] = readFileSync(join(dist, 'index.html'), 'utf8').match(/\/main\.\w+\.js/);
    const boot = `new PerformanceObserver((_, observer) => {
      observer.disconnect();
      ${spin(100)}
      for (const src of ['/plain.js', '/broken.js', '${main}']) document.head.append(Object.assign(document.createElement('script'), { src, async: false }));
    }).observe({ type: 'largest-contentful-paint' })`;
    writeFileSync(join(dist, 'index.html'), '<script>location.replace("/app.html")</script>');
    writeFileSync(join(dist, 'app.html'), `<!doctype html><body>Wait<script>${boot}</script>`);
    writeFileSync(join(dist, 'plain.js'), spin(100));
    writeFileSync(join(dist, 'broken.js'), `${spin(100)}\n//# sourceMappingURL=broken.js.map`);
    writeFileSync(join(dist, 'broken.js.map'), '{"version":3');
    const profile = await runJson(['profile', '--dist', dist, '--no-throttle', '--settle', '200']);
    assert.equal(profile.cut, 'lcp');
    assert.match(profile.warnings.join('\n'), /a shell painted[^]*only the last was sampled/);
    assertAddsUp(profile);
    holds(timeOf(profile.packages, 'package', 'heavy'), 600, 'a minified function');
    holds(timeOf(profile.unattributed, 'kind', 'top-level'), 200, 'minified top-level code');
    const rows = profile.unattributed.filter(({ selfMs }) => selfMs > 50).map(({ kind, script, map }) => `${kind} ${script.split('/').pop()} ${map}`);
    assert.deepEqual(rows.sort(), ['inline app.html null', 'no-map broken.js invalid', 'no-map plain.js absent', `top-level ${main.slice(1)} used`]);
    assert.deepEqual(states(profile), ['boot-cpu OPEN', 'unattributed-cpu UNKNOWN']);
  });

  it('does not call a build without maps clear, and refuses a gate that it does not have', async () => {
    const dist = folder({ 'index.html': '<!doctype html><body><script src="app.js"></script>', 'app.js': `${spin(100)} document.write('Hello')` });
    const { code, stdout, stderr } = await run(['profile', '--dist', dist, '--no-throttle', '--settle', '200']);
    assert.equal(code, 0, stderr);
    assert.match(stdout, /ms of CPU before the FCP, with the CPU at full speed[^]*app\.js +no-map[^]*UNKNOWN/);
    assert.match((await runJson(['profile', '--cut', 'gate'], 2)).error, /needs a gate/);
  });
});
