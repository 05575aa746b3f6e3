// Redirects, protocols, bodies and streams. Every wait is most of a second or more, so that a busy machine cannot pass for one.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { WebSocketServer } from 'ws';
import { chromeWithQuic, startCaddy } from './caddy.mjs';
import { SITE, crossOrigin, reply } from './origin.mjs';
import { assertWaited, at, build, scene } from './scene.mjs';

const redirect = (location, serverMs, headers) => reply('', { status: 302, serverMs, headers: { location, ...headers } });
const warns = ({ warnings }, pattern) => assert.match(warnings.join('\n'), pattern);

describe('hops and protocols', () => {
  const RTT_MS = 800;
  const PLAIN = 'http://www.site.test:8080/';
  const near = scene({ url: 'http://www.site.test/start' });
  const far = scene({
    url: `${SITE}enter`,
    recordFlags: ['--runs', '1', '--chrome', chromeWithQuic()],
    replayFlags: ['--rtt', String(RTT_MS)],
    startNeighbour: () => startCaddy('quic.site.test'),
  });

  const hops = near({
    routes: {
      '/start': redirect('https://login.site.test:8443/check', 500),
      '/check': redirect(PLAIN, 500),
      '/slow-hop': redirect('/quick-hop', 1500),
      '/quick-hop': redirect('/target', 0),
      '/target': reply('arrived', { serverMs: 700 }),
    },
    deployed: async ({ ask }) => void await ask('/slow-hop'),
    candidate: async ({ ask, time }) => {
      const [{ responseStart, nextHopProtocol }] = performance.getEntriesByType('navigation');
      const [slowMs, quickMs] = await Promise.all(['/slow-hop', '/quick-hop'].map((url) => time(() => ask(url))));
      return { url: location.href, nextHopProtocol, responseStart, slowMs, quickMs, text: await ask('/quick-hop') };
    },
  });
  // Strict transport security makes Chrome itself turn the second address into https.
  const upgraded = far({
    routes: { '/enter': redirect('http://www.site.test/', 0, { 'strict-transport-security': 'max-age=1000' }) },
    candidate: async () => ({ url: location.href, responseStart: performance.getEntriesByType('navigation')[0].responseStart }),
  });
  it('gives each hop of a redirect its own time, over http and other ports, and an internal one none', async () => {
    const [{ saw, archive }, internal] = await Promise.all([hops(), upgraded()]);
    const { entries } = JSON.parse(readFileSync(join(archive, 'archive.json')));
    assert.deepEqual(entries.slice(0, 3).map(({ url, status }) => [url, status]),
      [['http://www.site.test/start', 302], ['https://login.site.test:8443/check', 302], [PLAIN, 200]]);
    assert.deepEqual([saw.url, saw.nextHopProtocol, saw.text], [PLAIN, 'http/1.1', 'arrived']);
    assertWaited(saw.responseStart, 500 + 500);
    assertWaited(saw.slowMs, 1500 + 700);
    assertWaited(saw.quickMs, 700);
    assert.ok(saw.slowMs - saw.quickMs > 1500 / 2, JSON.stringify(saw));

    assert.ok(internal.requests.every(({ origin }) => origin.startsWith('https:')), 'Chrome sent the http hop');
    assert.equal(internal.saw.url, SITE);
    // TCP, TLS and two requests. A hop over http would add two more round trips.
    const trips = internal.saw.responseStart / RTT_MS;
    assert.ok(trips >= 4 && trips < 6, `${trips} round trips`);
  });

  const preflights = far({
    routes: { '/open': crossOrigin(reply('open')), '/guarded': crossOrigin(reply('guarded'), 1000), '/simple': crossOrigin(reply('simple')) },
    deployed: async ({ ask }) => {
      await ask('https://api.other.test/open');
      await Promise.all([ask('https://api.other.test/guarded', { headers: { 'x-client': 'web' } }), ask('https://api.other.test/simple')]);
    },
    candidate: async ({ ask, time }) => {
      await ask('https://api.other.test/open');
      return Promise.all(['guarded', 'simple'].map(async (path) => {
        let text;
        const ms = await time(async () => (text = await ask(`https://api.other.test/${path}`, { headers: { 'x-client': 'web' } })));
        return { text, ms };
      }));
    },
  });
  it('replays a preflight with its round trip, and makes up and reports one that was never recorded', async () => {
    const { saw: [recorded, lacking], variant, report } = await preflights();
    assert.deepEqual([recorded.text, lacking.text], ['guarded', 'simple']);
    assertWaited(recorded.ms - 2 * RTT_MS, 1000);
    assert.ok(lacking.ms >= 2 * RTT_MS - 10, `${lacking.ms} ms`);
    assert.deepEqual(variant.synthesised.map(({ url }) => url), ['https://api.other.test/simple']);
    warns(report, /preflight/i);
  });

  const http1 = near({
    routes: { '/tile': crossOrigin(reply('tile', { serverMs: 1500 })) },
    deployed: async ({ ask }) => {
      const urls = Array.from({ length: 9 }, (_, n) => `https://h1.site.test/tile?n=${n}`);
      const texts = await Promise.all(urls.map((url) => ask(url)));
      const timings = urls.flatMap((url) => performance.getEntriesByName(url));
      const firstAnswer = Math.min(...timings.map(({ responseStart }) => responseStart));
      return {
        kinds: [...new Set([...texts, ...timings.map(({ nextHopProtocol }) => nextHopProtocol)])],
        atOnce: timings.filter(({ requestStart }) => requestStart < firstAnswer).length,
        connections: timings.filter(({ connectStart, connectEnd }) => connectEnd > connectStart).length,
        longestMs: Math.max(...timings.map(({ requestStart, responseStart }) => responseStart - requestStart)),
      };
    },
  });
  const http3 = far({
    routes: { '/tcp': crossOrigin(reply('tcp')) },
    deployed: ({ ask }) => Promise.all(['https://quic.site.test/', 'https://tcp.other.test/tcp'].map(async (url) => {
      const text = await ask(url);
      const [{ nextHopProtocol, connectStart, connectEnd }] = performance.getEntriesByName(url);
      return { text, nextHopProtocol, connectMs: connectEnd - connectStart };
    })),
  });
  it('keeps HTTP/1.1 and its six connections, and replays HTTP/3 as HTTP/2 less a round trip, with a warning', async () => {
    const { saw } = await http1();
    assert.deepEqual([saw.kinds, saw.atOnce, saw.connections], [['tile', 'http/1.1'], 6, 6]);
    assertWaited(saw.longestMs, 1500);
    assert.ok(saw.longestMs < 1.8 * 1500, `the wait for a connection was taken for server time: ${saw.longestMs} ms`);

    const { saw: [quic, tcp], recorded, report } = await http3();
    assert.deepEqual([quic.text, quic.nextHopProtocol, tcp.nextHopProtocol], ['HTTP/3.0', 'h2', 'h2']);
    assert.ok(quic.connectMs > 0.8 * RTT_MS && tcp.connectMs - quic.connectMs > RTT_MS / 2, JSON.stringify({ quic, tcp }));
    for (const result of [recorded, report]) warns(result, /HTTP\/3/);
  });
});

