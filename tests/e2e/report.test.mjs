// The HTML report of one real replay, in Chromium. The other kinds of report are that file with other data in it.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { shell } from './listening.mjs';
import { QUICKLY, SITE, deploy, page, startOrigin } from './origin.mjs';
import { folder, runJson } from './program.mjs';
import { replayArgs } from './scene.mjs';

const CHROME = process.env.CHROME_PATH || (await shell('command -v chromium || command -v chromium-browser || command -v google-chrome')).trim();
const LCP = 'runtime.lcp_ms';
const MARKUP = '</script><!--<img src=x onerror="document.title=1"><b id=made>';
const NAME = '<u>new & "odd"';
const RED_AFTER_MS = 300;
const MALFORMED = /A part of this report is missing/;

/** A page that turns red. */
const build = (script, more = '') => ({
  'index.html': page(`<script type="module" src="/${script}"></script>`),
  [script]: `${more}; setTimeout(() => {
    document.documentElement.style.background = 'red';
    document.body.innerHTML = '<h1>Shop</h1>';
  }, ${RED_AFTER_MS});`,
});

async function replayWithReport() {
  const base = build('app-B7d0sLmw.js');
  const candidate = build('app-Ck2f9aQx.js', `console.error(${JSON.stringify(MARKUP)}); fetch('/missing')`);
  const [archive, file] = [join(folder(), 'archive'), join(folder(), 'report.html')];
  const origin = await startOrigin(deploy(base));
  await runJson(['record', '--url', SITE, '--build', folder(base), '--out', archive, ...QUICKLY, ...origin.chromeArgs]).finally(origin.stop);
  const printed = await runJson(replayArgs(archive, { base, [NAME]: candidate }, '--calibrate', '--budget', 'lcp=100', '--report', file));
  return { printed, html: readFileSync(file, 'utf8') };
}

/** What `command` reports of a build in which two of a package's modules are idle, and one has a hostile name. */
async function labReport(command, ...flags) {
  const idle = (name, bytes) => `function ${name}(){return "${'x'.repeat(bytes)}"}`;
  const modules = {
    '../node_modules/charts/draw.js': idle('draw', 60000),
    '../node_modules/charts/scale.js': idle('scale', 20000),
    [`../src/${MARKUP.replace('/', '')}`]: `document.body.innerHTML = '<h1>Shop</h1>'; window.data = "${'x'.repeat(20000)}"`,
  };
  const dist = folder({
    'index.html': page('<link rel="stylesheet" href="/app.css"><script defer src="/app.js"></script>'),
    'app.css': 'h1{color:red}.gone{color:blue}',
    'app.js': Object.values(modules).join('\n'),
    'app.js.map': JSON.stringify({ version: 3, sources: Object.keys(modules), mappings: 'AAAA;ACAA;ACAA' }),
  });
  const file = join(folder(), 'report.html');
  await runJson([command, '--dist', dist, '--no-throttle', '--cpu', '1', '--report', file, ...flags]);
  return pathToFileURL(file).href;
}

const block = (id) => new RegExp(`(?<=id="${id}">).*(?=</script>)`);

/** `value` with each of its strings and numbers passed through `change`. */
const mapLeaves = (value, change) => JSON.parse(JSON.stringify(value), (key, leaf) => (typeof leaf === 'object' ? leaf : change(leaf, key)));

