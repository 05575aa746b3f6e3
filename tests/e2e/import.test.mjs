// `import`, on HARs that are written here and on one that Playwright records.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { chromium } from 'playwright-core';
import { NAVIGATION, get } from './client.mjs';
import { SITE, encode, page, unpack } from './origin.mjs';
import { folder, runJson, whileServing } from './program.mjs';

const START_MS = Date.now();
const pairs = (object) => Object.entries(object).map(([name, value]) => ({ name, value }));
const base64 = (bytes) => ({ text: bytes.toString('base64'), encoding: 'base64' });

function entry(path, content, { atMs = 0, status = 200, type = 'text/plain', headers = {}, sent = {}, request, response, ...rest } = {}) {
  return {
    startedDateTime: new Date(START_MS + atMs).toISOString(),
    request: { method: 'GET', url: new URL(path, SITE).href, headers: pairs(sent), ...request },
    response: {
      status, httpVersion: 'h2', headers: pairs(headers), ...response,
      content: { mimeType: type, ...(typeof content === 'string' ? { text: content } : content) },
    },
    ...rest,
  };
}

const harText = (entries, name = 'WebInspector') => JSON.stringify({ log: { creator: { name }, entries } });
const harFile = (content) => join(folder({ 'a.har': content }), 'a.har');

async function importFile(file, ...args) {
  const result = await runJson(['import', file, '--out', join(folder(), 'out'), ...args]);
  const stored = JSON.parse(readFileSync(join(result.archive, 'archive.json')));
  return { ...result, stored, warned: result.warnings.join('\n'), serverMs: (path) => stored.entries.find(({ url }) => url.endsWith(path)).serverMs };
}

const imported = (entries, ...args) => importFile(harFile(harText(entries)), ...args);
const assertNear = (value, expected, margin) => assert.ok(Math.abs(value - expected) <= margin, `${value} is not ${expected} +- ${margin}`);

