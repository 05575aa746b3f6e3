// Inside the testbed: runs a command with `--attach` to a Chromium that has visited the page, as a user's would have.
//
//   node attach.mjs URL COMMAND...
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { launch } from './browser.mjs';

const [url, command, ...args] = process.argv.slice(2);
const browser = launch({ stayOpen: true, flags: ['--remote-debugging-port=0'] });
await browser.load(url);
const [code] = await once(spawn(command, [...args, `--attach=${browser.profile}`], { stdio: 'inherit' }), 'exit');
await browser.close();
process.exitCode = code ?? 1;
