// One origin deploys a slow build, chosen by a cookie, and a quick one, chosen by a query.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { bundle } from './bundlers.mjs';
import { QUICKLY, SITE, deploy, page, reply, startOrigin } from './origin.mjs';
import { folder, run, runJson, walk } from './program.mjs';

const DELAY_MS = 3000;
const SESSION = 'planted-session-value';
const PRIVATE = [SESSION, '90210777', 'ann@', 'ann%40', 'acme-corp', 'Dear Ann', 'Dear-Ann'];

const build = (delayMs) => ({
  'index.html': page('<script type="module" src="/app.js"></script>'),
  'app.js': 'import("/view.js").then(({ show }) => show());',
  'view.js': `export async function show() {
    navigator.sendBeacon('/seen?org=acme-corp&by=ann%40mail.test&s=${SESSION}');
    const { greeting } = await (await fetch('/api/users/90210777/items')).json();
    await new Promise((resolve) => setTimeout(resolve, ${delayMs}));
    document.body.innerHTML = '<h1>' + greeting + '</h1>';
  }`,
});
const builds = { slow: build(DELAY_MS), quick: build(0) };

const chosen = ({ url, headers }) => {
  if (url.includes('preview=quick') || headers.cookie?.includes('previewing=1')) return builds.quick;
  return headers.cookie?.includes('release=slow') ? builds.slow : { 'index.html': page('', 'Nothing chosen') };
};
const deployed = (name, type) => (response, request) => {
  const headers = request.url.includes('preview=quick') ? { 'set-cookie': 'previewing=1' } : {};
  reply(chosen(request)[name], { type, headers })(response, request);
};
const routes = {
  '/': deployed('index.html', 'text/html'),
  '/app.js': deployed('app.js'),
  '/view.js': deployed('view.js'),
  '/seen': reply('{}'),
  '/api/users/90210777/items': reply('{"greeting":"Dear Ann"}'),
};

const configFile = (variants) => join(folder({
  'field.json': JSON.stringify({ url: SITE, variants, gate: '/users/:id/items', redact: ['acme-\\w+'] }),
}), 'field.json');

describe('field', () => {
  let origin;
  before(async () => (origin = await startOrigin(routes)));
  after(() => origin.stop());
  const fieldArgs = (config, ...args) => ['field', '--config', config, '--allow-busy', '--settle', '200', ...origin.chromeArgs, ...args];

  it('compares two deployed variants as a replay of the two builds does, and reports nothing private', async () => {
    const config = configFile({ slow: { cookies: [{ name: 'release', value: 'slow' }] }, quick: { query: { preview: 'quick' } } });
    const out = join(folder(), 'out');
    const field = await runJson(fieldArgs(config, '--runs', '3', '--no-diagnostic', '--out', out, '--cookie', `session=${SESSION}`, '--exit-code'));
    assert.deepEqual(field.comparisons.quick.concerns, []);
    const { scriptChain, nonGetRequests } = JSON.parse(readFileSync(join(out, 'quick', 'runtime-metrics.json'), 'utf8'));
    assert.deepEqual(scriptChain.map(({ url }) => url.slice(SITE.length)), ['?preview=quick', 'app.js', 'view.js', 'api/users/:id/items']);
    assert.deepEqual(nonGetRequests, [{ method: 'POST', url: `${SITE}seen?org=:redacted&by=:email&s=:redacted` }]);
    assert.deepEqual(JSON.parse(readFileSync(join(out, 'field-report.json'), 'utf8')), field);
    for (const path of walk(out)) {
      assert.equal(statSync(path).mode & 0o77, 0, path);
      if (path.endsWith('.json')) assert.deepEqual(PRIVATE.filter((word) => readFileSync(path, 'utf8').includes(word)), []);
    }

    const archive = join(folder(), 'archive');
    const dists = { slow: folder(builds.slow), quick: folder(builds.quick) };
    await runJson(['record', '--url', `${SITE}?preview=quick`, '--build', dists.quick, '--out', archive, '--settle', '200', ...QUICKLY, ...origin.chromeArgs]);
    const replay = await runJson(['replay', '--archive', archive, '--dist', `slow=${dists.slow}`, '--dist', `quick=${dists.quick}`, '--runs', '3', '--allow-busy']);
    for (const { comparisons: { quick } } of [field, replay]) {
      assert.equal(quick.verdict, 'faster', JSON.stringify(quick));
      for (const { delta } of [quick.metrics['runtime.lcp_ms'], quick.criticalPath.afterGate]) {
        assert.ok(Math.abs(delta + DELAY_MS) < DELAY_MS / 2, `${delta} ms`);
      }
    }
    assert.deepEqual(Object.keys(replay.variants.quick).filter((key) => !(key in field.variants.quick)).sort(), ['chunkDiscovery', 'lateChunksBeforeLcp']);
    assert.deepEqual(Object.keys(replay.comparisons.quick).filter((key) => !(key in field.comparisons.quick)), []);
  });

  it('says beside the verdict that a cookie had no effect', async () => {
    const query = { preview: 'quick' };
    const config = configFile({ base: { query }, typo: { query, cookies: [{ name: 'relaese', value: 'slow' }] } });
    const { code, stdout, stderr, temp } = await run(fieldArgs(config, '--runs', '1', '--no-diagnostic'));
    assert.equal(code, 0, stderr);
    assert.match(stdout, /Verdict on typo against base: .*\n {2}but typo: it loaded the very same/);
    assert.equal(walk(temp).filter((path) => path.endsWith('/field-report.json')).length, 1);
  });
});

