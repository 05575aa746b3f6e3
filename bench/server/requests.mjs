// Requests a second with no link model, beside H2O and nginx: one thread each, TLS 1.3, one cipher.
import { execFile, execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { median, scratchFolder, startTable } from '../support.mjs';
import { openSession, startProcess, startReprise } from './serve.mjs';

const FILES = [{ label: '2 kB', name: 'small.bin', bytes: 2_000 }, { label: '1 MB', name: 'large.bin', bytes: 1_000_000 }];
const ROUNDS = 5;
const ROUND_S = 2;

async function freePort() {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (listener.address());
  await once(listener.close(), 'close');
  return port;
}

/**
 * @param {'h2o' | 'nginx'} name
 * @param {string} folder holds the certificate and the dist
 */
async function startPeer(name, folder) {
  const port = await freePort();
  const config = join(folder, `${name}.conf`);
  const template = readFileSync(new URL(`${name}.conf`, import.meta.url), 'utf8');
  // H2O takes `user` only from root, and without it would become a user who cannot read the folder.
  const user = name === 'h2o' && userInfo().uid === 0 ? 'user: root\n' : '';
  writeFileSync(config, user + template.replaceAll('@RUN@', folder).replaceAll('@PORT@', String(port)));
  const server = startProcess(name, [...(name === 'nginx' ? ['-e', 'stderr'] : []), '-c', config]);
  for (let attempt = 0; attempt < 200; attempt++) {
    const session = await openSession(port).catch(() => sleep(50));
    if (!session) continue;
    session.close();
    return { ...server, port };
  }
  throw new Error(`${name} did not listen`);
}

/**
 * One round. It counts only if every answer was the whole file, over TLS 1.3.
 * @param {number} port
 * @param {{ name: string, bytes: number }} file
 */
async function requestsPerSecond(port, { name, bytes }) {
  const { stdout } = await promisify(execFile)('h2load', ['-c4', '-m32', `-D${ROUND_S}`, '--warm-up-time=200ms',
    '--tls13-ciphers=TLS_AES_128_GCM_SHA256', `https://127.0.0.1:${port}/${name}`]);
  /** @param {RegExp} pattern */
  const figure = (pattern) => Number(pattern.exec(stdout)?.[1]);
  const whole = figure(/\((\d+)\) data/) >= 0.9 * bytes * figure(/(\d+) succeeded/);
  if (!whole || !stdout.includes('TLSv1.3') || !stdout.includes(' 0 failed, 0 errored')) throw new Error(`A bad round:\n${stdout}`);
  return figure(/([\d.]+) req\/s/);
}

/** @param {string} reprise */
export async function measureRequests(reprise) {
  const folder = scratchFolder();
  const dist = join(folder, 'dist');
  mkdirSync(dist);
  writeFileSync(join(dist, 'index.html'), '<!doctype html><h1>Requests</h1>');
  for (const { name, bytes } of FILES) writeFileSync(join(dist, name), randomBytes(bytes));
  execFileSync('openssl', ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes',
    '-subj', '/CN=localhost', '-keyout', 'site.key', '-out', 'site.pem'], { cwd: folder, stdio: 'pipe' });
  const servers = [
    await startReprise(reprise, '--dist', dist, '--no-throttle'),
    await startPeer('h2o', folder),
    await startPeer('nginx', folder),
  ];

  console.log(`Requests a second (h2load -c4 -m32; medians of ${ROUNDS} interleaved rounds of ${ROUND_S} s)`);
  const printRow = startTable({ file: 4, Reprise: 8, H2O: 8, nginx: 8, 'to the faster peer': 0 });
  for (const file of FILES) {
    const rates = servers.map(() => /** @type {number[]} */ ([]));
    for (let round = 0; round < ROUNDS; round++) {
      for (let turn = 0; turn < servers.length; turn++) {
        const n = (round + turn) % servers.length;
        rates[n].push(await requestsPerSecond(servers[n].port, file));
      }
    }
    const [ours, ...peers] = rates.map(median);
    printRow(file.label, ...[ours, ...peers].map(Math.round), `${(ours / Math.max(...peers)).toFixed(2)}x`);
  }
  await Promise.all(servers.map((server) => server.stop()));
}
