// Node's HTTP/2 client, pointed at `reprise serve`.
import { once } from 'node:events';
import { connect } from 'node:http2';
import { SITE, decode } from './origin.mjs';

export const NAVIGATION = { 'sec-fetch-dest': 'document', accept: 'text/html' };

/** One request on a connection of its own. Times are from the sending of the request. */
export async function get(port, target, headers = {}) {
  const url = new URL(target, SITE);
  const session = connect(`https://127.0.0.1:${port}`, { servername: url.hostname, rejectUnauthorized: false });
  try {
    await once(session, 'connect');
    const certificate = session.socket.getPeerX509Certificate();
    const protocol = session.socket.getProtocol();
    const startMs = performance.now();
    const stream = session.request({
      ':authority': url.host, ':path': url.pathname + url.search, 'accept-encoding': 'gzip, deflate, br, zstd', ...headers,
    });
    const pieces = [];
    stream.on('data', (piece) => pieces.push(piece));
    const head = once(stream, 'response').then(([received]) => ({ headers: received, firstByteMs: performance.now() - startMs }));
    const [answer] = await Promise.all([head, once(stream, 'end')]);
    const endMs = performance.now() - startMs;
    const wire = Buffer.concat(pieces);
    const encoding = answer.headers['content-encoding'];
    const body = encoding ? decode[encoding](wire) : wire;
    return { ...answer, status: answer.headers[':status'], certificate, protocol, endMs, pieces, wire, encoding, body, text: String(body) };
  } finally {
    session.destroy();
  }
}
