// The reports of `view`, `trace` and `interact`, in one Chromium.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { shell } from './listening.mjs';
import { folder, runJson } from './program.mjs';

const CHROME = process.env.CHROME_PATH || (await shell('command -v chromium || command -v chromium-browser || command -v google-chrome')).trim();
const MARKUP = '</script><img src=x onerror=alert(1)><b id=made>';
const ROW_PX = 19;
const DEEP = 5000;

/** A .cpuprofile of [stack, ms] in time order. A name in brackets, or with a capital, has no script. */
function profileOf(stretches) {
  const frameOf = (name) => ({ functionName: name, ...(/^[(A-Z]/.test(name) ? { scriptId: '0', url: '', lineNumber: -1 } : { scriptId: '1', url: 'app.js', lineNumber: name.length }), columnNumber: 0 });
  const nodes = [{ id: 1, callFrame: frameOf('(root)'), children: [] }];
  const descend = (node, name) => nodes[node.children.find((id) => nodes[id - 1].callFrame.functionName === name) - 1] ??
    nodes[nodes.push({ id: node.children[node.children.push(nodes.length + 1) - 1], callFrame: frameOf(name), children: [] }) - 1];
  const samples = stretches.flatMap(([stack, ms]) => Array(ms).fill(stack.reduce(descend, nodes[0]).id));
  return JSON.stringify({ nodes, startTime: 0, endTime: samples.length * 1000, samples, timeDeltas: samples.map((_, index) => (index ? 1000 : 0)) });
}

const STRETCHES = [
  [['main', 'light'], 100],
  [['main', 'heavy'], 200],
  [['(idle)'], 200],
  [['main', MARKUP], 150],
  [['main', 'heavy', 'Native'], 300],
  [['main', ...Array(DEEP).fill('recurse')], 50],
];

const traceOf = (layoutMs) => JSON.stringify({ traceEvents: [
  { ph: 'M', name: 'thread_name', pid: 1, tid: 1, args: { name: 'CrRendererMain' } },
  { ph: 'X', cat: 'devtools.timeline', name: 'Layout', pid: 1, tid: 1, ts: 1000, dur: layoutMs * 1000 },
] });

function interaction() {
  const played = (median) => ({ dist: MARKUP, rejected: null, errors: [], unrecorded: [], phases: [{ name: MARKUP, figures: { inp: { median, max: median } }, inpTarget: MARKUP, measures: [] }] });
  const judged = (verdict, phases, concerns = []) => ({ verdict, base: 'old', summary: MARKUP, morePairs: 4, concerns, phases });
  return {
    kind: 'interact', valid: true, invalidReasons: [], warnings: [], url: MARKUP, renderer: 'SwiftShader', runs: 5, viewport: { width: 800, height: 600 },
    workload: { name: MARKUP, phases: [MARKUP] }, figures: [{ id: 'inp', label: 'INP', unit: ' ms', decimals: 0 }], meanings: { inp: 'the slowest answer' },
    variants: { old: played(40), slow: played(240), noisy: played(50), stuck: { ...played(0), rejected: 'the jump did not land', phases: [] } },
    comparisons: {
      stuck: judged('rejected', [], [{ kind: 'page-error', message: 'it threw' }]),
      slow: judged('slower', [{ name: MARKUP, verdict: 'slower', figures: { inp: { delta: 200, low: 190, high: 210, threshold: 16, verdict: 'slower' } }, measures: [] }]),
      noisy: judged('inconclusive', []),
    },
  };
}

test('a box reaches as far as its node stays on the stack', async () => {
  const source = readFileSync(new URL('../../harness/html/page/stacks.js', import.meta.url));
  const { stacksOf, spansByTime } = await import(`data:text/javascript;base64,${source.toString('base64')}`);
  let seed = 1;
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const parent = Array.from({ length: 40 }, (_, node) => node && Math.max(node - 1 - below(3), 0));
  const pathOf = (node) => (node ? [...pathOf(parent[node]), node] : [0]);
  const node = Array.from({ length: 30 }, () => Array(1 + below(400)).fill(below(40))).flat();
  const paths = node.map(pathOf);
  const spans = spansByTime(stacksOf({ frames: [{}], nodes: { parent, frame: parent.map(() => 0) }, selfUs: parent.map(() => below(9)), samples: { node, atUs: [...node.keys()] }, endUs: node.length }));
  for (let round = 0; round < 500; round++) {
    const [sample, depth] = [below(node.length), below(20)];
    const held = paths[sample][depth];
    let [from, to] = [sample, sample];
    while (held !== undefined && paths[from - 1]?.[depth] === held) from--;
    while (held !== undefined && paths[to]?.[depth] === held) to++;
    assert.deepEqual(spans.spanAt(sample, depth), held === undefined ? null : { node: held, depth, from, to, first: from, last: to - 1 });
  }
});

test('the reports of what follows the load', async (t) => {
  const files = folder({ 'a.cpuprofile': profileOf(STRETCHES), 'b.cpuprofile': profileOf([[['main', 'heavy'], 30]]), 'idle.cpuprofile': profileOf([[['(idle)'], 9]]), 'a.json': traceOf(100), 'b.json': traceOf(400) });
  const [a, b, before, after, view, other] = ['a.cpuprofile', 'b.cpuprofile', 'a.json', 'b.json', 'view.html', 'other.html'].map((name) => join(files, name));
  const { topCalls } = await runJson(['view', a, '--compare', b, '--report', view]);
  const browser = await chromium.launch({ executablePath: CHROME });
  t.after(() => browser.close());
  const tab = await browser.newPage();
  const errors = [];
  tab.on('pageerror', (error) => errors.push(error.message));
  tab.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  tab.on('request', (request) => /^(file|data):/.test(request.url()) || errors.push(request.url()));
  await tab.goto(pathToFileURL(view).href);

  const part = (title) => tab.locator(`xpath=//section[h2='${title}']`);
  const [graph, chart] = [part('Flame graph'), part('Flame chart')];
  const rows = (within) => within.locator('tbody tr').evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => (cell.querySelector('bdi') ?? cell.firstChild)?.textContent.replaceAll('\u00a0', ' '))));
  const chosen = (flame) => flame.locator('.chosen').textContent();
  /** Points at a share of the width in a row. Returns the name that the tip shows. */
  async function point(flame, share, depth) {
    const { x, y, width } = await flame.locator('.blaze canvas').evaluate((canvas) => (canvas.scrollIntoView({ block: 'center' }), canvas.getBoundingClientRect()));
    await tab.mouse.move(x + share * width, y + (depth + 0.5) * ROW_PX);
    return flame.locator('.tip').evaluate((tip) => (tip.hidden ? null : tip.firstChild.textContent));
  }
  const colourAt = (flame, share, depth) => flame.locator('.blaze canvas').evaluate(async (canvas, [x, y]) => {
    await new Promise(requestAnimationFrame);
    return [...canvas.getContext('2d').getImageData(x * canvas.width, y, 1, 1).data];
  }, [share, depth * ROW_PX + 16]);

  await t.test('the graph is by weight and the chart by time, in the same colours', async () => {
    for (const [share, name] of [[0.6, 'heavy'], [0.65, MARKUP], [0.85, 'light']]) assert.equal(await point(graph, share, 2), name);
    for (const [share, name] of [[0.05, 'light'], [0.2, 'heavy'], [0.4, null], [0.6, MARKUP], [0.9, 'heavy']]) assert.equal(await point(chart, share, 2), name);
    assert.match(await chart.locator('.tip').textContent(), /300\.0\sms, starting at 650\.0\sms.*500\.0\sms \(62\.5%\) total, 200\.0\sms.*500\.0\sms with its native calls.*app\.js:6/);
    assert.deepEqual(await colourAt(graph, 0.6, 2), await colourAt(chart, 0.9, 2));
    assert.equal((await colourAt(chart, 0.4, 2))[3], 0);
  });

  await t.test('a click zooms, and the keys go on from there', async () => {
    await point(graph, 0.85, 2);
    await tab.mouse.down();
    await tab.mouse.up();
    assert.equal(await graph.locator('.crumbs').textContent(), 'Alllight');
    assert.equal(await point(graph, 0.02, 2), 'light');
    for (const key of ['Escape', 'ArrowDown', 'ArrowDown', 'ArrowRight']) await tab.keyboard.press(key);
    assert.ok((await chosen(graph)).startsWith(MARKUP));
    assert.equal(await point(graph, 0.02, 2), 'heavy');
    await chart.locator('.blaze').press('+');
    assert.match(await chart.locator('.window').textContent(), /^250 to 750\sms/);
    await tab.keyboard.press('Shift+ArrowRight');
    assert.equal(await point(chart, 0.3, 2), MARKUP);
    await chart.getByText('Reset').click();
    await point(chart, 0.8, 2);
    await tab.keyboard.down('Control');
    await tab.mouse.wheel(0, -100);
    await tab.keyboard.up('Control');
    await chart.getByText(/^(399|400) to (899|900)\sms$/).waitFor();
  });

  await t.test('a search marks its matches, and counts recursion once', async () => {
    await graph.locator('input').fill('RECURSE');
    assert.match(await graph.locator('[role=status]').textContent(), /^50\.0\sms \(6\.3%\) in 1 stack/);
    assert.deepEqual([(await colourAt(graph, 0.97, 9))[3], (await colourAt(graph, 0.5, 2))[3] < 100], [255, true]);
    await tab.keyboard.press('Enter');
    await graph.locator('.blaze').evaluate((pane) => new Promise((resolve) => {
      pane.addEventListener('scroll', () => requestAnimationFrame(resolve));
      pane.scrollTop = pane.scrollHeight;
    }));
    assert.equal(await point(graph, 0.1, 20), 'recurse');
  });

  await t.test('the tables agree with the JSON', async () => {
    const calls = part('Calls');
    const ms = (value) => `${value.toFixed(1)} ms`;
    assert.deepEqual(await rows(calls), topCalls.map(({ name, selfMs, totalMs }) => [name, ms(selfMs), ms(totalMs)]));
    await calls.locator('thead button').last().press('Enter');
    assert.equal((await rows(calls))[0][0], 'main');
    await calls.locator('input').nth(1).press('Space');
    assert.deepEqual((await rows(calls)).slice(0, 3), [['heavy', '500.0 ms'], ['main', '500.0 ms'], [MARKUP, '150.0 ms']]);
    await calls.locator('input').nth(2).press('Space');
    assert.deepEqual((await rows(calls)).map(([name]) => name), ['main', 'heavy', 'Native', MARKUP, 'light', 'recurse']);
    await calls.locator('tbody button').first().press('Enter');
    assert.equal((await rows(calls)).length, 1);
    assert.deepEqual((await rows(part('Comparison')))[0], ['heavy', '500.0 ms', '30.0 ms', '−470.0 ms']);
    assert.equal(await tab.locator('#made, img').count(), 0);
  });

  await t.test('no filter changes the heaviest call, and a profile without calls says so', async () => {
    await runJson(['view', a, '--min', '90', '--report', other]);
    await tab.goto(pathToFileURL(other).href);
    assert.match(await tab.title(), /^heavy has 500\.0\sms of self time/);
    await runJson(['view', join(files, 'idle.cpuprofile'), '--report', other]);
    await tab.reload();
    assert.equal(await tab.locator('.summary').textContent(), 'CallsNo call was sampled.');
    assert.equal(await tab.locator('canvas').count(), 0);
    await runJson(['view', b, '--compare', join(files, 'idle.cpuprofile'), '--report', other]);
    await tab.reload();
    assert.match(await tab.locator('.summary').textContent(), /After: No call was sampled/);
  });

  await t.test('two traces differ in layout', async () => {
    await runJson(['trace', before, after, '--report', other]);
    await tab.goto(pathToFileURL(other).href);
    assert.match(await tab.locator('.activity:has(.tag.bad)').textContent(), /^Layout\+300\.0\sms100\.0\sms400\.0\sms$/);
  });

  await t.test('a rejection comes before any verdict, and has no table', async () => {
    writeFileSync(other, readFileSync(view, 'utf8').replace(/(?<=id="result">).*(?=<\/script>)/, () => JSON.stringify(interaction()).replaceAll('<', '\\u003c')));
    await tab.goto(pathToFileURL(other).href);
    const [first, second, third] = await tab.locator('.card').allTextContents();
    assert.match(first, /^Rejectedstuck.*the jump did not landConcernit threw$/);
    assert.match(second, /slow is slower than old/);
    assert.match(third, /No verdict on noisy against old: it would take about 4 more pairs/);
    assert.deepEqual(await tab.locator('.choice label').allTextContents(), ['slow', 'noisy']);
    assert.deepEqual((await rows(tab.locator('.phase')))[0].slice(0, 5), ['INP', '40 ms', '240 ms', 'slower', '+190 to +210 ms']);
    assert.match(await tab.locator('.phase tbody tr').textContent(), /slower\+200\sms.*±16\sms/);
    assert.equal(await tab.locator('#made, img').count(), 0);
  });

  assert.deepEqual(errors, []);
});
