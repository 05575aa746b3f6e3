// Starts servers and talks to them. None outlives this process.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:http2';
import { createInterface } from 'node:readline';

/** So large that HTTP/2 flow control is never the limit. */
const WINDOW_BYTES = 1 << 28;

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
 */
export async function download(session, path, onData) {
  const stream = session.request({ ':path': path, 'accept-encoding': 'gzip, deflate, br, zstd' });
  stream.on('data', (chunk) => onData(chunk.length));
  const [[headers]] = await Promise.all([once(stream, 'response'), once(stream, 'close')]);
  if (headers[':status'] !== 200) throw new Error(`${path}: status ${headers[':status']}`);
}
