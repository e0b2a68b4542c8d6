import { spawn } from 'node:child_process';
import { shellWord } from '@roost/shared/words';
import { expect, inject, onTestFinished } from 'vitest';
import { type LocalCluster, Run } from './local-cluster.ts';
import { systemJob } from './system-job.ts';

/** Runs a job, by default `systemJob()`, and gives the id of an allocation of it. */
export async function runningTask(cluster: LocalCluster, job = systemJob()): Promise<string> {
  const run = await cluster.cli('job', 'run', cluster.write('job.hcl', job));
  expect(run.code, run.output).toBe(0);
  return (await cluster.api.get<any[]>('/allocations'))[0].ID;
}

/** Runs a program with its input left open, and kills it when the test ends. */
export function startProgram(cluster: LocalCluster, [program, ...args]: string[]) {
  const child = spawn(program, args, { env: cluster.env });
  child.stdin.on('error', () => {});
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

export const roost = (...args: string[]) => [process.execPath, inject('roost'), ...args];

/** The CLI on a real terminal of 31 by 97, whose name is the first line of the output. */
export function onTerminal(cluster: LocalCluster, ...args: string[]) {
  const line = `stty rows 31 cols 97; tty; exec ${roost(...args)
    .map(shellWord)
    .join(' ')}`;
  const run = new Run(startProgram(cluster, ['script', '-qefc', line, '/dev/null']));
  return Object.assign(run, { type: (keys: string) => run.child.stdin.write(keys) });
}
