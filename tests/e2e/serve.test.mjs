// `serve` with a dist and no recording, seen by a client that is not Chrome.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync, writeSync } from 'node:fs';
import * as http from 'node:http';
import * as http2 from 'node:http2';
import { connect } from 'node:net';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { test } from 'node:test';
import * as tls from 'node:tls';
import { NAVIGATION, get } from './client.mjs';
import { listen, shell } from './listening.mjs';
import { page } from './origin.mjs';
import { assertNothingLeft, folder, run, whileServing } from './program.mjs';

const files = { 'index.html': page('', '<h1>Home</h1>'), 'assets/app.js': 'console.log(1);', 'video.bin': randomBytes(500_000) };
const dist = folder(files);

test('serves the dist for every host, and logs a miss', async () => {
  const { code, stderr, temp } = await whileServing(['--dist', dist], async ({ port }) => {
    for (const origin of ['https://one.test', 'https://two.test:8443']) {
      assert.equal((await get(port, `${origin}/`, NAVIGATION)).text, files['index.html']);
      const script = await get(port, `${origin}/assets/app.js`);
      assert.equal(script.text, files['assets/app.js']);
      assert.match(script.headers['content-type'], /javascript/);
    }
    assert.ok((await get(port, '/video.bin')).body.equals(files['video.bin']));
    assert.equal((await get(port, '/assets/gone.js')).status, 404);
  });
  assert.match(stderr, /assets\/gone\.js/);
  assert.equal(code, 0);
  await assertNothingLeft(temp);
});

test("gives Chrome's flags for its port and for a key that is new each time", async () => {
  const hashes = new Set();
  for (let turn = 0; turn < 2; turn++) {
    await whileServing(['--dist', dist], async ({ port, chromeFlags }) => {
      const { certificate } = await get(port, 'https://one.test/', NAVIGATION);
      assert.equal(certificate.checkHost('one.test'), 'one.test');
      const hash = createHash('sha256').update(certificate.publicKey.export({ type: 'spki', format: 'der' })).digest('base64');
      assert.ok(chromeFlags.includes(`--ignore-certificate-errors-spki-list=${hash}`));
      assert.ok(chromeFlags.some((flag) => flag.startsWith('--host-resolver-rules=') && flag.includes(`MAP * 127.0.0.1:${port}`)));
      hashes.add(hash);
    });
  }
  assert.equal(hashes.size, 2);
});

test('is never quicker than --rtt and --bandwidth allow', () => whileServing(['--dist', dist, '--bandwidth', '4', '--rtt', '100'], async ({ port }) => {
  const { body, firstByteMs, endMs } = await get(port, '/video.bin');
  assert.ok(body.equals(files['video.bin']));
  assert.ok(firstByteMs >= 99, `${firstByteMs} ms`);
  assert.ok(endMs >= 100 + (body.length * 8) / 4000, `${endMs} ms`);
}));

const SCRIPT = files['assets/app.js'];

/** One request over plain HTTP/1.1. */
async function ask(port, path, options = {}) {
  const request = http.get({ host: '127.0.0.1', port, path, agent: false, ...options });
  const [response] = await once(request, 'response');
  return { status: response.statusCode, text: await text(response), reused: request.reusedSocket };
}

async function tunnel(port, authority) {
  const [response, socket] = await once(http.request({ host: '127.0.0.1', port, method: 'CONNECT', path: authority }).end(), 'connect');
  assert.equal(response.statusCode, 200);
  return socket;
}

test('is a proxy for whole URLs and tunnels, whose certificates verify strictly', async (t) => {
  const { port, proxy, caCert, stop } = await listen(t, ['--dist', dist, '--rtt', '2', '--ca-cert', join(folder(), 'new folder/ca.pem')]);
  const ca = readFileSync(caCert, 'utf8');
  assert.match(ca, /^-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\n$/);

  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  for (const [index, origin] of ['http://one.test', 'https://two.test:8443', 'http://[::1]:81', 'http://one.test'].entries()) {
    assert.deepEqual(await ask(port, `${origin}/assets/app.js`, { agent }), { status: 200, text: SCRIPT, reused: index > 0 });
  }
  agent.destroy();

  for (const [authority, host] of [['one.test:443', 'one.test'], ['127.0.0.9:8443', '127.0.0.9'], ['[::1]:443', '::1']]) {
    const socket = tls.connect({ socket: await tunnel(port, authority), ca, host, ALPNProtocols: ['h2'], checkServerIdentity: () => {} });
    await once(socket, 'secureConnect');
    const leaf = socket.getPeerX509Certificate();
    assert.equal(host === 'one.test' ? leaf.checkHost(host) : leaf.checkIP(host), host);
    const session = http2.connect(`https://${authority}`, { createConnection: () => socket });
    assert.equal(await text(session.request({ ':path': '/assets/app.js' })), SCRIPT);
    session.destroy();
    const cwd = folder({ leaf: String(leaf) });
    await shell(`openssl verify -x509_strict -purpose sslserver -CAfile '${caCert}' ${cwd}/leaf`);
  }

  const eager = connect(port, '127.0.0.1');
  eager.end('CONNECT old.test:80 HTTP/1.0\r\n\r\nGET /assets/app.js HTTP/1.0\r\n\r\n');
  assert.match(await text(eager), /^HTTP\/1.1 200 Connection established\r\n\r\nHTTP\/1.1 200 OK.*console\.log\(1\);$/s);

  for (const way of ['--http1.1 https://three.test', '--http1.0 http://three.test', '--proxytunnel http://three.test:81', 'https://[::1]:444']) {
    assert.equal(await shell(`curl -sSg --noproxy '' --proxy ${proxy} --cacert '${caCert}' ${way}/assets/app.js`), SCRIPT);
  }
  const log = await stop();
  for (const origin of ['https://two.test:8443', 'https://127.0.0.9:8443', 'http://old.test:80', 'http://three.test:81']) {
    assert.ok(log.includes(`200 GET ${origin}/assets/app.js (dist, ${SCRIPT.length} bytes)\n`), log);
  }
});

