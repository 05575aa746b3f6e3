// A treemap's data: modules in a tree of chunks, packages and folders, and the rectangles for one level of it.
import { counted } from './format.js';
/** @import { ModuleRow } from './types.js' */

/**
 * @typedef {object} Tile
 * @property {string} name
 * @property {number} bytes
 * @property {number} early run by the paint
 * @property {number} settled run by the time the page settled
 * @property {Tile[]} children the largest first
 * @property {ModuleRow} [row] of a module
 * @property {boolean} [isRest] it stands for parts too small to see
 *
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 */

const MOST_FOLDERS = 8;
const MOST_TILES = 250;
const SMALL_SHARE = 0.004;
const REST_SHARE = 0.1;

/** @param {ModuleRow} row */
export const moduleName = (row) => (row.kind === 'module' ? row.source : row.kind === 'chunk' ? '(no usable map)' : '(unmapped)');

/** @param {ModuleRow} row @returns {string[]} */
function stepsTo(row) {
  const name = moduleName(row);
  const marker = `node_modules/${row.package}/`;
  const start = row.package ? name.lastIndexOf(marker) : -1;
  const steps = name.slice(start < 0 ? 0 : start + marker.length).split('/');
  const file = steps.splice(Math.min(steps.length - 1, MOST_FOLDERS)).join('/');
  return [row.chunk, ...(row.package ? [row.package] : []), ...steps, file];
}

/** @param {string} name @param {Tile[]} children @returns {Tile} */
function tileOver(name, children) {
  const sum = (/** @type {'bytes' | 'early' | 'settled'} */ key) => children.reduce((total, child) => total + child[key], 0);
  return { name, bytes: sum('bytes'), early: sum('early'), settled: sum('settled'), children: children.sort((a, b) => b.bytes - a.bytes) };
}

/** @param {{row: ModuleRow, steps: string[]}[]} items @param {number} depth @returns {Tile[]} */
function tilesAt(items, depth) {
  /** @type {Map<string, typeof items>} */
  const folders = new Map();
  /** @type {Tile[]} */
  const tiles = [];
  for (const item of items) {
    const { row, steps } = item;
    const name = String(steps[depth]);
    if (depth === steps.length - 1)
      tiles.push({ name, bytes: row.totalBytes, early: row.totalBytes - row.coldBytes, settled: row.settleBytes, children: [], row });
    else if (!folders.get(name)?.push(item)) folders.set(name, [item]);
  }
  for (const [name, inside] of folders) {
    const children = tilesAt(inside, depth + 1);
    // A folder with one thing in it is one tile.
    tiles.push(children.length > 1 ? tileOver(name, children) : { ...children[0], name: `${name}${depth ? '/' : ' › '}${children[0].name}` });
  }
  return tiles;
}

/** @param {ModuleRow[]} rows */
export function tileTree(rows) {
  const items = rows.filter((row) => row.totalBytes > 0).map((row) => ({ row, steps: stepsTo(row) }));
  const chunks = tilesAt(items, 0);
  return chunks.length === 1 && chunks[0].children.length ? chunks[0] : tileOver('All chunks', chunks);
}

/**
 * Its children, with those that would be too small to see in one tile of their own.
 *
 * @param {Tile} tile
 */
export function shownChildren({ children, bytes }) {
  let rest = bytes;
  const small = children.findIndex((child, index) => {
    rest -= child.bytes;
    return index === MOST_TILES || (child.bytes < bytes * SMALL_SHARE && rest < bytes * REST_SHARE);
  });
  if (small < 0 || small === children.length - 1) return children;
  return [...children.slice(0, small), { ...tileOver(counted(children.length - small, 'smaller part'), children.slice(small)), isRest: true }];
}

/**
 * A box for each size, near to square: each row takes tiles for as long as that improves its worst one.
 *
 * @param {number[]} sizes
 * @param {number} width
 * @param {number} height
 */
export function squarify(sizes, width, height) {
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const areas = sizes.map((size) => (size * width * height) / total);
  const rest = { x: 0, y: 0, width, height };
  /** @type {Box[]} */
  const boxes = [];
  while (boxes.length < areas.length) {
    const isColumn = rest.width >= rest.height;
    const side = isColumn ? rest.height : rest.width;
    const thicknessOf = (/** @type {number[]} */ row) => row.reduce((sum, area) => sum + area, 0) / side;
    const worst = (/** @type {number[]} */ row) => {
      const square = thicknessOf(row) ** 2;
      return Math.max(Math.max(...row) / square, square / Math.min(...row));
    };
    const row = [areas[boxes.length]];
    for (const area of areas.slice(boxes.length + 1)) {
      if (worst([...row, area]) > worst(row)) break;
      row.push(area);
    }
    const thickness = thicknessOf(row);
    let along = 0;
    for (const area of row) {
      const length = area / thickness;
      boxes.push(
        isColumn
          ? { x: rest.x, y: rest.y + along, width: thickness, height: length }
          : { x: rest.x + along, y: rest.y, width: length, height: thickness },
      );
      along += length;
    }
    rest[isColumn ? 'x' : 'y'] += thickness;
    rest[isColumn ? 'width' : 'height'] -= thickness;
  }
  return boxes;
}
