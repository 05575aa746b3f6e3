// A profile's call tree, and its samples in an order: by time for the chart, by stack for the graph. No box is stored,
// since samples times depth can be billions; a box is found when a pixel asks for it.
/** @import { Flame } from './types.js' */

/**
 * @typedef {ReturnType<typeof stacksOf>} Stacks
 * @typedef {{node: number, depth: number, from: number, to: number, first: number, last: number}} Span a box: one node
 *   on the stack from `from` to `to` µs, in the samples `first` to `last`
 * @typedef {ReturnType<typeof spansOf>} Spans
 */

const SAMPLES_PER_BLOCK = 256;

/**
 * The first index below `length` for which `holds`, or `length`.
 *
 * @param {number} length
 * @param {(index: number) => boolean} holds false up to some index, and true from there
 */
function firstWhere(length, holds) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * Nodes are ranked with callees before their caller, the heaviest first, so a subtree is the ranks from `lowest[node]` to
 * `rank[node]`.
 *
 * @param {Flame} flame
 */
export function stacksOf(flame) {
  const { frame, parent } = flame.nodes;
  const count = parent.length;
  const [depth, size, totalUs] = [new Int32Array(count), new Int32Array(count).fill(1), new Float64Array(flame.selfUs)];
  for (let node = 1; node < count; node++) {
    if (!(parent[node] >= 0 && parent[node] < node)) throw new RangeError('A call comes before its caller');
    depth[node] = depth[parent[node]] + 1;
  }
  for (let node = count - 1; node > 0; node--) {
    size[parent[node]] += size[node];
    totalUs[parent[node]] += totalUs[node];
  }
  const [firstChild, nextSibling] = [new Int32Array(count), new Int32Array(count)];
  const lightestFirst = depth.map((_, node) => node).subarray(1).sort((a, b) => totalUs[a] - totalUs[b] || b - a);
  for (const node of lightestFirst) {
    nextSibling[node] = firstChild[parent[node]];
    firstChild[parent[node]] = node;
  }
  const [lowest, rank, ranked] = [new Int32Array(count), new Int32Array(count), new Int32Array(count)];
  for (let node = 0; node < count; node++) {
    rank[node] = lowest[node] + size[node] - 1;
    ranked[rank[node]] = node;
    for (let child = firstChild[node], next = lowest[node]; child; next += size[child], child = nextSibling[child]) lowest[child] = next;
  }
  /** @type {number[][]} the ranks at each depth, rising */
  const levels = Array.from({ length: depth.reduce((most, level) => Math.max(most, level), 0) + 1 }, () => []);
  ranked.forEach((node, index) => levels[depth[node]].push(index));

  /** @param {number} node */
  function childrenOf(node) {
    const children = [];
    for (let child = firstChild[node]; child; child = nextSibling[child]) children.push(child);
    return children;
  }
  /** @param {number} node @param {number} level no deeper than the node */
  const ancestorAt = (node, level) => ranked[levels[level][firstWhere(levels[level].length, (index) => levels[level][index] >= rank[node])]];
  const callOf = (/** @type {number} */ node) => flame.frames[frame[node]];
  /** Self time as the top calls count it: that of a native call is its nearest caller's with a script. */
  const ownedUs = new Float64Array(count);
  for (let node = 1, script = new Int32Array(count); node < count; node++) {
    script[node] = callOf(node).native ? script[parent[node]] : node;
    ownedUs[script[node] || node] += flame.selfUs[node];
  }
  return { flame, depth, totalUs, ownedUs, lowest, rank, ranked, rows: levels.length, childrenOf, ancestorAt, callOf };
}

/**
 * @param {Stacks} stacks
 * @param {ArrayLike<number>} nodes the top of each sample's stack
 * @param {ArrayLike<number>} atUs when each starts
 * @param {number} endUs
 */
