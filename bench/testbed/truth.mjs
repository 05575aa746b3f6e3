// Inside the testbed: deploys each build in turn, loads it over the real link, and prints the medians of each.
//
//   node truth.mjs URL cold|open RUNS DEPLOY...
import { rmSync, symlinkSync } from 'node:fs';
import { median } from '../support.mjs';
import { launch } from './browser.mjs';

const deployed = String(process.env.TESTBED_DEPLOYED);
const [url, connections, runs, ...folders] = process.argv.slice(2);
const builds = folders.map((folder) => ({ folder, loads: /** @type {import('./browser.mjs').Paints[]} */ ([]) }));

const browser = launch({ stayOpen: connections === 'open' });
await browser.load(url);
for (let run = 0; run < Number(runs); run++) {
  for (const build of run % 2 ? [...builds].reverse() : builds) {
    rmSync(deployed);
    symlinkSync(build.folder, deployed);
    build.loads.push(await browser.load(url));
  }
}
await browser.close();

console.log(JSON.stringify(builds.map(({ loads }) => ({
  lcp: median(loads.map((load) => load.lcp)),
  fcp: median(loads.map((load) => load.fcp)),
  lcpRuns: loads.map((load) => Math.round(load.lcp)),
  elements: [...new Set(loads.map((load) => load.element))],
}))));
