// A site behind a login, recorded in a Chromium that is already running and has other work.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { QUICKLY, SITE, crossOrigin, deploy, page, reply, startOrigin, unpack } from './origin.mjs';
import { eventually, filesOf, folder, run, runJson, start } from './program.mjs';
import { build, replayArgs, sawIn } from './scene.mjs';

const html = (body, headers) => reply(page('', body), { type: 'text/html', headers });
const jsonFile = (value) => join(folder({ 'file.json': JSON.stringify(value) }), 'file.json');
const homeAt = (home) => ({ HOME: home, XDG_CONFIG_HOME: join(home, 'settings'), CHROME_CONFIG_HOME: '' });
const recordArgs = (archive, ...args) => ['record', '--out', archive, ...(args.includes('--url') ? [] : ['--url', SITE]), ...args];

/** The user's Chromium. The test drives it over a pipe, and leaves its port to the program. */
async function startChrome(profile, flags) {
  const child = spawn(process.env.CHROME_PATH || 'chromium', ['--headless', '--disable-gpu', '--no-sandbox', '--no-first-run',
    '--password-store=basic', '--remote-debugging-pipe', '--remote-debugging-port=0', `--user-data-dir=${profile}`, ...flags, 'about:blank',
  ], { stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
  const waiting = new Map();
  let [lastId, rest] = [0, ''];
  child.stdio[4].setEncoding('utf8').on('data', (text) => {
    const messages = (rest + text).split('\0');
    rest = messages.pop();
    for (const message of messages.map((json) => JSON.parse(json))) waiting.get(message.id)?.(message);
  });
  const call = (method, params, sessionId) => new Promise((resolve, reject) => {
    waiting.set(++lastId, ({ result, error }) => (error ? reject(new Error(`${method}: ${error.message}`)) : resolve(result)));
    child.stdio[3].write(`${JSON.stringify({ id: lastId, method, params, sessionId })}\0`);
  });
  const file = join(profile, 'DevToolsActivePort');
  await eventually('Chromium listens', () => existsSync(file) && readFileSync(file, 'utf8').includes('\n/'));
  const [port, path] = readFileSync(file, 'utf8').split('\n');
  return {
    port,
    path,
    call,
    async open(url) {
      const { targetId } = await call('Target.createTarget', { url: 'about:blank' });
      const { sessionId } = await call('Target.attachToTarget', { targetId, flatten: true });
      await call('Page.navigate', { url }, sessionId);
      const evaluate = async (expression) => (
        await call('Runtime.evaluate', { expression, awaitPromise: true, returnByValue: true }, sessionId)).result.value;
      return { targetId, evaluate };
    },
    cookies: async () => Object.fromEntries((await call('Storage.getCookies')).cookies.map((cookie) => [`${cookie.name} ${cookie.domain}`, cookie])),
    tabs: async () => (await call('Target.getTargets')).targetInfos.filter(({ type }) => type === 'page').map(({ url }) => url).sort(),
    stop: () => Promise.all([once(child, 'exit'), child.kill()]),
  };
}

/** A port as chrome://inspect opens one: no /json/version, and `onUpgrade` for each connection. */
async function startAskingPort(onUpgrade) {
  const server = createServer((request, response) => response.writeHead(404).end()).on('upgrade', onUpgrade).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return String(server.address().port);
}
const answerWith = (status) => (request, socket) => socket.end(`HTTP/1.1 ${status}\r\n\r\n`);

describe("the user's own Chrome", () => {
  const secrets = Object.fromEntries(['session', 'inUrl', 'token', 'posted', 'header', 'otherCookie', 'otherPath', 'siblingPath']
    .map((name) => [name, randomBytes(12).toString('hex')]));
  const files = build(async ({ ask, add }) => {
    const user = document.cookie.match(/user=(\w+)/)?.[1];
    if (!user || !localStorage.token) return 'logged out';
    return [
      await ask(`/account?user=${user}`, { headers: { authorization: `Bearer ${localStorage.token}` } }),
      await ask('https://api.site.test/orders', { method: 'POST', body: JSON.stringify({ key: localStorage.apiKey }) }),
      await add('iframe', { src: 'https://frame.third.test/frame' }),
    ];
  });
  let [renewals, origin, chrome, ownTab, otherTab, earlier] = [0];
  const routes = {
    ...deploy(files, { headers: { 'cache-control': 'max-age=3600' } }),
    '/login': html(`<script>localStorage.token = '${secrets.token}'; localStorage.apiKey = '${secrets.posted}'; localStorage.theme = 'dark';
      navigator.serviceWorker.register('/sw.js').then(() => navigator.serviceWorker.ready).then(() => fetch('/cached')).then((got) => got.text())
        .then(() => setInterval(() => fetch('/poll?${secrets.siblingPath}'), 300))</script>`, {
      'set-cookie': [`session=${secrets.session}; Secure; HttpOnly`, `user=${secrets.inUrl}; Secure`, 'renewed=first; Secure',
        'version=stable; Domain=site.test; Max-Age=86400; HttpOnly; SameSite=Strict; Priority=High'],
    }),
    '/sw.js': reply("onfetch = (event) => event.request.mode === 'navigate' && event.respondWith(new Response('from the worker'))"),
    '/cached': reply('kept', { headers: { 'cache-control': 'max-age=3600' } }),
    '/account': (response, request) => {
      const isKnown = request.headers.cookie.includes(secrets.session) && request.headers.authorization === `Bearer ${secrets.token}`;
      reply(isKnown ? 'Ada' : 'nobody', { headers: { 'set-cookie': `renewed=r${++renewals}; Secure` } })(response, request);
    },
    '/orders': crossOrigin(reply('three orders')),
    '/frame': html('A frame'),
    '/news': html(`<script>setInterval(() => fetch('/feed?${secrets.otherPath}'), 300)</script>`, { 'set-cookie': `news=${secrets.otherCookie}` }),
    '/stuck': html('<h1>Stuck</h1><img src="/never">'),
    '/never': () => {},
    '/covered': html("<h1>Covered</h1><script>fetch('/cover')</script>"),
    '/cover': (response) => chrome.call('Target.activateTarget', { targetId: otherTab.targetId }).then(() => response.end()),
  };
  const askedFor = (wanted) => origin.requests.filter(({ path }) => path === wanted);
  const home = folder();
  const profile = join(home, 'settings/chromium');
  const archive = join(folder(), 'archive');
  const changes = ['--cookie', 'version=canary', '--cookie', 'added=1', '--storage-state', jsonFile({
    cookies: [],
    origins: [{ origin: new URL(SITE).origin, localStorage: [{ name: 'theme', value: 'light' }, { name: 'added', value: '1' }] }],
  })];

  async function look() {
    const { 'renewed www.site.test': renewed, ...cookies } = await chrome.cookies();
    assert.equal(renewed.value, renewals ? `r${renewals}` : 'first', 'what the site renewed stays so');
    return { cookies, tabs: await chrome.tabs(), storage: await ownTab.evaluate('({ ...localStorage })') };
  }

  before(async () => {
    origin = await startOrigin(routes);
    chrome = await startChrome(profile, origin.chromeArgs.map((flag) => flag.replace('--chrome-arg=', '')));
    ownTab = await chrome.open(`${SITE}login`);
    otherTab = await chrome.open('https://news.other.test/news');
    await eventually('both tabs are busy', () => askedFor('/poll').length && askedFor('/feed').length);
    earlier = await look();
  });
  after(() => Promise.all([chrome.stop(), origin.stop()]));

  let result;
  it('is found past a stale file, and left as it was', async () => {
    const stale = folder({ 'google-chrome/DevToolsActivePort': `${await startAskingPort(answerWith('404 Not Found'))}\n/devtools/browser/old` });
    const args = recordArgs(archive, '--build', folder(files), '--header', `X-Bypass: ${secrets.header}`, ...changes, '--runs', '1', '--json', '--attach');
    const { code, stdout, stderr } = await run(args, { ...homeAt(home), CHROME_CONFIG_HOME: stale });
    assert.equal(code, 0, stderr + stdout);
    result = JSON.parse(stdout);
    assert.deepEqual(result.gaps, []);
    assert.match(result.warnings.join(), /service worker/);
    assert.deepEqual(await look(), earlier);
    assert.equal(await ownTab.evaluate("fetch('/cached').then((response) => response.text())"), 'kept');
    assert.equal(askedFor('/cached').length, 1, 'the cache was not cleared');

    assert.ok(askedFor('/').length >= 2 && askedFor('/app.js').length >= askedFor('/').length, 'each load was cold');
    for (const { headers } of askedFor('/')) assert.deepEqual(headers.cookie.match(/(version|added)=\w+/g).sort(), ['added=1', 'version=canary']);
    assert.ok(askedFor('/poll').every(({ headers }) => !headers['x-bypass']), 'the header is for our tab alone');
  });

  it('gives an archive with no secret, and nothing of other tabs', () => {
    const sent = JSON.stringify(origin.requests);
    const kept = unpack(archive) + JSON.stringify(result);
    assert.ok(kept.includes('three orders') && kept.includes('A frame'), 'the bodies are there');
    for (const [name, secret] of Object.entries({ ...secrets, otherHost: 'other.test' })) {
      assert.ok(sent.includes(secret), `${name} was never sent`);
      assert.ok(!kept.includes(secret), `${name} is in the archive`);
    }
  });

  it('is waited for while it asks its user, and left as it was after Ctrl-C', async () => {
    const port = await startAskingPort(async ({ headers }, socket) => {
      await eventually('the program says what to do', () => recording.output.stderr.includes('click Allow'));
      const real = connect(chrome.port, '127.0.0.1').on('error', () => {});
      real.write(`GET ${chrome.path} HTTP/1.1\r\n${Object.entries(headers).map((header) => `${header.join(': ')}\r\n`).join('')}\r\n`);
      socket.on('error', () => real.destroy()).pipe(real).pipe(socket);
    });
    const recording = start(recordArgs(join(folder(), 'archive'), '--url', `${SITE}stuck`, ...changes, ...QUICKLY, '--attach', port));
    await eventually('the page is loading', () => askedFor('/never').length);
    const during = await look();
    assert.deepEqual([during.cookies['version .site.test'].value, during.storage.theme], ['canary', 'light']);
    recording.child.kill('SIGINT');
    assert.notEqual((await recording.ended).code, 0);
    assert.deepEqual(await look(), earlier);
  });

  it('gives no number for a hidden page, and is left as it was after that error', async () => {
    const args = recordArgs(join(folder(), 'archive'), '--url', `${SITE}covered`, '--cookie', 'version=canary', ...QUICKLY, '--attach', `127.0.0.1:${chrome.port}`);
    assert.match((await runJson(args, 2)).error, /hidden.*leave its tab in front/);
    assert.deepEqual(await look(), earlier);
  });

  it("takes a field run's coverage and profile, and is left as it was", async () => {
    const out = join(folder(), 'out');
    const { variants } = await runJson(['field', '--url', SITE, '--runs', '1', '--allow-busy', '--out', out, ...changes, '--attach', chrome.port]);
    assert.deepEqual([variants.deployed.diagnostic.invalidReasons, variants.deployed.field.cut], [[], 'lcp']);
    const kept = filesOf(out).map((path) => readFileSync(path, 'utf8')).join();
    for (const [name, secret] of Object.entries(secrets)) assert.ok(!kept.includes(secret), `${name} is in the report`);
    assert.deepEqual(await look(), earlier);
  });

  it('replays logged in, with no login and no origin', async () => {
    await origin.stop();
    const { variants } = await runJson(replayArgs(archive, { same: files }));
    assert.deepEqual(sawIn(variants.same), ['Ada', 'three orders', true]);
    assert.deepEqual(variants.same.unrecorded, []);
  });
});

describe('a Chrome that cannot be attached to', () => {
  async function errorOf(home, ...address) {
    const { code, stdout } = await run(recordArgs(join(folder(), 'archive'), '--json', '--attach', ...address), homeAt(home));
    assert.equal(code, 2);
    return JSON.parse(stdout).error;
  }

  it('is not there', async () => assert.match(await errorOf(folder()), /no Chrome takes connections.*chrome:\/\/inspect/));

  it('has left a stale file, wherever it is installed', async () => {
    const stale = `${await startAskingPort(answerWith('404 Not Found'))}\r\n/devtools/browser/old\r\n`;
    for (const place of ['settings/BraveSoftware/Brave-Browser', 'snap/chromium/common/chromium', '.var/app/com.google.Chrome/config/google-chrome']) {
      assert.ok((await errorOf(folder({ [`${place}/DevToolsActivePort`]: stale }))).includes(`${place}/DevToolsActivePort is left from`), place);
    }
  });

  it('denies it', async () => {
    const port = await startAskingPort(answerWith('403 Forbidden'));
    for (const address of [port, `http://127.0.0.1:${port}/`, `ws://127.0.0.1:${port}/devtools/browser/id`]) {
      assert.match(await errorOf(folder(), address), /denied the connection.*Allow/);
    }
  });

  it('is named wrongly', async () => {
    assert.match(await errorOf(folder(), folder()), /cannot read .*DevToolsActivePort/);
    assert.match(await errorOf(folder(), folder({ DevToolsActivePort: 'none' })), /does not hold a port and a path/);
    assert.match(await errorOf(folder(), join(folder(), 'missing')), /no folder and no address/);
    assert.match(await errorOf(folder(), '70000'), /no folder and no address/);
  });
});
