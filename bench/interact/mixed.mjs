// Is a build mixed that scrolls more cheaply and answers a click 80 ms later?
import { CLICK, SCROLL, interact } from './list.mjs';

/** @type {(reprise: string, flags: string[]) => boolean} */
export default function mixed(reprise, flags) {
  const builds = { base: { scrollMs: 8, clickMs: 20 }, changed: { clickMs: 100 } };
  const { status, result } = interact(reprise, builds, [SCROLL, CLICK], flags);
  const { verdict, pairs, summary, phases: [scroll, click] } = result.comparisons.changed;
  console.log(`${verdict} after ${pairs} pairs. ${summary}`);
  return verdict === 'mixed' && scroll.figures.mainThreadMs.verdict === 'faster' && click.verdict === 'slower' && status === 1;
}
