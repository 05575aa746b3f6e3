/* exported paintLag */

/**
 * How long after the main thread had painted them the FCP and the LCP were shown; 0 where Chrome does not say.
 *
 * @param {number} gap from the FCP to the LCP that counts
 */
function paintLag(gap) {
  /** @param {(PerformanceEntry & {paintTime?: number}) | undefined} entry */
  const lag = (entry) => (entry?.paintTime ? Math.max(0, entry.startTime - entry.paintTime) : 0);
  const [fcp] = performance.getEntriesByName('first-contentful-paint', 'paint');
  const observer = new PerformanceObserver(() => undefined);
  observer.observe({ type: 'largest-contentful-paint', buffered: true });
  const lcp = observer.takeRecords().find((entry) => Math.abs(entry.startTime - fcp?.startTime - gap) < 1);
  return { fcp: lag(fcp), lcp: lag(lcp) };
}
