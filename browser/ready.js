/* exported readReady */

/** The names that the page has marked in `window.__ready`: an object of flags, a list or a set. */
function readReady() {
  const NAMES_MAX = 10000;
  try {
    const ready = Reflect.get(globalThis, '__ready') ?? {};
    const isList = Array.isArray(ready) || ready instanceof Set;
    return (isList ? [...ready] : Object.keys(ready).filter((name) => ready[name])).slice(0, NAMES_MAX).map(String);
  } catch {
    return []; // a getter of the page's threw
  }
}
