// Time to listen and peak memory with a large dist.
import { randomBytes, randomInt } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scratchFolder } from '../support.mjs';
import { downloadAll, peakMemoryMb, startReprise } from './serve.mjs';

const FILES = 5_000;
const SCRIPT_BYTES = 25_000;
const IMAGE_BYTES = 100_000;

/** Text that compresses about as minified code does. */
function script() {
  const names = Array.from({ length: 200 }, () => randomBytes(4).toString('hex'));
  const name = () => `_${names[randomInt(names.length)]}`;
  let text = '';
  while (text.length < SCRIPT_BYTES) text += `function ${name()}(e){return ${name()}(e.${name()},${randomInt(999)})}`;
  return text;
}

/**
 * Four scripts to each image, no two alike: 200 MB. Returns their paths.
 * @param {string} dist
 */
function generate(dist) {
  writeFileSync(join(dist, 'index.html'), '<!doctype html><h1>Start-up</h1>');
  return Array.from({ length: FILES }, (_, n) => {
    const isImage = n % 5 === 0;
    const path = `/assets/${n % 49}/${n}.${isImage ? 'jpg' : 'js'}`;
    mkdirSync(dirname(join(dist, path)), { recursive: true });
    writeFileSync(join(dist, path), isImage ? randomBytes(IMAGE_BYTES) : script());
    return path;
  });
}

/** @param {string} reprise */
export async function measureStartup(reprise) {
  const dist = scratchFolder();
  const paths = generate(dist);

  const startMs = performance.now();
  const server = await startReprise(reprise, '--dist', dist, '--no-throttle');
  const listeningMs = performance.now();
  const bytes = await downloadAll(server.port, paths);
  const fetchedMs = performance.now();
  const peakMb = peakMemoryMb(server.pid);
  await server.stop();

  console.log(`A dist of 200 MB in ${FILES} files`);
  console.log(`listening after      ${Math.round(listeningMs - startMs)} ms`);
  console.log(`every file fetched   ${((fetchedMs - listeningMs) / 1000).toFixed(1)} s, ${Math.round(bytes / 1e6)} MB sent`);
  console.log(`peak resident memory ${peakMb} MB`);
}
