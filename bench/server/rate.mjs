// The steady rate of a long download through the link model, and the CPU that shaping it takes.
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { mean, percent, scratchFolder, signedPercent, startTable } from '../support.mjs';
import { download, openSession, startReprise } from './serve.mjs';

const RATES_MBPS = [0.4, 1.6, 9, 50, 200, 500];
const RTT_MS = 20;
const FILE_BYTES = 16_000_000;
/** What is left of a link after TCP/IP headers, then after HTTP/2 frame headers and TLS records. */
const GOODPUT = (1448 / 1500) * (16375 / 16406);
const TICKS_PER_S = 100;

/** @typedef {{ s: number, bytes: number }} Arrival */

/** @param {number} pid */
function cpuSeconds(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_S;
}

/**
 * The least-squares slope. Bytes come a whole TLS record at a time, so two end points would be too coarse.
 * @param {Arrival[]} arrivals
 */
function bytesPerSecond(arrivals) {
  const [s, bytes] = [mean(arrivals.map((at) => at.s)), mean(arrivals.map((at) => at.bytes))];
  return mean(arrivals.map((at) => (at.s - s) * (at.bytes - bytes))) / mean(arrivals.map((at) => (at.s - s) ** 2));
}

/**
 * @param {string} reprise
 * @param {string} dist
 * @param {number} mbps
 */
async function steadyDownload(reprise, dist, mbps) {
  const [rampS, steadyS] = mbps < 1 ? [6, 12] : [3, 5];
  const server = await startReprise(reprise, '--dist', dist, '--bandwidth', String(mbps), '--rtt', String(RTT_MS));
  const session = await openSession(server.port);
  /** @type {Arrival[]} */
  const arrivals = [];
  let bytes = 0;
  async function fetchAgainAndAgain() {
    try {
      while (!session.destroyed) {
        await download(session, '/long.bin', (more) => arrivals.push({ s: performance.now() / 1000, bytes: (bytes += more) }));
      }
    } catch (error) {
      if (!session.destroyed) throw error;
    }
  }
  // With two, one request is always waiting, so the link does not idle between files.
  fetchAgainAndAgain();
  fetchAgainAndAgain();

  await sleep(rampS * 1000);
  arrivals.length = 0;
  const cpuBefore = cpuSeconds(server.pid);
  await sleep(steadyS * 1000);
  const cpuShare = (cpuSeconds(server.pid) - cpuBefore) / steadyS;
  session.destroy();
  await server.stop();
  return { measuredMbps: (bytesPerSecond(arrivals) * 8) / 1e6, cpuShare };
}

/** @param {string} reprise */
export async function measureRate(reprise) {
  const dist = scratchFolder();
  writeFileSync(join(dist, 'index.html'), '<!doctype html><h1>Rate</h1>');
  writeFileSync(join(dist, 'long.bin'), randomBytes(FILE_BYTES));

  console.log(`Steady goodput in Mbit/s, at an RTT of ${RTT_MS} ms`);
  const printRow = startTable({ link: 4, modelled: 8, measured: 8, error: 7, 'share of a core': 0 });
  for (const mbps of RATES_MBPS) {
    const { measuredMbps, cpuShare } = await steadyDownload(reprise, dist, mbps);
    const modelledMbps = mbps * GOODPUT;
    printRow(mbps, modelledMbps.toPrecision(4), measuredMbps.toPrecision(4), signedPercent(measuredMbps / modelledMbps - 1, 2),
      percent(cpuShare));
  }
}
