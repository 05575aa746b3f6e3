// What a page finds around it: frames and workers, cookies, the clock, and the document that its host wrote.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { QUICKLY, SITE, crossOrigin, page, record, reply } from './origin.mjs';
import { folder, runJson } from './program.mjs';
import { at, build, replayArgs, sawIn, scene, script, shared } from './scene.mjs';

describe('a page that was recorded three days ago', () => {
  const DAY_MS = 86_400_000;
  const thenMs = (Math.floor(Date.now() / DAY_MS) - 2.5) * DAY_MS;
  const thatDay = `/d/${new Date(thenMs).toISOString().slice(0, 10)}`;

  // Chrome does not work under a false system clock. So the origin lives at noon of that day, and the archive is dated back to it.
  const startMs = Date.now();
  function dateBack(archive) {
    const path = join(archive, 'archive.json');
    const manifest = JSON.parse(readFileSync(path));
    assert.ok(manifest.page.clockMs > startMs && manifest.page.clockMs < Date.now(), 'the archive has the time of its recording');
    writeFileSync(path, JSON.stringify({ ...manifest, recordedAtSeconds: thenMs / 1000, page: { ...manifest.page, clockMs: thenMs } }));
  }

  const secret = randomBytes(12).toString('hex');
  const part = scene({
    recordFlags: ['--runs', '1', '--cookie', `session=${secret}`, '--cookie', `token=${secret}`],
    replayFlags: ['--cookie', 'token=given'],
    twin: 'twin',
    beforeReplay: dateBack,
  });

  const clock = part({
    routes: {
      '/today': reply(thatDay),
      [thatDay]: reply('the news of the day'),
      '/expiry': reply(String(thenMs + DAY_MS / 24)),
      '/clock.js': reply("postMessage({ from: 'clock', now: Date.now() });"),
    },
    deployed: async ({ ask, message }) => void [await ask(await ask('/today')), await ask('/expiry'), await message(new Worker('/clock.js'), 'clock')],
    candidate: async ({ ask, message, sleep }) => {
      const random = [Math.random(), Math.random()];
      const [dateMs, monotonicMs] = [Date.now(), performance.now()];
      await sleep(500);
      return {
        random,
        ranOnMs: Date.now() - dateMs,
        news: await ask(`/d/${new Date().toISOString().slice(0, 10)}`),
        expired: Date.now() > Number(await ask('/expiry')),
        nows: [dateMs, (await message(new Worker('/clock.js'), 'clock')).now],
        sinceDocumentMs: monotonicMs - performance.getEntriesByType('navigation')[0].responseStart,
        native: !Object.hasOwn(performance, 'now') && String(performance.now).includes('[native code]'),
      };
    },
  });
  it('has a Date that runs on from then, one random seed for both builds, and its own performance.now', async () => {
    const { saw, sawIn } = await clock();
    assert.deepEqual([saw.news, saw.expired], ['the news of the day', false]);
    for (const now of saw.nows) assert.ok(now >= thenMs - 1000 && now < thenMs + 600_000, new Date(now).toISOString());
    assert.ok(saw.ranOnMs >= 490, `${saw.ranOnMs} ms`);
    assert.deepEqual(sawIn('twin').random, saw.random);
    assert.notEqual(saw.random[0], saw.random[1]);
    assert.ok(saw.native && saw.sinceDocumentMs > 0 && saw.sinceDocumentMs < 60_000, JSON.stringify(saw));
  });

  const children = part({
    routes: {
      // The build has an index.html too, which is not this frame's.
      '/index.html': reply(page('<script src="/widget.js"></script>'), { type: 'text/html' }),
      '/widget.js': reply("fetch('/likes').then((r) => r.text()).then((text) => parent.postMessage({ from: 'frame', text, origin }, '*'));"),
      '/likes': reply('12 likes'),
      '/worker.js': reply("importScripts('/library.js'); fetch(path).then((r) => r.text()).then((text) => postMessage({ from: 'worker', text }));"),
      '/library.js': reply("self.path = '/rows';"),
      '/rows': reply('40 rows'),
    },
    deployed: ({ add, message }) => {
      add('iframe', { src: 'https://widgets.other.test/index.html' });
      return Promise.all([message(window, 'frame'), message(new Worker('/worker.js'), 'worker')]);
    },
  });
  it('gets its cross-site frame and its worker, and what they load, as recorded', async () => {
    const { saw, recorded, variant } = await children();
    assert.deepEqual(saw, [{ from: 'frame', text: '12 likes', origin: 'https://widgets.other.test' }, { from: 'worker', text: '40 rows' }]);
    assert.deepEqual([recorded.gaps, variant.unrecorded], [[], []]);
  });

  const serviceWorker = part({
    routes: {
      '/sw.js': reply(`onactivate = () => clients.claim();
        onfetch = (event) => event.request.url.endsWith('/who') && event.respondWith(new Response('the service worker'));`),
      '/who': reply('the network'),
    },
    deployed: async ({ ask, sleep }) => {
      const inControl = new Promise((resolve) => (navigator.serviceWorker.oncontrollerchange = resolve));
      await navigator.serviceWorker.register('/sw.js');
      await Promise.race([inControl, sleep(3000)]);
      return ask('/who');
    },
  });
  it('goes past its service worker in the recording and in the replay, and both say so', async () => {
    const { saw, requests, recorded, report } = await serviceWorker();
    const count = (wanted) => requests.filter(({ path }) => path === wanted).length;
    assert.equal(count('/who'), count('/'));
    assert.equal(saw, 'the network');
    for (const { warnings } of [recorded, report]) assert.match(warnings.join('\n'), /service worker/i);
  });

  const cookies = part({
    routes: { '/visit': reply('{}', { headers: { 'set-cookie': `csrf=${secret}; Secure` } }) },
    deployed: async ({ ask }) => {
      if (!document.cookie.includes('session=')) location.replace('/login');
      await ask('/visit');
      return { path: location.pathname, jar: Object.fromEntries(document.cookie.split('; ').map((pair) => pair.split('='))) };
    },
  });
  it('finds placeholders for its cookies, or the value of --cookie, and is flagged if it leaves for /login', async () => {
    const { saw: { path, jar }, archive, report } = await cookies();
    assert.deepEqual([path, Object.keys(jar).sort(), jar.token], ['/', ['csrf', 'session', 'token'], 'given']);
    for (const name of ['csrf', 'session']) assert.ok(jar[name] && jar[name] !== secret, `${name}=${jar[name]}`);
    assert.doesNotMatch(report.warnings.join('\n'), /\/login/);

    const stricter = { ...build(() => new Promise(() => location.replace('/login'))), 'login.html': page('', '<h1>Log in</h1>') };
    const { warnings } = await runJson(replayArgs(archive, { stricter }));
    assert.match(warnings.join('\n'), /www\.site\.test\/login/);
  });
});

