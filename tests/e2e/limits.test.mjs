// Clients that stall, reset, flood and vanish, against a server of the test's own.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, readdirSync } from 'node:fs';
import * as http2 from 'node:http2';
import * as net from 'node:net';
import { test } from 'node:test';
import * as tls from 'node:tls';
import { get } from './client.mjs';
import { listen } from './listening.mjs';
import { eventually, folder } from './program.mjs';

const dist = folder({ 'index.html': 'home', 'medium.bin': randomBytes(300_000), 'large.bin': randomBytes(8e6) });
const secureContext = tls.createSecureContext();
const ignore = () => {};
const closing = (socket) => new Promise((resolve) => socket.on('close', resolve));

const descriptors = ({ child }) => readdirSync(`/proc/${child.pid}/fd`).length;
const heapMb = ({ child }) => Number(/RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1]) / 1024;
const assertAnswers = async ({ port }) => assert.equal((await get(port, '/index.html')).text, 'home');

async function dial(port, bytes = '') {
  const socket = net.connect(port, '127.0.0.1').on('error', ignore);
  await once(socket, 'connect');
  socket.write(bytes);
  return socket;
}

let [names, serverNames] = [0, 0];
const secure = (socket) => (
  tls.connect({ socket, secureContext, servername: `h${serverNames++ % 100}.test`, rejectUnauthorized: false, ALPNProtocols: ['h2'] }).on('error', ignore));

/** Lets `use` loose on an HTTP/2 session, and gives its socket. */
async function converse(port, use) {
  const socket = await dial(port);
  const session = http2.connect('https://site.test', { createConnection: () => secure(socket) }).on('error', ignore);
  await once(session, 'connect');
  await use((path, headers) => session.request({ ':path': path, ...headers }).on('error', ignore));
  return socket;
}

async function unread(port, request) {
  const socket = await dial(port, request);
  await once(socket, 'readable');
  return socket;
}

const GET = (target) => `GET ${target} HTTP/1.1\r\nHost: site.test\r\n\r\n`;
const MANNERS = [
  (port) => dial(port),
  (port) => dial(port, Buffer.from([0x16, 3, 1, 2, 0, 1])),
  (port) => dial(port, `GET /${'x'.repeat(5000)}`),
  (port) => dial(port, `POST / HTTP/1.1\r\nHost: site.test\r\nContent-Length: 9000000\r\n\r\n${'x'.repeat(20_000)}`),
  (port) => unread(port, 'CONNECT site.test:443 HTTP/1.1\r\n\r\n'),
  (port) => unread(port, GET(`http://h${names++}.test/gone-${names}.js`)),
  (port) => unread(port, GET('/medium.bin')),
  (port) => dial(port, GET('/index.html').repeat(5)),
  (port) => unread(port, `CONNECT site.test:80 HTTP/1.1\r\n\r\n${GET('/medium.bin')}`),
  (port) => converse(port, async (ask) => {
    ask('/upload', { ':method': 'POST' }).write('some');
    const [stalled, ...cancelled] = ['/large.bin', '/large.bin', '/gone.js'].map((path) => ask(path));
    await Promise.all([stalled, ...cancelled].map((stream) => once(stream, 'response')));
    for (const stream of cancelled) stream.close(http2.constants.NGHTTP2_CANCEL);
  }),
];

for (const [name, flags] of Object.entries({ unthrottled: [], throttled: ['--bandwidth', '2000', '--rtt', '4'] })) {
  test(`waves of 1,000 clients that stall, reset and vanish leave it answering with flat memory, ${name}`, async (t) => {
    const server = await listen(t, ['--dist', dist, ...flags], {
      before: 'ulimit -Sn 256',
      env: { ASAN_OPTIONS: 'quarantine_size_mb=1:malloc_context_size=4:allocator_release_to_os_interval_ms=-1' },
    });
    const idle = descriptors(server);
    const heapsMb = [];
    for (let wave = 0; wave < 3; wave++) {
      const sockets = [await unread(server.port, GET('/large.bin'))];
      while (sockets.length < 1000) {
        sockets.push(...await Promise.all(Array.from({ length: 50 }, (_, i) => MANNERS[i % MANNERS.length](server.port))));
      }
      await assertAnswers(server);
      assert.ok(descriptors(server) > 1000, 'it closed some early');
      for (const socket of sockets) socket.resetAndDestroy();
      await eventually('the server has closed them all', () => descriptors(server) <= idle);
      heapsMb.push(heapMb(server));
    }
    t.diagnostic(`MB after each wave: ${heapsMb.map(Math.round)}`);
    assert.ok(heapsMb[2] < 1.1 * heapsMb[1], `MB after each wave: ${heapsMb}`);
    await assertAnswers(server);
    await server.stop();
  });
}

