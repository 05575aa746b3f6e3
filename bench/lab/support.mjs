// What the lab's benchmarks share.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const HERE = fileURLToPath(new URL('.', import.meta.url));
const ROOT = join(HERE, '../..');

/**
 * The path of a peer's file. The peers are installed if it is missing.
 * @param {string} file
 */
export function peerFile(file) {
  const path = join(HERE, 'node_modules', file);
  if (!existsSync(path)) execFileSync('npm', ['ci', '--ignore-scripts'], { cwd: HERE, stdio: ['ignore', 'ignore', 'inherit'] });
  return path;
}

/**
 * The program does some work only while it drives a browser, so that part of it is built alone, optimised as it is.
 * @param {string} program
 * @param {string} main a C file in this folder
 * @param {string} layer
 * @param {string[]} packages what the layer needs beyond base
 */
export function compile(program, main, layer, ...packages) {
  const sources = [layer, 'base'].flatMap((folder) =>
    readdirSync(join(ROOT, folder)).filter((name) => name.endsWith('.c')).map((name) => join(ROOT, folder, name)));
  const libraries = execFileSync('pkg-config', ['--cflags', '--libs', 'glib-2.0', 'jansson', ...packages], { encoding: 'utf8' }).trim().split(/\s+/);
  execFileSync('cc', ['-O2', '-D_GNU_SOURCE', '-I', ROOT, join(HERE, main), ...sources, ...libraries, '-lm', '-o', program]);
}