describe('bodies', () => {
  const part = scene({ replayFlags: ['--no-throttle'] });
  const digest = (bytes) => createHash('sha256').update(bytes).digest('base64').slice(0, 12);
  const hex = (text) => Buffer.from(text, 'hex');
  const NO_STORE = { 'cache-control': 'no-store' };

  const BODIES = {
    '/shift-jis': [hex('93fa967b8cea'), 'text/plain; charset=Shift_JIS'],
    '/bom': [Buffer.from('\ufeff{"a":1}'), 'application/json'],
    '/invalid': [hex('2f2f20c328fffe0a'), 'text/javascript; charset=utf-8'],
    '/large': [randomBytes(30e6), 'application/octet-stream'],
    '/blob': [randomBytes(5000), 'image/png'],
    '/unread': [randomBytes(5000), 'application/octet-stream'],
    '/unread-large': [randomBytes(5e6), 'application/octet-stream'],
  };
  const bytes = part({
    routes: {
      ...Object.fromEntries(Object.entries(BODIES).map(([path, [body, type]]) => [path, reply(body, {
        type, headers: { ...NO_STORE, ...(path === '/unread-large' && { 'content-length': body.length }) },
      })])),
      // With no length, nothing tells it from a stream that has yet to say anything.
      '/unread-endless': reply(randomBytes(5e6), { type: 'application/octet-stream', headers: NO_STORE }),
    },
    deployed: async ({ ask, add }) => void await Promise.all([
      ask('/shift-jis'), ask('/bom'), add('script', { src: '/invalid' }), fetch('/large').then((response) => response.arrayBuffer()),
      fetch('/blob').then((response) => response.blob()), fetch('/unread'), fetch('/unread-large'), fetch('/unread-endless'),
    ]),
    candidate: async () => Object.fromEntries(await Promise.all(
      ['/shift-jis', '/bom', '/invalid', '/large', '/blob', '/unread', '/unread-large', '/unread-endless'].map(async (path) => {
        const response = await fetch(path).catch((cause) => Promise.reject(new Error(`${path}: ${cause}`)));
        const hash = new Uint8Array(await crypto.subtle.digest('SHA-256', await response.arrayBuffer()));
        return [path, response.ok ? btoa(String.fromCharCode(...hash)).slice(0, 12) : response.status];
      }))),
  });
  it('gives back the same bytes whatever their encoding or size and however they were read, or else has a gap', async () => {
    const { saw, recorded } = await bytes();
    const expected = Object.fromEntries(Object.entries(BODIES).map(([path, [body]]) => [path, digest(body)]));
    assert.deepEqual(saw, { ...expected, '/unread-endless': 404 });
    assert.deepEqual([recorded.complete, at('/unread-endless', recorded.gaps).length], [false, 1]);
  });

  const tagged = (response, request) => (request.headers['if-none-match'] === '"v1"' ? response.writeHead(304, { etag: '"v1"' }).end()
    : reply('tagged', { headers: { etag: '"v1"', 'cache-control': 'no-cache' } })(response, request));
  const bodiless = part({
    routes: {
      '/head': reply('', { headers: { 'content-length': 12345 } }),
      '/nothing': reply('', { status: 204 }),
      '/revalidated': tagged,
      '/conditional': tagged,
    },
    deployed: async ({ ask }) => {
      await Promise.all([ask('/head', { method: 'HEAD' }), ask('/nothing'), ask('/conditional', { headers: { 'if-none-match': '"v1"' } })]);
      await ask('/revalidated');
      await ask('/revalidated');
    },
    candidate: async ({ ask }) => {
      const head = await fetch('/head', { method: 'HEAD' });
      return {
        head: [head.status, head.headers.get('content-length'), await head.text()],
        nothing: await ask('/nothing'),
        revalidated: [await ask('/revalidated', { cache: 'no-store' }), await ask('/revalidated', { cache: 'no-store' })],
        conditional: await ask('/conditional'),
      };
    },
  });
  it("keeps HEAD's length and a 204, turns a 304 with a body into a 200, and makes one without a gap", async () => {
    const { saw, recorded, requests } = await bodiless();
    assert.ok(requests.some(({ path, headers }) => path === '/revalidated' && headers['if-none-match']), 'Chrome never revalidated');
    assert.deepEqual(saw, { head: [200, '12345', ''], nothing: 204, revalidated: ['tagged', 'tagged'], conditional: 404 });
    assert.deepEqual(['/head', '/nothing', '/revalidated', '/conditional'].map((path) => at(path, recorded.gaps).length), [0, 0, 0, 1]);
  });

  const film = randomBytes(1000).toString('hex');
  const ranges = part({
    routes: { '/film': reply(film, { status: 206, type: 'video/mp4', headers: { 'content-range': 'bytes 0-1999/2000', ...NO_STORE } }) },
    deployed: async ({ ask }) => void await ask('/film', { headers: { range: 'bytes=0-' } }),
    candidate: () => Promise.all(['bytes=900-999', 'bytes=-10', 'bytes=2000-'].map(async (range) => {
      const response = await fetch('/film', { headers: { range }, cache: 'no-store' });
      return [response.status, response.headers.get('content-range'), response.ok && await response.text()];
    })),
  });
  it('cuts any range from a recorded one, and refuses one past the end', async () => {
    assert.deepEqual((await ranges()).saw, [
      [206, 'bytes 900-999/2000', film.slice(900, 1000)], [206, 'bytes 1990-1999/2000', film.slice(-10)], [416, 'bytes */2000', false],
    ]);
  });
});

