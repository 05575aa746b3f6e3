// One recording of a small app, and all that can be done with it once its origin is gone.
// Waits are checked from below only, and builds differ by most of a second: a busy machine changes no result.
import assert from 'node:assert/strict';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, describe, it } from 'node:test';
import { NAVIGATION, get } from './client.mjs';
import { SITE, crossOrigin, deploy, page, record, reply } from './origin.mjs';
import { assertNothingLeft, folder, run, runJson, whileServing } from './program.mjs';
import { shared } from './scene.mjs';

const DOCUMENT_MS = 200;
const FLUSH_MS = 400;
const SESSION_MS = 1200;
const LCP = 'runtime.lcp_ms';

const HEAD = '<link rel="stylesheet" href="/style.css"><script type="module" src="/app.js"></script>';
const HOST_TAG = '<script async src="/host/analytics.js"></script>';
const SESSION = "await fetch(`/api/session?user=7&t=${Date.now()}`).then((response) => response.json());";
const ITEMS = "await fetch('https://api.site.test/api/items', { headers: { 'x-client': 'test' } }).then((response) => response.json())";
const PAINT = `document.body.innerHTML = '<h1>' + (${ITEMS}).headline + '</h1>';`;

const build = (script, head = '') => ({
  'index.html': page(HEAD + head, '<div id="root"></div>'),
  'style.css': 'h1 { font-size: 60px; }',
  'app.js': script,
});
const BASE = build(SESSION + PAINT);
const base = folder(BASE);
const quick = folder(build(PAINT));

function flushEarly(response) {
  const html = page(HEAD + HOST_TAG, '<div id="root"></div>');
  const cut = html.indexOf('<body>');
  setTimeout(() => response.writeHead(200, { 'content-type': 'text/html' }).write(html.slice(0, cut)), DOCUMENT_MS);
  setTimeout(() => response.end(html.slice(cut)), DOCUMENT_MS + FLUSH_MS);
}

const ROUTES = {
  ...deploy(BASE),
  '/': flushEarly,
  '/host/analytics.js': reply('window.analytics = [];'),
  '/api/session': reply('{"user":7}', { serverMs: SESSION_MS }),
  '/api/items': crossOrigin(reply('{"headline":"Everything for winter"}', { serverMs: 50 })),
};

const pathsOf = (requests) => requests.map(({ url }) => new URL(url).pathname).sort();

