/* exported score */

/**
 * Times a fixed piece of the work that a page's start-up does: objects, strings, maps, sorting and JSON. The quickest
 * round counts, as a disturbance can only slow one.
 *
 * @returns {Promise<number>} the quickest round, in ms
 */
async function score() {
  const ROUNDS = 50;
  const ROUNDS_AT_ONCE = 5;
  const REST_MS = 50;
  const ITEMS = 10000;

  function work() {
    let seed = 1;
    const items = Array.from({ length: ITEMS }, (_, id) => {
      seed = (seed * 48271) % 2147483647;
      return { id, name: `item-${seed.toString(36)}`, rank: seed % 1000 };
    });
    /** @type {typeof items} */
    const copies = JSON.parse(JSON.stringify(items));
    copies.sort((left, right) => left.rank - right.rank);
    const names = new Map(copies.map((item) => [item.name.replace(/\d/g, '_'), item]));
    return names.size;
  }

  let quickest = Infinity;
  for (let round = 0; round < ROUNDS; round++) {
    if (round % ROUNDS_AT_ONCE === 0) await new Promise((resolve) => setTimeout(resolve, REST_MS));
    const start = performance.now();
    // Using the result keeps the compiler from dropping the work.
    if (work() > 0) quickest = Math.min(quickest, performance.now() - start);
  }
  return quickest;
}
