// A recorded site, loaded by other tools with the very instructions that `serve` prints. One of the site's origins is still up on
// loopback, where proxies are usually bypassed, and the environment names a proxy too: neither may hear of anything.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import * as http from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';
import WebSocket, { WebSocketServer } from 'ws';
import { listen, shell } from './listening.mjs';
import { QUICKLY, SITE, deploy, page, reply, startOrigin } from './origin.mjs';
import { folder, runJson } from './program.mjs';

const BIN = fileURLToPath(new URL('../../node_modules/.bin', import.meta.url));
const CHROME = process.env.CHROME_PATH || (await shell('command -v chromium || command -v chromium-browser || command -v google-chrome')).trim();

const sockets = new WebSocketServer({ noServer: true });
const greet = (...upgrade) => sockets.handleUpgrade(...upgrade, (socket) => socket.on('error', () => {}).send('hello'));

/** Records a page that counts, talks and calls `local`. */
async function recordSite(local) {
  const files = {
    'index.html': page('<script type="module" src="/app.js"></script>', '<h1>Shop</h1>'),
    'app.js': `const ask = async (url) => (await fetch(url)).text();
      const greet = (url) => new Promise((resolve) => (new WebSocket(url).onmessage = ({ data }) => resolve(data)));
      const greeting = Promise.all(['wss://h1.site.test/live', '${local.replace('http', 'ws')}/'].map(greet));
      document.body.append(Object.assign(document.createElement('p'), {
        textContent: [await ask('/count'), await ask('/count'), await ask('${local}/'), await greeting, 'deployed'].join(' ') }));`,
  };
  let count = 0;
  const origin = await startOrigin({
    ...deploy(files),
    '/count': (response, request) => reply(String(count++ % 2 + 1), { headers: { 'cache-control': 'no-store' } })(response, request),
    '/live': greet,
  });
  const [archive, dist] = [join(folder(), 'archive'), folder(files)];
  const flags = origin.chromeArgs.map((flag) => flag.replace('MAP * ~NOTFOUND', 'MAP * ~NOTFOUND,EXCLUDE 127.0.0.1'));
  await runJson(['record', '--url', SITE, '--build', dist, '--out', archive, ...QUICKLY, ...flags, '--chrome-arg=--disable-features=LocalNetworkAccessChecks']).finally(origin.stop);
  return { archive, dist, files };
}

test('Playwright, Lighthouse and curl load a recorded site, and nothing reaches past the server', async (t) => {
  let strays = 0;
  const real = http.createServer((request, response) => response.writeHead(200, { 'access-control-allow-origin': '*' }).end('local'));
  await once(real.on('upgrade', greet).on('connection', () => strays++).listen(0, '127.0.0.1'), 'listening');
  t.after(() => real.close().closeAllConnections());
  const local = `http://127.0.0.1:${real.address().port}`;
  const { archive, dist, files } = await recordSite(local);
  strays = 0;

  const { clients, url, port, stop } = await listen(t, ['--archive', archive, '--dist', dist, '--rtt', '10', '--ca-cert', join(folder(), 'ca.pem')]);
  Object.assign(process.env, { http_proxy: local, https_proxy: local, HTTPS_PROXY: local, no_proxy: '.test,127.0.0.1', NO_PROXY: '*' });

  await t.test('curl', async () => {
    const curl = (target) => shell(clients.curl.replace(url, target));
    assert.match(await shell(clients.curl), /<h1>Shop/);
    assert.deepEqual([await curl(`${url}count`), await curl(`${url}count`), await curl(`${url}count`)], ['1', '2', '2']);
    await shell(clients.curl);
    assert.deepEqual([await curl(`${url}count`), await curl(`${local}/`), await curl(`-w '%{http_code}' ${url}gone`)], ['1', 'local', '404']);
  });

  await t.test('a WebSocket in a tunnel', async () => {
    const [, socket] = await once(http.request({ host: '127.0.0.1', port, method: 'CONNECT', path: new URL(local).host }).end(), 'connect');
    const live = new WebSocket(local.replace('http', 'ws'), { createConnection: () => socket });
    assert.equal(String((await once(live, 'message'))[0]), 'hello');
    live.send('news');
    live.close();
    await once(live, 'close');
  });

  await t.test('Playwright', async () => {
    const browser = await chromium.launch({ ...clients.playwright, executablePath: CHROME, chromiumSandbox: process.getuid() !== 0 });
    try {
      const tab = await browser.newPage();
      await tab.goto(url);
      assert.equal(await tab.textContent('p'), '1 2 local hello,hello deployed');
      writeFileSync(join(dist, 'app.js'), files['app.js'].replace('deployed', 'rebuilt'));
      await tab.reload();
      assert.equal(await tab.textContent('p'), '1 2 local hello,hello rebuilt');
      await tab.goto(`${url}count`);
      assert.deepEqual([await tab.textContent('pre'), await (await tab.request.get(`${local}/`)).text()], ['1', 'local']);
    } finally {
      await browser.close();
    }
  });

  await t.test('Lighthouse', async () => {
    const report = JSON.parse(await shell(
      `${clients.lighthouse} --only-audits=network-requests --no-enable-error-reporting --disable-full-page-screenshot --output=json --quiet`,
      { PATH: `${BIN}:${process.env.PATH}`, CHROME_PATH: CHROME, XDG_CONFIG_HOME: folder() }));
    assert.deepEqual([report.runtimeError, report.configSettings.throttlingMethod], [undefined, 'provided']);
    const loaded = report.audits['network-requests'].details.items.filter((item) => item.statusCode === 200).map((item) => item.url);
    assert.deepEqual(loaded.filter((each) => each.startsWith('http')), [url, `${url}app.js`, `${url}count`, `${url}count`, `${local}/`]);
  });

  assert.equal(strays, 0);
  const log = await stop();
  assert.match(log, /^SEND .*127\.0\.0\.1.*: a message that is not in the recording$/m);
  assert.match(log, /^101 GET https:\/\/h1\.site\.test\/live \(recorded/m);
});
