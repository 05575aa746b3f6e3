// `reprise serve` and its clients, started by a shell.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';

/** What a command that has to succeed prints. */
export const shell = async (command, env = {}) => (
  await promisify(execFile)('sh', ['-c', command], { env: { ...process.env, ...env }, maxBuffer: 1 << 26 })).stdout;

/**
 * A server that lives until the end of the test `t`, or until `stop`, which gives its log and needs it to exit with 0. The shell
 * runs `before` first, and adds `after` to the command. With `reads: false`, its stderr is left to fill up.
 */
export async function listen(t, args, { before = ':', after = '', env = {}, reads = true } = {}) {
  const child = spawn('sh', ['-c', `${before}; exec "$REPRISE" serve --json "$@" ${after}`, 'sh', ...args], { env: { ...process.env, ...env } });
  t.after(() => child.kill('SIGKILL'));
  let log = '';
  if (reads) child.stderr.setEncoding('utf8').on('data', (text) => (log += text));
  const ended = once(child, reads ? 'close' : 'exit');
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), ended.then(() => ['{"error":"it ended"}'])]);
  const ready = JSON.parse(line);
  assert.equal(ready.error, undefined, `${ready.error} ${log}`);
  async function stop() {
    child.kill('SIGINT');
    const [code] = await ended;
    child.stderr.destroy();
    assert.equal(code, 0, log.slice(-5000));
    return log;
  }
  return { ...ready, child, stop };
}
