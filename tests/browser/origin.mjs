// The site that the browser tests load. A test writes its page or script into the URL, so each reads in one place.
// Prints its HTTP port, its HTTPS port and its key's hash, and ends with its standard input.
import { execFileSync } from 'node:child_process';
import { createHash, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createSecureServer } from 'node:http2';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';

const seen = [];
let failures = 0;

const routes = {
  // ?type= and ?text= or ?hex=, after ?ms=; each ?header= is "name:value".
  async '/reply'(query, response) {
    await sleep(Number(query.get('ms')));
    response.setHeader('content-type', query.get('type') ?? 'text/html');
    for (const header of query.getAll('header')) {
      const [, name, value] = header.match(/(.*?):(.*)/);
      response.setHeader(name, [response.getHeader(name) ?? [], value].flat());
    }
    response.statusCode = Number(query.get('status') ?? 200);
    response.end(query.has('hex') ? Buffer.from(query.get('hex'), 'hex') : (query.get('text') ?? ''));
  },
  '/large'(query, response) {
    const pattern = Buffer.from(Array.from({ length: 251 }, (_, i) => i));
    response.writeHead(200, { 'content-encoding': 'gzip' });
    response.end(gzipSync(Buffer.alloc(Number(query.get('bytes')), pattern)));
  },
  '/events'(query, response) {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: hello\n\n');
  },
  // The request's own headers.
  '/headers'(query, response, request) {
    response.end(JSON.stringify(request.headers));
  },
  '/hang'() {},
  '/hang-once'(query, response) {
    if (failures++) response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>At last</h1>');
  },
  // A page that marks each request since the last look as "PORT PATH".
  '/seen'(query, response) {
    const marks = seen.splice(0).map((line) => `performance.mark(${JSON.stringify(line)});`);
    response.setHeader('content-type', 'text/html');
    response.end(`<link rel=icon href=data:,><p>Seen<script>${marks.join('')}</script>`);
  },
};

function answer(request, response) {
  const { pathname, searchParams } = new URL(request.url, 'http://origin');
  if (pathname !== '/seen') seen.push(`${request.socket.remotePort} ${pathname}`);
  request.resume();
  response.setHeader('access-control-allow-origin', '*');
  response.setHeader('access-control-allow-headers', '*');
  const route = routes[pathname.match(/^\/[^/]*/)[0]];
  if (request.method === 'OPTIONS') response.writeHead(204).end();
  else if (route) route(searchParams, response, request);
  else response.writeHead(404).end();
}

const pem = execFileSync(
  'openssl',
  'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=site.test'.split(' '),
  { stdio: ['ignore', 'pipe', 'ignore'] },
);
const key = new X509Certificate(pem).publicKey.export({ type: 'spki', format: 'der' });
const servers = [createServer({ keepAliveTimeout: 60_000 }, answer), createSecureServer({ key: pem, cert: pem }, answer)];
await Promise.all(servers.map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
console.log(...servers.map((server) => String(server.address().port)), createHash('sha256').update(key).digest('base64'));
process.stdin.resume().on('end', () => process.exit());
