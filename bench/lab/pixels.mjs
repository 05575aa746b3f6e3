// The time to compare two full-page captures, beside pixelmatch, which reads its files with pngjs.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fail, median, scratchFolder, startTable } from '../support.mjs';
import { compile, peerFile } from './support.mjs';

const [WIDTH, HEIGHT] = [1280, 9000];
const RUNS = 5;
/** Its quickest way: no picture is drawn, and no search is made for anti-aliasing. Any change counts. */
const PEER_OPTIONS = { includeAA: true, threshold: 0.01 };

/** Lines of glyphs, and a photograph on each screen. Two values of a channel are equal or at least 17 apart. */
function drawPage() {
  let seed = 1;
  const random = (/** @type {number} */ below) => (seed = (seed * 48271) % 2147483647) % below;
  const glyphs = Array.from({ length: 40 }, () => Array.from({ length: 8 * 12 }, () => (random(5) < 2 ? 17 * random(12) : 255)));
  const letters = Array.from({ length: 9973 }, () => glyphs[random(glyphs.length)]);
  const data = Buffer.alloc(WIDTH * HEIGHT * 4, 255);
  for (let y = 0; y < HEIGHT; y++)
    for (let x = 80; x < WIDTH - 80; x++) {
      const at = (y * WIDTH + x) * 4;
      if (y % 900 < 360 && x < 720) data.set([x >> 6, (y >> 5) % 12, (x + y) % 12].map((level) => 17 * (level + random(3))), at);
      else if (y % 24 < 12) data.fill(letters[(Math.floor(y / 24) * 160 + (x >> 3)) % letters.length][(y % 24) * 8 + (x & 7)], at, at + 3);
    }
  return data;
}

/** @param {Buffer} page @returns {Record<string, Buffer>} */
function changesOf(page) {
  const [icon, shifted] = [Buffer.from(page), Buffer.alloc(page.length, 255)];
  for (let y = 4000; y < 4024; y++) icon.fill(Buffer.from([255, 0, 0, 255]), (y * WIDTH + 20) * 4, (y * WIDTH + 44) * 4);
  page.copy(shifted, 7 * WIDTH * 4);
  return { equal: page, 'a 24 px icon': icon, 'all moved by 7 px': shifted };
}

/** @param {Buffer} before @param {Buffer} after */
function countChanged(before, after) {
  let count = 0;
  for (let at = 0; at < before.length; at += 4) count += Number(before.readUInt32LE(at) !== after.readUInt32LE(at));
  return count;
}

export default async function measurePixels() {
  const { default: pixelmatch } = await import(peerFile('pixelmatch/index.js'));
  const { PNG } = await import(peerFile('pngjs/lib/png.js'));
  const folder = scratchFolder();
  const [program, ...files] = ['compare', 'before.png', 'after.png'].map((name) => join(folder, name));
  compile(program, 'compare.c', 'images', 'libpng');
  const save = (/** @type {string} */ file, /** @type {Buffer} */ data) =>
    writeFileSync(file, PNG.sync.write({ width: WIDTH, height: HEIGHT, data }, { colorType: 2, filterType: 2, deflateStrategy: 0, deflateLevel: 3 }));

  // Each gives the count, and the milliseconds of decoding and of comparing. Neither counts the start of a process.
  const ours = () => execFileSync(program, files, { encoding: 'utf8' }).split(' ').map(Number);
  const peer = () => {
    const startMs = performance.now();
    const [before, after] = files.map((file) => PNG.sync.read(readFileSync(file)).data);
    const decodedMs = performance.now();
    return [pixelmatch(before, after, undefined, WIDTH, HEIGHT, PEER_OPTIONS), decodedMs - startMs, performance.now() - decodedMs];
  };

  const page = drawPage();
  save(files[0], page);
  console.log(`Two captures of ${WIDTH}x${HEIGHT}, ${(readFileSync(files[0]).length / 1e6).toFixed(1)} MB each as PNG; medians of ${RUNS}`);
  const printRow = startTable({ captures: 17, from: 9, 'reprise ms': 0, 'pixelmatch ms': 0, 'times ours': 0 });
  for (const [name, changed] of Object.entries(changesOf(page))) {
    save(files[1], changed);
    const rounds = Array.from({ length: RUNS }, () => [ours(), peer()]);
    const [truth, counts] = [countChanged(page, changed), rounds[0].map(([count]) => count)];
    if (counts.some((count) => count !== truth)) fail(`${name}: ${truth} pixels changed, but reprise and pixelmatch found ${counts.join(' and ')}`);
    for (const from of ['pixels', 'PNG files']) {
      const [oursMs, peerMs] = [0, 1].map((side) => median(rounds.map((round) => round[side][2] + (from === 'pixels' ? 0 : round[side][1]))));
      printRow(name, from, oursMs.toFixed(1), peerMs.toFixed(1), (peerMs / oursMs).toFixed(1));
    }
  }
}
