import assert from 'node:assert/strict';
import { readFileSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { bundle } from './bundlers.mjs';
import { folder, run, runJson } from './program.mjs';

const PASSWORD = 'tr0ub4dor &3';
const SESSION = 'Zk81LqP0z9fK2xw7';
const files = {
  'src/main.js': `import { signIn } from './account.js';
document.body.innerHTML = '<h1>Sign in</h1><input type="password"><button>Go</button>';
document.querySelector('button').onclick = signIn;
`,
  'src/account.js': `export function signIn(event) {
  for (const end = performance.now() + 200; performance.now() < end;) window.luck = Math.random() + Date.now();
  const { value } = document.querySelector('input');
  fetch('/index.html?' + new URLSearchParams({ value, cookie: document.cookie }));
  performance.mark('signed in with ' + value, { detail: { value } });
  event.target.textContent = 'Done';
}
`,
};
const workload = (...phases) => join(folder({ 'w.json': JSON.stringify({ phases }) }), 'w.json');

describe('trace', () => {
  it('keeps one phase in a file that DevTools reads, with its source maps and without secrets', async () => {
    const { dist } = await bundle('esbuild', { files });
    const steps = workload(
      { name: 'fill', steps: [{ type: PASSWORD, into: 'input' }] },
      { name: 'submit', steps: [{ click: 'button' }, { assert: 'button', text: 'Done' }] },
      { name: 'never', steps: [{ click: '#missing' }] });
    const result = await runJson(['trace', '--dist', dist, '--workload', steps, '--phase', 'submit', '--cookie', `sid=${SESSION}`, '--settle', '100']);
    const [{ file, activities, topCalls }] = result.builds;
    assert.deepEqual([result.phase, result.renderer, result.next.view], ['submit', 'software', `reprise view ${file}`]);
    assert.ok(activities.script.ms + activities.gc.ms > 190 && activities.raster.events > 0, JSON.stringify(activities));
    assert.equal(statSync(file).mode & 0o777, 0o600);

    const text = readFileSync(file, 'utf8');
    assert.match(text, /value=REDACTED&cookie=sid=REDACTED/);
    assert.doesNotMatch(text, new RegExp(`tr0ub|${SESSION}|"keydown"`));

    const { analyzeEvents } = await import('@paulirish/trace_engine/analyze-trace.mjs');
    const { parsedTrace } = await analyzeEvents(JSON.parse(text).traceEvents);
    assert.equal(parsedTrace.Meta.mainFrameURL, 'https://app.test/');
    assert.ok(parsedTrace.Samples.profilesInProcess.size > 0);
    assert.ok(parsedTrace.UserInteractions.longestInteractionEvent.dur > 190_000);

    rmSync(dist, { recursive: true });
    const [top] = (await runJson(['view', file])).topCalls;
    assert.deepEqual([top.name, top.file], ['signIn', 'src/account.js']);
    assert.deepEqual(topCalls[0], top);
    assert.deepEqual((await runJson(['trace', file])).builds[0].activities, activities);
  });

  it('has no sums and no file for a run that skipped its work', async () => {
    const dist = folder({ 'index.html': '<h1>Nothing to click</h1><script src="/a.js"></script>', 'a.js': '' });
    const steps = workload({ name: 'buy', steps: [{ click: '#buy', timeout: 50 }] });
    const out = folder();
    const { code, stdout, stderr } = await run(['trace', '--dist', dist, '--workload', steps, '--out', out, '--settle', '100']);
    assert.deepEqual([code, stdout, readdirSync(out)], [2, '', []]);
    assert.match(stderr, /is rejected.*buy.*#buy/);
  });
});
