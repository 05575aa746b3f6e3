// An unbundled app: an entry and 300 small ES modules in three levels, all needed for its one paint.
import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';

const FAN_OUT = [12, 4, 5];

/** From 3 to 18 functions that differ from those of every other module: 0.4 to 2.4 kB. */
function helpers(name) {
  const seed = createHash('shake128', { outputLength: 160 }).update(name).digest();
  return Array.from({ length: 3 + (seed[0] % 16) }, (_, n) => {
    const [id, key] = [0, 4].map((at) => seed.readUInt32BE(1 + n * 8 + at).toString(36));
    return `export function select_${id}(rows) {
  return rows.filter((row) => row.k${key} > ${seed[n]}).map((row) => ({ ...row, tag: '${key}-${id}' }));
}
`;
  }).join('');
}

export function buildModules(dist, { preload }) {
  const names = [];
  function write(name, level) {
    names.push(name);
    const children = Array.from({ length: FAN_OUT[level] ?? 0 }, (_, n) => `${name}_${n}`);
    const imports = children.map((child) => `import { count as ${child} } from './${child}.js';\n`).join('');
    const paint = level ? '' : 'document.body.innerHTML = `<h1>A dashboard of ${count} modules</h1>`;\n';
    writeFileSync(`${dist}/src/${name}.js`, `${imports}export const count = ${[1, ...children].join(' + ')};\n${helpers(name)}${paint}`);
    for (const child of children) write(child, level + 1);
  }
  mkdirSync(`${dist}/src`, { recursive: true });
  write('app', 0);
  const hints = preload ? names.slice(1).map((name) => `    <link rel="modulepreload" href="/src/${name}.js" />\n`) : [];
  writeFileSync(`${dist}/index.html`, `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <title>Dashboard</title>
    <link rel="icon" href="data:," />
    <script type="module" src="/src/app.js"></script>
${hints.join('')}  </head>
  <body></body>
</html>
`);
}
