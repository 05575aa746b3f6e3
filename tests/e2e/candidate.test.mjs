// A candidate that makes calls which the deployed build never made.
import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { QUICKLY, SITE, deploy, page, record, reply, startOrigin } from './origin.mjs';
import { folder, runJson } from './program.mjs';
import { assertWaited, build, replayArgs, sawIn, shared } from './scene.mjs';

const OFFERS_MS = 1000;
const base = build(async ({ ask }) => void await ask('/api/items'));
const recording = shared(() => record({ ...deploy(base), '/api/items': reply('items') }, '--build', folder(base), ...QUICKLY));

describe("a candidate's new calls", () => {
  it('stand in its comparison, as do a new error and another final URL', async () => {
    const broken = build(async ({ ask }) => {
      history.replaceState(null, '', '/sorry');
      await ask('/api/offers');
      setTimeout(() => document.querySelector('#offers').remove());
    });
    const { comparisons } = await runJson(replayArgs((await recording()).archive, { base, same: base, broken }));
    const concerns = comparisons.broken.concerns.map(({ message }) => message).join('\n');
    for (const cause of [/api\/offers/, /TypeError/, /\/sorry/]) assert.match(concerns, cause);
    assert.deepEqual(comparisons.same.concerns, []);
  });

  it('are answered by --stub or after record --append, and the report tells the stubs', async () => {
    const archive = join(folder(), 'archive');
    cpSync((await recording()).archive, archive, { recursive: true });
    const origin = await startOrigin({
      '/preview': reply(page('', "<h1>Preview</h1><script>fetch('/api/items'); fetch('/api/offers');</script>"), { type: 'text/html' }),
      '/api/items': reply('other items'),
      '/api/offers': reply('offers', { serverMs: OFFERS_MS }),
    });
    const appended = await runJson(['record', '--append', '--url', `${SITE}preview`, '--out', archive, ...origin.chromeArgs, '--runs', '1', '--allow-busy'])
      .finally(origin.stop);
    assert.deepEqual([appended.url, appended.complete], [SITE, true]);

    const candidate = build(async ({ ask, time }) => {
      const stub = await fetch('/api/quote?currency=eur', { method: 'POST', body: '{"items":2}' });
      let offers;
      const offersMs = await time(async () => (offers = await ask('/api/offers')));
      return {
        offersMs,
        answers: [await ask('/api/items'), await ask('/api/items'), offers, await stub.text(), await ask('/api/quote?currency=eur')],
        stubType: stub.headers.get('content-type'),
      };
    });
    const quote = `${SITE}api/quote?currency=eur`;
    const file = join(folder({ 'quote.json': '{"total":9}' }), 'quote.json');
    const { variants, warnings } = await runJson(replayArgs(archive, { candidate }, '--stub', `POST ${quote}=${file}`));
    const saw = sawIn(variants.candidate);
    assert.deepEqual(saw.answers, ['items', 'items', 'offers', '{"total":9}', 404]);
    assert.match(saw.stubType, /json/);
    assertWaited(saw.offersMs, OFFERS_MS);
    assert.deepEqual(variants.candidate.stubbed.map(({ method, url }) => [method, url]), [['POST', quote]]);
    assert.match(warnings.join('\n'), /stub/i);
  });
});
