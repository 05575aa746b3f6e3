// Many tests on one page, for the price of one recording and one replay.
//
// Each test brings a part: the routes that it needs, a function that runs in the deployed page, and one that runs in the
// candidate build. Those are sent to the page as text, so they see nothing of their file: only the page, and TOOLS. The
// parts run side by side, and the page paints when all have ended. What a function returns comes back in the report, as a
// console.error line, which holds 500 bytes.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { SITE, deploy, page, startOrigin } from './origin.mjs';
import { folder, runJson } from './program.mjs';

const TOOLS = {
  sleep: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
  /** The text of a 200, the number of any other status, or 'failed'. */
  ask: (url, options) => fetch(url, options).then(async (response) => {
    const text = await response.text();
    return response.status === 200 ? text : response.status;
  }).catch(() => 'failed'),
  /** How long `work` took, in ms. */
  time: async (work) => {
    const start = performance.now();
    await work();
    return Math.round(performance.now() - start);
  },
  /** Adds an element to the page, and tells whether it loaded. */
  add: (tag, properties) => new Promise((resolve) => document.body.append(
    Object.assign(document.createElement(tag), properties, { onload: () => resolve(true), onerror: () => resolve(false) }))),
  /** The data of the next message to `target` that has `from` as its sender. */
  message: (target, from) => new Promise((resolve) => target.addEventListener('message', ({ data }) => data.from === from && resolve(data))),
};

async function runParts(parts, tools) {
  const PATIENCE_MS = 20_000;
  await Promise.all(parts.map(async (part, index) => {
    const saw = await Promise.race([part?.(tools), tools.sleep(PATIENCE_MS).then(() => 'no end')]).catch(String);
    if (saw !== undefined) console.error(`part ${index} saw ${JSON.stringify(saw)}`);
  }));
  document.body.insertAdjacentHTML('beforeend', '<h1 id="done">Every part of this page has ended</h1>');
}

/** The text of a script that runs `parts`, then paints. */
export const script = (...parts) => (
  `(${runParts})([${parts.map(String)}], {${Object.entries(TOOLS).map(([name, tool]) => `${name}: ${tool}`)}});`);

/** The files of a build whose one script runs `parts`. */
export const build = (...parts) => ({ 'index.html': page('<script type="module" src="/app.js"></script>'), 'app.js': script(...parts) });

/** What a part of a variant's page returned. Every load must have returned the same. */
export function sawIn({ errors }, index = 0) {
  const prefix = `part ${index} saw `;
  const lines = errors.filter((line) => line.startsWith(prefix));
  assert.equal(lines.length, 1, `part ${index} should have said one thing: ${errors.join('\n')}`);
  return JSON.parse(lines[0].slice(prefix.length));
}

/** One round of each of `builds`: files by the build's name. */
export const replayArgs = (archive, builds, ...args) => ['replay', '--archive', archive, '--allow-busy',
  ...Object.entries(builds).flatMap(([name, files]) => ['--dist', `${name}=${folder(files)}`]),
  ...(args.includes('--runs') ? [] : ['--runs', '1']), ...args];

/** `make`, called only the first time. */
export function shared(make) {
  let result;
  return () => (result ??= make());
}

/**
 * Returns the function that adds a part. That returns a function for the test to await, which gives what the candidate `saw`,
 * its `variant` of the `report`, and the `recorded` result, `archive` and `requests` of the recording.
 *
 * `files` are in the deployed build alone; `twin` replays the candidate under that name too; `startNeighbour` starts a second server;
 * `beforeReplay` gets the archive.
 */
export function scene({ url = SITE, files = {}, recordFlags = ['--runs', '1'], replayFlags = [], twin, startNeighbour, beforeReplay } = {}) {
  const parts = [];

  async function record() {
    const deployed = { ...build(...parts.map((part) => part.deployed)), ...files };
    const neighbour = await startNeighbour?.();
    const origin = await startOrigin(Object.assign(deploy(deployed), ...parts.map(({ routes }) => routes)), neighbour);
    const archive = join(folder(), 'archive');
    try {
      const recorded = await runJson(['record', '--url', url, '--build', folder(deployed), '--out', archive, '--no-probe', '--allow-busy',
        ...origin.chromeArgs, ...recordFlags]);
      return { recorded, archive, requests: origin.requests };
    } finally {
      await Promise.all([origin.stop(), neighbour?.stop()]);
    }
  }

  const play = shared(async () => {
    const recording = await record();
    beforeReplay?.(recording.archive);
    const candidate = build(...parts.map((part) => part.candidate ?? part.deployed));
    const report = await runJson(replayArgs(recording.archive, { candidate, ...(twin && { [twin]: candidate }) }, ...replayFlags));
    return { ...recording, report, variant: report.variants.candidate };
  });

  return (part) => {
    const index = parts.push(part) - 1;
    return async () => {
      const played = await play();
      return { ...played, saw: sawIn(played.variant, index), sawIn: (name) => sawIn(played.report.variants[name], index) };
    };
  };
}

/** Those of a report's `requests` that are for `path`. */
export const at = (path, requests) => requests.filter(({ url }) => new URL(url).pathname === path);

/** A wait of the origin's has come through. The recorder takes the round trip off it, and a busy machine stretches that. */
export function assertWaited(ms, originMs) {
  assert.ok(ms >= 0.8 * originMs, `${ms} ms, where the origin took ${originMs} ms`);
}