describe("field's diagnostic run", () => {
  const spin = 'for (const end = performance.now() + 100; performance.now() < end;);';
  const sources = {
    'src/main.js': `import { before } from './before.js';
      import { after } from './after.js';
      before();
      fetch('/api/users/90210777/items').then((response) => response.json()).then(after);`,
    'src/before.js': `export function before() { ${spin} }`,
    'src/after.js': `export function after({ greeting }) { ${spin} document.body.append(greeting); }`,
  };
  const script = `/u/90210777/acme-corp.js?s=${SESSION}`;
  let origin, dist;
  before(async () => {
    ({ dist } = await bundle('esbuild', { files: sources, hashes: false }));
    origin = await startOrigin({
      ...deploy({
        'index.html': page(`<script>/* Dear Ann */ eval('${spin}//# sourceURL=Dear-Ann')</script><style>.Dear[title="Dear Ann"] { color: red }</style>
          <script src="${script}"></script><script src='data:text/javascript,/*Dear Ann*/${spin}'></script>
          <script type="module" src="/main.js"></script>`),
        'main.js': readFileSync(join(dist, 'main.js')),
        'u/90210777/acme-corp.js': `${spin}\n//# sourceMappingURL=acme-corp.js.map?s=${SESSION}`,
      }),
      '/api/users/90210777/items': reply('{"greeting":"Dear Ann"}'),
    });
  });
  after(() => origin.stop());
  const out = join(folder(), 'out');
  const read = (variant, name) => JSON.parse(readFileSync(join(out, variant, `${name}.json`), 'utf8'));
  const args = (variants, ...more) => ['field', '--config', configFile(variants), '--runs', '1', '--allow-busy', '--settle', '200',
    '--out', out, '--cookie', `session=${SESSION}`, ...origin.chromeArgs, ...more];

  it('names the modules of a build that matches, up to the gate, and nothing private', async () => {
    const other = folder({ 'index.html': page(''), 'main.js': 'another();' });
    const { variants } = await runJson(args({ same: { build: dist }, other: { build: other } }));
    for (const name of ['same', 'other']) {
      assert.deepEqual(variants[name].diagnostic.invalidReasons, []);
      for (const file of ['runtime-metrics', 'coverage', 'profile']) assert.deepEqual(read(name, file).field, { variant: name, cut: 'gate' });
    }
    const ran = (source) => read('same', 'coverage').modules.find((row) => row.source === source).paintRatio > 0.5;
    assert.deepEqual(['src/before.js', 'src/after.js'].map(ran), [true, false]);
    assert.deepEqual(read('same', 'profile').modules.map(({ source }) => source).filter((source) => source !== 'src/main.js'), ['src/before.js']);
    assert.deepEqual(read('other', 'profile').modules, []);
    const kindOf = (script) => read('other', 'profile').unattributed.find((row) => row.script === script)?.kind;
    assert.deepEqual([`${SITE}u/:id/:redacted.js`, '(eval)'].map(kindOf), ['no-map', 'inline']);

    const [same, different] = ['same', 'other'].map((name) => read(name, 'coverage').chunks.find(({ file }) => file.endsWith('main.js')));
    assert.deepEqual([same.match, different.match, different.paintBytes], ['sha256', 'different-build', same.paintBytes]);
    assert.deepEqual([variants.same, variants.other].map(({ diagnostic }) => diagnostic.buildMatch.matchedBytes), [same.totalBytes, 0]);
    for (const path of walk(out)) {
      assert.equal(statSync(path).mode & 0o77, 0, path);
      if (statSync(path).isFile()) assert.deepEqual(PRIVATE.filter((word) => readFileSync(path, 'utf8').includes(word)), [], path);
    }
  });

  it('is invalid if it never gets to its cut, which changes nothing else', async () => {
    const { code, stdout, stderr } = await run(args({ same: { build: join(dist, 'gone') } }, '--gate', '/api/users/:id/90210777', '--exit-code'));
    assert.equal(code, 0, stderr);
    assert.match(stdout, /its build was not used[^]*coverage is invalid[^]*profile is invalid: the load never got to the gate/);
    assert.deepEqual([read('.', 'field-report').valid, read('same', 'coverage').valid, read('same', 'profile').modules], [true, false, undefined]);
    assert.doesNotMatch(stdout + JSON.stringify(read('.', 'field-report')), /90210777/);
  });

  it('leaves no earlier files when it is left out', async () => {
    const { variants } = await runJson(args({ same: {} }, '--no-diagnostic'));
    assert.deepEqual([variants.same.diagnostic, existsSync(join(out, 'same', 'profile.json'))], [null, false]);
    assert.match((await runJson(['field', '--url', SITE, '--cut', 'gate'], 2)).error, /needs a gate/);
  });
});
