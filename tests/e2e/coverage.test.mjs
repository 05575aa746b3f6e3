import assert from 'node:assert/strict';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { BUNDLERS, bundle } from './bundlers.mjs';
import { QUICKLY, deploy, record, reply } from './origin.mjs';
import { filesOf, folder, run, runJson } from './program.mjs';
import { shared } from './scene.mjs';

const FAST = ['--no-throttle', '--cpu', '1', '--settle', '400'];
const coverage = (dist, ...args) => runJson(['coverage', '--dist', dist, ...FAST, ...args]);
const find = (rows, key, name) => rows.find((row) => row[key] === name) ?? assert.fail(`no ${name} in ${rows.map((row) => row[key])}`);
const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);
const notClear = ({ checks }) => checks.filter(({ state }) => state !== 'clear').map(({ id, state }) => `${id} ${state}`);

/** A file with a line for each of `sources`, and its map. */
function mapped(name, sources) {
  const link = `# sourceMappingURL=${name}.map`;
  const mappings = Object.keys(sources).map((_, i) => (i ? 'ACAA' : 'AAAA')).join(';');
  return {
    [name]: `${Object.values(sources).join('\n')}\n${name.endsWith('.css') ? `/*${link} */` : `//${link}`}`,
    [`${name}.map`]: JSON.stringify({ version: 3, sources: Object.keys(sources), names: [], mappings }),
  };
}

const weight = (bytes) => `globalThis.text = '${'é😀'.repeat(bytes / 6)}';`;
const works = (...names) => Object.fromEntries(names.map((name) => [`src/${name}.js`, `function ${name}() { ${weight(3600)} }`]));

function assertWhole({ chunks, modules }, dist) {
  for (const chunk of chunks.filter(({ inline }) => !inline)) {
    assert.equal(sum(modules.filter((row) => row.chunk === chunk.file), 'totalBytes'), statSync(join(dist, chunk.file)).size);
  }
  for (const row of modules) assert.ok(row.paintBytes <= row.settleBytes && row.settleBytes <= row.totalBytes, row.source);
}

/** The first of the result's moments by which a module had run. */
function when({ modules }, name) {
  const row = find(modules, 'source', `src/${name}.js`);
  return ['paint', 'lcp', 'settle'].find((moment) => row[`${moment}Bytes`] > row.totalBytes / 2) ?? 'never';
}

