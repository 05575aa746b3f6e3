// Starts servers and talks to them. None outlives this process.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:http2';
import { createInterface } from 'node:readline';

/** So large that HTTP/2 flow control is never the limit. */
const WINDOW_BYTES = 1 << 28;
const PARALLEL_FETCHES = 16;

/**
 * @param {string} command
 * @param {string[]} args
 */
export function startProcess(command, args) {
  const child = spawn(command, args, { stdio: ['ignore', 'pipe', 'pipe'] });
  const kill = () => child.kill();
  let log = '';
  child.stderr.setEncoding('utf8').on('data', (text) => (log += text));
  process.on('exit', kill);
  const closed = once(child, 'close');
  closed.then(() => {
    process.off('exit', kill);
    if (!child.killed) throw new Error(`${command} ended by itself:\n${log}`);
  });
  return { pid: Number(child.pid), stdout: child.stdout, stop: () => (kill(), closed) };
}

/**
 * Resolves once `reprise serve` listens.
 * @param {string} reprise
 * @param {string[]} args
 */
export async function startReprise(reprise, ...args) {
  const server = startProcess(reprise, ['serve', '--json', ...args]);
  const [line] = await once(createInterface(server.stdout), 'line');
  const { port, error } = JSON.parse(line);
  if (error) throw new Error(error);
  return { ...server, port: Number(port) };
}

/** @param {number} port */
export async function openSession(port) {
  const session = connect(`https://127.0.0.1:${port}`, {
    rejectUnauthorized: false,
    maxSessionMemory: 1024,
    settings: { initialWindowSize: WINDOW_BYTES },
  });
  await once(session, 'connect');
  session.setLocalWindowSize(WINDOW_BYTES);
  return session;
}

/**
 * Fetches a file as Chrome would ask for it, and reports each piece as it comes.
 * @param {import('node:http2').ClientHttp2Session} session
 * @param {string} path
 * @param {(bytes: number) => void} onData
 * @param {string} [host]
 */
export async function download(session, path, onData, host) {
  const stream = session.request({ ':path': path, ...(host && { ':authority': host }), 'accept-encoding': 'gzip, deflate, br, zstd' });
  stream.on('data', (chunk) => onData(chunk.length));
  const [[headers]] = await Promise.all([once(stream, 'response'), once(stream, 'close')]);
  if (headers[':status'] !== 200) throw new Error(`${path}: status ${headers[':status']}`);
}

/**
 * Fetches every path on one connection, and returns the bytes that came.
 * @param {number} port
 * @param {string[]} paths
 * @param {string} [host]
 */
export async function downloadAll(port, paths, host) {
  const session = await openSession(port);
  const unfetched = paths.values();
  let bytes = 0;
  await Promise.all(Array.from({ length: PARALLEL_FETCHES }, async () => {
    for (const path of unfetched) await download(session, path, (more) => (bytes += more), host);
  }));
  session.close();
  return bytes;
}

/** @param {number} pid */
export function peakMemoryMb(pid) {
  const peakKib = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
  return Math.round((peakKib * 1024) / 1e6);
}
