// Whether interact and trace find what is known to be there, on small sites. Run it on a quiet machine.
import { resolve } from 'node:path';
import { exitOnSignals, fail } from './support.mjs';

const USAGE = `usage: node bench/interact.mjs PATH/TO/reprise [PART...] [--allow-busy]
  inp      a click handler of 200 ms shows in INP within 20 ms
  mixed    a build that helps one phase and hurts another is mixed
  broken   a build that breaks scrolling is rejected
  same     ten runs of equal builds give no false verdict
  grid     a trace puts the cost of animated images in raster and decode
  handler  view names a slow click handler by its source`;

const PARTS = ['inp', 'mixed', 'broken', 'same', 'grid', 'handler'];

const [reprise, ...words] = process.argv.slice(2);
const flags = words.filter((word) => word === '--allow-busy');
const names = words.filter((word) => word !== '--allow-busy');
if (!reprise || names.some((name) => !PARTS.includes(name))) fail(USAGE);
exitOnSignals();
for (const name of names.length ? names : PARTS) {
  const { default: measure } = await import(`./interact/${name}.mjs`);
  const isMet = await measure(resolve(reprise), flags);
  console.log(`${name}: ${isMet ? 'met' : 'NOT MET'}\n`);
  if (!isMet) process.exitCode = 1;
}
