import { spawn } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { shellWord } from '@roost/shared/words';
import { expect, inject, onTestFinished } from 'vitest';
import { type LocalCluster, Run } from './local-cluster.ts';

const startups = {
  bash: { file: '.bashrc', flags: '--noprofile --rcfile .bashrc -i' },
  zsh: { file: '.zshrc', flags: '--no-globalrcs -i' },
  fish: { file: '.config/fish/completions/roost.fish', flags: '-i' },
};

/**
 * A real shell on a terminal, with completion installed as the help says. Its `roost` completes as the real one does,
 * but only notes any other call. The result types a line, and gives the arguments that the shell made of it.
 */
export async function shellWithCompletion(cluster: LocalCluster, name: string, program: string) {
  const inFolder = (file: string) => path.join(cluster.folder, file);
  // Without the last, fish starts by reading every manual page.
  for (const folder of ['bin', 'calls', '.config/fish/completions', '.local/share/fish/generated_completions']) {
    mkdirSync(inFolder(folder), { recursive: true });
  }
  cluster.write(startups[name].file, (await cluster.cli('completion', name)).stdout);
  const stub = `#!/bin/sh
[ "$1" = __complete ] && exec ${shellWord(process.execPath)} ${shellWord(inject('roost'))} "$@"
printf '%s\\0' "$@" > call && mv call "calls/$(ls calls | wc -l)"
`;
  chmodSync(inFolder(cluster.write('bin/roost', stub)), 0o755);
  const env = { ...cluster.env, PATH: `${inFolder('bin')}:${process.env.PATH}`, TERM: 'xterm', LANG: 'C.UTF-8' };
  const command = `exec ${shellWord(program)} ${startups[name].flags}`;
  const terminal = new Run(spawn('script', ['-qefc', command, '/dev/null'], { cwd: cluster.folder, env }));
  onTestFinished(() => terminal.kill().then(() => {}));

  let typed = 0;
  return async (keys: string) => {
    // Each of the three turns bracketed paste on when it is ready for a line.
    await terminal.says('\x1b[?2004h');
    terminal.output = '';
    terminal.child.stdin.write(`${keys}\r`);
    typed += 1;
    await expect.poll(() => readdirSync(inFolder('calls')).length === typed || terminal.output).toBe(true);
    return readFileSync(inFolder(`calls/${typed - 1}`), 'utf8')
      .split('\0')
      .slice(0, -1);
  };
}
