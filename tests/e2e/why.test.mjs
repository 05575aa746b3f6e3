// The parts of the LCP, against what the page reads from its own timeline.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { it } from 'node:test';
import { SITE, page, reply, startOrigin } from './origin.mjs';
import { folder, runJson } from './program.mjs';

// Chrome passes over an image with too few bytes for its area.
const PICTURE = `<svg xmlns="http://www.w3.org/2000/svg" width="400" height="300"><rect width="400" height="300" fill="teal"/><!-- ${randomBytes(4000).toString('hex')} --></svg>`;
const SOURCES = { inline: `data:image/svg+xml,${encodeURIComponent(PICTURE)}`, moved: '/old.svg#top' };

const witness = `<script>
  new PerformanceObserver((list) => {
    const paint = list.getEntries().at(-1);
    const image = performance.getEntriesByType('resource').find(({ initiatorType }) => initiatorType === 'img');
    const { responseStart } = performance.getEntriesByType('navigation')[0];
    fetch('/edges?' + [responseStart, image?.requestStart ?? responseStart, image?.responseEnd ?? responseStart, paint.startTime]);
  }).observe({ type: 'largest-contentful-paint', buffered: true });
</script>`;

it('splits the LCP of a redirected image and of a data: image as the page does', async (t) => {
  const edges = {};
  const nameIn = (url) => new URL(url, SITE).searchParams.get('image');
  const origin = await startOrigin({
    '/': (response, request) => reply(page(witness, `<img src="${SOURCES[nameIn(request.url)]}">`), { type: 'text/html' })(response, request),
    '/old.svg': reply('', { status: 302, serverMs: 300, headers: { location: '/hero.svg' } }),
    '/hero.svg': reply(PICTURE, { type: 'image/svg+xml', serverMs: 500 }),
    '/edges': (response, request) => {
      edges[nameIn(request.headers.referer)] = request.url.split('?')[1].split(',').map(Number);
      reply('{}')(response, request);
    },
  });
  t.after(() => origin.stop());
  const variants = { inline: { query: { image: 'inline' } }, moved: { query: { image: 'moved' } } };
  const config = join(folder({ 'field.json': JSON.stringify({ url: SITE, variants }) }), 'field.json');
  const result = await runJson(['field', '--config', config, '--runs', '1', '--allow-busy', '--no-diagnostic', ...origin.chromeArgs]);

  for (const name of Object.keys(variants)) {
    const { lcpParts } = result.variants[name];
    let edgeMs = 0;
    ['firstByte', 'loadDelay', 'loadTime', 'renderDelay'].forEach((part, index) => {
      edgeMs += lcpParts[part];
      assert.ok(Math.abs(edgeMs - edges[name][index]) < 100, `${name}: ${JSON.stringify(lcpParts)} against ${edges[name]}`);
    });
  }
  assert.deepEqual([result.variants.inline.lcpUrl, result.variants.moved.lcpUrl], [null, `${SITE}hero.svg`]);
  const [first] = result.comparisons.moved.requests;
  assert.deepEqual([first.name, first.changes, first.isLcp], ['hero.svg', ['added'], true]);
});
