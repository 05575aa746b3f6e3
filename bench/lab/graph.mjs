// The time to read and rank a graph of 50,000 modules in each format, beside Node's JSON.parse of the same file.
import { execFileSync } from 'node:child_process';
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fail, median, scratchFolder, startTable } from '../support.mjs';

const MODULES = 50_000;
const BYTES = 500;
const RUNS = 5;

const names = Array.from({ length: MODULES }, (_, n) => (
  n < MODULES / 5 ? `src/feature-${n % 97}/part-${n}.js` : `node_modules/package-${n >> 6}/lib/module-${n}.js`));

/**
 * The importers of each module. The entry imports only the second, which so retains all the rest.
 * @param {boolean} isChain whether each is imported by the one before it alone, or by four at random
 */
function importersOf(isChain) {
  let seed = 1;
  const random = (/** @type {number} */ below) => (seed = (seed * 48271) % 2147483647) % below;
  return names.map((_, n) => (n === 0 ? [] : isChain || n === 1 ? [n - 1] : [n, n, n, MODULES].map((limit) => 1 + random(limit - 1))));
}

/** @param {number[][]} importers */
function invert(importers) {
  const imports = names.map(() => /** @type {string[]} */ ([]));
  importers.forEach((list, n) => list.forEach((importer) => imports[importer].push(names[n])));
  return imports;
}

/** @param {(n: number) => object} describe */
const byName = (describe) => Object.fromEntries(names.map((name, n) => [name, describe(n)]));

/** @type {Record<string, (importers: number[][]) => object>} */
const formats = {
  esbuild(importers) {
    const imports = invert(importers);
    return {
      inputs: byName((n) => ({ bytes: 3 * BYTES, imports: imports[n].map((path) => ({ path, kind: 'import-statement', original: path })), format: 'esm' })),
      outputs: { 'dist/main.js': { bytes: MODULES * BYTES, entryPoint: names[0], inputs: byName(() => ({ bytesInOutput: BYTES })) } },
    };
  },

  webpack(importers) {
    const reason = (/** @type {number} */ n) => ({
      moduleIdentifier: `/app/${names[n]}`, module: `./${names[n]}`, moduleName: `./${names[n]}`,
      resolvedModuleIdentifier: `/app/${names[n]}`, resolvedModule: `./${names[n]}`, type: 'harmony import specifier',
      active: true, explanation: '', userRequest: './part.js', loc: '1:0-30', moduleId: n, resolvedModuleId: n,
    });
    return {
      assets: [{ name: 'main.js', size: MODULES * BYTES, chunks: [0] }],
      entrypoints: { main: { chunks: [0] } },
      modules: names.map((name, n) => ({
        type: 'module', moduleType: 'javascript/auto', size: BYTES, sizes: { javascript: BYTES }, built: true, cached: false,
        identifier: `/app/${name}`, name: `./${name}`, nameForCondition: `/app/${name}`, index: n, orphan: false, id: n,
        chunks: [0], assets: [], reasons: n ? importers[n].map(reason) : [{ type: 'entry', loc: 'main' }], usedExports: ['default'],
      })),
    };
  },

  plugin(importers) {
    const imports = invert(importers);
    const modules = byName(() => ({ length: 3 * BYTES, weight: BYTES }));
    return {
      repriseGraph: 1,
      files: { 'main.js': { bytes: MODULES * BYTES, isEntry: true, roots: [names[0]], modules } },
      sources: byName((n) => ({ imports: imports[n], dynamicImports: [] })),
    };
  },
};

/** @param {string} program @param {string[]} args */
function timed(program, ...args) {
  const startMs = performance.now();
  const output = execFileSync(program, args, { encoding: 'utf8' });
  return { ms: performance.now() - startMs, output };
}

/** @param {string} reprise */
export default function measureGraph(reprise) {
  const file = join(scratchFolder(), 'graph.json');
  console.log(`A graph of ${MODULES} modules, read and ranked; medians of ${RUNS}`);
  const printRow = startTable({ format: 7, shape: 6, MB: 5, 'reprise ms': 0, 'JSON.parse ms': 0, 'times ours': 0 });
  for (const [format, describe] of Object.entries(formats)) {
    for (const shape of ['random', 'chain']) {
      writeFileSync(file, JSON.stringify(describe(importersOf(shape === 'chain'))));
      const rounds = Array.from({ length: RUNS }, () => [
        timed(reprise, 'graph', '--graph', file, '--json'),
        timed(process.execPath, '-e', 'JSON.parse(fs.readFileSync(process.argv[1], "utf8"))', file),
      ]);
      const [{ retainedBytes }] = JSON.parse(rounds[0][0].output).candidates;
      if (retainedBytes !== (MODULES - 1) * BYTES) fail(`${format}: the first module retains ${retainedBytes} bytes`);
      const [oursMs, peerMs] = [0, 1].map((side) => median(rounds.map((round) => round[side].ms)));
      printRow(format, shape, (statSync(file).size / 1e6).toFixed(1), Math.round(oursMs), Math.round(peerMs), (peerMs / oursMs).toFixed(1));
    }
  }
}
