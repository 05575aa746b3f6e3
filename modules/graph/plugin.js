// Writes reprise-graph.json into the build: the module graph that `reprise graph` reads. For Vite, Rollup and Rolldown.
//
//   import repriseGraph from './reprise-graph.mjs';
//   export default { plugins: [repriseGraph()] };
import { Buffer } from 'node:buffer';
import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join, relative } from 'node:path';
import { cwd } from 'node:process';

/**
 * The parts of Rollup's interface that are used here.
 * @typedef {{ importedIds: readonly string[], dynamicallyImportedIds: readonly string[], code: string | null,
 *   moduleSideEffects?: unknown }} ModuleInfo
 * @typedef {{ getModuleIds(): Iterable<string>, getModuleInfo(id: string): ModuleInfo | null, parse(code: string): any,
 *   resolve(source: string, importer: string): Promise<{ id: string } | null> }} Context
 * @typedef {{ type: 'chunk', name: string, code: string, isEntry: boolean, facadeModuleId: string | null,
 *   imports: string[], modules: Record<string, { code: string | null }>,
 *   viteMetadata?: { importedCss: Set<string> } }} Chunk
 * @typedef {{ type: 'asset', source: string | Uint8Array }} Asset
 * @typedef {Record<string, { length: number, weight: number }>} Parts
 */

