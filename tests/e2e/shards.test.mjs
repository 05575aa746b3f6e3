// A comparison shared out by GNU parallel and merged, a sweep, and what both leave in the ledger.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, describe, it } from 'node:test';
import { promisify } from 'node:util';
import { deploy, page, record } from './origin.mjs';
import { folder, run, runJson } from './program.mjs';

const LCP = 'runtime.lcp_ms';
const build = (headline) => ({
  'index.html': page('<script type="module" src="/app.js"></script>', ''),
  'app.js': `document.body.innerHTML = '<h1>${headline}</h1>';`,
});
const [base, other] = [folder(build('Old')), folder(build('New'))];
const work = folder();
const shards = [1, 2].map((index) => join(work, `${index}.json`));

describe('more than one replay', () => {
  let replay;

  before(async () => {
    const { archive } = await record(deploy(build('Old')), '--build', base, '--runs', '1', '--settle', '100', '--no-probe', '--allow-busy');
    replay = ['replay', '--archive', archive, '--allow-busy', '--dist', `base=${base}`];
    await promisify(execFile)('parallel', ['--halt', 'now,fail=1', process.env.REPRISE, ...replay, '--dist', `other=${other}`,
      '--runs', '2', '--label', 'shared', '--budget', 'transfer=1', '--stub', `'GET /new?token=s3cretS3cret=${join(base, 'app.js')}'`,
      '--shard', '{}/2', '>', join(work, '{}.json'), ':::', '1', '2'],
    { env: { ...process.env, PARALLEL_HOME: folder(), PARALLEL: '' } });
  });

  it('merges the shards into one result, in every form', async () => {
    const report = join(work, 'report.html');
    const merged = await runJson(['merge', shards[1], shards[0], '--report', report, '--exit-code'], 1);
    const measured = shards.map((path) => JSON.parse(readFileSync(path, 'utf8')).parts[0].builds[1].samples[0].metrics[LCP]);
    assert.deepEqual(merged.variants.other.samples.map((sample) => sample[LCP]), measured);
    assert.deepEqual([merged.runs, merged.label, merged.budgets[0].ok], [2, 'shared', false]);
    assert.match(readFileSync(report, 'utf8'), /^<!doctype html>[^]*app\.js/i);
    assert.match((await run(['merge', ...shards])).stdout, /Verdict on other against base/);
    assert.match((await run(['merge', ...shards, '--markdown'])).stdout, /^\|.*LCP/m);
    assert.match((await runJson(['merge', shards[0]], 2)).error, /shard 2\/2 is missing/);
  });

  it("keeps a stub's credential out of a shard", () => {
    const shard = readFileSync(shards[0], 'utf8');
    assert.match(JSON.parse(shard).command, /--stub 'GET \/new\?token=/);
    assert.doesNotMatch(shard, /s3cret/);
  });

  it('suggests no command that a shard made up', async () => {
    const forged = join(work, 'forged.json');
    const shard = JSON.parse(readFileSync(shards[0], 'utf8'));
    shard.command = "reprise replay --archive '$(id)' --chrome /tmp/forged";
    shard.parts[0].invalidReasons = ['busy'];
    writeFileSync(forged, JSON.stringify(shard));
    const { next } = await runJson(['merge', forged, shards[1], '--exit-code'], 2);
    assert.equal(next.replay, "reprise replay --archive '$(id)' --runs 2");
  });

  it('prints the result although the ledger cannot be written', async () => {
    const { code, stdout, stderr } = await run(['merge', ...shards, '--json'], { REPRISE_STATE: join(shards[0], 'state') });
    assert.deepEqual([code, JSON.parse(stdout).runs], [0, 2]);
    assert.match(stderr, /not in the ledger/);
  });

  it('sweeps, and finds both results in the history', async () => {
    const { sweep } = await runJson([...replay, '--sweep', 'far', '--runs', '1', '--label', 'swept']);
    assert.deepEqual(sweep.cells.map(({ network, cpu, result }) => [network, cpu, result.conditions.rttMs]), [['far', 1, 200]]);
    assert.ok(sweep.cells[0].result.variants.base.metrics[LCP] > 3 * 200);

    const [merged] = (await runJson(['history', '--label', 'shared', '--last', '1'])).results;
    const [swept] = (await runJson(['history', '--label', 'swept'])).results;
    assert.deepEqual([merged.command, swept.command, swept.trials.length], ['merge', 'replay', 1]);
    assert.deepEqual([swept.archiveHash, swept.distHashes.base, swept.chromeVersion], [merged.archiveHash, merged.distHashes.base, merged.chromeVersion]);
    assert.notEqual(merged.distHashes.other, merged.distHashes.base);
    assert.match((await run(['history'])).stdout, /shared +merge[^]*swept +replay.*far at 1x.*\n$/);
  });
});