test('the report', async (t) => {
  const { printed, html } = await replayWithReport();
  const [result, pictures] = ['result', 'pictures'].map((id) => JSON.parse(html.match(block(id))[0]));
  const browser = await chromium.launch({ executablePath: CHROME });
  t.after(() => browser.close());
  const tab = await browser.newPage();
  const [requests, errors] = [[], []];
  tab.on('request', (request) => /^(file|data):/.test(request.url()) || requests.push(request.url()));
  tab.on('pageerror', (error) => errors.push(error.message));
  await tab.route(/^http/, (route) => route.abort());

  /** Opens the report, after `edit` has changed or replaced its data. Returns the page's text. */
  async function open(edit) {
    const data = structuredClone({ result, pictures });
    edit?.(data);
    const file = join(folder(), 'report.html');
    writeFileSync(file, !edit ? html : Object.entries(data).reduce(
      (text, [id, value]) => text.replace(block(id), () => JSON.stringify(value).replaceAll('<', '\\u003c')), html));
    await tab.goto(pathToFileURL(file).href);
    return tab.locator('main').textContent();
  }
  const texts = (selector) => tab.locator(selector).allTextContents();
  const count = (selector) => tab.locator(selector).count();
  const part = (title) => tab.locator(`xpath=//section[h2='${title}']`);
  const centre = async (locator) => locator.boundingBox().then(({ x, width }) => x + width / 2);
  const fitsWindow = () => tab.evaluate(() => document.documentElement.scrollWidth <= innerWidth);

  await t.test('shows a real replay', async () => {
    assert.doesNotMatch(await open(), MALFORMED);
    assert.deepEqual(result, printed);
    assert.deepEqual(await texts('h2'), ['Every pair', 'What changed', 'Filmstrips', 'Waterfalls', 'Field against replay', 'Numbers', 'This run']);
    assert.equal(await count('.dots .dot'), 2);
    assert.equal(await part('Waterfalls').getByRole('option', { name: /^app-/ }).count(), 1);
    assert.equal(await part('Field against replay').locator('tbody tr').count(), printed.calibration.rows.length);
    const summary = await tab.locator('.summary').textContent();
    for (const line of ['The budget is broken', 'Concern', ...printed.warnings]) assert.ok(summary.includes(line), line);
  });

  await t.test('the link carried the requests, and no sooner than they were made', () => {
    for (const { traffic, requests: made } of pictures.loads) {
      const sum = (numbers) => numbers.reduce((all, more) => all + more, 0);
      const before = (ms) => sum(traffic.bytes.slice(0, Math.ceil(ms / traffic.stepMs) + 1));
      assert.ok(before(made[0].endMs) >= made[0].bytes);
      assert.ok(sum(traffic.bytes.slice(Math.floor(made[1].startMs / traffic.stepMs) - 1)) >= made[1].bytes);
      assert.ok(sum(traffic.bytes) < sum(made.map(({ bytes }) => bytes)) + 30_000);
    }
  });

  await t.test('a film turns red when the page did, also by the slider', async () => {
    const isRed = (image) => image.evaluate(async (element) => {
      await element.decode();
      const canvas = new OffscreenCanvas(1, 1).getContext('2d');
      canvas.drawImage(element, -100, -200);
      const [red, green] = canvas.getImageData(0, 0, 1, 1).data;
      return red > 200 && green < 50;
    });
    assert.equal(await isRed(tab.locator('.painted.side1 img').last()), true);
    await tab.getByText('Frame by frame').press('Enter');
    await tab.getByRole('slider').press('Home');
    while (!(await count('.screens > :first-child img')) || !(await isRed(tab.locator('.screens > :first-child img')))) {
      const before = await tab.getByRole('slider').inputValue();
      await tab.keyboard.press('ArrowRight');
      assert.notEqual(await tab.getByRole('slider').inputValue(), before);
    }
    const atMs = Number((await tab.locator('output').textContent()).replace(/\D/g, ''));
    assert.ok(atMs >= RED_AFTER_MS && atMs < pictures.films[0].lcpMs + 1000, `${atMs} ms`);
  });

  await t.test('its policy stops a request and a script', async () => {
    await open();
    const stopped = await tab.evaluate(() => new Promise((resolve) => {
      const directives = [];
      document.addEventListener('securitypolicyviolation', ({ effectiveDirective }) => directives.push(effectiveDirective) === 3 && resolve(directives));
      fetch('data:,').catch(() => {});
      new Image().src = location.href;
      try {
        document.body.innerHTML = '<p>';
      } catch {
        // The violation is counted above.
      }
    }));
    assert.deepEqual(stopped.sort(), ['connect-src', 'img-src', 'require-trusted-types-for']);
  });

  await t.test('text stays text', async () => {
    const real = await open();
    assert.ok(real.includes(MARKUP) && real.includes(NAME));
    assert.equal(await count('#made, u'), 0);
    for (const kind of ['string', 'number']) {
      const text = await open((data) => Object.assign(data, mapLeaves(data, (leaf, key) => (
        typeof leaf === kind && !['base', 'name', 'version'].includes(key) ? `${MARKUP}\u202e` : leaf))));
      assert.ok(text.includes(MARKUP) && !text.includes('\u202e'));
      assert.equal(await count('#made, u, img:not([src^="data:image/jpeg;base64,"])'), 0);
    }
  });

  await t.test('bad pictures cost only their sections', async () => {
    assert.match(await open((data) => (data.pictures.loads[0].requests = 7)), MALFORMED);
    assert.deepEqual((await texts('h2')).slice(0, 3), ['Every pair', 'What changed', 'Filmstrips']);
    await open((data) => (data.pictures = mapLeaves(pictures, (leaf, key) => (/Ms$/.test(key) ? 1e308 : leaf))));
    assert.equal(await count('.dots .dot'), 2);
    for (const other of [null, 'text', { ...pictures, version: 2 }]) {
      assert.doesNotMatch(await open((data) => (data.pictures = other)), MALFORMED);
      assert.deepEqual(await texts('h2'), ['Every pair', 'What changed', 'Field against replay', 'Numbers', 'This run']);
    }
  });

  await t.test('dots, interval and threshold share an axis, and doubts stand by the verdict', async () => {
    await open(({ result: { variants, comparisons } }) => {
      variants.base.metrics[LCP] = 1000;
      variants.base.samples = [{ [LCP]: 1000 }, { [LCP]: 1000 }];
      variants[NAME].samples = [{ [LCP]: 700 }, { [LCP]: 900 }];
      Object.assign(comparisons[NAME], { verdict: 'faster', noise: { outliers: [{ round: 2, metric: LCP, deltaMs: -100, usualMs: -300 }], humps: [] } });
      comparisons[NAME].metrics[LCP] = { delta: -200, low: -300, high: -100, threshold: 100 };
    });
    const verdict = await tab.locator('.card').first().textContent();
    assert.ok(verdict.includes(`${NAME} is faster than base: LCP 200\u00a0ms sooner (20%)`), verdict);
    assert.match(verdict, /^Faster, with \d concerns?.*Concern.*OutlierThe LCP changed by −100/);
    const plot = tab.locator('.dots').first();
    const [range, band] = [await plot.locator('.range').boundingBox(), await plot.locator('.band').boundingBox()];
    const places = [[await centre(plot.locator('.dot:not(.odd)')), range.x], [await centre(plot.locator('.odd')), range.x + range.width],
      [await centre(plot.locator('.odd')), band.x], [band.width, range.width]];
    for (const [one, other] of places) assert.ok(Math.abs(one - other) < 1, `${one} and ${other}`);
  });

  await t.test('no sentence or picture claims more than the result', async () => {
    const budget = { variant: NAME, metric: LCP, limit: 2500, value: 900, ok: true, loadsOver: 0 };
    const text = await open(({ result: edited, pictures: { loads, films } }) => {
      const { variants, comparisons } = edited;
      const metrics = { [LCP]: { delta: -90, low: -400, high: 220, threshold: 30 }, 'runtime.fcp_ms': { delta: 80, low: 60, high: 100, threshold: 30 } };
      const outliers = [1, 2, 3, 4, 5].map((round) => ({ round, metric: LCP, deltaMs: 900, usualMs: 0 }));
      Object.assign(comparisons[NAME], { verdict: 'inconclusive', morePairs: 4, concerns: [], metrics });
      [variants.other, comparisons.other] = [variants[NAME], { ...comparisons[NAME], verdict: 'mixed', noise: { outliers, humps: [] } }];
      [films[0].lcpMs, films[1].lcpMs, loads[0].lcpMs, loads[1].lcpMs] = [500, 700, 500, 420];
      edited.runs = 6;
      edited.budgets = [{ ...budget, value: null, ok: false }];
      Object.assign(edited.calibration, { verdict: 'pass', concerns: [{ kind: 'stub', variant: 'base', message: 'a stub' }] });
    });
    assert.match(text, /other is slower on one paint than base: LCP 90\sms sooner \(may be noise\), FCP 80\sms later \(\d+%\).*And 2 more/);
    assert.match(text, /was not measured, or its page seems broken\. That breaks its budget of 2,500\sms\./);
    assert.match(await part('Every pair').textContent(), /No verdictIt would take about 4 more pairs\. A verdict takes a stricter test/);
    assert.match(await part('Filmstrips').textContent(), /Not typical.*\+200\sms.*−90\sms/);
    assert.doesNotMatch(await part('Waterfalls').textContent(), /Not typical/);
    assert.equal(await count('.card.good'), 0);

    await open((data) => Object.assign(data.result, { valid: false, invalidReasons: ['the machine was busy'], calibration: null, budgets: [budget] }));
    assert.equal(await count('.summary .good'), 0);
    assert.doesNotMatch(await part('Every pair').textContent(), /95%/);
    assert.match(await tab.locator('.card').first().textContent(), /^Not valid.*the machine was busy/);
    assert.match(await tab.title(), /^Do not use/);
  });

  await t.test('has two themes', async () => {
    const isDark = () => tab.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128);
    for (const dark of [true, false]) {
      await tab.emulateMedia({ colorScheme: dark ? 'dark' : 'light' });
      await open();
      assert.equal(await isDark(), dark);
      await tab.keyboard.press('Tab');
      await tab.keyboard.press('Enter');
      assert.equal(await isDark(), !dark);
    }
  });

  await t.test('1,000 requests are one stop for the keyboard', async () => {
    await open(({ result: edited, pictures: { loads } }) => {
      edited.calibration = null;
      for (const load of loads) load.requests = Array.from({ length: 1000 }, (_, i) => ({ ...load.requests[0], key: i, url: `${SITE}file-${i}.js` }));
      loads[0].requests.push({ ...loads[0].requests[0], key: 'late', url: `${SITE}file-99-late.js`, startMs: 90_000, endMs: 91_000 });
    });
    const waterfalls = part('Waterfalls');
    assert.equal(await waterfalls.locator('[role=option]').count(), 1000);
    await waterfalls.locator('[type=search]').focus();
    const focusedRole = () => tab.evaluate(() => document.activeElement.role);
    for (let i = 0; i < 2 && await focusedRole() !== 'listbox'; i++) await tab.keyboard.press('Tab');
    for (const key of ['End', 'ArrowUp']) await tab.keyboard.press(key);
    assert.match(await waterfalls.locator('.chosen').textContent(), /file-998\.js/);
    assert.ok(await waterfalls.locator('.tracks').evaluate(({ scrollTop }) => scrollTop > 10_000));
    await tab.keyboard.press('Tab');
    assert.equal(await tab.evaluate(() => document.activeElement.closest('.tracks')), null);
    await waterfalls.locator('[type=search]').fill('FILE-99');
    assert.equal(await waterfalls.locator('[role=option]').count(), 12);
  });

  await t.test('one build or many, on a narrow screen', async () => {
    await tab.setViewportSize({ width: 360, height: 700 });
    const long = 'x'.repeat(255);
    await open(({ result: { variants, comparisons } }) => {
      for (const name of [long, '1', 'constructor']) [variants[name], comparisons[name]] = [variants[NAME], comparisons[NAME]];
    });
    await tab.getByRole('radio', { name: NAME }).press('Space');
    assert.ok(await fitsWindow());
    await tab.keyboard.press('ArrowRight');
    assert.deepEqual(await part('Every pair').locator('.lead .swatch').allTextContents(), [long, 'base']);
    assert.ok(await fitsWindow());

    const alone = await open((data) => Object.assign(data.result, { variants: { base: result.variants.base }, comparisons: {}, calibration: null }));
    assert.doesNotMatch(alone, MALFORMED);
    assert.match(await tab.title(), /^base has an LCP of/);
    assert.equal(await count('.dots .dot'), 2);
  });

  await t.test('a sweep is a grid whose cells open', async () => {
    const cell = (network, cpu, verdict) => ({ network, cpu, result: { ...result, comparisons: { [NAME]: { ...result.comparisons[NAME], verdict } } } });
    const cells = [cell('slow', 1, 'faster'), cell('slow', 4, 'faster'), cell('far', 1, 'same'), { network: 'far', cpu: 4, result: null, error: 'it never settled' }];
    const text = await open((data) => {
      const changes = [{ variant: NAME, from: { network: 'slow', cpu: 1, verdict: 'faster' }, to: { network: 'far', cpu: 1, verdict: 'same' } }];
      data.result = { valid: true, invalidReasons: [], warnings: [], sweep: { networks: ['slow', 'far'], cpus: [1, 4], cells, changes } };
      data.pictures = { cells: [null, pictures, null, null] };
    });
    assert.match(text, /faster in 2 of 4 conditions and the same in 1.*Budget broken.*From faster on slow to same on far.*it never settled/);
    assert.deepEqual(await texts('.cell .word'), ['faster', 'faster', 'same', 'not measured']);
    await tab.locator('.cell').first().press('Enter');
    assert.deepEqual([await count('.dots'), await count('.film')], [2, 0]);
    await tab.keyboard.press('Tab');
    await tab.keyboard.press('Space');
    assert.match(await tab.locator('.opened > h2').textContent(), /^On slow at 4×/);
    assert.equal(await count('.film'), 1);
    assert.ok(await fitsWindow());
  });

  await t.test('coverage is a treemap that zooms by keyboard, with names as text', async () => {
    await tab.goto(await labReport('coverage'));
    const tiles = tab.locator('.treemap > .tile');
    const focused = () => tab.locator(':focus').getAttribute('aria-label');
    await tiles.first().focus();
    assert.match(await focused(), /^charts, 80\.1\skB: 0% ran by the LCP, 0% later, 100% never/);
    const [charts, own] = await tiles.evaluateAll((all) => all.map((tile) => tile.offsetWidth * tile.offsetHeight));
    assert.ok(Math.abs(charts / own - 4) < 0.1, `${charts} to ${own}`);
    for (const key of ['Enter', 'ArrowRight']) await tab.keyboard.press(key);
    assert.match(await focused(), /^scale\.js, 20\.0/);
    assert.match(await tab.locator('.treemap ~ .chosen').textContent(), /^node_modules\/charts\/scale\.js/);
    await tab.keyboard.press('Escape');
    assert.match(await focused(), /^charts/);
    await tab.keyboard.press('End');
    assert.match(await focused(), /<b id=made>, 20\.1\skB: 100% ran/);
    assert.equal(await count('#made, img'), 0);
    assert.deepEqual(await texts('h2'), ['Checklist', 'Scripts', 'Cold bytes', 'Chunks', 'CSS']);
    assert.match(await part('Checklist').textContent(), /OPENdefer-candidates/);
    assert.ok(await fitsWindow());
  });

  await t.test('a scan has its checklist, its loads and each analysis', async () => {
    await tab.goto(await labReport('scan', '--runs', '1', '--allow-busy'));
    assert.doesNotMatch(await tab.locator('main').textContent(), MALFORMED);
    const headings = await texts('h2');
    for (const heading of ['Checklist', 'Waterfall', 'Scripts', 'CPU']) assert.ok(headings.includes(heading), heading);
    assert.match(await part('Checklist').textContent(), /OPENdefer-candidates.*UNKNOWNtiming/);
  });

  await t.test('none of them made a request or threw', () => assert.deepEqual({ requests, errors }, { requests: [], errors: [] }));
});
