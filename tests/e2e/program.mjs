// Runs the program under test, each time with a temporary folder of its own, so that what it leaves behind shows.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const REPRISE = process.env.REPRISE ?? assert.fail('set REPRISE to the program to test');
const PATIENCE_MS = 60_000;

const scratch = mkdtempSync(join(tmpdir(), 'e2e-'));
process.env.REPRISE_STATE = join(scratch, 'state');
const running = new Set();
process.on('exit', () => {
  for (const child of running) child.kill();
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
});

/** A new folder holding `files`: contents by path. */
export function folder(files = {}) {
  const root = mkdtempSync(join(scratch, 'f'));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

/** `root` and every path below it. */
export function walk(root) {
  return [root, ...readdirSync(root, { withFileTypes: true }).flatMap((entry) => (
    entry.isDirectory() ? walk(join(root, entry.name)) : join(root, entry.name)))];
}

export const filesOf = (root) => walk(root).filter((path) => statSync(path).isFile());

export async function eventually(what, holds) {
  for (const deadline = Date.now() + PATIENCE_MS; !holds(); await sleep(50)) {
    assert.ok(Date.now() < deadline, `still waiting until ${what}`);
  }
}

export function start(args, env = {}) {
  const temp = folder();
  const child = spawn(REPRISE, args, { env: { ...process.env, TMPDIR: temp, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  running.add(child);
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  const ended = once(child, 'close').then(([code, signal]) => {
    running.delete(child);
    // A sanitizer exits with 1, which a test of --exit-code would take for a verdict.
    assert.doesNotMatch(output.stderr, /Sanitizer|runtime error:/);
    return { code, signal, temp, ...output };
  });
  return { child, temp, output, ended };
}

export const run = (args, env) => start(args, env).ended;

/** The one object that `--json` prints, from a run that has to exit with `code`. */
export async function runJson(args, code = 0) {
  const result = await run([...args, '--json']);
  assert.equal(result.code, code, `reprise ${args.join(' ')}\n${result.stderr}${result.stdout}`);
  return JSON.parse(result.stdout);
}

/** Calls `use` while `reprise serve` listens, and returns what the server logged. */
export async function whileServing(args, use) {
  const server = start(['serve', '--json', ...args]);
  try {
    const [line] = await Promise.race([
      once(createInterface(server.child.stdout), 'line'),
      server.ended.then(({ stderr }) => [JSON.stringify({ error: stderr })]),
    ]);
    const announcement = JSON.parse(line);
    assert.equal(announcement.error, undefined);
    await use(announcement);
  } finally {
    server.child.kill('SIGINT');
    await server.ended;
  }
  return server.ended;
}

/** The ids of the processes whose command line names `temp`, as a Chrome's does when its profile is there. */
export function processesUsing(temp) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(temp);
    } catch {
      return false; // it has just ended
    }
  });
}

export async function assertNothingLeft(temp) {
  await eventually('no Chrome is left', () => processesUsing(temp).length === 0);
  await eventually(`${temp} is empty`, () => readdirSync(temp).length === 0);
}
