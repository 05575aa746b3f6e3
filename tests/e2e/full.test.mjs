// A command that fills the disk says so, and leaves the old archive. The disk is a small tmpfs, so this file runs itself
// again in a mount namespace of its own.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { after, it } from 'node:test';
import { folder, run } from './program.mjs';
import { startWriters, whichArchive } from './writers.mjs';

if (!process.env.IN_NAMESPACE) {
  const asRoot = process.getuid() === 0 ? [] : ['--map-root-user'];
  const again = spawnSync('unshare', ['--mount', ...asRoot, process.execPath, process.argv[1]], { stdio: 'inherit', env: { ...process.env, IN_NAMESPACE: '1' } });
  process.exit(again.status ?? 1);
}

const { writers, stop } = await startWriters();
const disk = folder();
const place = join(disk, 'archive');
execFileSync('mount', ['-t', 'tmpfs', 'tmpfs', disk]);
after(() => (execFileSync('umount', [disk]), stop()));

const usedKb = () => parseInt(execFileSync('df', ['-k', '--output=used', disk], { encoding: 'utf8' }).split('\n')[1]);
const resize = (kb) => execFileSync('mount', ['-o', `remount,size=${kb}k`, disk]);

/** Whether the writer gets through with so much room. */
async function fits(writer, freeKb) {
  rmSync(place, { recursive: true, force: true });
  resize(10_000);
  cpSync(writer.old, place, { recursive: true });
  resize(usedKb() + freeKb);
  const { code, stderr } = await run(writer.args(place));
  assert.equal(await whichArchive(place), code === 0 ? 'new' : 'old', stderr);
  assert.deepEqual(readdirSync(disk), ['archive']);
  if (code !== 0) assert.deepEqual([code, /No space left on device/.test(stderr)], [2, true], stderr);
  return code === 0;
}

for (const [name, writer] of Object.entries(writers)) {
  it(`${name} leaves the old archive on a full disk`, async () => {
    assert.ok(!await fits(writer, 0));
    // Halving closes in on the last page that is written.
    let [tooLittle, enough] = [0, 1024];
    while (enough - tooLittle > (name === 'record' ? 256 : 4)) {
      const freeKb = (tooLittle + enough) / 2;
      if (await fits(writer, freeKb)) enough = freeKb;
      else tooLittle = freeKb;
    }
    assert.ok(enough < 1024);
  });
}
