// A measuring client that shares no code with Reprise: cold loads in headless Chromium over a DevTools pipe.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** @typedef {{ lcp: number, fcp: number, element: string }} Paints */
/** @typedef {{ id?: number, method?: string, params?: any, result?: any, error?: { message: string } }} Message */

const FLAGS = [
  '--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--no-proxy-server', '--disable-sync',
  '--disable-background-networking', '--disable-component-update', '--remote-debugging-pipe',
  ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
];

const QUIET_MS = 600;
const RENDERER_START_MS = 700;
const TIMEOUT_MS = 60_000;
const READ_PAINTS = `new Promise((resolve) => new PerformanceObserver((list) => {
  const lcp = list.getEntries().at(-1);
  const [fcp] = performance.getEntriesByName('first-contentful-paint');
  resolve({ lcp: lcp.startTime, fcp: fcp?.startTime, element: lcp.element?.tagName });
}).observe({ type: 'largest-contentful-paint', buffered: true }))`;

/**
 * With `stayOpen`, loads share the profile and so its connections, and only the cache is kept out.
 * @param {{ stayOpen?: boolean, flags?: string[] }} [options]
 */
export function launch({ stayOpen = false, flags = [] } = {}) {
  const profile = mkdtempSync(join(tmpdir(), 'testbed-'));
  const child = spawn(process.env.CHROME_PATH ?? 'chromium', [...FLAGS, ...flags, `--user-data-dir=${profile}`], {
    stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'],
  });
  const toChrome = /** @type {import('node:stream').Writable} */ (child.stdio[3]);
  const fromChrome = /** @type {import('node:stream').Readable} */ (child.stdio[4]);
  /** @type {Map<number | undefined, (reply: Message) => void>} */
  const calls = new Map();
  const inFlight = new Set();
  let nextId = 0;
  let unread = '';
  let lastActivity = 0;

  /** @param {Message} event */
  function track({ method, params }) {
    if (method === 'Network.requestWillBeSent') inFlight.add(params.requestId);
    else if (method === 'Network.loadingFinished' || method === 'Network.loadingFailed') inFlight.delete(params.requestId);
    else if (method !== 'Page.loadEventFired') return;
    lastActivity = performance.now();
  }

  fromChrome.setEncoding('utf8').on('data', (text) => {
    const messages = (unread + text).split('\0');
    unread = messages.pop() ?? '';
    for (const message of messages.map((json) => JSON.parse(json))) (calls.get(message.id) ?? track)(message);
  });

  /** @type {(method: string, params?: object, sessionId?: string) => Promise<any>} */
  const send = (method, params = {}, sessionId) => new Promise((resolve, reject) => {
    calls.set(++nextId, ({ result, error }) => (error ? reject(new Error(`${method}: ${error.message}`)) : resolve(result)));
    toChrome.write(`${JSON.stringify({ id: nextId, method, params, sessionId })}\0`);
  });

  /** @type {(url: string) => Promise<Paints>} */
  async function coldLoad(url) {
    const { browserContextId } = stayOpen ? {} : await send('Target.createBrowserContext');
    const { targetId } = await send('Target.createTarget', { url: 'about:blank', browserContextId });
    const { sessionId } = await send('Target.attachToTarget', { targetId, flatten: true });
    /** @type {(method: string, params?: object) => Promise<any>} */
    const page = (method, params) => send(method, params, sessionId);
    await page('Page.enable');
    await page('Network.enable');
    if (stayOpen) await page('Network.setCacheDisabled', { cacheDisabled: true });
    await page('Emulation.setDeviceMetricsOverride', { width: 1280, height: 900, deviceScaleFactor: 1, mobile: false });
    await sleep(RENDERER_START_MS);
    inFlight.clear();
    const { errorText } = await page('Page.navigate', { url });
    if (errorText) throw new Error(`${url}: ${errorText}`);
    while (inFlight.size || performance.now() - lastActivity < QUIET_MS) await sleep(50);
    const { result } = await page('Runtime.evaluate', { expression: READ_PAINTS, awaitPromise: true, returnByValue: true });
    await (stayOpen ? send('Target.closeTarget', { targetId }) : send('Target.disposeBrowserContext', { browserContextId }));
    return result.value;
  }

  return {
    profile,
    /** @param {string} url */
    load: (url) => Promise.race([
      coldLoad(url),
      sleep(TIMEOUT_MS, undefined, { ref: false }).then(() => Promise.reject(new Error(`${url}: no LCP in time`))),
    ]),
    async close() {
      send('Browser.close').catch(() => {});
      await once(child, 'exit');
      rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
