import { createHash } from 'node:crypto';
import { deflateSync, gzipSync } from 'node:zlib';

const u32 = (n) => Buffer.from(n.toString(16).padStart(8, '0'), 'hex');

// Node 18 has no zlib.crc32, but a gzip trailer holds the same sum.
const crc32 = (bytes) => gzipSync(bytes).subarray(-8).readUInt32LE();

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  return Buffer.concat([u32(data.length), body, u32(crc32(body))]);
}

/** A grey PNG of seeded noise: it weighs what a photograph of its size does. */
export function noisePng(seed, width, height, depth) {
  const stride = (width * depth) / 8 + 1;
  const rows = createHash('shake128', { outputLength: stride * height }).update(seed).digest();
  for (let y = 0; y < height; y++) rows[y * stride] = 0;
  const header = Buffer.concat([u32(width), u32(height), Buffer.from([depth, 0, 0, 0, 0])]);
  const signature = Buffer.from('89504e470d0a1a0a', 'hex');
  return Buffer.concat([signature, chunk('IHDR', header), chunk('IDAT', deflateSync(rows)), chunk('IEND', Buffer.alloc(0))]);
}
