// Parity's loop in a real Chrome. Its state is tested without one, in tests/harness/test_parity_state.c.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { it } from 'node:test';
import { QUICKLY, deploy, page, record, reply } from './origin.mjs';
import { filesOf, folder, run, runJson } from './program.mjs';

const app = folder({
  '.gitignore': 'dist',
  'src/index.html': '<!doctype html><link rel="stylesheet" href="/shop/all.css"><h1>Shop</h1><p>Free delivery</p>',
  'src/all.css': 'h1 { color: teal }',
});
// The state is where a user has it: in the work tree.
process.chdir(app);
delete process.env.REPRISE_STATE;
process.env.PATH = `${dirname(process.env.REPRISE)}:${process.env.PATH}`;

const BUILD = 'rm -rf dist && cp -r src dist';
const shell = (line) => execFileSync('sh', ['-c', line], { encoding: 'utf8', stdio: 'pipe' }).trim();
const commit = (message) => shell(`git add -A && git -c user.name=A -c user.email=a@example.com -c commit.gpgsign=false commit -qm ${message} && ${BUILD}`);
const parityCheck = ({ checks }) => checks.find(({ id }) => id === 'parity');

it('finds a break, bisects to its commit, and lets a person approve it', async () => {
  shell('git init -q');
  commit('original');
  const first = await runJson(['parity', '--dist', 'dist', '--exit-code']);
  assert.deepEqual([first.frozen, first.loads, first.original.anchor.commit], [true, 0, shell('git rev-parse HEAD')]);

  writeFileSync('src/all.css', 'h1{color:teal}');
  commit('harmless');
  writeFileSync('src/all.css', 'h1{color:teal}p{display:none}');
  commit('culprit');
  writeFileSync('notes.txt', 'no part of the build');
  commit('later');
  assert.equal(parityCheck(await runJson(['verdict'])).state, 'PENDING');

  const scan = await run(['scan', '--parity', '--quick', '--no-throttle', '--settle', '200', '--allow-busy', '--exit-code']);
  assert.equal(scan.code, 1, scan.stderr);
  assert.match(scan.stdout, /NOT a keeper[^]*differs +\/ at 1280x900[^]*Free delivery/);
  assert.match((await runJson(['baseline'], 2)).error, /renders differently/);

  const { bisect } = await runJson(['recover']);
  shell(`git bisect start HEAD ${first.original.anchor.commit}`);
  assert.match(shell(bisect.replace('npm run build', BUILD)), /is the first '?bad'? commit[^]*culprit/);
  shell(`git bisect reset && ${BUILD}`);
  const { checks } = await runJson(['parity', 'history']);
  assert.deepEqual(checks.map(({ state }) => state).sort(), ['clear', 'clear', 'differs', 'differs']);
  assert.ok(existsSync(join(checks[1].snapshot, 'index/diff.png')));
  const signatures = checks.filter(({ state }) => state === 'differs').map(({ pages }) => pages[0].signature);
  assert.equal(signatures[0], signatures[1]);

  assert.equal(parityCheck(await runJson(['verdict'])).state, 'OPEN');
  await runJson(['parity', 'approve', '/shop/', '--reason', 'the offer is over']);
  const verdict = await runJson(['verdict']);
  assert.equal(parityCheck(verdict).state, 'clear');
  assert.match(verdict.notices.join(), /the offer is over/);
});

it('judges a logged-in page on its recorded data, beside one that hangs', async () => {
  const SECRET = 'Zq81mXw0Lk27VbN4tRp9';
  const script = (shown) => `const answer = await fetch('/api/orders');
    orders.textContent = answer.ok && document.cookie.includes('session=') ? (await answer.json()).slice(0, ${shown}) : 'Log in';`;
  const files = {
    'index.html': page('<script type="module" src="/app.js"></script>', '<h1>Your orders</h1><p id="orders"></p>'),
    'app.js': script(2),
    'help.html': page('<script src="/help.js"></script>', '<h1>Help</h1>'),
    'help.js': '',
  };
  const dist = folder(files);
  await runJson(['anchor', '--dist', folder(files)]);
  const login = ['--cookie', `session=${SECRET}`];
  const { archive } = await record({ ...deploy(files), '/api/orders': reply('["Tea","Marmalade"]') }, '--build', dist, ...login, ...QUICKLY);
  const refused = await run(['parity', '--dist', dist, '--mask', 'p[']);
  assert.equal(refused.code, 2);
  assert.match(refused.stderr, /new target.*reprise parity --against[^]*p\[/);
  const first = await runJson(['parity', '--dist', dist, '--archive', archive]);
  assert.deepEqual([first.frozen, first.original.anchor.masks], [true, []]);

  writeFileSync(join(dist, 'app.js'), script(1));
  writeFileSync(join(dist, 'help.js'), 'for (;;);');
  const { pages: [help, orders] } = await runJson(['parity', '--only', '/help.html,/', '--timeout', '8', '--exit-code', ...login], 1);
  assert.deepEqual([help.state, help.findings[0].kind, orders.state], ['differs', 'crash', 'differs']);
  assert.match(orders.reasons.join(), /Marmalade/);
  assert.equal(statSync('.reprise').mode & 0o77, 0);
  for (const path of filesOf('.reprise')) assert.ok(!readFileSync(path).includes(SECRET), path);
});