test('with few descriptors, the longest idle give way and files can still be read', async (t) => {
  const server = await listen(t, ['--dist', dist], { before: 'ulimit -n 64' });
  const sockets = [await dial(server.port)];
  const evicted = closing(sockets[0].resume());
  while (sockets.length < 100) sockets.push(await dial(server.port));
  await Promise.all([assertAnswers(server), evicted]);
  for (const socket of sockets) socket.destroy();
  await server.stop();
});

const PREFACE = Buffer.from('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n');
const [DATA, HEADERS, RESET, SETTINGS, PING, WINDOW, CONTINUATION] = [0, 1, 3, 4, 6, 8, 9];

function frame(type, flags, stream, payload = []) {
  const head = Buffer.from([0, 0, 0, type, flags, 0, 0, 0, 0]);
  head.writeUIntBE(payload.length, 0, 3);
  head.writeUInt32BE(stream, 5);
  return Buffer.concat([head, Buffer.from(payload)]);
}

test('HTTP/2 floods from a client that does not read end its connection, and no other', async (t) => {
  const server = await listen(t, ['--dist', dist, '--quiet']);
  // GET https, /large.bin at a.test.
  const request = (id) => frame(HEADERS, 5, id, [0x82, 0x87, 4, 10, ...Buffer.from('/large.bin'), 1, 6, ...Buffer.from('a.test')]);
  const floods = {
    ping: () => frame(PING, 0, 0, Buffer.alloc(8)),
    settings: () => frame(SETTINGS, 0, 0),
    streams: request,
    resets: (id) => Buffer.concat([request(id), frame(RESET, 0, id, [0, 0, 0, 8])]),
    continuations: (id) => (id === 3 ? frame(HEADERS, 0, 3) : frame(CONTINUATION, 0, 3)),
  };
  for (const [name, next] of Object.entries(floods)) {
    const socket = secure(await dial(server.port));
    await once(socket, 'secureConnect');
    socket.pause().write(Buffer.concat([PREFACE,
      frame(SETTINGS, 0, 0, [0, 4, 127, 0, 0, 0]), frame(WINDOW, 0, 0, [127, 0, 0, 0]), request(1)]));
    for (let id = 1; !socket.destroyed;) {
      assert.ok(id < 4e6, `the flood of ${name} goes on`);
      await new Promise((resolve) => socket.write(Buffer.concat(Array.from({ length: 500 }, () => next(id += 2))), resolve));
    }
    await assertAnswers(server);
  }
  await server.stop();
});

test('headers that unpack past the limit cost their stream alone', async (t) => {
  const server = await listen(t, ['--dist', dist]);
  const socket = secure(await dial(server.port));
  const home = [0x82, 0x87, 0x85, 1, 6, ...Buffer.from('a.test')];
  // A header of 127 bytes goes into the table, and each further byte repeats it.
  const repeated = [0x40, 1, 0x78, 126, ...Buffer.alloc(126, 'x'), ...Buffer.alloc(2000, 0xbe)];
  socket.write(Buffer.concat([PREFACE, frame(SETTINGS, 0, 0), frame(HEADERS, 5, 1, [...home, ...repeated]), frame(HEADERS, 5, 3, home)]));
  let heard = Buffer.alloc(0);
  socket.on('data', (bytes) => (heard = Buffer.concat([heard, bytes])));
  await eventually('the second request is answered', () => heard.includes(frame(DATA, 1, 3, Buffer.from('home'))));
  assert.ok(heard.includes(frame(RESET, 0, 1, [0, 0, 0, http2.constants.NGHTTP2_INTERNAL_ERROR])));
  socket.destroy();
  await server.stop();
});
