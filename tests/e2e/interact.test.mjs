// Handlers spin on the clock, so that a busy machine can only lengthen them.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { folder, run, runJson } from './program.mjs';

const page = (script) => `<!doctype html><h1>List</h1><input type="password"><button>Save</button><div style="height: 3000px"></div><script>${script}</script>`;
const work = folder({
  'slow/index.html': page(`document.querySelector('button').onclick = () => {
    const start = performance.now();
    while (performance.now() < start + 200);
    performance.measure('save', { start });
  };`),
  'stuck/index.html': page(`document.querySelector('button').onclick = () => {
    document.documentElement.style.overflow = 'hidden';
    const { value } = document.querySelector('input');
    fetch('/enter?w=' + encodeURIComponent(value));
    throw new Error('the dialog did not open for ' + value);
  };`),
  'workload.json': JSON.stringify({
    phases: [{ name: 'save it', steps: [{ type: 'h&rse9', into: 'input' }, { click: 'button' }] }, { name: 'down', steps: [{ scroll: 300, speed: 3000 }] }],
  }),
  'mistaken.json': '{"phases": [{"name": "a", "steps": [{"clik": "button"}]}]}',
});
const [slow, stuck, report] = ['slow', 'stuck', 'report.html'].map((name) => join(work, name));

describe('interact', () => {
  it('measures one build and rejects another that no longer scrolls', async () => {
    const result = await runJson(['interact', '--dist', slow, '--dist', stuck, '--workload', join(work, 'workload.json'),
      '--viewport', '400x300', '--settle', '100', '--allow-busy', '--exit-code', '--report', report], 1);
    assert.deepEqual([result.valid, result.runs, result.sampling.stop, result.conditions.throttled], [true, 1, 'rejected', false]);
    const [save, down] = result.variants.slow.phases;
    assert.ok(save.figures.inpMs.median >= 192 && save.figures.blockingMs.median >= 140, JSON.stringify(save));
    assert.equal(save.measures[0].name, 'save');
    assert.ok(Math.abs(down.figures.scrolledPx.median - 300) <= 5, JSON.stringify(down));

    const { verdict, summary, concerns } = result.comparisons.stuck;
    assert.equal(verdict, 'rejected');
    assert.match(summary, /phase "down", step 1/);
    assert.match(concerns.find(({ kind }) => kind === 'page-error').message, /the dialog did not open for REDACTED/);
    assert.match(result.variants.stuck.unrecorded[0].url, /\/enter\?w=REDACTED$/);
    assert.doesNotMatch(JSON.stringify(result), /rse9/);
    assert.deepEqual(result.variants.stuck.phases, []);
    assert.match(readFileSync(report, 'utf8'), /the dialog did not open/);

    const { results: [line] } = await runJson(['history', '--verdict', 'rejected', '--match', 'workload.json']);
    assert.ok(result.renderer);
    assert.deepEqual([line.command, line.renderer, line.viewport.width], ['interact', result.renderer, 400]);
    assert.match((await run(['history'])).stdout, /interact .*stuck against slow .*rejected/);
  });

  it('refuses a mistake before any browser starts', async () => {
    const refusal = async (...words) => (await runJson(['interact', '--chrome', '/no/chrome', ...words], 2)).error;
    assert.match(await refusal('--dist', slow, '--workload', join(work, 'mistaken.json')), /mistaken\.json.*step 1.*clik/);
    assert.match(await refusal(), /needs --dist/);
    assert.match(await refusal('--dist', slow, '--viewport', '12'), /--viewport cannot be/);
    assert.match(await refusal('--dist', slow, '--mount', '/a'), /needs a recording/);
  });
});