function spansOf(stacks, nodes, atUs, endUs) {
  const count = nodes.length;
  const blocks = Math.ceil(count / SAMPLES_PER_BLOCK);
  const [ranks, blockLow, blockHigh] = [new Int32Array(count), new Int32Array(blocks).fill(stacks.rank.length), new Int32Array(blocks)];
  for (let sample = 0; sample < count; sample++) {
    const block = Math.floor(sample / SAMPLES_PER_BLOCK);
    ranks[sample] = stacks.rank[nodes[sample]];
    blockLow[block] = Math.min(blockLow[block], ranks[sample]);
    blockHigh[block] = Math.max(blockHigh[block], ranks[sample]);
  }

  /** The furthest sample up to which `node` stays on the stack. @param {number} node @param {number} sample @param {1 | -1} step */
  function reach(node, sample, step) {
    const [low, high] = [stacks.lowest[node], stacks.rank[node]];
    while (ranks[sample + step] >= low && ranks[sample + step] <= high) {
      sample += step;
      const block = Math.floor(sample / SAMPLES_PER_BLOCK);
      if (blockLow[block] >= low && blockHigh[block] <= high)
        sample = step < 0 ? block * SAMPLES_PER_BLOCK : Math.min((block + 1) * SAMPLES_PER_BLOCK, count) - 1;
    }
    return sample;
  }

  /** @param {number} sample @param {number} depth @returns {Span | null} */
  function spanAt(sample, depth) {
    if (!(depth >= 0 && stacks.depth[nodes[sample]] >= depth)) return null;
    const node = stacks.ancestorAt(nodes[sample], depth);
    const [first, last] = [reach(node, sample, -1), reach(node, sample, 1)];
    return { node, depth, first, last, from: atUs[first], to: atUs[last + 1] ?? endUs };
  }

  /** The first box at `depth` from one sample up to, but without, another. @param {number} depth @param {number} from @param {number} to */
  function seek(depth, from, to) {
    for (let sample = from; sample !== to; sample += Math.sign(to - from)) if (stacks.depth[nodes[sample]] >= depth) return spanAt(sample, depth);
    return null;
  }

  /** @param {number} node */
  function longestOf(node) {
    let longest = null;
    for (let sample = 0; sample < count; sample++) {
      const span = ranks[sample] >= stacks.lowest[node] && ranks[sample] <= stacks.rank[node] && spanAt(sample, stacks.depth[node]);
      if (!span) continue;
      if (!longest || span.to - span.from > longest.to - longest.from) longest = span;
      sample = span.last;
    }
    return longest;
  }

  const sampleAt = (/** @type {number} */ us) => firstWhere(count, (sample) => atUs[sample] > us) - 1;
  return { nodes, count, endUs, sampleAt, spanAt, seek, longestOf };
}

/** @param {Stacks} stacks */
export const spansByTime = (stacks) => spansOf(stacks, stacks.flame.samples.node, stacks.flame.samples.atUs, stacks.flame.endUs);

/** @param {Stacks} stacks */
export function spansByStack(stacks) {
  const { selfUs } = stacks.flame;
  const nodes = stacks.ranked.filter((node) => selfUs[node] > 0);
  const atUs = new Float64Array(nodes.length);
  for (let sample = 1; sample < nodes.length; sample++) atUs[sample] = atUs[sample - 1] + selfUs[nodes[sample - 1]];
  return spansOf(stacks, nodes, atUs, stacks.totalUs[0]);
}

/**
 * The nodes whose function or file holds `text`, and that are not called by another such node; the heaviest first.
 *
 * @param {Stacks} stacks
 * @param {string} text
 */
export function searchStacks({ flame, totalUs }, text) {
  const wanted = text.toLowerCase();
  const frames = flame.frames.map(({ name, file }) => `${name}\n${file ?? ''}`.toLowerCase().includes(wanted));
  const { frame, parent } = flame.nodes;
  const isInside = new Uint8Array(parent.length);
  const outermost = [];
  for (let node = 1; node < parent.length; node++) {
    isInside[node] = isInside[parent[node]] || Number(frames[frame[node]]);
    if (isInside[node] && !isInside[parent[node]] && totalUs[node] > 0) outermost.push(node);
  }
  return { frames, nodes: outermost.sort((a, b) => totalUs[b] - totalUs[a]), us: outermost.reduce((sum, node) => sum + totalUs[node], 0) };
}
