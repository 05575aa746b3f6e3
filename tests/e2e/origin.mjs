// A deployed site on Node's own HTTP/2 server, for every host under site.test.
import { execFileSync } from 'node:child_process';
import { X509Certificate, createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createSecureServer } from 'node:http2';
import { extname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { brotliCompressSync, brotliDecompressSync, gunzipSync, gzipSync } from 'node:zlib';
import { folder, runJson } from './program.mjs';

export const SITE = 'https://www.site.test/';

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.json': 'application/json' };
const zstd = (...flags) => (input) => execFileSync('zstd', ['-q', '-c', ...flags], { input, maxBuffer: 1 << 26 });

export const encode = { gzip: gzipSync, br: brotliCompressSync, zstd: zstd() };
export const decode = { gzip: gunzipSync, br: brotliDecompressSync, zstd: zstd('-d') };

export const page = (head, body = '') => `<!doctype html>
<html><head><meta charset="utf-8"><title>Test</title><link rel="icon" href="data:,">${head}</head>
<body>${body}</body></html>`;

/** A route that sends `body` after `serverMs`. */
export const reply = (body, { type, encoding, serverMs = 0, headers = {} } = {}) => {
  const bytes = encoding ? encode[encoding](body) : body;
  return (response, { path }) => setTimeout(() => response.writeHead(200, {
    'content-type': type ?? TYPES[extname(path)] ?? TYPES['.json'],
    ...(encoding && { 'content-encoding': encoding }),
    ...headers,
  }).end(bytes), serverMs);
};

function makeCertificate() {
  const cwd = folder();
  execFileSync('openssl', ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-subj', '/CN=site.test',
    '-addext', 'subjectAltName=DNS:*.site.test', '-keyout', 'key.pem', '-out', 'cert.pem'], { cwd, stdio: 'pipe' });
  return { key: readFileSync(join(cwd, 'key.pem')), cert: readFileSync(join(cwd, 'cert.pem')) };
}

/** `routes` are functions by path. `requests` gets each request; `chromeArgs` make `record` reach this server alone. */
export async function startOrigin(routes) {
  const certificate = makeCertificate();
  const requests = [];
  const sessions = new Set();
  const server = createSecureServer(certificate, async (request, response) => {
    const body = await buffer(request).catch(() => '');
    const seen = { method: request.method, url: request.url, path: request.url.split('?')[0], headers: request.headers, body: String(body) };
    requests.push(seen);
    if (routes[seen.path]) routes[seen.path](response, seen);
    else response.writeHead(404).end();
  });
  server.on('session', (session) => sessions.add(session));
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const { port } = server.address();
  const key = new X509Certificate(certificate.cert).publicKey.export({ type: 'spki', format: 'der' });
  const flags = [
    '--no-proxy-server',
    `--host-resolver-rules=MAP *.site.test 127.0.0.1:${port},MAP * ~NOTFOUND`,
    `--ignore-certificate-errors-spki-list=${createHash('sha256').update(key).digest('base64')}`,
  ];
  return {
    port,
    requests,
    chromeArgs: flags.map((flag) => `--chrome-arg=${flag}`),
    stop() {
      for (const session of sessions) session.destroy();
      return new Promise((resolve) => server.close(resolve));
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
  try {
    const result = await runJson(['record', '--url', SITE, '--out', archive, ...origin.chromeArgs, ...args]);
    return { archive, result, requests: origin.requests };
  } finally {
    await origin.stop();
  }
}

/** Flags for a recording whose times do not matter. */
export const QUICKLY = ['--runs', '1', '--no-probe'];
