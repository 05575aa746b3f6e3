// Builds one small app with real bundlers. It paints a heading, and 300 ms later draws a chart with extras.js.
//
//   src/main.js -> view.js -> format (a package), tools/index.js (a barrel: only tools/title.js is used)
//               -> extras.js -> charts (a large package, which imports format too), legacy (CommonJS)
//               -> style.css
//               ~> help.js (dynamic, on a click)
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { folder } from './program.mjs';

export const BUNDLERS = ['esbuild', 'webpack', 'vite'];

/** An object of `count` functions that no minifier can drop. */
export const functions = (name, count) => `{\n${Array.from({ length: count }, (_, i) => (
  `  ${name}${i}(firstArgument) {\n    const doubled = firstArgument * ${i + 2};\n    return doubled > ${i} ? '${name} ${i}' + doubled : doubled;\n  },\n`
)).join('')}}`;

function sources(lazy) {
  return {
    'package.json': '{ "name": "app", "private": true }',
    'src/main.js': `import './style.css';
import { show } from './view.js';
${lazy ? '' : "import { draw } from './extras.js';"}
show();
setTimeout(() => ${lazy ? "import('./extras.js').then(({ draw }) => draw())" : 'draw()'}, 300);
addEventListener('click', () => import('./help.js').then(({ help }) => help()));
`,
    'src/view.js': `import { formats } from 'format';
import { title } from './tools/index.js';
export function show() {
  document.body.innerHTML = '<h1>' + title(formats.format1(2)) + '</h1>';
}
`,
    'src/extras.js': `import { charts } from 'charts';
import legacy from 'legacy';
export function draw() {
  document.body.dataset.chart = charts.chart1(3) + legacy.legacy1(4);
}
`,
    'src/help.js': `const topics = ${functions('topic', 40)};\nexport const help = () => console.log(topics);\n`,
    'src/tools/index.js': "export { title } from './title.js';\nexport { unused } from './unused.js';\n",
    'src/tools/title.js': "export const title = (text) => document.title + ': ' + text;\n",
    'src/tools/unused.js': `export const unused = ${functions('unused', 100)};\n`,
    'src/style.css': 'h1 { color: navy; font: 40px sans-serif }\n.never-used { color: red; margin: 1px 2px 3px 4px }\n',
    'node_modules/format/package.json': '{ "name": "format", "version": "1.0.0", "main": "index.js" }',
    'node_modules/format/index.js': `export const formats = ${functions('format', 50)};\n`,
    'node_modules/charts/package.json': '{ "name": "charts", "version": "1.0.0", "main": "index.js" }',
    'node_modules/charts/index.js': `import { formats } from 'format';
import { scales } from './scales.js';
export const charts = ${functions('chart', 600)};
charts.parts = [formats, scales];
`,
    'node_modules/charts/scales.js': `export const scales = ${functions('scale', 300)};\n`,
    'node_modules/legacy/package.json': '{ "name": "legacy", "version": "1.0.0", "main": "index.js" }',
    'node_modules/legacy/index.js': "module.exports = require('./table.js');\n",
    'node_modules/legacy/table.js': `module.exports = ${functions('legacy', 100)};\n`,
  };
}

const page = (head) => `<!doctype html><html><head><meta charset="utf-8"><title>App</title>${head}</head><body></body></html>`;

function writePage(dist, base, files, kind) {
  const tags = files.map((file) => (file.endsWith('.css')
    ? `<link rel="stylesheet" href="${base}${file}">` : `<script ${kind} src="${base}${file}"></script>`));
  writeFileSync(join(dist, 'index.html'), page(tags.join('')));
}

const builders = {
  async esbuild(app, dist, { maps, base, hashes, config }) {
    const { build } = await import('esbuild');
    const { metafile } = await build({
      absWorkingDir: app, entryPoints: ['src/main.js'], outdir: 'dist', bundle: true, minify: true, splitting: true,
      format: 'esm', metafile: true, sourcemap: maps, entryNames: hashes ? '[name]-[hash]' : '[name]', ...config,
    });
    const [script, { cssBundle }] = Object.entries(metafile.outputs).find(([, output]) => output.entryPoint === 'src/main.js');
    writePage(dist, base, [cssBundle, script].filter(Boolean).map((file) => basename(file)), 'type="module"');
    writeFileSync(join(app, 'meta.json'), JSON.stringify(metafile));
    return join(app, 'meta.json');
  },

  async webpack(app, dist, { maps, base, hashes, config }) {
    const { default: webpack } = await import('webpack');
    const stats = await promisify(webpack)({
      mode: 'production', context: app, entry: './src/main.js', devtool: maps && 'source-map', experiments: { css: true },
      output: { path: dist, publicPath: base, filename: hashes ? '[name].[contenthash:8].js' : '[name].js' }, ...config,
    });
    assert.ok(!stats.hasErrors(), stats.toString());
    const json = stats.toJson(config?.stats);
    writePage(dist, base, stats.compilation.entrypoints.get('main').getFiles().filter((file) => /\.(js|css)$/.test(file)), 'defer');
    writeFileSync(join(app, 'stats.json'), JSON.stringify(json));
    return join(app, 'stats.json');
  },

  async vite(app, dist, { maps, base, hashes, config }) {
    const { build } = await import('vite');
    writeFileSync(join(app, 'index.html'), page('<script type="module" src="/src/main.js"></script>'));
    const output = hashes ? {} : { entryFileNames: '[name].js', chunkFileNames: '[name].js', assetFileNames: '[name][extname]' };
    await build({
      root: app, base, configFile: false, logLevel: 'error', ...config,
      build: { outDir: dist, sourcemap: maps, manifest: true, rollupOptions: { output }, ...config?.build },
    });
    return join(dist, 'reprise-graph.json');
  },
};

/**
 * Gives { app, dist, graph }: the project, its build, and the graph's file (which Vite writes only with our plugin).
 *   maps    write source maps            base    the path that the build is served under
 *   hashes  put hashes in file names     query   add ?v=... to the page's scripts and style sheets
 *   lazy    import extras.js dynamically files   sources to add or replace, by path
 *   config  more of the bundler's own options
 */
export async function bundle(bundler, { maps = true, base = '/', hashes = true, query = false, lazy = false, files, config } = {}) {
  const app = folder({ ...sources(lazy), ...files });
  const dist = join(app, 'dist');
  const graph = await builders[bundler](app, dist, { maps, base, hashes, config });
  if (query) {
    const html = readFileSync(join(dist, 'index.html'), 'utf8');
    const version = createHash('sha256').update(html).digest('hex').slice(0, 8);
    writeFileSync(join(dist, 'index.html'), html.replace(/\.(js|css)"/g, `.$1?v=${version}"`));
  }
  return { app, dist, graph };
}
