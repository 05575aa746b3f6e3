// `serve` with a dist and no recording, seen by a client that is not Chrome.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { test } from 'node:test';
import { NAVIGATION, get } from './client.mjs';
import { page } from './origin.mjs';
import { assertNothingLeft, folder, whileServing } from './program.mjs';

const files = { 'index.html': page('', '<h1>Home</h1>'), 'assets/app.js': 'console.log(1);', 'video.bin': randomBytes(500_000) };
const dist = folder(files);

test('serves the dist for every host, and logs a miss', async () => {
  const { code, stderr, temp } = await whileServing(['--dist', dist], async ({ port }) => {
    for (const origin of ['https://one.test', 'https://two.test:8443']) {
      assert.equal((await get(port, `${origin}/`, NAVIGATION)).text, files['index.html']);
      const script = await get(port, `${origin}/assets/app.js`);
      assert.equal(script.text, files['assets/app.js']);
      assert.match(script.headers['content-type'], /javascript/);
    }
    assert.ok((await get(port, '/video.bin')).body.equals(files['video.bin']));
    assert.equal((await get(port, '/assets/gone.js')).status, 404);
  });
  assert.match(stderr, /assets\/gone\.js/);
  assert.equal(code, 0);
  await assertNothingLeft(temp);
});

test("gives Chrome's flags for its port and for a key that is new each time", async () => {
  const hashes = new Set();
  for (let turn = 0; turn < 2; turn++) {
    await whileServing(['--dist', dist], async ({ port, chromeFlags }) => {
      const { certificate } = await get(port, 'https://one.test/', NAVIGATION);
      assert.equal(certificate.checkHost('one.test'), 'one.test');
      const hash = createHash('sha256').update(certificate.publicKey.export({ type: 'spki', format: 'der' })).digest('base64');
      assert.ok(chromeFlags.includes(`--ignore-certificate-errors-spki-list=${hash}`));
      assert.ok(chromeFlags.some((flag) => flag.startsWith('--host-resolver-rules=') && flag.includes(`MAP * 127.0.0.1:${port}`)));
      hashes.add(hash);
    });
  }
  assert.equal(hashes.size, 2);
});

test('is never quicker than --rtt and --bandwidth allow', () => whileServing(['--dist', dist, '--bandwidth', '4', '--rtt', '100'], async ({ port }) => {
  const { body, firstByteMs, endMs } = await get(port, '/video.bin');
  assert.ok(body.equals(files['video.bin']));
  assert.ok(firstByteMs >= 99, `${firstByteMs} ms`);
  assert.ok(endMs >= 100 + (body.length * 8) / 4000, `${endMs} ms`);
}));
