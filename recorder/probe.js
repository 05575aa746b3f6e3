/* exported probe */

/**
 * Fills the link with downloads of one file. Meanwhile it asks for the file's first byte on a second connection, to see
 * the queue, and twice for the file as urgent, to see whether the server lets it overtake.
 *
 * @param {{url: string, fileBytes: number, seconds: number, bytes: number, rttMs: number}} options
 */
async function probe({ url, fileBytes, seconds, bytes, rttMs }) {
  const MOST_DOWNLOADS = 2000;
  const MOST_AT_ONCE = 48;
  const BYTES_AT_ONCE = 6e6;

  const end = new AbortController();
  setTimeout(() => end.abort(), seconds * 1000);
  /** @param {RequestInit} init */
  const get = (init) => fetch(url, { cache: 'no-store', redirect: 'error', signal: end.signal, ...init });
  /** @param {number} ms */
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

  // Without credentials, Chrome uses another connection.
  async function ping() {
    const response = await get({ credentials: 'omit', priority: 'high', headers: { range: 'bytes=0-0' } });
    await (response.status === 206 ? response.arrayBuffer() : response.body?.cancel());
    return response.status === 206;
  }

  async function keepPinging() {
    if (!(await ping())) return;
    while (!end.signal.aborted) {
      ping().catch(() => {});
      await sleep(Math.min(Math.max(rttMs / 3, 15), 50));
    }
  }

  let left = Math.min(Math.floor(bytes / fileBytes), MOST_DOWNLOADS);
  /** @param {RequestPriority} priority */
  async function download(priority) {
    if (left <= 0) return false;
    left--;
    const response = await get({ priority });
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    const reader = response.body?.getReader();
    while (reader && !(await reader.read()).done);
    return true;
  }

  async function keepDownloading() {
    while (await download('low'));
  }

  const atOnce = Math.min(Math.max(Math.ceil(BYTES_AT_ONCE / fileBytes), 2), MOST_AT_ONCE);
  const downloads = Array.from({ length: atOnce }, keepDownloading);
  const urgent = [3.5, 6.5].map((roundTrips) => sleep(roundTrips * rttMs).then(() => download('high')));
  keepPinging().catch(() => {});
  try {
    await Promise.all([...downloads, ...urgent]);
  } catch (error) {
    if (!end.signal.aborted) throw error;
  } finally {
    end.abort();
  }
}