test('logs no credential, and with --quiet only misses', async (t) => {
  for (const quiet of [[], ['--quiet']]) {
    const { port, stop } = await listen(t, ['--dist', dist, ...quiet]);
    for (const name of ['assets/app.js', 'gone.js']) await ask(port, `http://user:hunter2@one.test/${name}?token=hunter2`);
    const lines = (await stop()).replace(/redacted-\w+/g, 'X').trim().split('\n');
    assert.deepEqual(lines, [
      '200 GET http://one.test/assets/app.js?token=X (dist, 15 bytes)',
      '404 GET http://one.test/gone.js?token=X: in neither the dist nor the recording',
    ].slice(quiet.length));
  }
});

test('answers and stops whether its log is unread, abandoned or closed', (t) => Promise.all(['unread', 'abandoned', 'closed'].map(async (way) => {
  const { port, child, stop } = await listen(t, ['--dist', dist], { reads: false, after: way === 'closed' ? '2>&-' : '' });
  if (way === 'abandoned') child.stderr.destroy();
  for (let i = 0; i < 40; i++) assert.equal((await ask(port, `/gone/${'x'.repeat(30_000)}.js`)).status, 404);
  assert.equal((await ask(port, '/assets/app.js')).text, SCRIPT);
  await stop();
})));

test('listens where it is told, and warns of an address that is not loopback', async (t) => {
  const second = await listen(t, ['--dist', dist, '--listen', '127.0.0.2']);
  assert.deepEqual([second.proxy, second.warnings], [`http://127.0.0.2:${second.port}`, []]);
  assert.ok(second.chromeFlags.some((flag) => flag.endsWith(`MAP * 127.0.0.2:${second.port}`)));
  assert.equal(await shell(second.clients.curl), files['index.html']);
  assert.equal((await ask(second.port, '/', { host: '127.0.0.2', headers: { host: `rebound.example.com:${second.port}`, 'accept-encoding': 'gzip' } })).status, 403);
  await second.stop();

  const open = await listen(t, ['--dist', dist, '--listen', `0.0.0.0:${second.port}`]);
  assert.equal(open.proxy, `http://127.0.0.1:${second.port}`);
  assert.match(open.warnings[0], /anyone who can reach it can read/);
  assert.match(await open.stop(), /warning: .*anyone who can reach it/);

  const { code, stderr } = await run(['serve', '--dist', dist, '--listen', 'localhost:81', '--port', '82']);
  assert.deepEqual([code, /81.*82/.test(stderr)], [2, true]);
});

test('serves a rebuilt dist from the next request on, however it was put in place', async (t) => {
  const root = folder({ 'one/index.html': 'first', 'one/a.js': 'old', 'one/gone.js': 'gone', 'one/video.bin': randomBytes(3e6) });
  const at = (path) => join(root, path);
  const build = (name, content) => {
    mkdirSync(at(`${name}/deep`), { recursive: true });
    writeFileSync(at(`${name}/deep/b.js`), content);
  };
  symlinkSync('one', at('dist'));
  const { port, stop } = await listen(t, ['--dist', at('dist')], { after: `2>${at('one/serve.log')}` });
  const bodies = (...paths) => Promise.all(paths.map((path) => ask(port, path).then((answer) => (answer.status === 200 ? answer.text : answer.status))));
  assert.deepEqual(await bodies('/', '/a.js', '/gone.js', '/deep/b.js'), ['first', 'old', 'gone', 404]);
  const video = readFileSync(at('one/video.bin'));
  const [inFlight] = await once(http.get({ host: '127.0.0.1', port, path: '/video.bin', agent: false }), 'response');

  writeFileSync(at('one/index.html'), 'second');
  writeFileSync(at('one/a.js'), 'new');
  writeFileSync(at('one/video.bin'), 'short');
  rmSync(at('one/gone.js'));
  build('one', 'added');
  assert.deepEqual(await bodies('/', '/a.js', '/gone.js', '/deep/b.js', '/video.bin'), ['second', 'new', 404, 'added', 'short']);
  assert.ok((await buffer(inFlight)).equals(video));

  const half = openSync(at('one/deep/b.js'), 'w');
  writeSync(half, 'half');
  assert.deepEqual(await bodies('/deep/b.js'), ['added']);
  writeSync(half, ' and half');
  closeSync(half);
  assert.deepEqual(await bodies('/deep/b.js'), ['half and half']);

  const log = openSync(at('one/serve.log'));
  rmSync(at('one'), { recursive: true });
  assert.deepEqual(await bodies('/deep/b.js'), ['half and half']);
  build('one', 'made again');
  assert.deepEqual(await bodies('/deep/b.js'), ['made again']);

  build('next', 'renamed');
  renameSync(at('one'), at('last'));
  renameSync(at('next'), at('one'));
  assert.deepEqual(await bodies('/deep/b.js'), ['renamed']);

  build('two', 'linked');
  symlinkSync('two', at('link'));
  renameSync(at('link'), at('dist'));
  assert.deepEqual(await bodies('/deep/b.js'), ['linked']);
  build('two', 'and edited');
  assert.deepEqual(await bodies('/deep/b.js'), ['and edited']);
  await stop();
  assert.match(readFileSync(log, 'utf8'), /the last build is still served: /);
});
