// A deployed site on Node's own servers, for every host under .test. Ports 80 and 8080 are plain HTTP, h1.site.test is
// HTTP/1.1 over TLS, and all else is HTTP/2.
import { execFileSync } from 'node:child_process';
import { X509Certificate, createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import * as http from 'node:http';
import * as http2 from 'node:http2';
import * as https from 'node:https';
import { extname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { brotliCompressSync, brotliDecompressSync, gunzipSync, gzipSync } from 'node:zlib';
import { filesOf, folder, runJson } from './program.mjs';

export const SITE = 'https://www.site.test/';

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.json': 'application/json' };
const zstd = (...flags) => (input) => execFileSync('zstd', ['-q', '-c', ...flags], { input, maxBuffer: 1 << 26 });

export const encode = { gzip: gzipSync, br: brotliCompressSync, zstd: zstd() };
export const decode = { gzip: gunzipSync, br: brotliDecompressSync, zstd: zstd('-d') };

export const page = (head, body = '') => `<!doctype html>
<html><head><meta charset="utf-8"><title>Test</title><link rel="icon" href="data:,">${head}</head>
<body>${body}</body></html>`;

/** A route that sends `body` after `serverMs`. */
export const reply = (body, { status = 200, type, encoding, serverMs = 0, headers = {} } = {}) => {
  const bytes = encoding ? encode[encoding](body) : body;
  return (response, { path }) => setTimeout(() => response.writeHead(status, {
    'content-type': type ?? TYPES[extname(path)] ?? TYPES['.json'],
    ...(encoding && { 'content-encoding': encoding }),
    ...headers,
  }).end(bytes), serverMs);
};

/** Lets every origin call `route` and see its times. A preflight is answered after `preflightMs`. */
export const crossOrigin = (route, preflightMs = 0) => (response, request) => {
  for (const name of ['access-control-allow-origin', 'access-control-allow-headers', 'timing-allow-origin']) response.setHeader(name, '*');
  if (request.method === 'OPTIONS') setTimeout(() => response.writeHead(204).end(), preflightMs);
  else route(response, request);
};

/** A new key and its certificate, the folder that has them as key.pem and cert.pem, and the hash by which Chrome trusts them. */
export function makeCertificate() {
  const cwd = folder();
  execFileSync('openssl', ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-subj', '/CN=site.test',
    '-addext', 'subjectAltName=DNS:*.site.test', '-keyout', 'key.pem', '-out', 'cert.pem'], { cwd, stdio: 'pipe' });
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => readFileSync(join(cwd, name)));
  const spki = new X509Certificate(cert).publicKey.export({ type: 'spki', format: 'der' });
  return { key, cert, folder: cwd, hash: createHash('sha256').update(spki).digest('base64') };
}

/**
 * `routes` are functions by path; one for a WebSocket gets the arguments of Node's 'upgrade'. `requests` gets each request;
 * `chromeArgs` make `record` reach this origin alone, and a `neighbour`: another server's `host`, `port`, `hash` and `flags`.
 */
export async function startOrigin(routes, neighbour) {
  const { key, cert, hash } = makeCertificate();
  const requests = [];
  function note({ method, url, headers, socket }) {
    const origin = `${socket.encrypted ? 'https' : 'http'}://${headers[':authority'] ?? headers.host}`;
    const { pathname: path, searchParams: query } = new URL(origin + url);
    requests.push({ method, origin, url, path, query, headers, body: '' });
    return requests.at(-1);
  }
  async function answer(request, response) {
    const seen = note(request);
    seen.body = String(await buffer(request).catch(() => ''));
    if (routes[seen.path]) routes[seen.path](response, seen);
    else response.writeHead(404).end();
  }

  // Node refuses new HTTP/2 streams while more than maxSessionMemory MB wait to be sent.
  const secure = { key, cert, maxSessionMemory: 100 };
  const servers = [http2.createSecureServer(secure, answer), https.createServer(secure, answer), http.createServer(answer)];
  const sockets = new Set();
  const [port, http1Port, plainPort] = await Promise.all(servers.map(async (server) => {
    server.on('connection', (socket) => sockets.add(socket));
    server.on('upgrade', (request, socket, head) => routes[note(request).path](request, socket, head));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return server.address().port;
  }));

  const ports = {
    ...(neighbour && { [neighbour.host]: neighbour.port }),
    '*.test:80': plainPort, '*.test:8080': plainPort, 'h1.site.test': http1Port, '*.test': port,
  };
  const flags = [
    '--no-proxy-server',
    `--host-resolver-rules=${Object.entries(ports).map(([hosts, to]) => `MAP ${hosts} 127.0.0.1:${to},`).join('')}MAP * ~NOTFOUND`,
    `--ignore-certificate-errors-spki-list=${neighbour ? [hash, neighbour.hash] : hash}`,
    ...neighbour?.flags ?? [],
  ];
  return {
    port,
    requests,
    chromeArgs: flags.map((flag) => `--chrome-arg=${flag}`),
    async stop() {
      const closed = servers.map((server) => new Promise((resolve) => server.close(resolve)));
      for (const socket of sockets) socket.destroy();
      await Promise.all(closed);
    },
  };
}

/** Routes that deploy a build's `files`, with index.html at the root. */
export const deploy = (files, options = {}) => Object.fromEntries(Object.entries(files).map(([name, body]) => (
  name === 'index.html' ? ['/', reply(body, { ...options, type: TYPES['.html'] })] : [`/${name}`, reply(body, options)])));

/** Records the site of `routes`, then stops its origin, so that nothing later can lean on it. */
export async function record(routes, ...args) {
  const origin = await startOrigin(routes);
  const archive = join(folder(), 'archive');
  const site = args.includes('--url') || args.includes('--config') ? [] : ['--url', SITE];
  try {
    const result = await runJson(['record', ...site, '--out', archive, ...origin.chromeArgs, ...args]);
    return { archive, result, requests: origin.requests };
  } finally {
    await origin.stop();
  }
}

/** All that an archive holds, as text. */
export function unpack(archive) {
  const ZSTD_MAGIC = 0xfd2fb528;
  const contents = filesOf(archive).map((path) => readFileSync(path));
  return contents.map((bytes) => (bytes.length >= 4 && bytes.readUInt32LE() === ZSTD_MAGIC ? decode.zstd(bytes) : bytes)).join('\n');
}

/** Flags for a recording whose times do not matter. */
export const QUICKLY = ['--runs', '1', '--no-probe', '--allow-busy'];
