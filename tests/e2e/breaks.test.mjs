// Parity tells small breaks from harmless changes: the core cases of breaks.mjs, as pages of one build in one Chrome.
import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { BREAKS, HARMLESS, faultOf, pageOf, writeBuild } from './breaks.mjs';
import { folder, runJson } from './program.mjs';

const cases = [...BREAKS, ...HARMLESS].filter(({ core }) => core);
const dist = folder();
const list = cases.map(pageOf).join(',');
writeBuild(dist, cases, 'before');
await runJson(['parity', '--dist', dist, '--pages', list]);
rmSync(dist, { recursive: true });
writeBuild(dist, cases, 'after');
const { pages } = await runJson(['parity', '--dist', dist, '--only', list]);
const resultOf = (one) => pages.find(({ page }) => page === pageOf(one));

for (const one of cases) {
  test(`${one.name} is ${one.says ? 'caught, with its cause' : 'clear'}`, () => assert.equal(faultOf(one, resultOf(one)), null));
}

test('a difference has its region, its signature and six pictures', () => {
  const page = resultOf({ name: 'icon' });
  assert.equal(page.regions.length, 1);
  assert.ok(page.regions[0].width <= 24 && page.regions[0].height <= 24);
  assert.deepEqual(page.regions[0].elements.slice(0, 1), ['img.icon']);
  assert.match(page.signature, /^[0-9a-f]{32}$/);
  assert.deepEqual(Object.values(page.evidence).sort(),
    ['anchor-full.png', 'anchor.png', 'current-full.png', 'current.png', 'diff-full.png', 'diff.png']);
  for (const name of Object.values(page.evidence)) assert.equal(readFileSync(join(page.folder, name)).toString('latin1', 1, 4), 'PNG');
});

test('a clock is said to be not judged', () => {
  assert.match(resultOf({ name: 'clock' }).notes.join('\n'), /not judged: the text .* in span#clock/);
});
