// Which recorded answer a request gets. The candidate asks otherwise than the deployed build did.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, describe, it } from 'node:test';
import { SITE, reply } from './origin.mjs';
import { at, scene } from './scene.mjs';

/** A route whose text depends on the request. */
const answer = (textFor, options) => (response, request) => reply(textFor(request), options)(response, request);

describe('matching', () => {
  // Two rounds, in which each part has to see the same: no load may go on from where the last one stopped.
  const part = scene({ recordFlags: ['--runs', '2', '--ignore-param', 'release'], replayFlags: ['--runs', '2'] });

  const stamped = part({
    routes: { '/a': answer(({ query }) => `item ${query.get('id')}`), '/flags': reply('flags') },
    deployed: async ({ ask }) => {
      await ask(`/a?id=1&t=${Date.now()}`);
      await ask(`/a?id=2&t=${Date.now()}`);
      await ask('/flags?release=7&region=eu');
    },
    candidate: async ({ ask }) => ({
      learned: [await ask('/a?id=2&t=999'), await ask('/a?id=1&t=999'), await ask('/a?id=3&t=999')],
      named: [await ask('/flags?release=8&region=eu'), await ask('/flags?release=7&region=us')],
    }),
  });
  it('learns that a timestamp does not count and that an id does, and takes more from --ignore-param', async () => {
    assert.deepEqual((await stamped()).saw, { learned: ['item 2', 'item 1', 404], named: ['flags', 404] });
  });

  const reordered = part({
    routes: { '/sum': reply('three') },
    deployed: async ({ ask }) => void await ask('/sum?a=1&b=2'),
    candidate: async ({ ask }) => [await ask('/sum?b=2&a=1'), await ask('/sum?a=2&b=1')],
  });
  it('takes parameters in any order', async () => {
    assert.deepEqual((await reordered()).saw, ['three', 404]);
  });

  const graphql = part({
    routes: { '/graphql': answer(({ body }) => `data of ${JSON.parse(body).operationName}`) },
    deployed: async ({ ask }) => {
      for (const name of ['Account', 'Basket']) {
        const body = { operationName: name, query: `query ${name} { id }`, variables: { first: 10, after: null }, requestId: crypto.randomUUID() };
        await ask('/graphql', { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) });
      }
    },
    candidate: async ({ ask }) => {
      const answers = [];
      for (const [name, first] of [['Basket', 10], ['Account', 10], ['Coupons', 10], ['Basket', 20]]) {
        const body = { requestId: crypto.randomUUID(), variables: { after: null, first }, query: `query ${name} { id }`, operationName: name };
        answers.push(await ask('/graphql', { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) }));
      }
      return answers;
    },
  });
  it('gives each GraphQL operation its own answer whatever its order, keys and request id, and names a new one', async () => {
    const { saw, variant } = await graphql();
    assert.deepEqual(saw, ['data of Basket', 'data of Account', 404, 404]);
    assert.deepEqual(at('/graphql', variant.unrecorded).map(({ operation }) => operation).sort(), ['Basket', 'Coupons']);
  });

  const uploads = part({
    routes: {
      '/form': answer(({ body }) => (body.includes('apple') ? 'got apple' : 'got pear')),
      '/upload': answer(({ body }) => `got ${body.length} bytes`),
      '/photo': reply('got a photo'),
    },
    deployed: async ({ ask }) => {
      for (const fruit of ['apple', 'pear']) {
        const body = new FormData();
        body.set('fruit', fruit);
        await ask('/form', { method: 'POST', body });
      }
      await ask('/upload', { method: 'POST', body: new Blob(['12345']) });
      await ask('/upload', { method: 'POST' });
      await ask('/photo', { method: 'POST', body: new Blob(['pixels']) });
    },
    candidate: async ({ ask }) => {
      const post = (url, body) => ask(url, { method: 'POST', body });
      const form = (fruit) => {
        const body = new FormData();
        body.set('fruit', fruit);
        return post('/form', body);
      };
      return {
        forms: [await form('pear'), await form('pear'), await form('apple'), await form('plum')],
        blobs: [await post('/upload'), await post('/upload', new Blob(['12345'])), await post('/photo'), await post('/photo', new Blob(['pixels']))],
      };
    },
  });
  it('matches a form whatever its boundary, and keeps a Blob apart from an empty body', async () => {
    assert.deepEqual((await uploads()).saw, {
      forms: ['got pear', 'got pear', 'got apple', 404],
      blobs: ['got 0 bytes', 'got 5 bytes', 404, 'got a photo'],
    });
  });

  const jsonp = part({
    routes: { '/weather': answer(({ query }) => `${query.get('callback')}({"sky":"clear"});`, { type: 'text/javascript' }) },
    deployed: async ({ add }) => {
      window.cb1 = () => {};
      await add('script', { src: '/weather?city=oslo&callback=cb1' });
    },
    candidate: async ({ add }) => {
      const calls = [];
      for (const name of ['cb1', 'cb2']) window[name] = (data) => calls.push([name, data]);
      await add('script', { src: '/weather?city=oslo&callback=cb2' });
      return calls;
    },
  });
  it('makes a JSONP reply call the function that was asked for', async () => {
    assert.deepEqual((await jsonp()).saw, [['cb2', { sky: 'clear' }]]);
  });

  let lastMethod;
  const edited = part({
    routes: {
      '/note': answer(({ method }) => {
        const text = method === 'PUT' ? 'saved' : lastMethod === 'PUT' ? 'new' : 'old';
        lastMethod = method;
        return text;
      }),
    },
    deployed: async ({ ask }) => void [await ask('/note'), await ask('/note', { method: 'PUT', body: 'new' }), await ask('/note')],
    candidate: async ({ ask }) => [await ask('/note'), await ask('/note', { method: 'PUT', body: 'new' }), await ask('/note'), await ask('/note')],
  });
  it('answers one URL in recorded order, anew on each load, and then repeats the last answer', async () => {
    assert.deepEqual((await edited()).saw, ['old', 'saved', 'new', 'new']);
  });

  /** A route that does `fail` to every other request. */
  function unsteady(fail) {
    let attempts = 0;
    return (response, request) => (attempts++ % 2 ? reply('at last')(response, request) : fail(response));
  }
  const reset = ({ stream }) => stream.destroy(new Error('reset'));
  const retried = part({
    routes: {
      '/refuses': unsteady(reset),
      '/breaks-off': unsteady((response) => {
        response.writeHead(200, { 'content-type': 'application/json', 'content-length': 100 });
        setTimeout(reset, 100, response);
      }),
    },
    deployed: ({ ask }) => Promise.all(['/refuses', '/breaks-off'].map(async (url) => {
      const first = await ask(url);
      return first === 'failed' ? ask(url) : first;
    })),
  });
  it('never turns a failed attempt into an empty 200, so the retry gets its answer', async () => {
    assert.deepEqual((await retried()).saw, ['at last', 'at last']);
  });

  // The origin is stopped, so another server stands for a site that is still up.
  let liveConnections = 0;
  const live = createServer((_, response) => response.end('live')).on('connection', () => liveConnections++);
  const listening = once(live.listen(0, '127.0.0.1'), 'listening');
  after(() => live.close());
  const missed = part({
    routes: {
      '/orders': reply('page one'),
      '/live-address': (response) => listening.then(() => response.writeHead(200).end(`http://127.0.0.1:${live.address().port}/live`)),
    },
    deployed: async ({ ask }) => void [await ask('/orders?sort=date&page=1'), await ask('/live-address')],
    candidate: async ({ ask }) => {
      await ask(await ask('/live-address'), { mode: 'no-cors' });
      return ask('/orders?sort=date&page=2');
    },
  });
  it('answers a miss with 404, never from a live site, and reports the nearest request and the difference', async () => {
    const { saw, variant } = await missed();
    assert.equal(saw, 404);
    assert.deepEqual([at('/live', variant.unrecorded).length, liveConnections], [1, 0]);
    const [{ nearest }] = at('/orders', variant.unrecorded);
    assert.deepEqual([nearest.method, nearest.url], ['GET', `${SITE}orders?sort=date&page=1`]);
    assert.match(nearest.difference, /page/);
    assert.doesNotMatch(nearest.difference, /sort/);
  });
});