describe('a recorded site', () => {
  let archive, recorded;
  const replayArgs = (...args) => ['replay', '--archive', archive, '--allow-busy', ...args];
  const replayOnce = async (dist, ...args) => runJson(replayArgs('--dist', `only=${dist}`, '--runs', '1', ...args));
  const serving = (args, use) => whileServing(['--archive', archive, ...args], use);

  before(async () => {
    ({ archive, result: recorded } = await record(ROUTES, '--build', base, '--runs', '3', '--no-probe', '--allow-busy'));
  });

  it('is complete, and inspect agrees', async () => {
    assert.equal(recorded.archive, archive);
    assert.deepEqual([recorded.complete, recorded.gaps], [true, []]);
    assert.ok(recorded.next.calibrate.includes(archive));
    assert.ok(readFileSync(join(archive, 'HANDOFF.txt'), 'utf8').includes(recorded.next.calibrate));

    const inspected = await runJson(['inspect', '--archive', archive]);
    assert.deepEqual([inspected.complete, inspected.gaps, inspected.runs], [true, [], 3]);
    assert.deepEqual(inspected.network, recorded.network);
    assert.ok(inspected.network.bandwidthMbps > 0 && inspected.network.rttMs >= 0);
    assert.ok(inspected.field.lcp > DOCUMENT_MS + FLUSH_MS + SESSION_MS);
    assert.match(inspected.lcpElement, /^h1/);
  });

  it('calibrates, and finds the build that skips a slow call faster', async () => {
    // A replay without the server times would be about 90% off.
    const report = await runJson(replayArgs('--dist', `base=${base}`, '--dist', `quick=${quick}`, '--runs', '4',
      '--calibrate', '--tolerance', '40,500', '--exit-code'));
    assert.equal(report.calibration.verdict, 'pass');
    assert.ok(['lcp', 'fcp', 'documentEnd', 'gateTtfb'].every((name) => report.calibration.rows.some(({ row }) => row === name)));
    assert.equal(report.comparisons.quick.verdict, 'faster');
    const { delta, low, high } = report.comparisons.quick.metrics[LCP];
    assert.ok(low < delta && delta < high && delta < -SESSION_MS / 2, JSON.stringify({ delta, low, high }));
    assert.ok(report.variants.base.metrics[LCP] > 0.8 * (DOCUMENT_MS + FLUSH_MS + SESSION_MS));
    for (const { samples, unrecorded, errors } of Object.values(report.variants)) {
      assert.deepEqual([samples.length, unrecorded, errors], [4, [], []]);
    }
  });

  it('says slower in words and exits 1 for a regression, leaving nothing behind', async () => {
    const { code, stdout, stderr, temp } = await run(replayArgs('--dist', `quick=${quick}`, '--dist', `base=${base}`, '--runs', '4', '--exit-code'));
    assert.equal(code, 1, stderr + stdout);
    assert.match(stdout, /\bslower\b/);
    assert.ok(!stdout.includes('\x1b'), 'colour in a pipe');
    await assertNothingLeft(temp);
  });

  it('calls it a model error, exit 1, when the replay does not reproduce the field', async () => {
    const { calibration } = await runJson(replayArgs('--dist', base, '--runs', '1', '--calibrate', '--rtt', '400', '--exit-code'), 1);
    assert.equal(calibration.verdict, 'model-error');
    assert.equal(calibration.rows.find(({ row }) => row === 'lcp').ok, false);
    assert.equal(calibration.divergence.cause, 'network');
  });

  it('asks for a new recording, exit 3, when the archive has a gap', async () => {
    const holed = join(folder(), 'archive');
    cpSync(archive, holed, { recursive: true });
    const gaps = [{ method: 'GET', url: `${SITE}api/late`, reason: 'the body run did not make it' }];
    const manifest = join(holed, 'archive.json');
    writeFileSync(manifest, JSON.stringify({ ...JSON.parse(readFileSync(manifest)), gaps }));

    const inspected = await runJson(['inspect', '--archive', holed]);
    assert.deepEqual([inspected.complete, inspected.gaps], [false, gaps]);
    const args = ['replay', '--archive', holed, '--dist', base, '--runs', '1', '--allow-busy', '--calibrate', '--exit-code'];
    assert.equal((await runJson(args, 3)).calibration.verdict, 'record-again');
  });

  // This page reports what it found by asking for paths that nothing answers.
  const curious = folder(build(`console.error('status', (await fetch('/api/new')).status);
    if (localStorage.visited) await fetch('/returning');
    localStorage.visited = 1;
    await fetch('/host-tags/' + document.querySelectorAll('[src^="/host/"]').length);
    ${PAINT}`));
  const firstVisit = shared(() => replayOnce(curious, '--storage', 'empty'));
  const secondVisit = shared(() => replayOnce(curious, '--storage', 'warm', '--document', 'local'));
  const asked = async (visit, start) => pathsOf((await visit()).variants.only.unrecorded).filter((path) => path.startsWith(start));

  it('answers a new call with 404 and lists it', async () => {
    const { variants: { only }, warnings } = await firstVisit();
    assert.deepEqual(only.unrecorded.map(({ method, url, beforeLcp }) => [method, url, beforeLcp]),
      [['GET', `${SITE}api/new`, true], ['GET', `${SITE}host-tags/1`, true]]);
    assert.match(only.errors.join('\n'), /status 404/);
    assert.match(warnings.join('\n'), /unrecorded|404/i);
  });

  it('keeps storage from a first visit only with --storage warm', async () => {
    assert.deepEqual([await asked(firstVisit, '/returning'), await asked(secondVisit, '/returning')], [[], ['/returning']]);
  });

  it('passes --document on to a replay', async () => {
    assert.deepEqual([await asked(firstVisit, '/host-tags'), await asked(secondVisit, '/host-tags')], [['/host-tags/1'], ['/host-tags/0']]);
  });

  it("serves the dist's document with the deployed tags, or either one bare", async () => {
    const localTag = '<meta name="build" content="candidate">';
    const dist = folder(build(PAINT, localTag));
    for (const [mode, expected] of Object.entries({ merged: [true, true], local: [true, false], recorded: [false, true] })) {
      await serving(['--dist', dist, '--document', mode], async ({ port }) => {
        const { text } = await get(port, '/', NAVIGATION);
        assert.deepEqual([text.includes(localTag), text.includes(HOST_TAG)], expected, `${mode}: ${text}`);
      });
    }
  });

  it('reproduces server times and the early flush', () => serving(['--dist', quick], async ({ port }) => {
    const session = await get(port, '/api/session?user=7&t=1');
    assert.ok(session.firstByteMs > 0.8 * SESSION_MS, `${session.firstByteMs} ms`);

    const { firstByteMs, endMs, pieces, text } = await get(port, '/', NAVIGATION);
    assert.ok(firstByteMs > 0.7 * DOCUMENT_MS, `${firstByteMs} ms`);
    assert.ok(endMs > 0.8 * (DOCUMENT_MS + FLUSH_MS), `${endMs} ms`);
    assert.ok(String(pieces[0]).includes('/app.js') && !String(pieces[0]).includes('id="root"'), `first came: ${pieces[0]}`);
    assert.ok(text.includes('id="root"'));
  }));

  it('ignores the parameter that changed between loads, and no other', async () => {
    const { stderr, code } = await serving(['--no-throttle'], async ({ port }) => {
      assert.equal((await get(port, '/api/session?t=999&user=7')).text, '{"user":7}');
      assert.equal((await get(port, '/api/session?user=8&t=999')).status, 404);
    });
    assert.match(stderr, /user=8/);
    assert.equal(code, 0);
  });

  it("serves the dist's files in place of the deployed ones, and the rest as recorded", () => serving(['--dist', quick], async ({ port, url }) => {
    assert.equal(url, SITE);
    assert.equal((await get(port, '/app.js')).text, PAINT);
    assert.equal((await get(port, '/host/analytics.js')).text, 'window.analytics = [];');
    const items = await get(port, 'https://api.site.test/api/items');
    assert.deepEqual([items.status, items.headers['access-control-allow-origin']], [200, '*']);
    assert.equal((await get(port, 'https://elsewhere.test/app.js')).status, 404);
  }));
});
