// Small breaks, and harmless changes, of one page. Each case is a page of the same two builds. `both` replaces parts of
// the plain page in both, `before` in the original and `after` in the current build. The reasons for a break must match
// each of `says`. The `core` cases run with the tests, and all of them in bench/parity.mjs, which repeats each
// harmless one that is not marked `once`.
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { noisePng } from '../../bench/testbed/sites/png.mjs';

const FONTS = '/usr/share/fonts';
const fonts = readdirSync(FONTS, { recursive: true }).filter((path) => /\.[ot]tf$/.test(path)).sort();
const font = readFileSync(join(FONTS, fonts.find((path) => /mono/i.test(path)) ?? fonts[0]));

/** A picture of waves, whose shades are rounded to `step` as a lossy encoder would. */
function sea(step) {
  const shade = (x) => `rgb(0 ${step * Math.round((128 + 90 * Math.sin(x / 9)) / step)} 200)`;
  const stripes = Array.from({ length: 120 }, (_, x) => `<path d="M${x} 0h1v80h-1z" fill="${shade(x)}"/>`);
  return `<svg xmlns="http://www.w3.org/2000/svg" width="120" height="80">${stripes.join('')}</svg>`;
}

const SHARED = {
  'index.html': '<!doctype html><link rel="icon" href="data:,"><h1>Sign in</h1>',
  'shared/hero.png': noisePng('hero', 600, 240, 1),
  'shared/hero-renamed.png': noisePng('hero', 600, 240, 1),
  'shared/blur.png': noisePng('blur', 600, 240, 1),
  'shared/small.png': noisePng('small', 120, 80, 1),
  'shared/sea.svg': sea(1),
  'shared/sea-fine.svg': sea(8),
  'shared/sea-coarse.svg': sea(32),
  'shared/bell.svg': '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><path d="M12 3 21 19H3z"/></svg>',
  'shared/brand.ttf': font,
};

const ICON = '<img class="icon" src="/shared/bell.svg" width="24" height="24" alt="">';
const hero = (file, more = '') => `<img class="hero" src="/shared/${file}" width="600" height="240" alt="A harbour" ${more}>`;
const CSS = `body { margin: 0 20px; font: 16px/24px serif; color: #222 }
header { display: flex; gap: 12px; align-items: center; height: 48px }
h1 { margin: 8px 0; font-size: 32px; line-height: 40px }
.hero { display: block; max-width: 100% }
.card { margin: 12px 0; padding: 8px; width: 300px; background: #eef }
.buy { color: #fff; background: #0a58ca; border: 0; padding: 8px 16px }
.gap { height: 1000px }`;

const PLAIN = {
  css: CSS,
  head: '<link rel="stylesheet" href="app.css">',
  icon: ICON,
  aside: '',
  title: '<h1>Harbour tours</h1>',
  hero: hero('hero.png'),
  card: '<p class="card">Boats leave every hour.</p>',
  button: '<button class="buy" aria-label="Buy a ticket">Buy</button>',
  foot: '',
  js: '',
  scripts: '<script src="app.js"></script>',
  files: {},
};

const html = (name, part) => `<!doctype html><html lang="en"><meta charset="utf-8"><title>${name}</title>
<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">${part.head}
<body><header><b>Seaside</b>${part.aside}${part.icon}</header>
<main>${part.title}${part.hero}${part.card}${part.button}</main>${part.foot}${part.scripts}`;