test('serves each whole response, and makes a gap of any other', async () => {
  const text = 'decoded '.repeat(50);
  const binary = randomBytes(20_000);
  const encoded = Object.entries({ ...encode, deflate: deflateSync });
  const { archive, gaps, complete, warned, stored } = await importFile(harFile(gzipSync(`\ufeff${harText([
    entry('/turn', 'second', { atMs: 20 }),
    entry('/turn', 'first', { atMs: 10 }),
    entry('/binary', base64(binary), { headers: { 'content-length': '5', etag: 'a\r\nx-injected: 1' } }),
    entry('/decoded', text, { headers: { 'Content-Encoding': 'gzip', 'Content-Length': '40' } }),
    ...encoded.map(([name, pack]) => entry(`/${name}`, base64(pack(text)), { headers: { 'content-encoding': name } })),
    entry('/bare', base64(deflateRawSync(text)), { headers: { 'content-encoding': 'deflate' } }),
    entry('/members', base64(Buffer.concat([text.slice(0, 9), text.slice(9)].map((part) => gzipSync(part)))), { headers: { 'content-encoding': 'gzip' } }),
    entry('/cut', base64(gzipSync(text).subarray(0, 20)), { headers: { 'content-encoding': 'gzip' } }),
    entry('/kept', text, { status: 304 }),
    entry('/moved', 'see there', { status: 302, response: { redirectURL: '/kept' } }),
    entry('/retry', {}, { status: 0 }),
    entry('/retry', text),
    entry('/unkept', { size: 0 }, { status: 304 }),
    entry('/lost', { size: 70 }),
    entry('/beacon', { size: 42 }, { _resourceType: 'ping' }),
    entry('/silent', {}, { status: -1 }),
  ], 'Reprise')}`)));
  assert.equal(complete, false);
  assert.deepEqual(readFileSync(join(archive, 'HANDOFF.txt'), 'utf8').match(/^reprise \w+/gm), ['reprise serve']);
  assert.deepEqual(gaps.map(({ url }) => new URL(url).pathname), ['/cut', '/unkept', '/lost', '/silent']);
  assert.ok(!stored.entries.find(({ url }) => url.endsWith('/beacon')).status);
  assert.match(warned, /no HTML page[^]*no timings[^]*1 beacon[^]*lacks that archive's gaps/);
  await whileServing(['--archive', archive, '--no-throttle'], async ({ port }) => {
    for (const path of ['decoded', 'bare', 'members', 'kept', 'retry', ...encoded.map(([name]) => name)]) {
      const answer = await get(port, `/${path}`, { 'accept-encoding': 'identity' });
      assert.deepEqual([path, answer.status, answer.text], [path, 200, text]);
    }
    const { body, headers } = await get(port, '/binary');
    assert.ok(body.equals(binary));
    assert.equal(headers['x-injected'], undefined);
    const moved = await get(port, '/moved');
    assert.deepEqual([moved.headers.location, moved.text], ['/kept', 'see there']);
    assert.deepEqual([(await get(port, '/turn')).text, (await get(port, '/turn')).text], ['first', 'second']);
    for (const { url } of gaps) assert.equal((await get(port, url)).status, 404);
  });
});

test('keeps no credential, and gives cookies stand-ins', async () => {
  const [session, bearer, token, password, fresh, scripted, said, joined, part, beside] = Array.from({ length: 10 }, () => `k7${randomBytes(12).toString('hex')}`);
  const result = await imported([
    entry('/in', `Found: /?access_token=${token}`, { status: 302, sent: { Cookie: `sid=${session}` }, headers: { location: `/?access_token=${token}` } }),
    entry(`/?access_token=${token}`, `<p>${session}</p>`, { type: 'text/html', headers: { 'Set-Cookie': `a=1\ncsrf=${fresh}; Domain=site.test; HttpOnly` } }),
    entry('/api', JSON.stringify({ bearer, password, fresh, scripted }), {
      sent: { Authorization: `Bearer ${bearer}`, Cookie: `sid=${session}; csrf=${fresh}; visitor=${scripted}` },
      request: { method: 'POST', postData: { mimeType: 'application/json', text: JSON.stringify({ password }) } },
    }),
    entry('/form', `${joined} ${part}`, {
      headers: { 'Set-Cookie': `a=1; Path=/, csrf=${joined}; Domain=site.test` },
      request: { method: 'POST', postData: { mimeType: 'multipart/form-data', params: pairs({ password: part }) } },
    }),
    entry('/upload', beside, {
      request: { method: 'POST', postData: { mimeType: 'multipart/form-data; boundary=x', params: [...pairs({ csrf_token: beside }), { name: 'photo', fileName: 'a.png' }] } },
    }),
    entry('wss://www.site.test/live', {}, {
      status: 101,
      _webSocketMessages: [['send', said, 50], ['receive', `hello ${session}`, 150]].map(([type, data, ms]) => ({ type, data, opcode: 1, time: (START_MS + ms) / 1000 })),
    }),
    entry('wss://www.site.test/mute', {}, { status: 101 }),
  ]);
  const everything = JSON.stringify(result) + unpack(result.archive);
  assert.match(everything, /hello \w{26}/);
  for (const secret of [session, bearer, token, password, fresh, scripted, said, joined, part, beside]) assert.ok(!everything.includes(secret));
  assert.deepEqual(result.stored.cookies.map(({ name, domain }) => `${name} ${domain}`).sort(), ['a www.site.test', 'csrf .site.test', 'sid www.site.test']);
  assert.match(result.warned, /echoes a credential/);
  assert.deepEqual(result.gaps.map(({ reason }) => reason), ['the HAR lacks the messages of this WebSocket']);
  assert.equal(result.stored.webSockets[0].serverMessages.length, 1);
});

test('fits round trips, sharing, bandwidth and server times', async () => {
  const shared = { _connectionId: '7', serverIPAddress: '192.0.2.1' };
  const { network, serverMs, stored } = await imported([
    entry('/', '<p>', { type: 'text/html', ...shared, timings: { dns: 12, connect: 105, ssl: 55, wait: 250, receive: 1 } }),
    entry('https://cdn.site.test/app.js', 'a'.repeat(2_000_000), { atMs: 400, type: 'text/javascript', ...shared, timings: { connect: -1, wait: 105, receive: 1700 } }),
    entry('/queued', '{}', { atMs: 800, ...shared, timings: { wait: 130, receive: 0 } }),
    entry('https://api.test/slow', '{}', { atMs: 3000, response: { httpVersion: 'HTTP/1.1' }, timings: { connect: 360, ssl: 240, wait: 420, receive: 900 } }),
  ]);
  assert.deepEqual(network.hostGroups.map(({ hosts, protocol, rttMs, tlsVersion }) => [hosts, protocol, rttMs, tlsVersion]), [
    [['www.site.test', 'cdn.site.test'], 'h2', 50, 1.3], [['api.test'], 'http/1.1', 120, 1.2]]);
  assert.equal(network.hostGroups[0].dnsMs, 12);
  assert.equal(network.evidence.bandwidthMbps.basis, 'measured');
  assertNear(network.bandwidthMbps, 10, 0.3);
  assertNear(serverMs('.test/'), 200, 5);
  assertNear(serverMs('/slow'), 300, 5);
  assert.ok(serverMs('/queued') < 40);
  assert.deepEqual(stored.entries.at(-1).pauses, [{ offsetBytes: 1, atMs: 900 }]);
});

test('calls a bandwidth a guess or a bound unless the link was full', async () => {
  for (const [bytes, wait, receive, basis] of [[60_000, 100, 110, 'guess'], [1_000_000, 5, 30, 'lower-bound']]) {
    const { network } = await imported([entry('/a.js', 'a'.repeat(bytes), { type: 'text/javascript', timings: { wait, receive } })]);
    assert.equal(network.evidence.bandwidthMbps.basis, basis);
    assert.ok(network.bandwidthMbps >= 20);
  }
});

test('takes the first page or the one that --url names, with its own answers first', async () => {
  const html = (path, atMs, pageref) => entry(path, '<p>', { type: 'text/html', atMs, pageref });
  const file = harFile(harText([
    entry('/old', {}, { status: 301, headers: { location: "/one'$(id)" } }), html("/one'$(id)", 1, 'a'), html('/frame', 2, 'a'), entry('/api', 'one', { atMs: 3 }),
    html('/two/', 4, 'b'), entry('/api', 'two', { atMs: 5 }), entry('/lost', { size: 1 }, { atMs: 6 }),
  ]));
  const first = await importFile(file);
  assert.deepEqual([first.url, first.finalUrl], [`${SITE}old`, `${SITE}one'$(id)`]);
  assert.match(first.warned, /1 other page load, such as \S+two/);
  const { next } = await importFile(file, '--url', `${SITE}one'$(id)`);
  const words = execFileSync('sh', ['-c', `reprise() { printf '%s\\n' "$@"; }; ${next.record}`], { encoding: 'utf8' });
  assert.ok(words.includes(`${SITE}one'$(id)\n`));
  const second = await importFile(file, '--url', `${SITE}two#/route`);
  assert.equal(second.url, `${SITE}two/#/route`);
  await whileServing(['--archive', second.archive, '--no-throttle'], async ({ port }) => {
    assert.equal((await get(port, '/two/', NAVIGATION)).status, 200);
    assert.equal((await get(port, '/api')).text, 'two');
  });
  assert.match((await runJson(['import', file, '--url', `${SITE}three`], 2)).error, /not a page of the HAR.*\/two\//);
});

test('refuses what unpacks without end, and writes nothing', async () => {
  const megabytes = Buffer.concat(Array(150).fill(gzipSync(Buffer.alloc(1_000_000, ' '))));
  const body = execFileSync('sh', ['-c', 'head -c 150000000 /dev/zero | zstd -1']);
  for (const content of [megabytes, harText([entry('/', base64(body), { headers: { 'content-encoding': 'zstd' } })])]) {
    const out = join(folder(), 'out');
    assert.match((await runJson(['import', harFile(content), '--out', out], 2)).error, /past the limit of 100 times/);
    assert.ok(!existsSync(out));
  }
});

test("replays Playwright's zip with a build, and never passes its calibration", async () => {
  const build = folder({
    'index.html': page('<script type="module" src="/app.js"></script>'),
    'app.js': 'document.body.innerHTML = `<h1>${await (await fetch("/data.txt")).text()}</h1>`;',
  });
  const site = folder({ 'data.txt': 'From the HAR', ...Object.fromEntries(['index.html', 'app.js'].map((name) => [name, readFileSync(join(build, name))])) });
  const path = join(folder(), 'a.zip');
  await whileServing(['--dist', site, '--no-throttle'], async ({ chromeFlags }) => {
    const executablePath = process.env.CHROME_PATH ?? execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
    const browser = await chromium.launch({ executablePath, args: chromeFlags });
    try {
      const context = await browser.newContext({ recordHar: { path } });
      const tab = await context.newPage();
      await tab.goto(SITE);
      await tab.waitForSelector('h1');
      await context.close();
    } finally {
      await browser.close();
    }
  });
  const { archive, complete, stored } = await importFile(path, '--build', build);
  assert.ok(complete);
  assert.ok(stored.entries.some(({ buildPath }) => buildPath === 'app.js'));
  const { variants, calibration, warnings } = await runJson(
    ['replay', '--archive', archive, '--dist', `base=${build}`, '--runs', '1', '--allow-busy', '--calibrate', '--exit-code'], 3);
  assert.ok(variants.base.metrics['runtime.lcp_ms'] > 0);
  assert.deepEqual(variants.base.unrecorded, []);
  assert.deepEqual([calibration.verdict, calibration.rows.map(({ row }) => row)], ['record-again', ['documentEnd']]);
  assert.match(warnings.join('\n'), /uncalibrated/);
});
