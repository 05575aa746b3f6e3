// Bad input gets one line that names the cause, exit 2, and with --json the same line as an object.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readFileSync, readdirSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { before, describe, it } from 'node:test';
import { QUICKLY, SITE, deploy, page, record, startOrigin } from './origin.mjs';
import { assertNothingLeft, folder, run } from './program.mjs';

const files = { 'index.html': page('<link rel="stylesheet" href="/style.css">', '<h1>Home</h1>'), 'style.css': 'h1 { color: red; }' };
const dist = folder(files);
const fresh = () => join(folder(), 'out');

/** With `afterProgress`, the fault shows only once work has begun, so the log may have lines before the error. */
async function assertRefused(args, cause, { env, afterProgress } = {}) {
  const { code, stdout, stderr, temp } = await run([...args, '--json'], env);
  assert.equal(code, 2, stderr + stdout);
  const { error } = JSON.parse(stdout);
  assert.match(error, cause);
  assert.doesNotMatch(error, /\n/);
  const lines = stderr.trimEnd().split('\n');
  assert.ok(lines.at(-1).includes(error), stderr);
  if (!afterProgress) assert.equal(lines.length, 1, stderr);
  await assertNothingLeft(temp);
}

describe('the command line', () => {
  it('suggests the flag that was meant', () => assertRefused(['replay', '--archve', 'x'], /--archve.*--archive/));
  it('suggests the command that was meant', () => assertRefused(['recrod'], /recrod.*record/));
  it('names a missing flag', () => assertRefused(['record'], /--url/));
  it('names a bad number', () => assertRefused(['serve', '--dist', dist, '--bandwidth', 'fast'], /--bandwidth.*fast|fast.*--bandwidth/));

  it('keeps stdout empty for an error without --json', async () => {
    const { code, stdout, stderr } = await run(['replay', '--archve', 'x']);
    assert.deepEqual([code, stdout], [2, '']);
    assert.match(stderr, /^[^\n]*--archve[^\n]*\n$/);
  });

  it('has help for every command', async () => {
    const overview = await run(['--help']);
    for (const [command, flag] of Object.entries({ record: '--url', inspect: '--archive', replay: '--calibrate', serve: '--port' })) {
      assert.ok(overview.stdout.includes(command));
      const { code, stdout } = await run([command, '--help']);
      assert.equal(code, 0);
      assert.ok(stdout.includes(flag), stdout);
    }
  });
});

describe('record refuses', () => {
  // Its origin is stopped: a record that gets as far as loading the page reaches nothing.
  let recordArgs;
  before(async () => {
    const origin = await startOrigin({});
    await origin.stop();
    recordArgs = (out, ...args) => ['record', '--url', SITE, '--out', out, ...origin.chromeArgs, ...args];
  });

  it('no Chrome', () => assertRefused(recordArgs(fresh()), /Chrom.*(--chrome|CHROME_PATH)/, { env: { PATH: folder(), CHROME_PATH: undefined } }));
  it('a Chrome that is not there', () => assertRefused(recordArgs(fresh(), '--chrome', join(dist, 'chrome')), /chrome/));
  it('a Chrome that exits', () => assertRefused(recordArgs(fresh(), '--chrome', '/bin/false'), /false|Chrome/));
  it('a URL that is not http', () => assertRefused(['record', '--url', 'ftp://www.site.test/', '--out', fresh()], /http/));
  it('an empty build', () => assertRefused(recordArgs(fresh(), '--build', folder()), /empty|no files/));

  it('an unreachable URL', async () => {
    const out = fresh();
    await assertRefused(recordArgs(out), /www\.site\.test.*ERR_CONNECTION_REFUSED|ERR_CONNECTION_REFUSED.*www\.site\.test/, { afterProgress: true });
    assert.equal(existsSync(out), false);
  });

  it('a folder in a git work tree', async () => {
    const cwd = folder();
    execFileSync('git', ['init', '--quiet'], { cwd, stdio: 'pipe' });
    await assertRefused(recordArgs(join(cwd, 'recordings', 'site')), /git/);
    assert.deepEqual(readdirSync(cwd), ['.git']);
  });

  it('a folder that holds something else', async () => {
    const out = folder({ 'notes.txt': 'mine' });
    await assertRefused(recordArgs(out), /empty/);
    assert.equal(readFileSync(join(out, 'notes.txt'), 'utf8'), 'mine');
  });
});

describe('serve refuses', () => {
  it('an empty dist', () => assertRefused(['serve', '--dist', folder()], /empty|no files/));

  it('a port in use', async () => {
    const holder = createServer().listen(0, '127.0.0.1');
    await once(holder, 'listening');
    const { port } = holder.address();
    await assertRefused(['serve', '--dist', dist, '--port', String(port)], new RegExp(`${port}.*--port`)).finally(() => holder.close());
  });
});

describe('with a recording', () => {
  let archive;
  before(async () => {
    ({ archive } = await record(deploy(files), '--build', dist, ...QUICKLY));
  });

  it('replay refuses an empty dist', () => assertRefused(['replay', '--archive', archive, '--dist', folder()], /empty|no files/));
  it('replay refuses a missing dist', () => assertRefused(['replay', '--archive', archive, '--dist', join(dist, 'nowhere')], /nowhere/));
  it('replay refuses no Chrome', () => assertRefused(['replay', '--archive', archive, '--dist', dist], /Chrom/, {
    env: { PATH: folder(), CHROME_PATH: undefined },
    afterProgress: true,
  }));

  function rewrite(path, change) {
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path)), ...change }));
  }
  const FAULTS = [
    ['a folder that is no archive', (copy) => rmSync(join(copy, 'archive.json')), /archive\.json/],
    ['a truncated archive.json', (copy) => truncateSync(join(copy, 'archive.json'), 100), /archive\.json|damaged/],
    ['a truncated timing.json', (copy) => truncateSync(join(copy, 'timing.json'), 10), /timing\.json/],
    ['a missing body', (copy) => rmSync(join(copy, 'bodies', readdirSync(join(copy, 'bodies'))[0]), { recursive: true }), /bod(y|ies)/],
    ['a newer archive', (copy) => rewrite(join(copy, 'archive.json'), { schemaVersion: 999 }), /newer/],
  ];
  for (const [fault, damage, cause] of FAULTS) {
    it(`every reader refuses ${fault}`, async () => {
      const copy = fresh();
      cpSync(archive, copy, { recursive: true });
      damage(copy);
      for (const args of [['inspect'], ['replay', '--dist', dist], ['serve']]) await assertRefused([...args, '--archive', copy], cause);
    });
  }
});
