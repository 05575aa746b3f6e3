// inspect --entries, edit and export, on an archive that is written here and so costs no recording.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash, createHmac } from 'node:crypto';
import { existsSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { after, test } from 'node:test';
import { chromium } from 'playwright-core';
import { filesOf, folder, run, runJson, whileServing } from './program.mjs';

const SALT = '00ff';
const MAIL = 'ann.lee@mail.test';
const TOKEN = '9fK2mQ7xLp0Zr8Tb3Vn5Hc';
const SHOP = 'https://shop.test';
const BYTES = Buffer.from(Array.from({ length: 256 }, (_, i) => i));
const LONG = '漢字 "é"\n'.repeat(20_000);
const digest = (kind, text, encoding = 'base64') => createHash(kind).update(text).digest(encoding);
const mark = (value) => `redacted-${createHmac('sha256', SALT).update(value).digest('hex').slice(0, 16)}`;

const SCRIPT = `window.owner = '${MAIL}';`;
const INLINE = `window.seen = (async () => {
  const me = await (await fetch('/me')).json();
  const text = async (...call) => fetch(...call).then((answer) => (answer.ok ? answer.text() : answer.status), () => 'failed');
  return { same: me.mail === window.owner && me.mail === '${MAIL}', mail: me.mail, orders: await text('/orders?of=' + encodeURIComponent(me.mail)),
    file: await text('/file?token=' + me.token) };
})();`;
const PAGE = `<!doctype html><link rel=icon href="data:,"><h1>Shop</h1><script src=/app.js integrity="sha384-${digest('sha384', SCRIPT)}"></script>`
  + `<script>${INLINE}</script><img src="https://px.ads.test/p.gif">`;

/** One zstd frame of blocks that are not compressed. */
function frame(bytes) {
  const head = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0xa0, 0, 0, 0, 0]);
  head.writeUInt32LE(bytes.length, 5);
  const parts = [head];
  for (let at = 0; at === 0 || at < bytes.length; at += 65536) {
    const block = bytes.subarray(at, at + 65536);
    const size = Buffer.alloc(3);
    size.writeUIntLE(block.length * 8 + Number(at + 65536 >= bytes.length), 0, 3);
    parts.push(size, block);
  }
  return Buffer.concat(parts);
}

