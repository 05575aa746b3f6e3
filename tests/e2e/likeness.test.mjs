// `replay --parity`, and its report in Chromium. The page needs a login and an API, and the origin is gone by then.
import assert from 'node:assert/strict';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { shell } from './listening.mjs';
import { QUICKLY, SITE, deploy, page, reply, startOrigin } from './origin.mjs';
import { filesOf, folder, run, runJson } from './program.mjs';
import { replayArgs } from './scene.mjs';

const CHROME = process.env.CHROME_PATH || (await shell('command -v chromium || command -v chromium-browser || command -v google-chrome')).trim();
const SECRET = 'Zq81mXw0Lk27VbN4tRp9';
const MARKUP = '</script><img src=x><b id=made>';
const BADGE = { x: 100, y: 1500 };

/** The page has a badge below the fold, in `colour`. */
const build = (colour, more = '') => ({
  'index.html': page('<script type="module" src="/app.js"></script>', `<h1>The shop of many things</h1><p id="items"></p>
    <div id="badge" style="position:absolute;left:${BADGE.x}px;top:${BADGE.y}px;width:40px;height:40px"></div>`),
  'app.js': `items.textContent = await (await fetch('/api/items')).json(); badge.style.background = '${colour}'; ${more}`,
});
const base = build('#00f');

const origin = await startOrigin({ ...deploy(base), '/api/items': reply('"Tea"') });
const archive = join(folder(), 'archive');
await runJson(['record', '--url', SITE, '--build', folder(base), '--out', archive, '--cookie', `session=${SECRET}`, ...QUICKLY, ...origin.chromeArgs])
  .finally(origin.stop);

