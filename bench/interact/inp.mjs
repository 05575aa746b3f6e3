// Does a click handler of 200 ms show in INP?
import { CLICK, interact } from './list.mjs';

const HANDLER_MS = 200;
const MARGIN_MS = 20;

/** @type {(reprise: string, flags: string[]) => boolean} */
export default function inp(reprise, flags) {
  const { result } = interact(reprise, { slow: { clickMs: HANDLER_MS } }, [CLICK], flags);
  const { median, min, max } = result.variants.slow.phases[0].figures.inpMs;
  console.log(`A handler of ${HANDLER_MS} ms has an INP of ${median} ms (${min} to ${max} in ${result.runs} loads)`);
  return Math.abs(median - HANDLER_MS) <= MARGIN_MS;
}