describe('what comes in pieces', () => {
  const STEP_MS = 1000;
  const RETIRED = 'assets/legacy-B1x9Qz7k.css';
  const files = { [RETIRED]: 'h1 { color: navy; }' };
  const [hinted, streamed] = [scene({ files }), scene()];

  /** Each of `times` is a step after the one before, and the first `firstSteps` steps after zero. */
  function assertPaced(times, firstSteps) {
    times.forEach((ms, index) => {
      assertWaited(ms, (firstSteps + index) * STEP_MS);
      assert.ok(index === 0 || ms - times[index - 1] > STEP_MS / 3, `they came together: ${times}`);
    });
  }

  const hints = hinted({
    routes: {
      '/': (response, request) => {
        setTimeout(() => response.writeEarlyHints({ link: ['/theme.css', `/${RETIRED}`].map((path) => `<${path}>; rel=preload; as=style`) }), STEP_MS);
        reply(build()['index.html'], { type: 'text/html', serverMs: 2 * STEP_MS })(response, request);
      },
      '/theme.css': reply('h1 { margin: 0; }', { headers: { 'cache-control': 'max-age=600' } }),
    },
    deployed: async ({ add }) => void await Promise.all(
      ['/theme.css', '/assets/legacy-B1x9Qz7k.css'].map((href) => add('link', { rel: 'stylesheet', href }))),
    candidate: async ({ add }) => {
      await add('link', { rel: 'stylesheet', href: '/theme.css' });
      const [{ firstInterimResponseStart, finalResponseHeadersStart }] = performance.getEntriesByType('navigation');
      const [{ initiatorType }] = performance.getEntriesByName(`${location.origin}/theme.css`);
      return { times: [firstInterimResponseStart, finalResponseHeadersStart], initiatorType };
    },
  });
  it('sends early hints at their own time, and warns of one for a file that the dist lacks', async () => {
    const { saw, report } = await hints();
    assertPaced(saw.times, 1);
    assert.equal(saw.initiatorType, 'early-hints');
    warns(report, /(103|hint).*legacy-B1x9Qz7k|legacy-B1x9Qz7k.*(103|hint)/i);
  });

  /** A route that sends a piece at once and then one each step. */
  const drip = (type, pieces, { ends = true } = {}) => (response) => {
    response.writeHead(200, { 'content-type': type });
    pieces.forEach((piece, index) => setTimeout(() => response[ends && index === pieces.length - 1 ? 'end' : 'write'](piece), index * STEP_MS));
  };
  const WORDS = ['one', 'two', 'three'];
  const streams = streamed({
    routes: {
      '/events': drip('text/event-stream', WORDS.map((word) => `data: ${word}\n\n`), { ends: false }),
      '/lines': drip('application/x-ndjson', WORDS.map((word) => `"${word}"\n`)),
      '/frame': drip('text/html', WORDS.map((word) => `<script>parent.onFramePiece('${word}')</script>`)),
      '/poll': (response, request) => request.query.get('since') === '0' && reply('news', { serverMs: STEP_MS })(response, request),
    },
    deployed: async ({ add, ask, sleep }) => {
      const start = performance.now();
      const saw = { events: [], lines: [], frame: [], poll: [] };
      const note = (kind, word) => saw[kind].push([word, Math.round(performance.now() - start)]);
      window.onFramePiece = (word) => note('frame', word);
      const source = new EventSource('/events');
      ask('/poll?since=0').then((text) => note('poll', text)).then(() => ask('/poll?since=1')).then((text) => note('poll', text));
      await Promise.all([
        new Promise((resolve) => (source.onmessage = ({ data }) => note('events', data) === 3 && resolve())),
        fetch('/lines').then(({ body }) => body.pipeThrough(new TextDecoderStream())
          .pipeTo(new WritableStream({ write: (text) => note('lines', text.replace(/\W/g, '')) }))),
        add('iframe', { src: '/frame' }),
      ]);
      await sleep(300);
      return { ...saw, open: source.readyState === EventSource.OPEN };
    },
  });
  it('finishes recording a page with events, streams and a long poll, and replays each piece at its time', async () => {
    const { saw, recorded } = await streams();
    for (const kind of ['events', 'lines', 'frame']) {
      assert.deepEqual(saw[kind].map(([word]) => word), WORDS, kind);
      assertPaced(saw[kind].map(([, ms]) => ms), 0);
    }
    assert.deepEqual([saw.open, saw.poll.map(([word]) => word)], [true, ['news']], 'what the origin left open stays open');
    assertWaited(saw.poll[0][1], STEP_MS);
    assert.deepEqual(recorded.gaps, []);
  });

  const webSockets = new WebSocketServer({ noServer: true });
  function converse(socket) {
    socket.on('error', () => {}).send('welcome');
    socket.on('message', (topic) => {
      setTimeout(() => socket.send(`first of ${topic}`), STEP_MS);
      setTimeout(() => socket.send(Buffer.from([0, 255, 128])), 2 * STEP_MS);
    });
  }
  const conversation = hinted({
    routes: { '/feed': (...upgrade) => webSockets.handleUpgrade(...upgrade, converse) },
    deployed: () => new Promise((resolve) => {
      const socket = new WebSocket('wss://h1.site.test/feed');
      socket.onmessage = ({ data }) => (data === 'welcome' ? socket.send('prices') : data instanceof Blob && resolve());
    }),
    // It subscribes late: a replay that went by the clock alone would answer before it had asked.
    candidate: ({ sleep }) => new Promise((resolve) => {
      const socket = Object.assign(new WebSocket('wss://h1.site.test/feed'), { binaryType: 'arraybuffer' });
      const frames = [];
      let askedAt = Infinity;
      socket.onclose = () => resolve({ frames });
      socket.onmessage = async ({ data }) => {
        frames.push([data instanceof ArrayBuffer ? [...new Uint8Array(data)] : data, Math.round(performance.now() - askedAt)]);
        if (frames.length === 3) resolve({ frames, lastAt: performance.now() });
        if (data !== 'welcome') return;
        await sleep(1200);
        askedAt = performance.now();
        socket.send('prices');
      };
    }),
  });
  it("replays a WebSocket's frames in order, each at its time after the client's, and waits for the paint that follows", async () => {
    const { saw: { frames, lastAt }, variant } = await conversation();
    assert.deepEqual(frames.map(([data]) => data), ['welcome', 'first of prices', [0, 255, 128]]);
    assertPaced(frames.slice(1).map(([, ms]) => ms), 1);
    assert.ok(variant.metrics['runtime.lcp_ms'] > lastAt - 20, `LCP ${variant.metrics['runtime.lcp_ms']} ms, last frame ${lastAt} ms`);
  });
});
