// A long list with a button, whose costs are set by spinning on the clock, and a run of interact on builds of it.
import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fail, scratchFolder } from '../support.mjs';

/** @typedef {{ clickMs?: number, scrollMs?: number, blocksWheel?: boolean }} Build */

export const SCROLL = { name: 'scroll', steps: [{ scroll: 1200, speed: 3000 }] };
export const CLICK = { name: 'click', steps: [{ click: 'button' }, { assert: 'button', text: 'Saved' }] };

/** @param {Build} build */
const page = ({ clickMs = 0, scrollMs = 0, blocksWheel = false }) => `<!doctype html>
<button style="position: fixed; right: 20px">Save</button>
${Array.from({ length: 300 }, (_, row) => `<p>Row ${row} of a long list</p>`).join('')}
<script>
const spin = (ms) => { for (const end = performance.now() + ms; performance.now() < end;); };
document.querySelector('button').onclick = ({ target }) => { spin(${clickMs}); target.textContent = 'Saved'; };
addEventListener('scroll', () => spin(${scrollMs}));
if (${blocksWheel}) addEventListener('wheel', (event) => event.preventDefault(), { passive: false });
</script>`;

/**
 * @param {string} reprise
 * @param {Record<string, Build>} builds
 * @param {object[]} phases
 * @param {string[]} flags
 */
export function interact(reprise, builds, phases, flags) {
  const work = scratchFolder();
  const workload = join(work, 'workload.json');
  writeFileSync(workload, JSON.stringify({ phases }));
  const dists = Object.entries(builds).flatMap(([name, build]) => {
    mkdirSync(join(work, name));
    writeFileSync(join(work, name, 'index.html'), page(build));
    return ['--dist', join(work, name)];
  });
  const words = ['interact', ...dists, '--workload', workload, '--settle', '100', '--exit-code', '--json', ...flags];
  const env = { ...process.env, REPRISE_STATE: join(work, 'state') };
  const { status, stdout, stderr } = spawnSync(reprise, words, { encoding: 'utf8', env });
  if (status !== 0 && status !== 1) fail(`interact exited with ${status}\n${stderr}${JSON.parse(stdout || '{}').invalidReasons ?? ''}`);
  return { status, result: JSON.parse(stdout) };
}
