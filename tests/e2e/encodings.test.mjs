// A dist's files are compressed as the deployed ones were.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';
import { get } from './client.mjs';
import { QUICKLY, deploy, encode, page, record } from './origin.mjs';
import { folder, runJson, whileServing } from './program.mjs';

function build(version) {
  const name = (n) => `_${createHash('md5').update(`${version} ${n}`).digest('hex').slice(0, 6)}`;
  const functions = Array.from({ length: 2000 }, (_, n) => `function ${name(n)}(e) { return ${name(n % 97)}(e.${name(n % 31)}); }\n`);
  return {
    'index.html': page('<script defer src="/app.js"></script>'),
    'app.js': `${functions.join('')}document.body.innerHTML = '<h1>Version ${version}</h1>';`,
  };
}

for (const encoding of Object.keys(encode)) {
  test(encoding, async () => {
    const [deployed, candidate] = [build(1), build(2)];
    const { archive, result } = await record(deploy(deployed, { encoding }), '--build', folder(deployed), ...QUICKLY);
    assert.equal(result.complete, true);
    const dist = folder(candidate);
    const deployedBytes = encode[encoding](candidate['app.js']).length;

    await whileServing(['--archive', archive, '--dist', dist, '--no-throttle'], async ({ port }) => {
      const script = await get(port, '/app.js');
      assert.equal(script.encoding, encoding);
      assert.equal(script.text, candidate['app.js']);
      assert.ok(Math.abs(script.wire.length / deployedBytes - 1) < 0.05, `${script.wire.length} bytes, not ${deployedBytes}`);
    });

    // The page paints only if Chrome could decode the script.
    const { variants } = await runJson(['replay', '--archive', archive, '--dist', `new=${dist}`, '--runs', '1', '--allow-busy']);
    assert.match(variants.new.lcpElement, /^h1/);
    const transferred = variants.new.metrics['runtime.transfer_bytes'];
    assert.ok(transferred > 0.95 * deployedBytes && transferred < 1.05 * deployedBytes + 2000, `${transferred} bytes`);
  });
}
