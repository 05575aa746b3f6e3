// Inside the testbed: deploys each build in turn, loads it over the real link, and prints the medians of each.
//
//   node truth.mjs RUNS DEPLOY...
import { rmSync, symlinkSync } from 'node:fs';
import { median } from '../support.mjs';
import { launch } from './browser.mjs';

const URL = 'https://www.site.test/';
const deployed = String(process.env.TESTBED_DEPLOYED);
const [runs, ...folders] = process.argv.slice(2);
const builds = folders.map((folder) => ({ folder, loads: /** @type {import('./browser.mjs').Paints[]} */ ([]) }));

const browser = launch();
await browser.load(URL);
for (let run = 0; run < Number(runs); run++) {
  for (const build of run % 2 ? [...builds].reverse() : builds) {
    rmSync(deployed);
    symlinkSync(build.folder, deployed);
    build.loads.push(await browser.load(URL));
  }
}
await browser.close();

console.log(JSON.stringify(builds.map(({ loads }) => ({
  lcp: median(loads.map((load) => load.lcp)),
  fcp: median(loads.map((load) => load.fcp)),
  lcpRuns: loads.map((load) => Math.round(load.lcp)),
  elements: [...new Set(loads.map((load) => load.element))],
}))));
