// The commands that replace an archive, each with an old archive to replace and a way to tell it from the new one.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { QUICKLY, SITE, deploy, page, startOrigin } from './origin.mjs';
import { folder, runJson } from './program.mjs';

/** A page with 20 scripts that do not compress. Only the one called `mark` tells two such sites apart. */
function site(mark) {
  const names = [mark, ...Array.from({ length: 19 }, (_, n) => `part${n}`)].map((name) => `${name}.js`);
  const scripts = names.map((name) => [name, `//${randomBytes(20_000).toString('base64')}`]);
  return { 'index.html': page(names.map((name) => `<script src="${name}"></script>`).join(''), '<h1>Shop</h1>'), ...Object.fromEntries(scripts) };
}

function saveHar(files) {
  const entries = Object.entries(files).map(([name, text]) => ({
    startedDateTime: new Date().toISOString(),
    request: { method: 'GET', url: SITE + name.replace('index.html', '') },
    response: { status: 200, content: { mimeType: name.endsWith('.js') ? 'text/javascript' : 'text/html', text } },
  }));
  return join(folder({ 'site.har': JSON.stringify({ log: { entries } }) }), 'site.har');
}

/** `writers` has, by command, the `old` archive to copy to a place, and the `args` that replace it there. */
export async function startWriters() {
  const [oldFolder, newFolder, oldPack] = ['old', 'new', 'old.tar.zst'].map((name) => join(folder(), name));
  const newHar = saveHar(site('new'));
  await runJson(['import', saveHar(site('old')), '--out', oldFolder]);
  await runJson(['import', newHar, '--out', newFolder]);
  await runJson(['pack', '--archive', oldFolder, '--out', oldPack]);
  const origin = await startOrigin(deploy(site('new')));
  const writers = {
    import: { old: oldFolder, args: (place) => ['import', newHar, '--out', place] },
    edit: { old: oldFolder, args: (place) => ['edit', '--archive', place, '--redact', '(old)\\.js'] },
    pack: { old: oldPack, args: (place) => ['pack', '--archive', newFolder, '--out', place] },
    record: { old: oldFolder, args: (place) => ['record', '--url', SITE, '--out', place, '--settle', '50', ...QUICKLY, ...origin.chromeArgs] },
  };
  return { writers, stop: origin.stop };
}

/** 'old' or 'new'. It fails unless the archive opens with all its entries, and each body matches its hash. */
export async function whichArchive(place) {
  const { entries } = await runJson(['inspect', '--archive', place, '--entries']);
  assert.equal(entries.length, 21);
  return entries.some(({ url }) => url.endsWith('/old.js')) ? 'old' : 'new';
}
