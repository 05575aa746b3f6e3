// A grid of images of which some are animated, against its still version: does the trace put the difference in raster
// and decode, and does it find none between two copies of the still one?
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder, startTable } from '../support.mjs';
import { noiseGif } from './gif.mjs';

/**
 * @typedef {Record<string, {cpuMs: number, events: number, finding?: string}>} Activities
 * @typedef {{builds: {activities: Activities, runs: Activities[]}[], difference: {summary: string, liesIn: string[], activities: Activities}}} Result
 */

const IMAGES = 400;
const ANIMATED_EVERY = 4;
const SIDE = 128;
const FRAMES = 16;

/** @type {(dist: string, frames: number) => string} */
function writeGrid(dist, frames) {
  mkdirSync(dist);
  const cards = Array.from({ length: IMAGES }, (_, index) => {
    writeFileSync(join(dist, `${index}.gif`), noiseGif(`sticker ${index}`, SIDE, index % ANIMATED_EVERY ? 1 : frames));
    return `<li><img src="/${index}.gif" width="112" height="112" alt="">Sticker ${index}</li>`;
  });
  writeFileSync(join(dist, 'grid.css'), `ul { display: grid; grid-template-columns: repeat(9, 112px); gap: 20px; list-style: none }
li { border-radius: 8px; box-shadow: 0 1px 4px #0006; font: 14px sans-serif }`);
  writeFileSync(join(dist, 'index.html'),
    `<!doctype html><title>Stickers</title><link rel="stylesheet" href="/grid.css"><h1>Stickers</h1><ul>${cards.join('')}</ul>`);
  return dist;
}

/** @param {string} reprise */
export default async function grid(reprise) {
  const work = scratchFolder();
  const still = writeGrid(join(work, 'still'), 1);
  const animated = writeGrid(join(work, 'animated'), FRAMES);
  /** @type {(other: string) => Result} */
  const against = (other) => JSON.parse(execFileSync(
    reprise, ['trace', '--dist', `still=${still}`, '--dist', other, '--phase', 'scroll', '--out', work, '--json'], { encoding: 'utf8' }));

  const { builds, difference } = against(`animated=${animated}`);
  const printRow = startTable({ activity: 8, 'still CPU ms': 18, 'animated CPU ms': 18, 'still events': 8, 'animated events': 8, finding: 8 });
  for (const [name, { finding }] of Object.entries(difference.activities)) {
    const sums = builds.map(({ activities }) => activities[name]);
    const times = builds.map(({ runs }, index) => {
      const all = runs.map((run) => run[name].cpuMs);
      return `${sums[index].cpuMs.toFixed(0)} (${Math.min(...all).toFixed(0)} to ${Math.max(...all).toFixed(0)})`;
    });
    printRow(name, ...times, ...sums.map(({ events }) => events), finding ?? '');
  }
  console.log(difference.summary);
  const control = against(`again=${still}`).difference;
  console.log(`Still against still: ${control.summary}`);
  const largest = difference.liesIn.slice(0, 2);
  return control.liesIn.length === 0
    && ['raster', 'decode'].every((name) => largest.includes(name) && difference.activities[name].finding === 'more');
}
