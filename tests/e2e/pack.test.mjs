// Handing an archive over: the receiver has the pack and nothing else.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { fileURLToPath } from 'node:url';
import { get } from './client.mjs';
import { QUICKLY, deploy, record, reply } from './origin.mjs';
import { assertNothingLeft, eventually, folder, run, runJson, start, whileServing } from './program.mjs';
import { build } from './scene.mjs';

const GOLDEN = fileURLToPath(new URL('../archives/golden', import.meta.url));

/** The words that a shell makes of a command, after `reprise`. */
const wordsOf = (command) => execFileSync('sh', ['-c', `reprise() { printf '%s\\0' "$@"; }\n${command}`], { encoding: 'utf8' })
  .split('\0').slice(0, -1);

const packOf = async (archive, ...args) => (await runJson(['pack', '--archive', archive, '--out', join(folder(), 'a.tar.zst'), ...args])).file;

describe('a pack', () => {
  it('warns of an email address, and calibrates elsewhere by the command that inspect prints', async () => {
    const files = build(async ({ ask }) => void await ask('/api/me'));
    const dist = folder(files);
    const me = reply('{"email":"ada.byron@mailbox.org"}', { type: 'application/json' });
    const { archive } = await record({ ...deploy(files), '/api/me': me }, '--build', dist, ...QUICKLY);
    const packed = await runJson(['pack', '--archive', archive, '--with-build']);
    assert.deepEqual([packed.complete, packed.gaps, packed.bytes], [true, [], readFileSync(packed.file).length]);
    assert.match(packed.warnings.join('\n'), /email address/);
    assert.match(packed.next.redact, /^reprise edit --archive \S+ --redact /);

    const moved = join(folder(), "it's $(here)");
    renameSync(packed.file, moved);
    for (const gone of [archive, dist]) rmSync(gone, { recursive: true });
    const { next } = await runJson(['inspect', '--archive', moved]);
    assert.deepEqual(wordsOf(next.calibrate), ['replay', '--archive', moved, '--calibrate']);
    const { code, stdout, stderr, temp } = await run([...wordsOf(next.calibrate), '--runs', '1', '--allow-busy', '--json']);
    assert.equal(code, 0, stderr + stdout);
    const { variants: { recorded }, calibration } = JSON.parse(stdout);
    assert.deepEqual([recorded.dist, recorded.unrecorded], [moved, []]);
    assert.ok(recorded.metrics['runtime.lcp_ms'] > 0 && calibration.rows.length > 0);
    await assertNothingLeft(temp);
  });

  it('warns of a token in a file of its build that the page never loaded', async () => {
    const token = `ghp_${'g7H8m9N0p1R2'.repeat(3)}`;
    const dist = folder({ 'index.html': '<p>', 'lib/late.js': `// ada@mailbox.org\nsend("${token}")`, 'a.png': `\0 ${token}` });
    const response = { status: 200, content: { mimeType: 'text/html', text: '<p>' } };
    const har = join(folder({ har: JSON.stringify({ log: { entries: [{ request: { url: 'https://a.test/' }, response }] } }) }), 'har');
    const { archive } = await runJson(['import', har, '--build', dist]);
    const packed = await runJson(['pack', '--archive', archive, '--with-build']);
    assert.deepEqual(packed.findings.map(({ place, file }) => [place, file]), [['build', 'lib/late.js']]);
    assert.match(packed.warnings.join('\n'), /build's file lib\/late.js.*pack without the build/);
    assert.deepEqual(Object.keys(packed.next), ['serve', 'compare']);
    assert.ok(!JSON.stringify(packed).includes(token));
  });

  it('is served with its build, and the next run removes what a killed one unpacked', async () => {
    const pack = await packOf(GOLDEN, '--with-build');
    const args = ['--archive', pack, '--dist', pack, '--no-throttle'];
    const served = await whileServing(args, async ({ port }) => {
      assert.equal(String((await get(port, 'https://cdn.test/v7/app.css')).body), 'h1 { color: gold; }\n');
    });
    assert.deepEqual(readdirSync(served.temp), []);

    const killed = start(['serve', '--json', ...args]);
    await eventually('it listens', () => killed.output.stdout);
    killed.child.kill('SIGKILL');
    await killed.ended;
    const unpacked = () => readdirSync(killed.temp).filter((name) => name.startsWith('.reprise-staging-'));
    assert.equal(unpacked().length, 1);
    await run(['inspect', '--archive', pack], { TMPDIR: killed.temp });
    assert.deepEqual(unpacked(), []);
  });

  it('says what to do where it cannot be used', async () => {
    const pack = await packOf(GOLDEN);
    assert.match((await runJson(['record', '--append', '--archive', pack], 2)).error, /reprise edit --archive \S+ --out DIR/);
    assert.match((await runJson(['replay', '--archive', pack, '--calibrate'], 2)).error, /carries no build.*--dist recorded=BUILD/);
    assert.match((await runJson(['replay', '--archive', pack, '--dist', `base=${pack}`], 2)).error, /carries no build/);
  });

  it("turns none of its texts into a command, a flag or a folder of the receiver's", async () => {
    const archive = join(folder(), 'archive');
    cpSync(GOLDEN, archive, { recursive: true });
    const json = JSON.parse(readFileSync(join(archive, 'archive.json'), 'utf8'));
    json.build = { folder: folder({ id_rsa: 'a key' }) };
    json.load = { gate: '--chrome=/bin/false', ignoreLcp: "'; echo $(echo x) '", block: ['a\u202eb'] };
    writeFileSync(join(archive, 'archive.json'), JSON.stringify(json));
    assert.match((await runJson(['pack', '--archive', archive, '--with-build'], 2)).error, /--build DIST/);
    const { next } = await runJson(['inspect', '--archive', await packOf(archive)]);
    assert.deepEqual(wordsOf(next.record), ['record', '--url', json.url, '--build', 'BUILD', '--attach', '--gate=--chrome=/bin/false',
      '--ignore-lcp', json.load.ignoreLcp, '--block', 'VALUE', '--ignore-param', 'utm_source', '--settle', '3000']);
  });
});