/** `extra` is entries to append: each a path, a status and a body. */
function makeArchive(extra = []) {
  const files = {};
  const stored = (content) => {
    const body = digest('sha256', content, 'hex');
    files[`bodies/${body}.zst`] = frame(Buffer.from(content));
    return { body, bodyBytes: Buffer.byteLength(content) };
  };
  const entry = (url, type, contentType, content, more = {}) => ({
    url: new URL(url, SHOP).href, type, status: 200, serverMs: 5, headerBytes: 100, ...(content === null ? {} : stored(content)), ...more,
    headers: [...(contentType ? [['content-type', contentType]] : []), ...(more.headers ?? [])],
  });
  const entries = [
    entry('/old', 'Document', null, null, { status: 302, headers: [['location', '/']] }),
    entry('/', 'Document', 'text/html', PAGE, { isPage: true, encoding: 'br', encodedBytes: 300,
      headers: [['content-security-policy', `script-src 'self' 'sha256-${digest('sha256', INLINE)}'`]] }),
    entry('/app.js', 'Script', 'text/javascript', SCRIPT, { encoding: 'gzip', encodedBytes: 20 }),
    entry('https://px.ads.test/p.gif', 'Image', 'image/gif', 'GIF89a tracked'),
    entry('/me', 'Fetch', 'application/json', JSON.stringify({ mail: MAIL, token: TOKEN }).replace('@', '\\u0040')),
    entry(`/orders?of=${encodeURIComponent(MAIL)}`, 'Fetch', 'text/plain', 'two orders', { headers: [['vary', 'a'], ['vary', 'b']] }),
    entry(`/file?token=${mark(TOKEN)}`, 'Fetch', 'text/plain', 'the file'),
    entry('/bytes', 'Fetch', 'application/octet-stream', BYTES),
    entry('/bytes', 'Fetch', 'application/octet-stream', null, { method: 'HEAD', bodyBytes: 256 }),
    entry('/latin', 'Fetch', 'text/plain; charset=iso-8859-1', Buffer.from([0xc3, 0xa9])),
    entry('/long', 'Fetch', 'application/json', LONG),
    entry('/q', 'XHR', 'text/plain', 'first', { method: 'POST', hasRequestBody: true }),
    entry('/q', 'XHR', 'text/plain', 'second', { method: 'POST', hasRequestBody: true }),
    entry('/none', 'Fetch', null, null, { status: 204 }),
    entry('/part', 'Fetch', 'text/plain', '01', { status: 206, headers: [['content-range', 'bytes 0-1/4']] }),
    entry('/part', 'Fetch', 'text/plain', '23', { status: 206, headers: [['content-range', 'bytes 2-3/4']] }),
    entry('/broken', 'Fetch', null, null, { status: 0 }),
    ...extra.map(([path, status, body]) => entry(path, 'Fetch', null, body, { status })),
  ];
  const requests = entries.slice(0, 7).map(({ url, type, status }, i) => ({
    method: 'GET', url, type, status, priority: 'High', initiatorUrl: i === 4 ? 'https://px.ads.test/p.gif' : null,
    startMs: 200 * i, sentMs: 200 * i + (i ? 1 : 100), firstByteMs: 200 * i + 150, endMs: 200 * i + 160,
  }));
  files['timing.json'] = JSON.stringify({ schemaVersion: 1, runs: [{ rowsMs: { lcp: 900 }, lcpElement: `a[title="${MAIL}"]`, requests }] });
  files['archive.json'] = JSON.stringify({
    schemaVersion: 1, recordedWith: { tool: 'reprise' }, recordedAtSeconds: 1_700_000_000, salt: SALT, url: `${SHOP}/old`, finalUrl: `${SHOP}/`, fieldMs: { lcp: 900 }, entries,
    network: { bandwidthMbps: 10, hostGroups: [{ hosts: ['shop.test'], protocol: 'h2', rttMs: 40 }, { hosts: ['px.ads.test'], protocol: 'http/1.1', rttMs: 90 }] },
    webSockets: [{ url: `${SHOP}/live`, status: 101, ...stored(`hi ${MAIL}\0\x01`),
      serverMessages: [{ after: -1, lengthBytes: 3 + MAIL.length }, { after: -1, lengthBytes: 2, binary: true, delayMs: 50 }] }],
    gaps: [{ method: 'GET', url: 'https://ads.test/late', reason: 'too late' }],
    notes: ['https://px.ads.test/p.gif was slow', `signed in as ${MAIL}`],
    mounts: ['https://px.ads.test/m/', `${SHOP}/`],
    volatileParams: [{ endpoint: 'https://px.ads.test/p.gif', name: 't' }],
    cookies: [{ name: 'track', placeholder: 'abc', domain: '.ads.test' }],
    localStorage: [{ origin: SHOP, key: 'user', placeholder: MAIL }],
  });
  return folder(files);
}

const bodyOf = (archive, which) => execFileSync(process.env.REPRISE, ['inspect', '--archive', archive, '--body', String(which)]);
const snapshot = (root) => filesOf(root).map((path) => [path, readFileSync(path)]);
const documents = (archive) => ['archive.json', 'timing.json', 'HANDOFF.txt'].map((name) => readFileSync(join(archive, name), 'utf8')).join('\n');
const refusal = async (...args) => (await runJson(args, 2)).error;

const executablePath = process.env.CHROME_PATH ?? process.env.PATH.split(delimiter)
  .flatMap((place) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(place, name))).find(existsSync);
