// Do equal builds ever get a verdict of change?
import { startTable } from '../support.mjs';
import { CLICK, SCROLL, interact } from './list.mjs';

const RUNS = 10;
// With fewer pairs, hardly any change could be shown, true or false.
const LEAST_PAIRS = 6;
const MOST_SECONDS = 60;

/** @type {(reprise: string, flags: string[]) => boolean} */
export default function same(reprise, flags) {
  const build = { scrollMs: 2, clickMs: 45 };
  const printRow = startTable({ seed: 4, verdict: 12, pairs: 5, seconds: 7 });
  const runs = Array.from({ length: RUNS }, (_, run) => {
    const start = performance.now();
    const { result } = interact(reprise, { one: build, other: build }, [SCROLL, CLICK],
      ['--seed', `${run + 1}`, '--max-time', `${MOST_SECONDS}`, ...flags]);
    const { verdict, pairs } = result.comparisons.other;
    printRow(run + 1, verdict, pairs, ((performance.now() - start) / 1000).toFixed(0));
    return { verdict, pairs };
  });
  const count = (/** @type {string} */ word) => runs.filter(({ verdict }) => verdict === word).length;
  const wrong = RUNS - count('same') - count('inconclusive');
  const short = runs.filter(({ pairs }) => pairs < LEAST_PAIRS).length;
  console.log(`${wrong} false verdicts in ${RUNS} runs; ${count('same')} were same, and ${short} had under ${LEAST_PAIRS} pairs`);
  return wrong === 0 && short === 0;
}
