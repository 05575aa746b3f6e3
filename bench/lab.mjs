// What the lab's analyses cost on large builds. Run it on a quiet machine.
import { resolve } from 'node:path';
import { exitOnSignals, fail } from './support.mjs';

const USAGE = `usage: node bench/lab.mjs PATH/TO/reprise [PART...]
  maps    bytes by source from a 20 MB source map, beside source-map-explorer
  graph   ranking a graph of 50,000 modules
  pixels  comparing two captures of 1280x9000, beside pixelmatch
  traces  summarising traces of 200 MB, beside Node's JSON.parse`;

const PARTS = ['maps', 'graph', 'pixels', 'traces'];

const [reprise, ...names] = process.argv.slice(2);
if (!reprise || names.some((name) => !PARTS.includes(name))) fail(USAGE);
exitOnSignals();
for (const name of names.length ? names : PARTS) {
  const { default: measure } = await import(`./lab/${name}.mjs`);
  await measure(resolve(reprise));
  console.log();
}