test('what cannot be compared is refused before a browser starts', async () => {
  const two = { base, other: base };
  for (const [args, message, env] of [
    [replayArgs(archive, { base }, '--parity'), /--parity compares builds/],
    [replayArgs(archive, two, '--mask', 'p'), /add --parity/],
    [replayArgs(archive, two, '--parity', '--shard', '1/2', '--runs', '4'), /cannot be shared out/],
    [replayArgs(archive, two, '--parity', '--viewport', 'huge'), /--viewport/],
    [replayArgs(archive, two, '--parity', '--pages', '/,/crat'), /neither base nor the recording has the page \/crat/],
    [replayArgs(archive, two, '--parity'), /cannot write the evidence/, { REPRISE_STATE: join(folder({ file: '' }), 'file') }],
  ]) {
    const { code, stderr } = await run([...args, '--chrome', '/bin/false'], env);
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
});

test('a build whose page differs', async (t) => {
  const file = join(folder(), 'report.html');
  const broken = build('#0f0', `console.error(${JSON.stringify(MARKUP)} + document.cookie)`);
  const args = replayArgs(archive, { base, broken }, '--parity', '--no-throttle', '--cookie', `session=${SECRET}`);
  const { comparisons } = await runJson([...args, '--exit-code', '--report', file], 1);
  const { parity, concerns } = comparisons.broken;
  const html = readFileSync(file, 'utf8');

  await t.test('does not count', () => {
    assert.equal(parity.state, 'differs');
    assert.match(concerns.find(({ kind }) => kind === 'parity').message, /do not count/);
  });

  await t.test('has private evidence, with no credential', () => {
    const state = process.env.REPRISE_STATE;
    assert.ok(parity.pages[0].folder.startsWith(state));
    assert.equal(statSync(join(parity.pages[0].folder, '../..')).mode & 0o77, 0);
    assert.match(parity.pages[0].reasons.join(), /session=/);
    for (const path of [file, ...filesOf(state)]) assert.ok(!readFileSync(path).includes(SECRET), path);
  });

  const browser = await chromium.launch({ executablePath: CHROME });
  t.after(() => browser.close());
  const tab = await browser.newPage({ hasTouch: true });
  const faults = [];
  tab.on('request', (request) => /^(file|data):/.test(request.url()) || faults.push(request.url()));
  tab.on('pageerror', (error) => faults.push(error.message));
  tab.on('console', (message) => message.type() === 'error' && faults.push(message.text()));

  /** Opens the report, after `edit` has changed the data of the block `id`. Returns the page's text. */
  async function open(id, edit) {
    const copy = join(folder(), 'report.html');
    writeFileSync(copy, html.replace(new RegExp(`(?<=id="${id}">).*(?=</script>)`), (text) => JSON.stringify(edit(JSON.parse(text))).replaceAll('<', '\\u003c')));
    await tab.goto(pathToFileURL(copy).href);
    return tab.locator('main').textContent();
  }

  /** What the screen shows in the middle of the outlined region. */
  async function outlinedColour() {
    const shot = await tab.locator('.outline').screenshot();
    return tab.evaluate(async (png) => {
      const image = Object.assign(new Image(), { src: `data:image/png;base64,${png}` });
      await image.decode();
      const canvas = new OffscreenCanvas(1, 1).getContext('2d');
      canvas.drawImage(image, -(image.width >> 1), -(image.height >> 1));
      return canvas.getImageData(0, 0, 1, 1).data.slice(0, 3).join();
    }, shot.toString('base64'));
  }

  await t.test('is shown before and after, by keyboard, mouse and touch, and as a difference', async () => {
    // The report opens on the build that differs, though another comes before it.
    const twin = { ...comparisons.broken, concerns: [], parity: { state: 'clear', pages: [], identical: true } };
    const text = await open('result', (result) => ({ ...result, comparisons: { twin, ...comparisons }, variants: { ...result.variants, twin: result.variants.base } }));
    for (const part of ['broken renders differently from base', 'twin renders the same as base', MARKUP, ...parity.pages[0].reasons])
      assert.ok(text.includes(part), part);
    assert.equal(await tab.locator('#made').count(), 0);
    assert.match(await tab.locator('.regions').textContent(), /badge/);
    const slider = tab.getByRole('slider', { name: /base/ });
    await slider.press('End');
    assert.equal(await outlinedColour(), '0,0,255');
    const { x, y } = await tab.locator('.outline').boundingBox();
    await tab.mouse.click(x - 20, y);
    assert.equal(await outlinedColour(), '0,255,0');
    const touch = await tab.context().newCDPSession(tab);
    for (const [type, across] of [['touchStart', 0], ['touchMove', 100], ['touchMove', 200]])
      await touch.send('Input.dispatchTouchEvent', { type, touchPoints: [{ x: x + across, y }] });
    await touch.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
    assert.equal(await outlinedColour(), '0,0,255');
    await tab.getByText('Difference', { exact: true }).click();
    assert.equal(await outlinedColour(), '255,0,0');
    await tab.getByText('First screen', { exact: true }).click();
    assert.equal(await tab.locator('.outline').count(), 0);
  });

  await t.test('is not a gain, however fast', async () => {
    const text = await open('result', (result) => Object.assign(result.comparisons.broken, { verdict: 'faster' }) && result);
    assert.match(text, /Faster, but it does not count/);
    const unknown = { verdict: 'faster', concerns: [{ kind: 'parity-unknown', message: '' }] };
    assert.match(await open('result', (result) => Object.assign(result.comparisons.broken, unknown) && result), /Faster, but it does not count yet/);
  });

  await t.test('says which pictures were left out', async () => {
    const text = await open('evidence', (evidence) => ({ ...evidence, full: { [parity.pages[0].folder]: { pngs: null, top: null } } }));
    assert.ok(text.includes(`left out, to keep the report small. The files are in ${parity.pages[0].folder}`));
  });

  await t.test('may be approved, and has a report of its own that fits a phone', async () => {
    await tab.setViewportSize({ width: 360, height: 700 });
    const approved = { ...parity.pages[0], page: `/${'long'.repeat(50)}`, state: 'clear', reasons: [], approved: { reason: MARKUP } };
    const text = await open('result', () => ({ ...parity, dist: 'dist', pages: [approved, parity.pages[0]] }));
    assert.match(text, /1 different, 1 different but approved/);
    assert.ok(text.includes(`Approved${MARKUP}`));
    assert.ok(await tab.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  });

  await t.test('is PENDING in a checklist until it is checked', async () => {
    const text = await open('result', () => ({ dist: 'dist', checks: [{ id: 'parity', state: 'PENDING', summary: 'not yet', next: null }] }));
    assert.match(text, /No lead is open\. 1 check is still to be made\..*PENDINGparity not yet/);
  });

  await t.test('made no request and no error', () => assert.deepEqual(faults, []));
});
