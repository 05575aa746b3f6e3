// A click handler of 200 ms in a bundled, minified build: is it named by its source at the top of view, from the trace
// alone?
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { scratchFolder } from '../support.mjs';

const HANDLER_MS = 200;
const MARGIN_MS = 20;

const SOURCES = {
  'main.js': `import { addToCart } from './cart.js';
document.querySelector('button').addEventListener('click', addToCart);
`,
  'cart.js': `export function addToCart(event) {
  for (const end = performance.now() + ${HANDLER_MS}; performance.now() < end;);
  event.target.textContent = 'Added';
}
`,
};

/** @param {string} reprise */
export default async function handler(reprise) {
  const work = scratchFolder();
  const [src, dist, workload, file] = ['src', 'dist', 'workload.json', 'click.json'].map((name) => join(work, name));
  mkdirSync(src);
  for (const [name, text] of Object.entries(SOURCES)) writeFileSync(join(src, name), text);
  buildSync({ entryPoints: [join(src, 'main.js')], outdir: dist, bundle: true, minify: true, sourcemap: true });
  writeFileSync(join(dist, 'index.html'), '<!doctype html><h1>Shop</h1><button>Add</button><script src="/main.js"></script>');
  writeFileSync(workload, JSON.stringify({ phases: [{ name: 'add', steps: [{ click: 'button' }, { assert: 'button', text: 'Added' }] }] }));
  const run = (/** @type {string[]} */ ...words) => JSON.parse(execFileSync(reprise, [...words, '--json'], { encoding: 'utf8' }));

  run('trace', '--dist', dist, '--workload', workload, '--phase', 'add', '--out', file);
  rmSync(dist, { recursive: true });
  const [top] = run('view', file).topCalls;
  console.log(`At the top of view: ${top.name} in ${top.file}:${top.line}, ${top.selfMs.toFixed(0)} ms of its own`);
  return top.name === 'addToCart' && top.file.endsWith('src/cart.js') && Math.abs(top.selfMs - HANDLER_MS) <= MARGIN_MS;
}
