// Do equal builds ever get a verdict of change?
import { startTable } from '../support.mjs';
import { CLICK, SCROLL, interact } from './list.mjs';

const RUNS = 10;
const MOST_SECONDS = 21;

/** @type {(reprise: string, flags: string[]) => boolean} */
export default function same(reprise, flags) {
  const build = { scrollMs: 2, clickMs: 45 };
  const printRow = startTable({ seed: 4, verdict: 12, pairs: 5, seconds: 7 });
  const verdicts = Array.from({ length: RUNS }, (_, run) => {
    const start = performance.now();
    const { result } = interact(reprise, { one: build, other: build }, [SCROLL, CLICK],
      ['--seed', `${run + 1}`, '--max-time', `${MOST_SECONDS}`, ...flags]);
    const { verdict, pairs } = result.comparisons.other;
    printRow(run + 1, verdict, pairs, ((performance.now() - start) / 1000).toFixed(0));
    return verdict;
  });
  const wrong = verdicts.filter((verdict) => verdict !== 'same' && verdict !== 'inconclusive').length;
  console.log(`${wrong} false verdicts in ${RUNS} runs`);
  return wrong === 0;
}
