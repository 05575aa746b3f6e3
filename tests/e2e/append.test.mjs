// record --append with the URL of a call, on another host of a site that wants a cookie.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, it } from 'node:test';
import { QUICKLY, SITE, page, reply, startOrigin, unpack } from './origin.mjs';
import { folder, runJson } from './program.mjs';

const OFFERS = 'https://api.site.test/offers';
const [COOKIE, TOKEN] = ['c9f8eK7d6Zc5b4a3x', 'tQw3rT7y1U9i0P2zz'];

const origin = await startOrigin({
  '/': reply(page('', '<h1>Shop</h1>'), { type: 'text/html' }),
  '/offers': (response, { method, headers }) => {
    response.setHeader('access-control-allow-origin', new URL(SITE).origin);
    response.setHeader('access-control-allow-credentials', 'true');
    response.setHeader('access-control-allow-headers', 'authorization');
    const allowed = method === 'OPTIONS' || headers.cookie === `id=${COOKIE}`;
    response.writeHead(allowed ? 200 : 401, { 'content-type': 'application/json' }).end(JSON.stringify(headers));
  },
});
after(origin.stop);

it('fetches a call as the page would, and leaves the archive whole if that fails', async () => {
  const archive = join(folder(), 'archive');
  const flags = [...origin.chromeArgs, ...QUICKLY];
  const recorded = await runJson(['record', '--url', SITE, '--out', archive, ...flags]);
  const before = unpack(archive);
  const append = ['record', '--append', '--archive', archive, '--url', OFFERS, ...flags];

  assert.match((await runJson(append, 2)).error, /401.*--attach/);
  assert.equal(unpack(archive), before);

  const result = await runJson([...append, '--cookie', `id=${COOKIE}`, '--header', `Authorization: Bearer ${TOKEN}`]);
  assert.deepEqual([...result.added.calls].sort(), [`GET ${OFFERS}`, `OPTIONS ${OFFERS}`]);
  assert.deepEqual(result.added.hosts, ['api.site.test']);
  assert.deepEqual([result.appended, result.field], [result.added.calls, recorded.field]);
  const contents = unpack(archive);
  assert.match(contents, /"authorization":"Bearer /);
  assert.doesNotMatch(contents, new RegExp(`${COOKIE}|${TOKEN}`));
});
