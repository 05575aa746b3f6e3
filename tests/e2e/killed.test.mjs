// A command that is killed leaves the old archive or the new one. KILLS=200 tries so many moments for each command.
import assert from 'node:assert/strict';
import { cpSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { after, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { folder, start } from './program.mjs';
import { startWriters, whichArchive } from './writers.mjs';

const { writers, stop } = await startWriters();
after(stop);

let seed = 1;
const random = () => (seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff;

function hasBegunToWrite(place) {
  try {
    return readdirSync(dirname(place)).some((name) => name !== 'archive' && readdirSync(join(dirname(place), name, 'bodies')).length);
  } catch {
    return true; // the folders have just been exchanged
  }
}

/** Runs a writer, which is killed after `ms`, counted from its first body if `whileWriting`. Gives the time from there to its end. */
async function runFor(writer, ms, whileWriting) {
  const place = join(folder(), 'archive');
  cpSync(writer.old, place, { recursive: true });
  const { child, ended } = start(writer.args(place));
  while (whileWriting && child.exitCode === null && !hasBegunToWrite(place)) await sleep(1);
  const startMs = performance.now();
  const timer = Number.isFinite(ms) && setTimeout(() => child.kill('SIGKILL'), ms);
  const { code, signal, stderr } = await ended;
  const tookMs = performance.now() - startMs;
  clearTimeout(timer);
  assert.ok(code === 0 || signal === 'SIGKILL', stderr);
  assert.ok(existsSync(place));
  const left = await whichArchive(place);
  assert.ok(signal || left === 'new');
  rmSync(dirname(place), { recursive: true });
  return { tookMs, outcome: signal ? left : 'finished' };
}

for (const [name, writer] of Object.entries(writers)) {
  it(`${name} leaves a whole archive whenever it is killed`, async (test) => {
    // Most of a recording passes before anything is written, so half of its kills wait for that.
    const phases = name === 'record' ? [true, false] : [false];
    const kills = Number(process.env.KILLS ?? (name === 'record' ? 4 : 15));
    const outcomes = { old: 0, new: 0, finished: 0 };
    for (const whileWriting of phases) {
      let { tookMs: spanMs } = await runFor(writer, Infinity, whileWriting);
      for (let killed = 0; killed < kills / phases.length;) {
        const { outcome, tookMs } = await runFor(writer, random() * spanMs, whileWriting);
        outcomes[outcome]++;
        if (outcome === 'finished') spanMs = tookMs;
        else killed++;
      }
    }
    test.diagnostic(JSON.stringify(outcomes));
  });
}