const css = (more) => ({ css: `${CSS}\n${more}` });
const face = (file) => css(`@font-face { font-family: Brand; src: url(${file}) } h1 { font-family: Brand, serif }`);
const below = (content) => ({ foot: `<div class="gap"></div><footer>${content}</footer>` });
const $ = (selector) => `document.querySelector('${selector}')`;
const CLOCK = {
  aside: '<span id="clock"></span>',
  js: `const tick = () => { ${$('#clock')}.textContent = new Date().toLocaleString('en-GB'); }; tick(); setInterval(tick, 1000);`,
};
const afterLcp = (code, selector = '*') => `new PerformanceObserver((list, observer) => {
  if (!list.getEntries().some(({ element }) => element?.matches('${selector}'))) return;
  observer.disconnect();
  setTimeout(() => { ${code} }, 50);
}).observe({ type: 'largest-contentful-paint', buffered: true });`;
const onScroll = (code) => `new IntersectionObserver(([entry]) => { if (entry.isIntersecting) { ${code} } }).observe(${$('footer')});`;
const QUOTES = "['Calm seas.', 'A fair wind is worth a week of rowing.', 'Mind the gulls, please.']";
const quote = (draw) => `${$('#quote')}.textContent = ${QUOTES}[${draw}];`;
const RANDOM_QUOTE = { foot: '<p><q id="quote"></q></p>', js: quote('Math.floor(Math.random() * 3)') };
const REVIEWS = `${$('footer')}.textContent = 'Reviews from our guests';`;
const list = (...items) => ({ foot: `<ul>${items.map((item) => `<li>${item}</li>`).join('')}</ul>` });
const fare = (price) => ({ foot: '<p id="fare"></p>', js: `${$('#fare')}.textContent = 'At ' + new Date().toLocaleTimeString('en-GB') + ' the fare is ${price} euros';` });
const CHART = `const pen = ${$('canvas')}.getContext('2d'); for (let x = 0; x < 300; x += 30) pen.fillRect(x, 150, 20, -20 - Math.random() * 120);`;
const RANDOM_LIST = {
  foot: '<footer></footer><p class="terms">Children travel free.</p>',
  js: `${$('footer')}.innerHTML = '<div>A guest wrote in</div>'.repeat(1 + Math.random() * 4);`,
};
const photo = (file) => ({ foot: `<img class="photo" src="/shared/${file}" width="120" height="80" alt="A boat">` });
const TEXT_ONLY = { hero: '', ...css('h1 { font-size: 64px; line-height: 80px }') };