describe('a page that its host rendered, at /users/1, with its files on a CDN', () => {
  const CDN = 'https://cdn.test/v7/';
  const NONCE = 'c2VydmVyLW5vbmNl';
  const MARKUP = '<p id="profile">Ada, as the server rendered her</p>';

  async function look({ ask }) {
    const missing = await import('https://cdn.test/v7/assets/gone-Zx81Kq0p.js').then(() => 'loaded', () => 'failed');
    return {
      ran: window.ran,
      colour: getComputedStyle(document.body).color,
      markup: document.querySelector('#root > #profile')?.textContent,
      build: document.querySelector('meta[name=build]')?.content,
      path: location.pathname,
      missing: [missing, await ask('/users/gone-Zx81Kq0p.js')],
      loaded: performance.getEntriesByType('resource').map(({ name }) => name.split('/').at(-1)).filter((name) => !name.startsWith('gone')).sort(),
    };
  }
  const mark = (name) => `(window.ran ??= []).push('${name}');`;
  const OLD = {
    'assets/index-BxCkgIYL.js': mark('old') + script(),
    'assets/vendor-Qm3vT8aZ.js': mark('old vendor'),
    'style.css': 'body { color: rgb(255, 0, 0); }',
  };
  const NEW = { 'assets/index-D2LOFJf2.js': mark('new') + script(look), 'style.css': 'body { color: rgb(0, 128, 0); }' };

  const tags = (files, attributesOf = () => '') => Object.keys(files).map((name) => (name.endsWith('.css')
    ? `<link rel="stylesheet" crossorigin href="${CDN}${name}"${attributesOf(name)}>`
    : `<script type="module" crossorigin src="${CDN}${name}"${attributesOf(name)}></script>`)).join('');
  const withDocument = (files, head = '') => ({ ...files, 'index.html': page(head + tags(files), '<div id="root"></div>') });
  const candidate = withDocument(NEW, `<meta name="build" content="new"><script>${mark('new inline')}</script>`);

  const guarded = (name) => ` nonce="${NONCE}" integrity="sha384-${createHash('sha384').update(OLD[name]).digest('base64')}"`;
  const routes = {
    ...Object.fromEntries(Object.entries(OLD).map(([name, body]) => [`/v7/${name}`, crossOrigin(reply(body))])),
    '/users/1': reply(page(tags(OLD, guarded), `<div id="root">${MARKUP}</div>`), {
      type: 'text/html',
      headers: { 'content-security-policy': `script-src 'nonce-${NONCE}' 'strict-dynamic'; style-src 'nonce-${NONCE}'` },
    }),
  };
  const recordWith = (...args) => record(routes, '--url', `${SITE}users/1`, ...QUICKLY, ...args);
  const play = shared(async () => {
    const { archive } = await recordWith('--build', folder(withDocument(OLD)));
    const { variants } = await runJson(replayArgs(archive, { candidate }));
    return { archive, variant: variants.candidate, saw: sawIn(variants.candidate) };
  });

  it("runs the dist's scripts under the host's nonce, without the old bundles or their integrity hashes", async () => {
    const { saw } = await play();
    assert.deepEqual([saw.ran, saw.colour, saw.loaded], [['new inline', 'new'], 'rgb(0, 128, 0)', ['index-D2LOFJf2.js', 'style.css']]);
  });

  it("keeps the server's markup and swaps the files, also for a dist with no index.html", async () => {
    const { archive, saw } = await play();
    const bare = sawIn((await runJson(replayArgs(archive, { bare: NEW }))).variants.bare);
    for (const { markup, ran } of [saw, bare]) assert.deepEqual([markup, ran.at(-1)], ['Ada, as the server rendered her', 'new']);
  });

  it("gets the dist's index.html at that address, while a missing chunk stays a 404", async () => {
    const { saw, variant } = await play();
    assert.deepEqual([saw.path, saw.build, saw.missing], ['/users/1', 'new', ['failed', 404]]);
    assert.equal(at('/v7/assets/gone-Zx81Kq0p.js', variant.unrecorded).length, 1);
  });

  it('finds the dist at the CDN through --build or --mount, and fails if nothing of it is served', async () => {
    const { archive, saw } = await play();
    assert.ok(saw.ran.includes('new'));

    const mounted = await recordWith('--mount', CDN);
    const { ran, colour } = sawIn((await runJson(replayArgs(mounted.archive, { candidate }))).variants.candidate);
    assert.deepEqual([ran, colour], [['new inline', 'new'], 'rgb(0, 128, 0)']);

    const { error } = await runJson(replayArgs(archive, { unrelated: { 'docs/guide.js': '' } }, '--document', 'recorded'), 2);
    assert.match(error, /unrelated.*no file/);
  });
});
