import { createHash } from 'node:crypto';

// With 128 colours each LZW code is a byte, for as long as the table is cleared before it outgrows that.
const CODE_BITS = 7;
const CLEAR = 1 << CODE_BITS;
const RUN = CLEAR - 2;
const FRAME_CENTISECONDS = 4;

/** @param {number} value */
const u16 = (value) => [value & 255, value >> 8];

/** @type {(seed: string, length: number) => Buffer} */
const noise = (seed, length) => createHash('shake128', { outputLength: length }).update(seed).digest();

/** @type {(seed: string, side: number) => Buffer} */
function frame(seed, side) {
  const pixels = noise(seed, side * side).map((byte) => byte % CLEAR);
  /** @type {Uint8Array[]} */
  const parts = [Buffer.from([0x21, 0xf9, 4, 0, ...u16(FRAME_CENTISECONDS), 0, 0, 0x2c, 0, 0, 0, 0, ...u16(side), ...u16(side), 0, CODE_BITS])];
  for (let at = 0; at < pixels.length; at += RUN) {
    const run = pixels.subarray(at, at + RUN);
    parts.push(Buffer.from([run.length + 1, CLEAR]), run);
  }
  return Buffer.concat([...parts, Buffer.from([1, CLEAR + 1, 0])]);
}

/**
 * A square GIF of seeded noise, which loops if it has several frames. One seed always gives the same first frame.
 * @type {(seed: string, side: number, frames: number) => Buffer}
 */
export function noiseGif(seed, side, frames) {
  return Buffer.concat([
    Buffer.from('GIF89a'), Buffer.from([...u16(side), ...u16(side), 0xf0 | (CODE_BITS - 1), 0, 0]), noise(seed, 3 * CLEAR),
    Buffer.from(frames > 1 ? '\x21\xff\x0bNETSCAPE2.0\x03\x01\0\0\0' : '', 'latin1'),
    ...Array.from({ length: frames }, (_, index) => frame(`${seed} ${index}`, side)), Buffer.from(';'),
  ]);
}