describe('coverage of a page that works on both sides of each paint', () => {
  const dist = folder({
    'index.html': '<script src="/leave.js"></script>',
    'leave.js': 'location.replace("/app.html");',
    'app.html': `<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="/app.css"><link rel="stylesheet" href="/print.css" media="print">
<style>.nothing { top: 0 }</style><link rel="modulepreload" href="/idle.js"><body><script>function inline() { ${weight(600)} } debugger;</script>
<script src="/twice.js?1"></script><script src="/twice.js?2"></script><script src="/data.js"></script><script src="/broken.js"></script><script src="/app.js#top"></script>`,
    ...mapped('app.js', {
      ...works('atOnce', 'inFrame', 'onResize', 'byMessage', 'byTimer', 'byTask', 'nextFrame', 'withLargest', 'afterLargest', 'never'),
      'src/main.js': `atOnce(); const frame = () => new Promise(requestAnimationFrame); onload = async () => { ${[
        'await frame(); inFrame(); document.body.innerHTML = "<p class=small>shell</p>"',
        'new ResizeObserver(() => new ResizeObserver(onResize).observe(document.querySelector("p"))).observe(document.body)',
        'onmessage = byMessage; postMessage(0); setTimeout(byTimer); scheduler.postTask(byTask, { priority: "user-blocking" })',
        'await frame(); nextFrame(); await frame(); await frame()',
        'withLargest(); document.body.insertAdjacentHTML("beforeend", "<h1>The app has rendered, and is large</h1>")',
        'setTimeout(() => { afterLargest(); import("/late.js"); new Worker("/worker.js"); document.body.append(Object.assign(document.createElement("iframe"), { src: "/frame.html" })) })',
      ].join('; ')};`,
      'src/resumed.js': `globalThis.keep = () => { ${weight(3600)} } };`,
    }),
    ...mapped('twice.js', {
      'src/first.js': `if (!globalThis.once) { globalThis.once = true; ${weight(600)} }`,
      'src/second.js': `else { ${weight(600)} }`,
    }),
    ...mapped('data.js', {
      'src/table.js': weight(60_000),
      ...Object.fromEntries(['de', 'en', 'fr'].map((name) => [`src/locales/${name}.js`, weight(12_000)])),
    }),
    'broken.js': '\uFEFFglobalThis.broken = true;\r\n//# sourceMappingURL=broken.js.map',
    'broken.js.map': '{"version":3,"sources":[1]}',
    'idle.js': `export const idle = () => { ${weight(120_000)} };`,
    'late.js': 'globalThis.late = true;',
    'worker.js': 'globalThis.works = true;',
    'frame.html': '<script src="/framed.js"></script>',
    'framed.js': 'globalThis.framed = true;',
    ...mapped('app.css', {
      'src/used.css': '.small::after { content: "é😀" } h1 { color: navy }',
      'src/unused.css': '.absent { color: red }',
      'src/waiting.css': '@media print { h1 { color: black } } h1:hover { color: red } @keyframes spin { to { top: 0 } }',
    }),
    'print.css': 'h1 { margin: 0 }',
  });
  const result = shared(() => coverage(dist));

  it('cuts at the end of the frame that painted', async () => {
    const expected = {
      atOnce: 'paint', inFrame: 'paint', onResize: 'paint', byMessage: 'lcp', byTimer: 'lcp', byTask: 'lcp', nextFrame: 'lcp',
      withLargest: 'lcp', afterLargest: 'settle', never: 'never', resumed: 'never', first: 'paint', second: 'paint',
    };
    const found = await result();
    assert.deepEqual(Object.fromEntries(Object.keys(expected).map((name) => [name, when(found, name)])), expected);
    assert.deepEqual(found.warnings, []);
  });

  it('advises against nothing that the LCP needs', async () => {
    const { cut, leadCut, candidates } = await result();
    assert.deepEqual([cut, leadCut], ['fcp', 'lcp']);
    assert.deepEqual(candidates.map(({ source }) => source).sort(), ['src/afterLargest.js', 'src/never.js', 'src/resumed.js']);
  });

  it('has each chunk of the last document, whole, and says what it leaves out', async () => {
    const found = await result();
    assertWhole(found, dist);
    assert.deepEqual(Object.fromEntries(found.chunks.map(({ file, timing }) => [file, timing])), {
      'app.js': 'ran-before', 'twice.js': 'ran-before', 'data.js': 'ran-before', 'broken.js': 'ran-before', '(inline script 1)': 'ran-before',
      'idle.js': 'fetched-before', 'late.js': 'deferred',
    });
    assert.equal(find(found.modules, 'source', 'idle.js').settleBytes, 0);
    assert.match(find(found.modules, 'source', 'broken.js').reason, /map/);
    assert.match(found.notCovered.join(), /1 document.*1 frame.*1 worker/);
  });

  it('opens the leads that are large enough', async () => {
    const found = await result();
    assert.deepEqual(notClear(found), ['large-at-paint OPEN', 'sibling-variants OPEN', 'prepaint-transfer OPEN']);
    assert.deepEqual(found.largeAtPaint.map(({ source }) => source), ['src/table.js']);
    assert.deepEqual(found.siblingGroups.map(({ group, variants }) => [group, variants.length]), [['src/locales/', 3]]);
  });

  it('calls only those rules unused that could have matched', async () => {
    const { sheets, sources } = (await result()).css;
    const parts = ({ usedBytes, unusedBytes, conditionalBytes }) => [usedBytes, unusedBytes, conditionalBytes];
    assert.deepEqual(parts(find(sources, 'source', 'src/used.css')), [53, 0, 0]);
    assert.deepEqual(parts(find(sources, 'source', 'src/unused.css')), [0, 22, 0]);
    assert.deepEqual(parts(find(sources, 'source', 'src/waiting.css')), [0, 0, 42]);
    assert.deepEqual(parts(find(sheets, 'file', 'print.css')), [0, 0, 16]);
    assert.deepEqual(parts(find(sheets, 'file', '(inline style 1)')), [0, 19, 0]);
  });

  it('keeps the result in the state of the target', async () => {
    const { modules } = await result();
    const saved = filesOf(process.env.REPRISE_STATE).find((path) => path.endsWith('coverage.json'));
    assert.deepEqual(JSON.parse(readFileSync(saved)).modules, modules);
  });
});

