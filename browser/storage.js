/* exported exchangeItems */

/**
 * Changes this document's localStorage; a null value removes its key.
 *
 * @param {{origin: string, changes: [string, string | null][]}} request
 * @returns {{items: [string, string | null][], refused: number}} what it held before, and how many changes failed
 */
function exchangeItems({ origin, changes }) {
  if (new URL(origin).origin !== location.origin) throw new Error('Chrome opened another origin in its place');
  /** @type {[string, string | null][]} */
  const items = [];
  // Not Object.entries, which leaves out a key that is also a method's name.
  for (let i = 0; i < localStorage.length; i++) {
    const key = localStorage.key(i) ?? '';
    items.push([key, localStorage.getItem(key)]);
  }
  let refused = 0;
  for (const [key, value] of changes) {
    try {
      if (value === null) localStorage.removeItem(key);
      else localStorage.setItem(key, value);
    } catch {
      refused++; // over the quota
    }
  }
  return { items, refused };
}
