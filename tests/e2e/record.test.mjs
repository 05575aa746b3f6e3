// What `record` keeps, what it sends, and what it leaves behind.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readFileSync, readdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { before, describe, it } from 'node:test';
import { QUICKLY, SITE, deploy, page, record, reply, startOrigin, unpack } from './origin.mjs';
import { assertNothingLeft, eventually, filesOf, folder, processesUsing, run, runJson, start, walk } from './program.mjs';

const snapshot = (root) => Object.fromEntries(filesOf(root).map((path) => [path, readFileSync(path, 'base64')]));

describe('a recording of a logged-in page', () => {
  const secrets = Object.fromEntries(['givenCookie', 'setCookie', 'bearer', 'password', 'responseHeader']
    .map((name) => [name, randomBytes(12).toString('hex')]));
  // The script has its secrets backwards, as a real page has them from elsewhere: its own text is rightly stored.
  const computed = (secret) => `[...'${[...secret].reverse().join('')}'].reverse().join('')`;
  const routes = {
    '/': reply(page('<script type="module" src="/app.js"></script>'), {
      type: 'text/html',
      headers: { 'set-cookie': `visit=${secrets.setCookie}; Secure; HttpOnly`, 'x-auth-token': secrets.responseHeader },
    }),
    '/app.js': reply(`const response = await fetch('/api/login', {
        method: 'POST',
        headers: { authorization: 'Bearer ' + ${computed(secrets.bearer)}, 'content-type': 'application/json' },
        body: JSON.stringify({ password: ${computed(secrets.password)} }),
      });
      document.body.innerHTML = '<h1>' + (await response.json()).greeting + '</h1>';`),
    '/api/login': reply('{"greeting":"Welcome back"}'),
  };
  let archive, result, requests;
  before(async () => {
    const umask = process.umask(0);
    ({ archive, result, requests } = await record(routes, '--cookie', `session=${secrets.givenCookie}`, ...QUICKLY));
    process.umask(umask);
  });

  it('holds no secret that the page sent or got', () => {
    const sent = JSON.stringify(requests.find(({ path }) => path === '/api/login'));
    for (const name of ['givenCookie', 'setCookie', 'bearer', 'password']) assert.ok(sent.includes(secrets[name]), `${name} was never sent`);

    const kept = unpack(archive) + JSON.stringify(result);
    assert.ok(kept.includes('Welcome back') && kept.includes('"session"'), 'the bodies and cookie names are there');
    for (const [name, secret] of Object.entries(secrets)) assert.ok(!kept.includes(secret), `${name} is in the archive`);
  });

  it('is for its owner alone, whatever the umask', () => {
    for (const path of walk(archive)) assert.equal(statSync(path).mode & 0o077, 0, path);
  });

  async function assertWholeAfter(attempt) {
    const earlier = snapshot(archive);
    await assertNothingLeft(await attempt());
    assert.deepEqual(snapshot(archive), earlier);
  }
  const assertNothingBeside = () => assert.deepEqual(readdirSync(dirname(archive)), ['archive']);

  it('stays whole when the next recording fails', () => assertWholeAfter(async () => {
    const origin = await startOrigin({});
    await origin.stop();
    const { code, temp } = await run(['record', '--url', SITE, '--out', archive, ...origin.chromeArgs]);
    assert.equal(code, 2);
    assertNothingBeside();
    return temp;
  }));

  /** Starts a recording, and calls `disturb` once Chrome is in the middle of a load. */
  async function recordUntilDisturbed(disturb) {
    const origin = await startOrigin({ ...routes, '/api/login': () => {} });
    try {
      const recording = start(['record', '--url', SITE, '--out', archive, ...origin.chromeArgs]);
      await eventually('the page calls its API', () => origin.requests.some(({ path }) => path === '/api/login'));
      assert.notDeepEqual(processesUsing(recording.temp), []);
      disturb(recording);
      return await recording.ended;
    } finally {
      await origin.stop();
    }
  }

  for (const sent of ['SIGINT', 'SIGTERM', 'SIGKILL']) {
    it(`stays whole when the next recording gets ${sent}`, () => assertWholeAfter(async () => {
      const { signal, temp } = await recordUntilDisturbed(({ child }) => child.kill(sent));
      assert.equal(signal, sent);
      if (sent !== 'SIGKILL') assertNothingBeside();
      return temp;
    }));
  }

  it('is replaced by a recording that succeeds, which clears up after the killed one', async () => {
    const origin = await startOrigin(deploy({ 'index.html': page('', '<h1>Logged out</h1>') }));
    const { code, stderr, temp } = await run(['record', '--url', SITE, '--out', archive, ...QUICKLY, ...origin.chromeArgs]);
    await origin.stop();
    assert.equal(code, 0, stderr);
    assert.ok(unpack(archive).includes('Logged out') && !unpack(archive).includes('Welcome back'));
    assert.equal((await runJson(['inspect', '--archive', archive])).complete, true);
    assertNothingBeside();
    await assertNothingLeft(temp);
  });
});

describe('the capacity probe', () => {
  const filler = (bytes) => randomBytes(bytes / 2).toString('hex');
  const files = {
    'index.html': page('<link rel="stylesheet" href="/style.css"><script type="module" src="/app.js"></script>'),
    'style.css': `/* ${filler(20_000)} */`,
    'app.js': `/* ${filler(300_000)} */
      await fetch('/api/report').then((response) => response.json());
      await fetch('/api/event', { method: 'POST', body: '{}' }).then((response) => response.json());
      document.body.innerHTML = '<h1>Report</h1>';`,
  };
  // The largest response of all is an API's.
  const routes = { ...deploy(files), '/api/report': reply(JSON.stringify(filler(600_000))), '/api/event': reply('{}') };
  const EVERY_LOAD = ['GET /', 'GET /api/report', 'GET /app.js', 'GET /style.css', 'POST /api/event'];

  /** The requests beyond those of the page's own loads. */
  function extraRequests(requests) {
    const lines = requests.map(({ method, path }) => `${method} ${path}`);
    const loads = lines.filter((line) => line === 'GET /').length;
    for (const line of EVERY_LOAD.flatMap((each) => Array(loads).fill(each))) {
      assert.ok(lines.includes(line), `a load lacks ${line}`);
      lines.splice(lines.indexOf(line), 1);
    }
    return lines;
  }

  it('is announced, is bounded, and only GETs the largest static file', async () => {
    const origin = await startOrigin(routes);
    const args = ['record', '--url', SITE, '--build', folder(files), '--out', folder(), '--runs', '1', ...origin.chromeArgs];
    const { code, stderr } = await run(args);
    await origin.stop();
    assert.equal(code, 0, stderr);
    assert.match(stderr, /app\.js/);
    const extra = extraRequests(origin.requests);
    assert.deepEqual([...new Set(extra)], ['GET /app.js']);
    assert.ok(extra.length * 300_000 <= 45e6, `${extra.length} fetches`);
  });

  it('sends nothing with --no-probe', async () => {
    const { requests } = await record(routes, '--build', folder(files), ...QUICKLY);
    assert.deepEqual(extraRequests(requests), []);
  });
});
