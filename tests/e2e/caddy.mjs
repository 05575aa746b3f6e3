// An HTTP/3 origin, which Node lacks.
import { spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeCertificate } from './origin.mjs';
import { eventually, folder } from './program.mjs';

async function freeUdpPort() {
  const socket = createSocket('udp4').bind(0, '127.0.0.1');
  await once(socket, 'listening');
  const { port } = socket.address();
  await once(socket.close(), 'close');
  return port;
}

/** The path of a Chrome that speaks QUIC, as a user's own does. A throwaway one is told not to. */
export function chromeWithQuic() {
  const path = join(folder(), 'chrome');
  writeFileSync(path, `#!/bin/sh
    for flag; do shift; [ "$flag" = --disable-quic ] || set -- "$@" "$flag"; done
    exec "\${CHROME_PATH:-chromium}" "$@"`, { mode: 0o700 });
  return path;
}

/** Answers each request for `host` with the protocol that it came by. The result is a neighbour for startOrigin. */
export async function startCaddy(host) {
  const { folder: home, hash } = makeCertificate();
  const port = await freeUdpPort();
  writeFileSync(join(home, 'Caddyfile'), `{
      admin off
      auto_https off
      servers {
        protocols h3
      }
    }
    https://:${port} {
      bind 127.0.0.1
      tls cert.pem key.pem
      header access-control-allow-origin *
      header timing-allow-origin *
      respond {http.request.proto}
    }`);
  const caddy = spawn('caddy', ['run'], { cwd: home, env: { PATH: process.env.PATH, HOME: home }, stdio: ['ignore', 'ignore', 'pipe'] });
  const ended = once(caddy, 'close');
  let log = '';
  caddy.stderr.on('data', (text) => (log += text));
  await Promise.race([eventually('Caddy serves', () => log.includes('serving initial configuration') || caddy.exitCode !== null), ended]);
  if (caddy.exitCode !== null) throw new Error(log);
  return {
    host, port, hash,
    flags: [`--origin-to-force-quic-on=${host}:443`],
    stop: () => caddy.kill('SIGKILL') && ended,
  };
}
