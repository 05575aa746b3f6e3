// An HTTP/3 origin, which Node lacks.
import { spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeCertificate } from './origin.mjs';
import { eventually } from './program.mjs';

async function freeUdpPort() {
  const socket = createSocket('udp4').bind(0, '127.0.0.1');
  await once(socket, 'listening');
  const { port } = socket.address();
  await once(socket.close(), 'close');
  return port;
}

/** Answers each request for `host` with the protocol that it came by. The result is a neighbour for startOrigin. */
export async function startCaddy(host) {
  const { folder, hash } = makeCertificate();
  const port = await freeUdpPort();
  writeFileSync(join(folder, 'Caddyfile'), `{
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
  const caddy = spawn('caddy', ['run'], { cwd: folder, env: { PATH: process.env.PATH, HOME: folder }, stdio: ['ignore', 'ignore', 'pipe'] });
  const ended = once(caddy, 'close');
  let log = '';
  caddy.stderr.on('data', (text) => (log += text));
  await Promise.race([
    eventually('Caddy serves', () => log.includes('serving initial configuration') || caddy.exitCode !== null),
    ended,
  ]);
  if (caddy.exitCode !== null) throw new Error(log);
  return {
    host, port, hash,
    flags: ['--enable-quic', `--origin-to-force-quic-on=${host}:443`],
    stop: () => caddy.kill('SIGKILL') && ended,
  };
}
