// A site behind a login, recorded without the user's own Chrome.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { QUICKLY, SITE, crossOrigin, deploy, record, reply, unpack } from './origin.mjs';
import { folder, runJson } from './program.mjs';
import { build, replayArgs, sawIn, shared } from './scene.mjs';

const jsonFile = (value) => join(folder({ 'file.json': JSON.stringify(value) }), 'file.json');

describe('a recording with --storage-state, --header and a variant of --config', () => {
  const [cookie, token, bypass] = Array.from({ length: 3 }, () => randomBytes(12).toString('hex'));
  const files = build(async ({ ask }) => ({
    search: location.search,
    account: localStorage.token ? await ask('/account', { headers: { authorization: `Bearer ${localStorage.token}` } }) : 'no token',
    others: await Promise.all(['https://api.site.test/public', 'https://www.site.test:8443/public', '/away'].map((url) => ask(url))),
  }));
  const routes = {
    ...deploy(files),
    '/account': (response, request) => {
      const isKnown = request.headers.cookie?.includes(`session=${cookie}`) && request.headers.authorization === `Bearer ${token}`;
      reply(isKnown ? 'Ada' : '', { status: isKnown ? 200 : 401 })(response, request);
    },
    '/public': crossOrigin(reply('public')),
    '/away': reply('', { status: 302, headers: { location: 'https://third.other.test/public' } }),
  };
  const dist = folder(files);
  const state = jsonFile({
    cookies: [{ name: 'session', value: cookie, domain: 'www.site.test', path: '/', expires: -1, httpOnly: true, secure: true, sameSite: 'Lax' }],
    origins: [{ origin: new URL(SITE).origin, localStorage: [{ name: 'token', value: token }] }],
  });
  const config = jsonFile({
    url: SITE,
    variants: {
      base: { cookies: [{ name: 'version', value: 'stable' }] },
      canary: { cookies: [{ name: 'version', value: 'canary' }], query: { preview: 'pr-123' }, build: dist },
    },
  });
  const recording = shared(() => record(routes, '--config', config, '--variant', 'canary', '--storage-state', state,
    '--header', `X-Bypass: ${bypass}`, ...QUICKLY));

  it("asks with the variant's cookie and query, and knows its build", async () => {
    const { requests, result } = await recording();
    for (const { url, headers } of requests.filter(({ path }) => path === '/')) {
      assert.equal(url, '/?preview=pr-123');
      assert.match(headers.cookie, /version=canary/);
    }
    assert.deepEqual([result.url, result.build, result.complete], [`${SITE}?preview=pr-123`, dist, true]);
  });

  it("sends the header to the page's origin alone, even across a redirect", async () => {
    const { requests } = await recording();
    assert.deepEqual([...new Set(requests.map(({ origin, headers }) => `${origin} ${headers['x-bypass']}`))].sort(), [
      'https://api.site.test undefined', 'https://third.other.test undefined', `https://www.site.test ${bypass}`, 'https://www.site.test:8443 undefined',
    ]);
  });

  it('stores none of the secrets', async () => {
    const { archive, result } = await recording();
    const kept = unpack(archive) + JSON.stringify(result);
    assert.ok(kept.includes('Ada'), 'the bodies are there');
    for (const [name, secret] of Object.entries({ cookie, token, bypass })) assert.ok(!kept.includes(secret), `${name} is in the archive`);
  });

  it('replays logged in, with no login', async () => {
    const { variants } = await runJson(replayArgs((await recording()).archive, { same: files }));
    assert.deepEqual(sawIn(variants.same), { search: '?preview=pr-123', account: 'Ada', others: ['public', 'public', 'public'] });
  });

  it("knows the LCP's image, and repeats no login value, when URLs hold one", async () => {
    const personal = {
      'index.html': '<script>document.write(`<script src="/me.js?of=${localStorage.token}"><\\/script>`)</script>',
      'me.js': 'document.write(`<img src="/me.svg?of=${localStorage.token}">`)',
      'me.svg': `<svg xmlns="http://www.w3.org/2000/svg" width="300" height="200"><text y="50">${'me '.repeat(2000)}</text></svg>`,
    };
    const shard = await runJson([...replayArgs((await recording()).archive, { personal }), '--storage-state', state, '--shard', '1/1']);
    assert.match(JSON.stringify(shard), /"lcpUrl":"[^"]+me\.svg/);
    assert.ok(!JSON.stringify(shard).includes(token));
  });
});