export const BREAKS = [
  { name: 'icon', core: true, after: { icon: '' }, says: [/img\.icon.*bell\.svg.* is missing/] },
  { name: 'font', core: true, before: face('/shared/brand.ttf'), after: face('/shared/gone.ttf'), says: [/font Brand did not load, so main > h1 "Harbour tours"/] },
  { name: 'hidden-hero', core: true, after: css('.hero { display: none }'), says: [/img\.hero.* hidden by display: none/, /LCP element is main > h1/] },
  { name: 'lost-rule', after: { css: CSS.replace('; background: #eef', '') }, says: [/p\.card.*background-color: rgba\(0, 0, 0, 0\) \(was rgb\(238, 238, 255\)\)/] },
  { name: 'name', after: { button: PLAIN.button.replace('Buy a ticket', 'btn_1') }, says: [/button named "Buy a ticket" is now named "btn_1"/] },
  { name: 'console-error', core: true, after: { js: "console.error('The cart has no store')" }, says: [/new console error: The cart has no store/] },
  {
    name: 'blurred-image',
    core: true,
    after: { hero: hero('blur.png'), js: afterLcp(`${$('.hero')}.src = '/shared/hero.png';`, '.hero') },
    says: [/LCP is a placeholder: img\.hero \(blur\.png\).*swapped for hero\.png/],
  },
  { name: 'below-fold', core: true, before: below('Open all year'), after: below(''), says: [/"Open all year"/, /below the first screen/] },
  {
    name: 'skeleton-text',
    both: TEXT_ONLY,
    after: { title: '<h1>Loading, one moment</h1>', js: afterLcp(`${$('h1')}.textContent = 'Harbour tours';`, 'h1') },
    says: [/LCP is a placeholder: main > h1 "Loading, one moment".*becomes "Harbour tours"/],
  },
  {
    name: 'skeleton-node',
    both: TEXT_ONLY,
    after: { foot: '<p class="splash" style="position: fixed; top: 0; font-size: 120px">Please wait</p>', js: afterLcp(`${$('.splash')}.remove();`, '.splash') },
    says: [/LCP is a placeholder: p\.splash "Please wait".*is removed/],
  },
  { name: 'small-hero', after: css('.hero { width: 300px; height: 120px }'), says: [/img\.hero.* is 300x120 \(was 600x240\)/, /much smaller/] },
  { name: 'other-picture', after: { hero: hero('blur.png') }, says: [/img\.hero shows another picture: blur\.png/] },
  { name: 'broken-image', after: { icon: ICON.replace('bell', 'gone') }, says: [/gone\.svg \(HTTP 404\)/] },
  { name: 'exception', after: { js: 'window.cart.open();' }, says: [/new uncaught exception.*reading 'open'/] },
  { name: 'lost-chunk', after: { js: "import('./chunk.js').catch(() => {});" }, says: [/chunk\.js \(HTTP 404\)/] },
  { name: 'redirect', after: { js: "location.replace('/index.html');" }, says: [/ends at \S+\/index\.html, and the original at \S+\/redirect\//] },
  { name: 'blank', after: css('body { display: none }'), says: [/page is blank/] },
  { name: 'slight-colour', after: css('.buy { background: #0a58da }'), says: [/button\.buy.*background-color: rgb\(10, 88, 218\) \(was rgb\(10, 88, 202\)\)/] },
  { name: 'word', after: { card: PLAIN.card.replace('hour', 'day') }, says: [/"Boats leave every hour\." in p\.card is now "Boats leave every day\."/] },
  { name: 'shift', both: below('Open all year'), after: css('h1 { margin-top: 14px }'), says: [/^main > h1 "Harbour tours" has margin[a-z-]*: 14px/, /px high/], most: 2 },
  { name: 'phone', phone: true, after: css('@media (max-width: 500px) { .buy { visibility: hidden } }'), says: [/button\.buy.* hidden by visibility/] },
  { name: 'lazy-section', both: below('&nbsp;'), before: { js: onScroll(REVIEWS) }, says: [/"Reviews from our guests"/] },
  { name: 'beside-clock', both: { ...CLOCK, ...css('#clock { width: 160px }') }, after: { icon: '' }, says: [/img\.icon.* is missing/] },
  {
    name: 'pushed-by-clock',
    both: { aside: CLOCK.aside, js: `${$('#clock')}.textContent = 'Tide '.repeat(1 + (Math.floor(Date.now() / 864e5) % 2) * 2);` },
    after: { icon: '' },
    says: [/img\.icon.* is missing/],
  },
  {
    name: 'in-clock-line',
    both: { js: CLOCK.js },
    before: { foot: '<p>At <span id="clock"></span> the fare is <b>12 euros</b></p>' },
    after: { foot: '<p>At <span id="clock"></span> the fare is <b>NaN euros</b></p>' },
    says: [/"12 euros"/],
  },
  { name: 'pseudo-icon', before: css('.card::before { content: ""; float: right; width: 24px; height: 24px; background: teal }'), says: [/p\.card.* looks different/] },
  { name: 'lost-sheet', after: { head: '' }, says: [/^body has .*line-height: normal/] },
  { name: 'endless-spinner', after: { card: '<p class="card"></p>', js: `let dots = 0; setInterval(() => { ${$('.card')}.textContent = 'Loading' + '.'.repeat(dots++ % 4); }, 100);` }, says: [/"Boats leave every hour\." in p\.card/] },
  { name: 'beside-quote', both: RANDOM_QUOTE, after: css('.buy { color: #ff0 }'), says: [/button\.buy.* color: rgb\(255, 255, 0\)/] },
  { name: 'lost-clock', both: { aside: CLOCK.aside, icon: '' }, before: CLOCK, says: [/span#clock, or any other in its place, is gone/] },
  { name: 'in-clock-sentence', before: fare('12'), after: fare('NaN'), says: [/p#fare.* always had "12".*NaN/] },
  { name: 'invalid-date', both: CLOCK, after: { js: `${$('#clock')}.textContent = new Date('soon');` }, says: [/span#clock.*"Invalid Date"/] },
  { name: 'clock-colour', both: CLOCK, before: css('#clock { color: teal }'), says: [/span#clock.* color: rgb\(34, 34, 34\)/] },
  { name: 'lost-chart', both: { foot: '<canvas></canvas>' }, before: { js: CHART }, says: [/canvas.* shows nothing/] },
  { name: 'one-pixel', after: css('.buy { position: relative; left: 1px }'), says: [/button\.buy.* position: relative/] },
  { name: 'reordered', before: list('Ferry', 'Sailing boat', 'Canoe'), after: list('Sailing boat', 'Canoe', 'Ferry'), says: [/^ul > li "Ferry" has changed places/] },
  { name: 'lost-alt', after: { hero: PLAIN.hero.replace('alt="A harbour"', '') }, says: [/image named "A harbour" is now unnamed/] },
  { name: 'coarse-image', before: photo('sea.svg'), after: photo('sea-coarse.svg'), says: [/img\.photo shows the same picture in another quality: sea-coarse\.svg/] },
  { name: 'other-global', both: { scripts: '<script>ga();</script><script src="app.js"></script>' }, after: { js: '$();' }, says: [/\$ is not defined/] },
  { name: 'below-random-list', both: RANDOM_LIST, before: css('.terms { color: teal }'), says: [/p\.terms.* color: rgb\(34, 34, 34\)/] },
  {
    name: 'unloaded-lazy-image',
    before: below(photo('sea.svg').foot),
    after: below(photo('sea.svg').foot.replace('src=', 'data-src=')),
    says: [/img\.photo/],
  },
  { name: 'hang', after: { js: 'for (;;);' }, says: [/current build fails twice.*hangs/] },
];

const SPINNER = '@keyframes spin { to { rotate: 1turn } } .icon { animation: spin 1s linear infinite }';
const BALL = `const ball = ${$('#ball')};
const step = (ms) => { ball.style.marginLeft = \`\${Math.round(ms / 5) % 300}px\`; requestAnimationFrame(step); }; step(0);`;
const FILL = `${$('.card')}.textContent = 'Boats leave every hour.';`;
const failing = (file, padding, variable) => ({
  scripts: `<script src="${file}"></script>`,
  files: { [file]: `${padding}console.error('No map in ' + document.currentScript.src); fetch('/api/ping?t=${padding.length}'); const ${variable} = {}; ${variable}.start();` },
});
const DRAW_FIRST = 'Math.random();';

export const HARMLESS = [
  {
    name: 'deferred-module',
    core: true,
    both: { card: '<p class="card"></p>' },
    before: { js: FILL },
    after: { js: "requestAnimationFrame(() => setTimeout(() => import('./card.js')));", files: { 'card.js': FILL } },
  },
  {
    name: 'renamed-files',
    core: true,
    after: {
      head: '<link rel="stylesheet" href="main-Bx81kQ2a.css?v=2">',
      hero: hero('hero-renamed.png').replace('"hero"', '"_hero_1x9f3"'),
      files: { 'main-Bx81kQ2a.css': CSS.replace('.hero', '._hero_1x9f3') },
    },
  },
  { name: 'wrapper', after: { hero: `<div class="frame">${PLAIN.hero}</div>`, title: '<div><h1><span>Harbour tours</span></h1></div>' } },
  { name: 'clock', core: true, both: CLOCK, after: { scripts: '<script defer src="app.js"></script>' } },
  { name: 'random-quote', both: RANDOM_QUOTE, after: { js: DRAW_FIRST + RANDOM_QUOTE.js } },
  { name: 'css-animation', core: true, both: css(SPINNER), after: { js: DRAW_FIRST } },
  {
    name: 'frame-loop',
    both: { foot: '<div id="ball" style="width: 30px; height: 30px; background: teal"></div>', js: BALL },
    after: { js: `setTimeout(() => { ${BALL} }, 40);` },
  },
  { name: 'inlined-css', once: true, after: { head: `<style>${CSS}</style>` } },
  {
    name: 'lazy-images',
    before: below('<img src="/shared/small.png" width="120" height="80" alt="A boat">'),
    after: below('<div class="lazy"><img src="/shared/small.png" width="120" height="80" alt="A boat" loading="lazy"></div>'),
  },
  { name: 'lazy-text', both: below('&nbsp;'), before: { js: REVIEWS }, after: { js: onScroll(REVIEWS) } },
  {
    name: 'preload',
    once: true,
    both: face('/shared/brand.ttf'),
    after: { head: `<link rel="preload" as="font" href="/shared/brand.ttf" crossorigin>${PLAIN.head}`, hero: hero('hero.png', 'fetchpriority="high"') },
  },
  {
    name: 'reordered-scripts',
    both: { aside: '<span id="guests"></span>', ...RANDOM_QUOTE, files: { 'guests.js': `${$('#guests')}.textContent = Math.ceil(Math.random() * 5000) + ' guests';` } },
    before: { scripts: '<script src="guests.js"></script><script src="app.js"></script>' },
    after: { scripts: '<script src="app.js"></script><script src="guests.js"></script>' },
  },
  { name: 'same-errors', once: true, before: failing('app-C4fe81Ab.js', '', 'e'), after: failing('app-Dk29xPq7.js', '\n\n\n', 't') },
  {
    name: 'same-placeholder',
    once: true,
    both: { hero: hero('blur.png'), js: afterLcp(`${$('.hero')}.src = '/shared/hero.png';`, '.hero') },
    after: { head: `<style>${CSS}</style>` },
  },
  {
    name: 'hydration',
    once: true,
    both: TEXT_ONLY,
    after: { js: afterLcp(`${$('h1')}.replaceWith(${$('h1')}.cloneNode(true));`) },
  },
  {
    name: 'random-height',
    both: below(''),
    before: { js: `${$('footer')}.innerHTML = '<p>A guest wrote in</p>'.repeat(1 + Math.random() * 5);` },
    after: { js: `${DRAW_FIRST}${$('footer')}.innerHTML = '<p>A guest wrote in</p>'.repeat(1 + Math.random() * 5);` },
  },
  ...Object.entries({
    'random-cards': `${$('footer')}.innerHTML = [...'ABCDEFGH'].map((key) => [Math.random(), key]).sort().slice(0, 3)
      .map(([, key]) => '<p class="card"><a href="#">Tour ' + key + '</a></p>').join('');`,
    'rare-offer': `${$('footer')}.textContent = Math.random() < 0.3 ? 'Half price today' : '';`,
    'random-canvas': `const pen = ${$('footer')}.appendChild(document.createElement('canvas')).getContext('2d');
      for (let i = 0; i < 5; i++) pen.fillRect(Math.random() * 280, Math.random() * 130, 12, 12);`,
    'random-colour': `${$('.card')}.style.background = 'hsl(' + Math.random() * 360 + ' 80% 80%)';`,
    carousel: `let slide = 0; const turn = () => { ${$('footer')}.textContent = ${QUOTES}[slide++ % 3]; }; turn(); setInterval(turn, 300);`,
  }).map(([name, js]) => ({ name, both: { foot: '<footer></footer>' }, before: { js }, after: { js: DRAW_FIRST + js } })),
  {
    name: 'equal-candidates',
    once: true,
    both: { hero: `${hero('hero.png', 'style="display: inline"')}${hero('blur.png', 'style="display: inline"')}` },
    after: { hero: `${hero('hero.png', 'style="display: inline" loading="lazy"')}${hero('blur.png', 'style="display: inline" fetchpriority="high"')}` },
  },
  { name: 'random-list', both: RANDOM_LIST, after: { js: DRAW_FIRST + RANDOM_LIST.js } },
  { name: 'recoded-image', once: true, before: photo('sea.svg'), after: photo('sea-fine.svg') },
  { name: 'minified-script', once: true, before: { js: 'const basket = {}; basket.open();' }, after: { js: 'const b={};b.open()' } },
  {
    name: 'minified-html',
    once: true,
    both: css('nav { font-size: 0 } nav a { display: inline-block; width: 90px; font-size: 16px }'),
    before: { foot: '<nav>\n  <a href="#a">Tours</a>\n  <!-- soon -->\n  <a href="#b">Prices</a>\n</nav>' },
    after: { foot: '<nav><a href=#a>Tours</a><a href=#b>Prices</a></nav>' },
  },
  {
    name: 'content-visibility',
    once: true,
    both: { foot: `${'<section><h2>A tour</h2><div class="gap"></div><a href="#a">Book</a></section>'.repeat(3)}`, ...css('section { display: flow-root }') },
    after: css('section { display: flow-root; content-visibility: auto; contain-intrinsic-size: 500px }'),
  },
  {
    name: 'random-id',
    once: true,
    both: { foot: '<p>Visit <code id="visit"></code></p>', js: `${$('#visit')}.textContent = crypto.randomUUID(); history.replaceState(0, '', '?visit=' + crypto.randomUUID());` },
    after: { scripts: '<script>crypto.randomUUID();</script><script src="app.js"></script>' },
  },
];

export const pageOf = ({ name }) => `/${name}/page.html`;

/** Makes `folder` the build of `cases` that `side` names: 'before' or 'after'. */
export function writeBuild(folder, cases, side) {
  const files = { ...SHARED };
  for (const one of cases) {
    const part = { ...PLAIN, ...one.both, ...one[side] };
    const own = { 'page.html': html(one.name, part), 'app.css': part.css, 'app.js': part.js, ...part.files };
    for (const [path, content] of Object.entries(own)) files[`${one.name}/${path}`] = content;
  }
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

/** What is wrong with `page`, the result for a case; null if nothing is. */
export function faultOf({ says, most = 5 }, page) {
  const told = `${page.state}: ${page.reasons.join(' | ')}`;
  if (!says) return page.state === 'clear' ? null : told;
  if (page.state !== 'differs') return `${told} (${page.notes.join(' | ')})`;
  const unsaid = says.find((words) => !page.reasons.some((reason) => words.test(reason)));
  if (unsaid) return `no ${unsaid} in ${told}`;
  return page.reasons.length > most ? `more than ${most} reasons in ${told}` : null;
}
