// What `cmake --install` and the Debian package put in place, as man and the shells use it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { it } from 'node:test';
import { folder } from './program.mjs';

const BUILD = dirname(process.env.REPRISE);
const prefix = folder();
const cwd = folder({ 'dist/index.html': '', 'site.har': '' });
const output = (command, ...args) => execFileSync(command, args, { cwd, encoding: 'utf8', env: { ...process.env, HOME: cwd, MANWIDTH: '200' } });
output('cmake', '--install', BUILD, '--prefix', prefix);

it('installs a program that knows its version', () => {
  assert.match(output(join(prefix, 'bin/reprise'), '--version'), /^reprise \d+\.\d+\.\d+\n$/);
});

it('installs the plugin that the program prints', () => {
  assert.equal(readFileSync(join(prefix, 'share/reprise/reprise-graph.mjs'), 'utf8'), output(join(prefix, 'bin/reprise'), 'graph', '--plugin'));
});

it('installs a manual page with every command and flag', () => {
  const manual = output('sh', '-c', 'man --warnings -M "$0" reprise 2>&1', join(prefix, 'share/man'));
  assert.doesNotMatch(manual, /troff|@[A-Z]+@/);
  const commands = output(process.env.REPRISE, 'help').match(/(?<=^ {2})[a-z-]+(?= {2})/gm);
  assert.ok(commands.includes('pack') && commands.includes('what-if'));
  for (const command of commands) {
    assert.ok(manual.includes(`reprise ${command} `), command);
    for (const flag of output(process.env.REPRISE, 'help', command).match(/--[a-z-]+/g)) assert.ok(manual.includes(flag), flag);
  }
});

const completers = {
  bash: (line) => output('bash', '-c', 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _reprise; printf "%s\\n" "${COMPREPLY[@]}"',
    join(prefix, 'share/bash-completion/completions/reprise'), ...line.split(' ')),
  fish: (line) => output('fish', '--no-config', '-c', 'source $argv[1]; complete -C $argv[2]', join(prefix, 'share/fish/vendor_completions.d/reprise.fish'), line),
  // zsh completes only at a terminal, so one is made for it. Each candidate is printed as it is added.
  zsh: (line) => output('zsh', '-fc', `zmodload zsh/zpty; zpty shell zsh -f
    zpty -w shell "fpath=($0 \\$fpath); autoload compinit; compinit -uD; bindkey ^I complete-word; comppostfuncs=(exit)"
    zpty -w shell 'compadd() { local -a found; [[ $* == (|* )-[OAD]\\ * ]] || { builtin compadd -O found "$@"; print -l "" found:$^found }; builtin compadd "$@" }'
    zpty -wn shell "$1"$'\\t'; zpty -r shell`, join(prefix, 'share/zsh/site-functions'), line).match(/(?<=^found:)\S+/gm).join('\n'),
};

for (const [shell, complete] of Object.entries(completers)) {
  it(`completes commands, flags, choices and files in ${shell}`, () => {
    const rows = {
      'reprise rep': 'replay',
      'reprise replay --calib': '--calibrate',
      'reprise replay --document lo': 'local',
      'reprise serve --dist di': 'dist',
      'reprise import si': 'site.har',
      'reprise merge site.har si': 'site.har',
    };
    for (const [line, expected] of Object.entries(rows)) {
      assert.deepEqual([...new Set(complete(line).match(/^[^\s/]+/gm))], [expected], line);
    }
  });
}

it('makes a Debian package that names its libraries', () => {
  const out = folder();
  output('cpack', '--config', join(BUILD, 'CPackConfig.cmake'), '-B', out);
  const file = join(out, readdirSync(out).find((name) => name.endsWith('.deb')));
  assert.match(output('dpkg-deb', '--field', file, 'Depends'), /libarchive.*libnghttp2/);
  const listing = output('dpkg-deb', '--contents', file);
  for (const path of ['bin/reprise', 'man1/reprise.1.gz', 'vendor-completions/_reprise', 'reprise/copyright', 'docs/agents.md']) {
    assert.ok(listing.includes(`/${path}\n`), path);
  }
});
