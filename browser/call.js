/* exported call */

/**
 * Fetches a URL and reads its answer, or of one that never ends what comes in the first seconds.
 *
 * @param {{url: string, headers: [string, string][], credentials: RequestCredentials}} options
 */
async function call({ url, headers, credentials }) {
  const STREAM_MS = 10_000;
  try {
    const response = await fetch(url, { headers, credentials, cache: 'no-store' });
    await Promise.race([response.arrayBuffer(), new Promise((resolve) => setTimeout(resolve, STREAM_MS))]);
  } catch {
    // The request's own events say why.
  }
}
