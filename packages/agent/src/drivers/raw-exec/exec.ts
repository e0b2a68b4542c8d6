import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import type { RawExecConfig } from '@roost/shared/driver-config';
import type { ExecResult, Launch } from '../driver.ts';
import { ExecOutput } from '../exec-output.ts';
import { resolveCommand } from './command.ts';
import { identify, signalGroup } from './processes.ts';

/** Runs a command with the task's user, folder and environment. Nothing that it started in its group outlives it. */
export async function execBeside(
  launch: Launch<RawExecConfig>,
  [command = '', ...args]: readonly string[],
  signal: AbortSignal,
): Promise<ExecResult> {
  const { argv, env, workDir } = await resolveCommand({ ...launch, config: { ...launch.config, command, args } });
  signal.throwIfAborted();
  const [program = '', ...words] = argv;
  const child = spawn(program, words, { cwd: workDir, env, stdio: ['ignore', 'pipe', 'pipe'] });
  const output = new ExecOutput();
  for (const pipe of [child.stdout, child.stderr]) pipe.on('data', (chunk: Buffer) => output.add(chunk));
  const { pid } = child;
  const leader = pid === undefined ? undefined : (identify(pid) ?? { pid, startTicks: 0 });
  const killGroup = (): void => leader && signalGroup(leader, 'SIGKILL');
  // What it left in the background would hold the pipes open.
  child.on('exit', killGroup);
  try {
    await once(child, 'close', { signal });
  } catch (error) {
    killGroup();
    for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
    signal.throwIfAborted();
    throw error;
  }
  return { exitCode: child.exitCode ?? 128 + constants.signals[child.signalCode ?? 'SIGKILL'], output: output.text };
}
