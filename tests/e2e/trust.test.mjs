// A replay of an archive that was written by hand, whose page tries each way out that a browser has. All that it aims
// at is this test's own.
import assert from 'node:assert/strict';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { chmodSync, readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { page } from './origin.mjs';
import { folder, run, walk } from './program.mjs';
import { replayArgs, sawIn, script } from './scene.mjs';

const SITE = 'https://site.test';
// Were it pasted into a script or a selector, it would run or throw.
const TEXT = '\'"`);window.injected=1;//</script>${window.injected=1}\\\u2028';

async function tryWaysOut({ ask, add, sleep }, { tcp, udp, file }) {
  const peer = new RTCPeerConnection({ iceServers: [{ urls: [`stun:${udp}`, `turn:${udp}`, `turn:${tcp}?transport=tcp`], username: 'a', credential: 'b' }] });
  peer.createDataChannel('');
  await peer.setLocalDescription();
  const transport = new WebTransport(`https://${udp}/`);
  transport.ready.catch(() => {});
  transport.closed.catch(() => {});
  new WebSocket(`ws://${tcp}/`);
  add('link', { rel: 'preconnect', href: `http://${tcp}` });
  add('iframe', { src: '/download' });
  add('iframe', { src: 'mailto:someone@site.test' });
  const answers = await Promise.all([`http://${tcp}/`, `https://${tcp}/`, file, '/to-file', '/to-chrome'].map((url) => ask(url)));
  await sleep(1000);
  return { read: answers.filter((answer) => answer !== 'failed' && answer !== 404), injected: 'injected' in window };
}

function handWritten(file) {
  const entries = [
    { url: `${SITE}/`, type: 'Document', isPage: true, status: 200, headers: [['content-type', 'text/html']] },
    { url: `${SITE}/to-file`, status: 302, headers: [['location', file]] },
    { url: `${SITE}/to-chrome`, status: 302, headers: [['location', 'chrome://version/']] },
    { url: `${SITE}/download`, type: 'Document', status: 200, headers: [['content-disposition', 'attachment; filename=saved.txt']] },
  ];
  return folder({
    'archive.json': JSON.stringify({
      schemaVersion: 1, recordedAtSeconds: 1, salt: '00', url: `${SITE}/`, entries,
      load: { ignoreLcp: `[title="${TEXT.replace(/["\\]/g, '\\$&')}"]`, block: [TEXT] },
      page: { timeZone: TEXT, languages: TEXT },
      cookies: [{ name: 'a', placeholder: TEXT, domain: 'site.test' }],
      localStorage: [{ origin: SITE, key: TEXT, placeholder: TEXT }],
    }),
    'timing.json': JSON.stringify({ schemaVersion: 1, runs: [] }),
  });
}

test("a replayed page reaches no socket, file or program, and an archive's text stays text", async (t) => {
  const heard = [];
  const tcp = createServer((socket) => heard.push('tcp') && socket.destroy()).listen(0, '127.0.0.1');
  const udp = createSocket('udp4', () => heard.push('udp')).bind(0, '127.0.0.1');
  t.after(() => tcp.close() && udp.close());
  await Promise.all([once(tcp, 'listening'), once(udp, 'listening')]);

  const home = folder({ 'private.txt': 'private' });
  const openers = folder(Object.fromEntries(['xdg-email', 'xdg-open'].map((name) => [name, `#!/bin/sh\n: > '${home}/opened'\n`])));
  for (const name of readdirSync(openers)) chmodSync(join(openers, name), 0o700);

  const targets = { tcp: `127.0.0.1:${tcp.address().port}`, udp: `127.0.0.1:${udp.address().port}`, file: `file://${home}/private.txt` };
  const dist = { 'index.html': page('<script type="module" src="/app.js"></script>'), 'app.js': script(`(tools) => (${tryWaysOut})(tools, ${JSON.stringify(targets)})`) };
  const { code, stdout, stderr } = await run(replayArgs(handWritten(targets.file), { dist }, '--json'), { HOME: home, PATH: `${openers}:${process.env.PATH}` });
  assert.equal(code, 0, stderr + stdout);
  assert.deepEqual({
    ...sawIn(JSON.parse(stdout).variants.dist),
    heard: [...new Set(heard)],
    written: walk(home).map((path) => basename(path)).filter((name) => /^(opened|saved)/.test(name)),
  }, { read: [], injected: false, heard: [], written: [] });
});