const STYLE = /\.(css|less|sass|scss|styl|stylus|pcss|postcss|sss)($|\?)/;
const NOT_THE_FILE = /[?&](raw|url|inline|worker|sharedworker)\b/;
const FAR_PACKAGES = /^(\.\.\/){2,}[^.].*?\/node_modules\//;
const TOKEN = new RegExp([
  /(\/\/.*|\/\*[^]*?\*\/|\s+)/,
  /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\[^])*`/,
  /(?<=[(,=:[!&|?] ?)\/(?:[^/\\\n[]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\//,
  /\.[\w$]+|\d[\w.]*|[\w$]+(?=:)/,
  /(?:function|return|const|let|var|this|null|typeof|new|else|case|break|for|class|switch|throw|while)\b/,
  /([\w$]+)/,
].map((part) => part.source).join('|'), 'g');

/**
 * About how long `code` is once minified: without comments and spaces, and with short names for variables.
 * @param {string} code
 */
const weigh = (code) => Buffer.byteLength(code.replace(TOKEN, (token, gap, variable) => (gap ? '' : variable ? 'a' : token)));

/**
 * Whether the options put modules in this chunk by hand, so that it keeps them however they are imported.
 * @param {Context} context
 * @param {any} options
 * @param {Chunk} chunk
 */
function isFixed(context, options, chunk) {
  if (options.inlineDynamicImports || options.codeSplitting === false || /^(iife|umd)$/.test(options.format)) return true;
  const { manualChunks = {} } = options;
  const groups = options.codeSplitting?.groups ?? options.advancedChunks?.groups ?? [];
  const names = [...groups.map((/** @type {any} */ group) => group.name), manualChunks, ...Object.keys(manualChunks)];
  const meta = { getModuleInfo: context.getModuleInfo.bind(context), getModuleIds: context.getModuleIds.bind(context) };
  return names.some((name) => (
    typeof name === 'function' ? Object.keys(chunk.modules).some((id) => name(id, meta) === chunk.name) : name === chunk.name));
}

/**
 * Gives a function for what a module imports statically. A barrel file, which ships nothing, gives way to the modules
 * that the imported names come from, as it does for the bundler. If it may bring side effects it stays, and those
 * modules are `uses`.
 * @param {Context} context
 * @param {Set<string>} shipped
 */
function importFinder(context, shipped) {
  /** @param {string} id */
  const importsOf = (id) => context.getModuleInfo(id)?.importedIds ?? [];
  /** @param {string} id */
  const isMarkedPure = (id) => context.getModuleInfo(id)?.moduleSideEffects === false;
  /** @param {string} id */
  const isBarrel = (id) => !shipped.has(id) && (isMarkedPure(id) || importsOf(id).length > 0);
  /** @param {string} id */
  const isPure = (id) => isMarkedPure(id) || importsOf(id).every(isMarkedPure);
  /** @param {any} node */
  const nameOf = (node) => node.name ?? node.value;
  /** @type {Map<string, any[]>} */
  const parsed = new Map();
  /** @param {string} id */
  const statements = (id) => {
    if (!parsed.has(id)) {
      const { body } = context.parse(context.getModuleInfo(id)?.code ?? '');
      parsed.set(id, body.filter((/** @type {any} */ node) => /^(Import|Export)/.test(node.type)));
    }
    return parsed.get(id) ?? [];
  };
  /** @type {(node: any, id: string) => Promise<string>} */
  const sourceOf = async (node, id) => (node.resolved ??= (await context.resolve(node.source.value, id))?.id ?? '');
  /** @param {any} specifier */
  const takenBy = (specifier) => (
    specifier.type === 'ImportDefaultSpecifier' ? 'default'
      : specifier.type === 'ImportNamespaceSpecifier' ? '*' : nameOf(specifier.imported ?? specifier.local));

  /**
   * The module to load for the export `name` of `id`; null if it has no such export.
   * @type {(id: string, name: string, seen: Set<string>) => Promise<string | null>}
   */
  async function origin(id, name, seen) {
    if (name === '*' || seen.has(`${name} ${id}`)) return name === '*' ? id : null;
    seen.add(`${name} ${id}`);
    const nodes = statements(id);
    /** @type {(node: any, taken: string) => Promise<string>} */
    const follow = async (node, taken) => {
      const next = await sourceOf(node, id);
      return !isBarrel(id) ? id : isBarrel(next) ? await origin(next, taken, seen) ?? id : next || id;
    };
    for (const node of nodes.filter(({ type }) => type.startsWith('Export'))) {
      const specifier = node.specifiers?.find((/** @type {any} */ { exported }) => nameOf(exported) === name);
      if (specifier && node.source) return follow(node, takenBy(specifier));
      for (const other of specifier ? nodes.filter(({ type }) => type === 'ImportDeclaration') : []) {
        const imported = other.specifiers.find((/** @type {any} */ { local }) => local.name === specifier.local.name);
        if (imported) return follow(other, takenBy(imported));
      }
      const declared = [node.exported, node.declaration?.id, ...node.declaration?.declarations?.map((/** @type {any} */ one) => one.id) ?? []];
      if (specifier || (node.type === 'ExportDefaultDeclaration' ? name === 'default' : declared.some((one) => one?.name === name))) return id;
    }
    for (const node of nodes.filter(({ type, exported }) => type === 'ExportAllDeclaration' && !exported)) {
      const found = await origin(await sourceOf(node, id), name, seen);
      if (found) return isBarrel(id) ? found : id;
    }
    return null;
  }

  /** @param {string} id */
  return async (id) => {
    const direct = { imports: importsOf(id), uses: [] };
    if (!shipped.has(id) || !direct.imports.some(isBarrel)) return direct;
    try {
      const passed = new Set();
      /** @type {string[][]} */
      const [found, uses] = [[], []];
      for (const node of statements(id).filter(({ source }) => source)) {
        const source = await sourceOf(node, id);
        if (!direct.imports.includes(source) || !isBarrel(source)) continue;
        if (isPure(source)) passed.add(source);
        for (const name of node.specifiers?.map(takenBy) ?? ['*']) {
          (passed.has(source) ? found : uses).push(await origin(source, name, new Set()) ?? source);
        }
      }
      return { imports: [...direct.imports.filter((source) => !passed.has(source)), ...found], uses };
    } catch {
      return direct; // Rolldown leaves TypeScript and JSX in a module's code, which `parse` refuses.
    }
  };
}

export default function repriseGraph() {
  let root = cwd();
  /** @type {any} */
  let chunking = {};
  /** @type {Map<string, string>} Vite takes the styles out of their modules. */
  const styles = new Map();

  /**
   * A file's wrappers and parts, which have a prefix or a query, get its name.
   * @param {string} id
   */
  function nameOf(id) {
    const [path] = id.replace('\0', '').split('?');
    const name = isAbsolute(path) ? relative(root, path) : path.replace(root, '.');
    return name.replaceAll('\\', '/').replace(FAR_PACKAGES, '../node_modules/') + (NOT_THE_FILE.exec(id)?.[0].replace('&', '?') ?? '');
  }

  /** @type {(parts: Parts, id: string, code: string, weight: number) => void} */
  function addPart(parts, id, code, weight) {
    const part = (parts[nameOf(id)] ??= { length: 0, weight: 0 });
    part.length += Buffer.byteLength(code);
    part.weight += weight;
  }

  /** @type {(context: Context, bundle: Record<string, Chunk | Asset>, shipped: Set<string>) => object} */
  function describeFiles(context, bundle, shipped) {
    /** @type {Record<string, { modules: Parts } & Record<string, unknown>>} */
    const files = {};
    for (const [name, file] of Object.entries(bundle)) {
      if (file.type === 'asset' && !name.endsWith('.css')) continue;
      const bytes = Buffer.from(file.type === 'chunk' ? file.code : file.source);
      files[name] = { bytes: bytes.length, sha256: createHash('sha256').update(bytes).digest('hex'), modules: {} };
    }
    for (const [name, chunk] of Object.entries(bundle)) {
      if (chunk.type !== 'chunk') continue;
      const sheets = [...chunk.viteMetadata?.importedCss ?? []].filter((sheet) => sheet in files);
      const entry = chunk.facadeModuleId ?? (chunk.isEntry ? Object.keys(chunk.modules).at(-1) : null);
      const scripts = entry?.endsWith('.html') ? context.getModuleInfo(entry)?.importedIds ?? [] : [];
      Object.assign(files[name], {
        isEntry: chunk.isEntry,
        isFixed: isFixed(context, chunking, chunk),
        roots: entry ? [entry, ...scripts].map(nameOf) : [],
        imports: [...chunk.imports.filter((other) => other in files), ...sheets],
      });
      for (const [id, { code }] of Object.entries(chunk.modules)) {
        const style = sheets.length ? styles.get(id) : undefined;
        if (code) addPart(files[name].modules, id, code, weigh(code));
        if (style) addPart(files[sheets[0]].modules, id, style, style.replace(/\/\*[^]*?\*\/|\s+/g, '').length);
        if (style) files[sheets[0]].isFixed = files[name].isFixed;
        if (code || style) shipped.add(id);
      }
    }
    return files;
  }

  return {
    name: 'reprise-graph',
    apply: /** @type {const} */ ('build'),

    /** @param {{ root: string }} config */
    configResolved(config) {
      root = config.root;
    },

    /** @type {(code: string, id: string) => void} */
    transform(code, id) {
      if (STYLE.test(id) && !NOT_THE_FILE.test(id)) styles.set(id, code);
    },

    /** @param {object} options */
    outputOptions(options) {
      chunking = options;
    },

    /**
     * @this {Context}
     * @param {{ dir?: string, file?: string, format: string }} options
     * @param {Record<string, Chunk | Asset>} bundle
     */
    async writeBundle(options, bundle) {
      if (options.format === 'system') return; // a second build, for old browsers
      const shipped = new Set();
      const files = describeFiles(this, bundle, shipped);
      const importsOf = importFinder(this, shipped);
      /** @type {Record<string, Record<string, string[]>>} */
      const sources = {};
      for (const id of [...this.getModuleIds()].sort()) {
        const source = (sources[nameOf(id)] ??= {});
        const lists = { ...await importsOf(id), dynamicImports: this.getModuleInfo(id)?.dynamicallyImportedIds ?? [] };
        for (const [key, ids] of Object.entries(lists)) {
          if (ids.length) source[key] = [...new Set([...source[key] ?? [], ...ids.map(nameOf)])];
        }
      }
      const folder = options.dir ?? dirname(options.file ?? '');
      writeFileSync(join(folder, 'reprise-graph.json'), JSON.stringify({ repriseGraph: 1, files, sources }));
    },
  };
}
