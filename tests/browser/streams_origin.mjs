// The site of test_streams.c, over HTTP/2, HTTP/1.1 with TLS and plain HTTP.
// Prints those ports and its key's hash, and ends with its standard input.
import { execFileSync } from 'node:child_process';
import { createHash, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGzip } from 'node:zlib';

function silence(bytes) {
  const sound = Buffer.alloc(bytes, 128);
  sound.write('RIFF....WAVEfmt ');
  sound.write('100000000100010044ac000044ac000001000800', 16, 'hex');
  sound.write('data', 36);
  sound.writeUInt32LE(bytes - 8, 4);
  sound.writeUInt32LE(bytes - 44, 40);
  return sound;
}

const asked = new Map();

// A route gets the response with the content type ?type= and sends ?text=, unless it says otherwise.
const routes = {
  '/whole': (response, text) => response.end(text),
  // The number of times that this URL was asked for.
  '/count'(response, text, url) {
    asked.set(url, (asked.get(url) ?? 0) + 1);
    response.setHeader('cache-control', 'max-age=100');
    response.end(`/*${asked.get(url)}*/`);
  },
  async '/hinted'(response, text) {
    response.writeEarlyHints({ link: ['used', 'unused'].map((name) => `</count/${name}?type=text/css>; rel=preload; as=style`) });
    await sleep(300);
    response.end(text);
  },
  // Twice, and no end.
  async '/open'(response, text) {
    response.write(text);
    await sleep(200);
    response.write(text);
  },
  '/zipped'(response, text) {
    response.setHeader('content-encoding', 'gzip');
    const zip = createGzip();
    zip.pipe(response);
    zip.write(text);
    zip.flush();
  },
  '/large'(response) {
    response.writeHead(200, { 'cache-control': 'no-store', 'content-length': 5e6 }).end(Buffer.alloc(5e6, 'x'));
  },
  '/sound'(response) {
    response.writeHead(206, { 'content-range': 'bytes 0-29999999/30000000', 'content-length': 30e6 });
    response.write(silence(30e6).subarray(0, 500_000));
  },
  '/strict'(response) {
    response.writeHead(200, { 'strict-transport-security': 'max-age=100' }).end('noted');
  },
};

function answer(request, response) {
  const { pathname, searchParams } = new URL(request.url, 'http://origin');
  request.resume();
  response.setHeader('access-control-allow-origin', '*');
  response.setHeader('content-type', searchParams.get('type') ?? 'text/html');
  const route = routes[pathname.match(/^\/[^/]*/)[0]];
  if (route) route(response, searchParams.get('text') ?? '', request.url);
  else response.writeHead(404).end();
}

const pem = execFileSync(
  'openssl',
  [...'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=site.test'.split(' '), '-addext', 'subjectAltName=DNS:site.test'],
  { stdio: ['ignore', 'pipe', 'ignore'] },
);
const key = new X509Certificate(pem).publicKey.export({ type: 'spki', format: 'der' });
const secure = { key: pem, cert: pem, maxSessionMemory: 100 };
const servers = [http2.createSecureServer(secure, answer), https.createServer(secure, answer), http.createServer(answer)];
await Promise.all(servers.map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
console.log(...servers.map((server) => String(server.address().port)), createHash('sha256').update(key).digest('base64'));
process.stdin.resume().on('end', () => process.exit());
