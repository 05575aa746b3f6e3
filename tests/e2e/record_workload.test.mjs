// record --workload, and the same workload on the archive once the site is gone.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { it } from 'node:test';
import { WebSocketServer } from 'ws';
import { QUICKLY, SITE, crossOrigin, deploy, page, reply, startOrigin, unpack } from './origin.mjs';
import { folder, runJson } from './program.mjs';

const PASSWORD = 'tr0ub &"Z';
const FIND_MS = 200;

// The socket is short-lived, as each load would listen to an open one for seconds.
const files = {
  'index.html': page('<script type="module" src="/app.js"></script>',
    '<h1>Shop</h1><input id="word" type="password"><button>Go</button><p id="out"></p>'),
  'app.js': `const ask = async (...call) => (await fetch(...call)).text();
    const say = (text) => out.append(text + ';');
    say(await ask('/cart'));
    document.querySelector('button').onclick = async () => {
      say((await import('/lazy.js')).default);
      say((await ask('/enter?w=' + encodeURIComponent(word.value), { method: 'POST', body: JSON.stringify({ w: word.value }) })).slice(0, 5));
      say(await ask('/cart', { headers: { 'x-after': '1' } }));
      say(await ask('https://api.site.test/find?q=cat&t=' + Math.random()));
      const socket = new WebSocket('wss://h1.site.test/live');
      socket.onmessage = ({ data }) => data === 'welcome' ? socket.send('news') : (say(data), socket.close());
    };`,
  'lazy.js': 'export default "lazy";',
};

const workload = (...steps) => join(folder({ 'w.json': JSON.stringify({ phases: [{ name: 'enter', steps }] }) }), 'w.json');
const good = workload(
  { type: PASSWORD, into: '#word' },
  { click: 'button' },
  { assert: '#out', text: 'empty;lazy;hello;full;cats;some news;', timeout: 20000 },
);

it('records what the interactions ask for, and replays it', async () => {
  const sockets = new WebSocketServer({ noServer: true });
  const origin = await startOrigin({
    ...deploy(files),
    '/cart': (response, request) => reply(request.headers['x-after'] ? 'full' : 'empty')(response, request),
    '/enter': (response, request) => reply(`hello ${request.body}`)(response, request),
    '/find': crossOrigin(reply('cats', { serverMs: FIND_MS })),
    '/live': (...upgrade) => sockets.handleUpgrade(...upgrade, (socket) => {
      socket.on('error', () => {}).on('message', (topic) => socket.send(`some ${topic}`)).send('welcome');
    }),
  });
  const [archive, dist] = [join(folder(), 'archive'), folder(files)];
  const record = ['record', '--url', SITE, '--build', dist, '--out', archive, '--settle', '200', ...origin.chromeArgs, ...QUICKLY];
  try {
    const result = await runJson([...record, '--workload', good]);
    assert.deepEqual([result.gaps, result.appended.length], [[], 4]);
    assert.equal(origin.requests.filter(({ path }) => path === '/enter').length, 2);

    const before = unpack(archive);
    assert.doesNotMatch(before, /tr0ub/);
    const missing = workload({ click: '#none', timeout: 0 });
    assert.match((await runJson([...record, '--workload', missing], 2)).error, /rejected: .*w\.json: phase "enter", step 1/);
    assert.equal(unpack(archive), before);
  } finally {
    await origin.stop();
  }

  const { entries } = await runJson(['inspect', '--archive', archive, '--entries']);
  const entry = (part) => entries.find(({ url }) => url.includes(part));
  assert.equal(entry('/lazy.js').buildPath, 'lazy.js');
  assert.ok(entry('/find').serverMs > FIND_MS / 2, `${entry('/find').serverMs} ms`);

  const { variants: { played } } = await runJson(['interact', '--archive', archive, '--dist', `played=${dist}`, '--workload', good, '--runs', '1', '--allow-busy']);
  assert.ok(!played.rejected, JSON.stringify(played.rejected));
  assert.deepEqual(played.phases.map(({ name }) => name), ['enter']);
});