let launched;
const browser = () => (launched ??= chromium.launch({ executablePath, args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'] }));
after(async () => (await launched)?.close());

test('inspect lists entries under numbers that no filter changes', async () => {
  const archive = makeArchive();
  const numbers = async (...flags) => (await runJson(['inspect', '--archive', archive, ...flags])).entries.map(({ number }) => number);
  assert.deepEqual(await numbers('--host', 'ADS.test', '--host', 'op.test'), [4]);
  assert.deepEqual(await numbers('--type', 'xhr', '--type', 'websocket', '--method', 'get'), [18]);
  assert.deepEqual(await numbers('--status', '3xx', '--status', '204', '--status', '0'), [1, 14, 17]);
  assert.match((await run(['inspect', '--archive', archive, '--match', MAIL])).stdout, /URL\n +6 +GET +200 +Fetch +10 +5 ms +https:\S+\n$/);
  assert.match(await refusal('inspect', '--archive', archive, '--status', 'ok'), /not a status/);
});

test('inspect prints a body byte for byte, and checks them all', async () => {
  const archive = makeArchive();
  assert.deepEqual(bodyOf(archive, `${SHOP}/bytes`), BYTES);
  assert.equal(String(bodyOf(archive, `https://SHOP.test/file?token=${TOKEN}#top`)), 'the file');
  const { base64, text, headers } = await runJson(['inspect', '--archive', archive, '--body', '8']);
  assert.deepEqual([base64, text, headers[0].value], [BYTES.toString('base64'), null, 'application/octet-stream']);
  assert.match(await refusal('inspect', '--archive', archive, '--body', `${SHOP}/q`), /12, 13/);
  assert.match(await refusal('inspect', '--archive', archive, '--body', '19'), /from 1 to 18/);
  writeFileSync(join(archive, 'bodies', `${digest('sha256', 'first', 'hex')}.zst`), frame(Buffer.from('fir5t')));
  assert.match(await refusal('inspect', '--archive', archive), /does not match/);
});

test('a dropped host is left only in the block list, and a dropped entry nowhere', async () => {
  const archive = makeArchive();
  const result = await runJson(['edit', '--archive', archive, '--drop-host', 'ads.test', '--drop', '/orders', '--drop-entry', '12', '--drop-entry', '18']);
  assert.deepEqual(result.dropped, { entries: 3, webSockets: 1, timingRequests: 2, gaps: 1, hosts: 1, standIns: 1, notes: 1 });
  assert.deepEqual(documents(archive).match(/[^"]*(ads\.test|orders|\/live)[^"]*/g), ['://ads.test/', '://px.ads.test/']);
  assert.equal(readdirSync(join(archive, 'bodies')).length, 10);
  assert.equal(String(bodyOf(archive, `${SHOP}/q`)), 'second');
  assert.match((await runJson(['inspect', '--archive', archive])).warnings.join('\n'), /edit dropped .* before the LCP/);
});

test('a refused, dry or fruitless edit changes nothing, and says why', async () => {
  const archive = makeArchive();
  const before = snapshot(archive);
  const edit = ['edit', '--archive', archive];
  assert.match(await refusal(...edit, '--drop-host', 'shop.test'), /on the way to the page/);
  assert.match(await refusal(...edit, '--drop-entry', '2'), /the page itself/);
  assert.match(await refusal(...edit, '--drop-entry', '0'), /--drop-entry.* 1 /);
  assert.match(await refusal(...edit, '--drop-entry', '19'), /no entry 19/);
  assert.match(await refusal(...edit, '--redact', TOKEN, '--redact', 'px\\.ads'), /host of entry 4/);
  assert.equal((await runJson([...edit, '--redact', TOKEN, '--dry-run'])).redacted.bodies, 1);
  const { unmatched, written } = await runJson([...edit, '--drop', 'nowhere', '--drop-host', 'no.test', '--redact', 'hunter2']);
  assert.deepEqual([unmatched, written], [['--drop number 1', '--drop-host no.test', '--redact number 1'], false]);
  assert.deepEqual(snapshot(archive), before);
});

test('a redacted archive has no trace of the text, and its page still works', async () => {
  const out = join(folder(), 'clean');
  const result = await runJson(['edit', '--archive', makeArchive(), '--out', out, '--redact', '\\w[\\w.]*@mail\\.test', '--redact', '"token":"(\\w+)"']);
  const bodies = readdirSync(join(out, 'bodies'));
  assert.equal(bodies.length, 14);
  const all = [JSON.stringify(result), documents(out), ...[2, 3, 5, 18].map((number) => bodyOf(out, number))].join('\n');
  assert.doesNotMatch(all, new RegExp(`ann\\.lee|mail\\.test|${TOKEN}|${mark(TOKEN)}`));
  await whileServing(['--archive', out, '--no-throttle'], async ({ port }) => {
    const context = await (await browser()).newContext({ proxy: { server: `http://127.0.0.1:${port}` }, ignoreHTTPSErrors: true });
    const page = await context.newPage();
    await page.goto(`${SHOP}/`);
    const { mail, ...seen } = await page.evaluate('window.seen');
    assert.equal(mail.length, MAIL.length);
    assert.deepEqual(seen, { same: true, orders: 'two orders', file: 'the file' });
    await context.close();
  });
});

test('a pack is edited into a folder', async () => {
  const { file } = await runJson(['pack', '--archive', makeArchive(), '--out', join(folder(), 'shop.tar.zst')]);
  assert.match(await refusal('edit', '--archive', file, '--drop', '/me'), /give --out/);
  const { archive, changed, written } = await runJson(['edit', '--archive', file, '--out', join(folder(), 'unpacked')]);
  assert.deepEqual([changed, written, bodyOf(archive, 8)], [false, true, BYTES]);
});

test('a redaction that may break the page or its matching says so', async () => {
  const archive = makeArchive(Array.from({ length: 10 }, (_, id) => [`/item?id=${id}`, 200, `name:window ${id}`]));
  const warnings = async (pattern) => (await runJson(['edit', '--archive', archive, '--dry-run', '--redact', pattern])).warnings.join('\n');
  assert.match(await warnings('id=(\\d)'), /URLs are now the same as another/);
  assert.match(await warnings('name:(\\w+)'), /a plain word/);
  assert.doesNotMatch(await warnings('ann\\.lee|tracked'), /same as another|a plain word/);
});

async function exported(extra) {
  const archive = makeArchive(extra);
  const result = await runJson(['export', '--archive', archive, '--out', join(folder(), 'shop.har')]);
  return { archive, ...result, log: JSON.parse(readFileSync(result.file, 'utf8')).log };
}

test('an exported HAR has times that add up, and replaces only a HAR', async () => {
  const { archive, file, gaps, warnings, log } = await exported();
  assert.deepEqual([statSync(file).mode & 0o777, gaps.length, log.version, log.entries.length], [0o600, 1, '1.2', 17]);
  assert.match(warnings.join('\n'), /no postData[^]*failed requests \(1\)[^]*possible token named token/);
  for (const { time, timings: { ssl, ...phases } } of log.entries) {
    assert.ok(Math.abs(Object.values(phases).reduce((sum, ms) => sum + Math.max(ms, 0), 0) - time) < 0.001);
    assert.ok(ssl <= phases.connect && phases.wait > 0 && phases.receive >= 0);
  }
  const [first, page, , image] = log.entries;
  assert.deepEqual([first, image].map(({ timings }) => Math.round(timings.connect - timings.ssl)), [40, 90]);
  assert.deepEqual([first.response.redirectURL, page.connection, page.timings.connect, page.time], ['/', first.connection, -1, 160]);
  await runJson(['export', '--archive', archive, '--out', file]);
  writeFileSync(file, '{"name": "mine"}');
  assert.match(await refusal('export', '--archive', archive, '--out', file), /not a HAR/);
  assert.match(await refusal('export', '--archive', archive, '--out', join(archive, 'a.har')), /inside the archive/);
});

test("Playwright's routeFromHAR serves it", async () => {
  const page = await (await browser()).newPage();
  await page.routeFromHAR((await exported([['/retry', 0, null], ['/retry', 200, 'at last']])).file);
  await page.goto(`${SHOP}/old`);
  assert.deepEqual([page.url(), await page.evaluate('window.seen')], [`${SHOP}/`, { same: true, mail: MAIL, orders: 'two orders', file: 'failed' }]);
  const ask = (...call) => page.evaluate(async ([url, options]) => {
    const answer = await fetch(url, options);
    return { status: answer.status, vary: answer.headers.get('vary'), hex: [...new Uint8Array(await answer.arrayBuffer())].map((byte) => byte.toString(16).padStart(2, '0')).join('') };
  }, call);
  const rows = [[BYTES, 200, '/bytes'], ['', 200, '/bytes', { method: 'HEAD' }], ['é', 200, '/latin'], [LONG, 200, '/long'], ['', 204, '/none'], ['at last', 200, '/retry'],
    ['first', 200, '/q', { method: 'POST', body: 'anything' }], ['23', 206, '/part', { headers: { range: 'bytes=2-' } }]];
  for (const [body, status, ...call] of rows) assert.deepEqual(await ask(...call), { status, vary: null, hex: Buffer.from(body).toString('hex') });
  assert.equal((await ask(`/orders?of=${encodeURIComponent(MAIL)}`)).vary, 'a, b');
  await assert.rejects(ask('/broken'), /Failed to fetch/);
});

test("DevTools' own importer reads it", async () => {
  const { log } = await exported();
  const page = await (await browser()).newPage();
  await page.goto('devtools://devtools/bundled/models/har/har.js');
  const requests = await page.evaluate(async (text) => {
    const { HARFormat, Importer } = await import('./har.js');
    return Importer.Importer.requestsFromHARLog(new HARFormat.HARRoot(JSON.parse(text)).log).map((request) => ({
      url: request.url(), type: request.resourceType().name(), protocol: request.protocol, ms: Math.round(request.duration * 1000),
      bytes: request.transferSize, frames: request.frames().map((message) => message.text),
    }));
  }, JSON.stringify({ log }));
  assert.equal(requests.length, 17);
  assert.deepEqual(requests[1], { url: `${SHOP}/`, type: 'document', protocol: 'h2', ms: 160, bytes: 400, frames: [] });
  assert.deepEqual(requests.find(({ url }) => url === 'wss://shop.test/live').frames, [`hi ${MAIL}`, 'AAE=']);
});
