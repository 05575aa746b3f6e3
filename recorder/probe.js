/* exported probe */

/**
 * Fills the link with downloads of one file. Meanwhile it asks for the file's first byte on a second connection, to see
 * the queue, and twice for the file as urgent, to see whether the server lets it overtake.
 *
 * @param {{url: string, fileBytes: number, seconds: number, bytes: number, rttMs: number}} options
 */
async function probe({ url, fileBytes, seconds, bytes, rttMs }) {
  const MOST_DOWNLOADS = 2000;
  const MOST_AT_ONCE = 90;
  const BYTES_AT_ONCE = 6e6;
  const SMALL_FILE_BYTES = 8000;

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
      ping().then((answered) => answered || end.abort(), () => {});
      await sleep(Math.min(Math.max(rttMs / 3, 15), 50));
    }
  }

  // Chrome cannot make requests quickly enough to fill a link with a small file. Asked for as a range, it at least comes
  // uncompressed; what it then weighs is known only once it is here.
  const headers = fileBytes < SMALL_FILE_BYTES ? { range: 'bytes=0-' } : undefined;
  let [downloads, spent] = [0, 0];
  /** @param {RequestPriority} priority */
  async function download(priority) {
    if (downloads === MOST_DOWNLOADS || spent + fileBytes > bytes) return false;
    downloads++;
    const expectedBytes = fileBytes;
    spent += expectedBytes;
    const response = await get({ priority, headers });
    // A server may give fetch() a larger form of an image than it gave the page.
    fileBytes = Math.max(fileBytes, Number(response.headers.get('content-length')) || 0);
    spent += fileBytes - expectedBytes;
    if (!response.ok || spent > bytes) end.abort();
    const { byteLength } = await response.arrayBuffer();
    if (headers) fileBytes = Math.max(fileBytes, byteLength);
    return true;
  }

  async function keepDownloading() {
    while (await download('low'));
  }

  if (headers) await download('low').catch(() => {});
  const atOnce = Math.min(Math.max(Math.ceil(BYTES_AT_ONCE / fileBytes), 2), MOST_AT_ONCE);
  const steady = Array.from({ length: atOnce }, keepDownloading);
  const urgent = [3.5, 6.5].map((roundTrips) => sleep(roundTrips * rttMs).then(() => download('high')));
  keepPinging().catch(() => {});
  try {
    await Promise.all([...steady, ...urgent]);
  } catch (error) {
    if (!end.signal.aborted) throw error;
  } finally {
    end.abort();
  }
}
