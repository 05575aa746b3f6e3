// What a large archive costs to import, pack and serve, and how that grows with its entries.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { median, scratchFolder, startTable } from '../support.mjs';
import { downloadAll, peakMemoryMb, startReprise } from './serve.mjs';

const HOST = 'www.site.test';
const BODY_BYTES = 100_000;
const STARTS = 5;

/**
 * A page and its files, of which every other one is text. Returns their paths.
 * @param {string} file
 * @param {number} count
 */
function writeHar(file, count) {
  const paths = Array.from({ length: count }, (_, n) => (n ? `/assets/${n}.${n % 2 ? 'jpg' : 'js'}` : '/'));
  writeFileSync(file, '{"log":{"version":"1.2","entries":[');
  paths.forEach((path, n) => {
    const isImage = path.endsWith('.jpg');
    const content = isImage
      ? { mimeType: 'image/jpeg', encoding: 'base64', text: randomBytes(BODY_BYTES).toString('base64') }
      : { mimeType: n ? 'text/javascript' : 'text/html', text: randomBytes(BODY_BYTES / 2).toString('hex') };
    const headers = [{ name: 'content-type', value: content.mimeType }, ...(isImage ? [] : [{ name: 'content-encoding', value: 'gzip' }])];
    appendFileSync(file, (n ? ',' : '') + JSON.stringify({
      startedDateTime: new Date(Date.now() + 10 * n).toISOString(),
      request: { method: 'GET', url: `https://${HOST}${path}`, headers: [] },
      response: { status: 200, httpVersion: 'h2', headers, content },
      timings: { send: 0, wait: 30, receive: 10 },
    }));
  });
  appendFileSync(file, ']}}');
  return paths;
}

/**
 * @param {string} reprise
 * @param {string[]} args
 */
function secondsOf(reprise, ...args) {
  const startMs = performance.now();
  execFileSync(reprise, args, { stdio: 'pipe' });
  return ((performance.now() - startMs) / 1000).toFixed(1);
}

/**
 * The median time to the first answer, then the time to fetch everything and the peak memory after that.
 * @param {string} reprise
 * @param {string} archive
 * @param {string[]} paths
 */
async function serve(reprise, archive, paths) {
  const startsMs = [];
  for (;;) {
    const startMs = performance.now();
    const server = await startReprise(reprise, '--archive', archive, '--no-throttle', '--quiet');
    await downloadAll(server.port, paths.slice(-1), HOST);
    startsMs.push(performance.now() - startMs);
    const isLast = startsMs.length === STARTS;
    if (isLast) await downloadAll(server.port, paths, HOST);
    const figures = [Math.round(median(startsMs)), ((performance.now() - startMs) / 1000).toFixed(1), peakMemoryMb(server.pid)];
    await server.stop();
    if (isLast) return figures;
  }
}

/** @param {string} reprise */
export async function measureArchive(reprise) {
  console.log('Archives with bodies of 100 kB');
  const printRow = startTable({ Entries: 7, Form: 6, 'Written, s': 0, 'First answer, ms': 0, 'All fetched, s': 0, 'Peak memory, MB': 0 });
  for (const count of [1_000, 10_000]) {
    const scratch = scratchFolder();
    const [har, folder, pack] = ['site.har', 'archive', 'site.tar.zst'].map((name) => join(scratch, name));
    const paths = writeHar(har, count);
    const importS = secondsOf(reprise, 'import', har, '--out', folder);
    rmSync(har);
    printRow(count, 'folder', importS, ...await serve(reprise, folder, paths));
    printRow(count, 'pack', secondsOf(reprise, 'pack', '--archive', folder, '--out', pack), ...await serve(reprise, pack, paths));
  }
}
