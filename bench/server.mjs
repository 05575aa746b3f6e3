// What the replay server costs. Run it on a quiet machine.
import { resolve } from 'node:path';
import { measureArchive } from './server/archive.mjs';
import { measureRate } from './server/rate.mjs';
import { measureRequests } from './server/requests.mjs';
import { measureStartup } from './server/startup.mjs';
import { exitOnSignals, fail } from './support.mjs';

const USAGE = `usage: node bench/server.mjs PATH/TO/reprise [PART...]
  requests   requests a second with no link model, beside H2O and nginx
  rate       the steady rate of a shaped download, and the CPU that it takes
  startup    time to listen and peak memory with a 200 MB, 5,000-file dist
  archive    the same with an archive of up to 1 GB, as a folder and as a pack`;

const PARTS = new Map([['requests', measureRequests], ['rate', measureRate], ['startup', measureStartup], ['archive', measureArchive]]);

const [reprise, ...names] = process.argv.slice(2);
if (!reprise) fail(USAGE);
exitOnSignals();
for (const measure of names.length ? names.map((name) => PARTS.get(name) ?? fail(USAGE)) : PARTS.values()) {
  await measure(resolve(reprise));
  console.log();
}
