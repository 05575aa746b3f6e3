// Is a build rejected that spares itself a costly scroll handler by not scrolling?
import { SCROLL, interact } from './list.mjs';

/** @type {(reprise: string, flags: string[]) => boolean} */
export default function broken(reprise, flags) {
  const builds = { base: { scrollMs: 8 }, stuck: { scrollMs: 8, blocksWheel: true } };
  const { status, result } = interact(reprise, builds, [SCROLL], flags);
  const { verdict, pairs, summary } = result.comparisons.stuck;
  console.log(`${verdict} in pair ${pairs}: ${summary}`);
  return verdict === 'rejected' && status === 1;
}