describe('coverage of ordinary builds', () => {
  for (const bundler of BUNDLERS) {
    it(`finds the cold package of ${bundler}'s, under a base path and with queries`, async () => {
      const { dist } = await bundle(bundler, { base: '/shop/', query: true });
      const found = await coverage(dist, '--cut', 'fcp');
      assertWhole(found, dist);
      assert.equal(found.packages[0].package, 'charts');
      assert.equal(found.coldAtPaint[0].source, 'node_modules/charts/index.js');
      assert.ok(notClear(found).includes('cold-bytes OPEN'));
      assert.ok(found.css.usedBytes > 0 && found.css.unusedBytes > 0);
    });
  }

  it('clears one that is well split', async () => {
    const main = `import { show } from './view.js';
show();
requestAnimationFrame(() => setTimeout(() => import('./extras.js').then(({ draw }) => draw())));`;
    const found = await coverage((await bundle('esbuild', { files: { 'src/main.js': main } })).dist);
    assert.deepEqual(notClear(found), []);
    assert.equal(find(found.modules, 'package', 'charts').timing, 'deferred');
  });
});

describe('coverage of a server-rendered page, with chunks that no map explains', () => {
  const printed = shared(async () => {
    const state = folder();
    const dist = folder({
      'index.html': `<!doctype html><meta charset="utf-8"><link rel="modulepreload" href="/app.js"><h1>Rendered</h1>
<script>new PerformanceObserver(() => import('/app.js')).observe({ type: 'largest-contentful-paint' });</script>
<script src="/bare.js"></script><script src="/stale.js"></script>`,
      ...mapped('app.js', { ...works('hydrate', 'never'), 'src/main.js': 'hydrate();' }),
      'bare.js': `function bare() { ${weight(6000)} }\n`,
      ...mapped('stale.js', works('one', 'two', 'three')),
      'stale.js': `function stale() { ${weight(36_000)} }\n`,
    });
    const { stdout } = await run(['coverage', '--dist', dist, ...FAST], { REPRISE_STATE: state });
    return { stdout, found: JSON.parse(readFileSync(filesOf(state).find((path) => path.endsWith('coverage.json')))) };
  });

  it('spares what it runs after its paint', async () => {
    const { found } = await printed();
    assert.equal(when(found, 'hydrate'), 'settle');
    assert.deepEqual(found.candidates.map(({ source }) => source), ['src/never.js']);
  });

  it('does not clear it, and gives the cure for the largest', async () => {
    const { stdout } = await printed();
    assert.match(stdout, /bare\.js: it has no source map/);
    assert.match(stdout, /UNKNOWN +cold-bytes: no source map explains 42\.\d kB.*\n.*stale\.js.*of another build/);
  });
});

describe('coverage on an archive', () => {
  it('cuts where the gate request is sent, and keeps third parties apart', async () => {
    const files = {
      'index.html': '<!doctype html><meta charset="utf-8"><script src="https://cdn.other.test/tag.js?id=1"></script><body><script src="/app.js"></script>',
      ...mapped('app.js', {
        ...works('beforeCall', 'afterCall'),
        'src/main.js': 'beforeCall(); fetch("/api/items").then((answer) => answer.text()).then((text) => { document.body.textContent = text; }); afterCall();',
      }),
    };
    const dist = folder(files);
    const routes = {
      ...deploy(files), '/api/items': reply('Items', { type: 'text/plain' }),
      '/tag.js': reply('function tag() { return 1; }', { type: 'text/javascript' }),
    };
    const { archive } = await record(routes, '--build', dist, '--gate', '/api/items', ...QUICKLY);
    const found = await coverage(dist, '--archive', archive, '--cut', 'gate');
    assert.deepEqual([when(found, 'beforeCall'), when(found, 'afterCall')], ['paint', 'lcp']);
    assert.deepEqual(found.chunks.map(({ file }) => file), ['app.js']);
    assert.deepEqual(found.thirdParty.map(({ file, totalBytes }) => [file, totalBytes]), [['https://cdn.other.test/tag.js', 28]]);
  });

  it('refuses a gate without one, and a build without a page', async () => {
    assert.match((await runJson(['coverage', '--dist', folder({ 'index.html': 'Hi' }), '--cut', 'gate'], 2)).error, /needs a gate/);
    assert.match((await runJson(['coverage', '--dist', folder({ 'app.js': '' })], 2)).error, /no HTML file/);
  });
});
