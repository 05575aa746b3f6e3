// Builds every variant into OUT/dists/SITE-VARIANT, its precompressed copy into OUT/deploys, and the CDN's images
// into OUT/media.
import { cpSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import { brotliCompress, gzipSync } from 'node:zlib';
import { build as esbuild } from 'esbuild';
import { build as vite } from 'vite';
import { buildModules } from './modules.mjs';
import { noisePng } from './png.mjs';

const out = process.argv[2];

async function buildShop(variant) {
  const handler = (html) => html.replace('ENTRY', variant);
  await vite({
    root: 'shop',
    logLevel: 'error',
    plugins: [{ name: 'entry', transformIndexHtml: { order: 'pre', handler } }],
    build: { outDir: `${out}/dists/shop-${variant}`, emptyOutDir: true, sourcemap: true, manifest: true },
  });
}

function buildNews(variant, hint, photos) {
  const dist = `${out}/dists/news-${variant}`;
  cpSync('news', dist, { recursive: true });
  for (const file of ['bootstrap/dist/css/bootstrap.min.css', 'bootstrap/dist/js/bootstrap.bundle.min.js', 'jquery/dist/jquery.min.js']) {
    cpSync(`node_modules/${file}`, `${dist}/${basename(file)}`);
  }
  cpSync('node_modules/@fontsource/inter/files/inter-latin-400-normal.woff2', `${dist}/inter.woff2`);
  const gallery = photos.map((photo) => `<img src="https://cdn.site.test/${photo}" width="400" height="300" alt="" />`);
  const html = readFileSync('news/index.html', 'utf8');
  writeFileSync(`${dist}/index.html`, html.replace('<!-- HINTS -->', hint).replace('<!-- GALLERY -->', gallery.join('\n')));
}

async function buildStudio(variant) {
  const dist = `${out}/dists/studio-${variant}`;
  const entry = `studio/src/${variant}.js`;
  const { metafile } = await esbuild({
    entryPoints: [entry], outdir: `${dist}/assets`, entryNames: 'index-[hash]', format: 'esm',
    bundle: true, splitting: true, minify: true, metafile: true, logLevel: 'error',
  });
  const [script] = Object.entries(metafile.outputs).find(([, output]) => output.entryPoint === entry);
  writeFileSync(`${dist}/index.html`, readFileSync('studio/index.html', 'utf8').replace('ENTRY', basename(script)));
}

async function precompress(path) {
  const bytes = await readFile(path);
  await writeFile(`${path}.gz`, gzipSync(bytes, { level: 6 }));
  await writeFile(`${path}.br`, await promisify(brotliCompress)(bytes));
}

const photos = Array.from({ length: 10 }, (_, n) => `photo-${n}.png`);
mkdirSync(`${out}/media`, { recursive: true });
writeFileSync(`${out}/media/hero.png`, noisePng('hero', 1200, 800, 1));
for (const photo of photos) writeFileSync(`${out}/media/${photo}`, noisePng(photo, 400, 300, 4));

for (const variant of ['eager', 'lazy', 'chain']) await buildShop(variant);
buildNews('plain', '', photos);
buildNews('preload', '<link rel="preload" as="image" fetchpriority="high" href="https://cdn.site.test/hero.png" />', photos);
buildModules(`${out}/dists/modules-plain`, { preload: false });
buildModules(`${out}/dists/modules-preload`, { preload: true });
for (const variant of ['whole', 'split']) await buildStudio(variant);

// What is deployed is precompressed; the dists stay as a build leaves them.
cpSync(`${out}/dists`, `${out}/deploys`, { recursive: true, preserveTimestamps: true });
const texts = readdirSync(`${out}/deploys`, { recursive: true }).filter((name) => /\.(html|css|js)$/.test(name));
await Promise.all(texts.map((name) => precompress(`${out}/deploys/${name}`)));
