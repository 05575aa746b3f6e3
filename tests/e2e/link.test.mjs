// The recorded network and the network flags, seen through `serve`. Delays are long, so that a busy machine cannot pass
// for one.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import * as http from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { test } from 'node:test';
import * as tls from 'node:tls';
import { get } from './client.mjs';
import { folder, whileServing } from './program.mjs';

const video = randomBytes(300_000);
const dist = folder({ 'index.html': '<h1>Home</h1>', 'video.bin': video });

function archiveOf(hostGroups, url = 'https://www.site.test/') {
  return folder({
    'archive.json': JSON.stringify({
      schemaVersion: 1, recordedAtSeconds: 0, salt: 'ab'.repeat(16), url, network: { hostGroups },
      entries: [{ url, status: 200, isPage: true }],
    }),
    'timing.json': JSON.stringify({ schemaVersion: 1, runs: [] }),
    'bodies/.keep': '',
  });
}

/** How long connecting took, and what came of one request. */
async function visit(port, host) {
  const startMs = performance.now();
  const answer = await get(port, `https://${host}/`);
  return { ...answer, connectMs: performance.now() - startMs - answer.endMs };
}

test('each host group has its own round trip, lookup, certificate and TLS version', () => {
  const archive = archiveOf([
    { hosts: ['www.site.test', 'img.site.test'], rttMs: 10, dnsMs: 2000 },
    { hosts: ['far.test'], rttMs: 700, tlsVersion: 1.2 },
    { hosts: ['open.test'], rttMs: 1500, alreadyOpen: true },
  ]);
  return whileServing(['--archive', archive], async ({ port }) => {
    const [near, far, open] = await Promise.all(['www.site.test', 'far.test', 'open.test'].map((host) => visit(port, host)));
    assert.ok(near.connectMs >= 2000 && near.firstByteMs < 700, `${near.connectMs}, ${near.firstByteMs} ms`);
    assert.ok((await visit(port, 'www.site.test')).connectMs < 2000);
    assert.equal(near.certificate.checkHost('img.site.test'), 'img.site.test');
    assert.equal(near.certificate.checkHost('far.test'), undefined);

    assert.deepEqual([near.protocol, far.protocol], ['TLSv1.3', 'TLSv1.2']);
    assert.ok(far.connectMs >= 3 * 700 && far.firstByteMs >= 699, `${far.connectMs}, ${far.firstByteMs} ms`);
    assert.ok(open.connectMs < 1500 && open.firstByteMs >= 1499, `${open.connectMs}, ${open.firstByteMs} ms`);
  });
});

/** One HTTP/1.1 request on a plain connection of its own, timed from the connect. */
async function getPlain(port, host, path) {
  const startMs = performance.now();
  const [response] = await once(http.get({ port, host: '127.0.0.1', path, headers: { host, connection: 'keep-alive' }, agent: false }), 'response');
  return { firstByteMs: performance.now() - startMs, headers: response.headers, body: await buffer(response) };
}

async function protocolOf(port, servername) {
  const socket = tls.connect({ port, host: '127.0.0.1', servername, ALPNProtocols: ['h2', 'http/1.1'], rejectUnauthorized: false });
  await once(socket, 'secureConnect');
  const { alpnProtocol } = socket;
  socket.destroy();
  return alpnProtocol;
}

test('each host keeps its protocol, and a plain connection finds its host too', () => {
  const archive = archiveOf([
    { hosts: ['www.site.test'], rttMs: 10 },
    { hosts: ['old.test'], rttMs: 500, protocol: 'http/1.1', keepAlive: false },
    { hosts: ['quic.test'], rttMs: 10, protocol: 'h3' },
  ]);
  return whileServing(['--archive', archive], async ({ port }) => {
    const [plain, ...protocols] = await Promise.all([
      getPlain(port, 'old.test:8080', '/'), ...['www.site', 'old', 'quic'].map((name) => protocolOf(port, `${name}.test`)),
    ]);
    assert.deepEqual(protocols, ['h2', 'http/1.1', 'h2']);
    assert.ok(plain.firstByteMs >= 2 * 500, `${plain.firstByteMs} ms`);
    assert.equal(plain.headers.connection, 'close');
  });
});

test('plain HTTP crosses the same link', () => whileServing(['--dist', dist, '--bandwidth', '4', '--rtt', '10'], async ({ port }) => {
  const startMs = performance.now();
  assert.ok((await getPlain(port, 'www.site.test', '/video.bin')).body.equals(video));
  assert.ok(performance.now() - startMs >= (video.length * 8) / 4000);
}));

test('loss and a shallow queue cost no byte', () => whileServing(
  ['--dist', dist, '--bandwidth', '20', '--rtt', '10', '--queue', '2', '--loss', '5'],
  async ({ port }) => assert.ok((await get(port, '/video.bin')).body.equals(video)),
));

test('a link trace sets the rate', () => {
  const trace = join(folder({ trace: '5\r\n10\r\n' }), 'trace');
  return whileServing(['--dist', dist, '--link-trace', trace, '--rtt', '10'], async ({ port, conditions }) => {
    const { body, endMs } = await get(port, '/video.bin');
    assert.equal(conditions.bandwidthMbps, 2.4);
    assert.ok(body.equals(video) && endMs >= (video.length / 1448) * 5, `${endMs} ms`);
  });
});

test('a client that speaks neither TLS nor HTTP is dropped, and the next is served', () => whileServing(['--dist', dist, '--rtt', '10'], async ({ port }) => {
  const socket = connect(port, '127.0.0.1').on('error', () => {}).resume();
  socket.write('SSH-2.0-client\r\n');
  await new Promise((resolve) => socket.on('close', resolve));
  const silent = connect(port, '127.0.0.1');
  await once(silent, 'connect');
  assert.equal((await get(port, '/video.bin')).status, 200);
  silent.destroy();
}));
