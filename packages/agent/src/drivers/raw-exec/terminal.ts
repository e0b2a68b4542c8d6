import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { PassThrough, type Readable } from 'node:stream';
import { promisify } from 'node:util';
import type { RawExecConfig } from '@roost/shared/driver-config';
import type { TerminalSize } from '@roost/shared/exec-packets';
import { shellWord } from '@roost/shared/words';
import type { Attached, AttachOptions, Output } from '../attached.ts';
import type { Launch } from '../driver.ts';
import { killSessions, listProcesses } from '../process-table.ts';
import { findTool, resolveCommand } from './command.ts';

/** Runs a command with a task's user, folder and environment. Nothing in its session outlives it. */
export async function attachBeside(
  launch: Launch<RawExecConfig>,
  { command: [command = '', ...args], terminal }: AttachOptions,
  signal: AbortSignal,
): Promise<Attached> {
  const { argv, env, workDir } = await resolveCommand({ ...launch, config: { ...launch.config, command, args } });
  // The words before the program give it a session, and the task's user.
  const [setsid = '', ...asUser] = argv.slice(0, -1 - args.length);
  const plain = argv.slice(-1 - args.length);
  const words = terminal ? await inTerminal(plain, terminal, env.SHELL) : plain;
  signal.throwIfAborted();
  const child = spawn(setsid, [...asUser, ...words], {
    cwd: workDir,
    env: terminal ? { ...env, TERM: launch.env.TERM ?? 'xterm', SHELL: '/bin/sh' } : env,
    stdio: ['pipe', 'pipe', 'pipe', terminal ? 'pipe' : 'ignore'],
  });
  const [stdin, stdout, stderr, report] = child.stdio;
  const sessions = child.pid === undefined ? [] : [child.pid];
  const exitCode = superviseUntilExit(child, sessions, signal);
  await once(child, 'spawn');
  if (!stdin || !stdout || !stderr) throw new Error('The command was started without its pipes.');
  const output = merged({ stdout, stderr }, signal);
  const device = report ? await firstLineOf(report as Readable) : '';
  sessions.push(...childrenOf(child));
  return {
    stdin,
    output,
    endInput: () => void stdin.end(),
    async resize(size): Promise<void> {
      if (!/^\/dev\/pts\/\d+$/.test(device)) return;
      const stty = [await findTool('stty'), '-F', device, ...sizeWords(size)];
      await promisify(execFile)(setsid, [...asUser, ...stty], { env: {}, timeout: 5000 });
    },
    exitCode: () => exitCode,
  };
}

/** `script` makes the terminal. Its shell sizes that, names it on descriptor 3, and becomes the command. */
async function inTerminal(words: readonly string[], size: TerminalSize, shell: string | undefined): Promise<string[]> {
  const [script = '', stty = '', tty = ''] = await Promise.all(['script', 'stty', 'tty'].map(findTool));
  const steps = [
    [stty, 'echo', ...sizeWords(size)].map(shellWord).join(' '),
    `${shellWord(tty)} >&3`,
    shell === undefined ? 'unset SHELL' : `SHELL=${shellWord(shell)}`,
    `exec ${words.map(shellWord).join(' ')} 3>&-`,
  ];
  return [script, '-qefc', steps.join('; '), '/dev/null'];
}

function sizeWords({ rows, columns }: TerminalSize): string[] {
  return ['rows', String(rows), 'cols', String(columns)];
}

function superviseUntilExit(child: ChildProcess, sessions: readonly number[], signal: AbortSignal): Promise<number> {
  const kill = (): void => {
    killSessions([...sessions, ...childrenOf(child)]);
    child.kill('SIGKILL');
  };
  signal.addEventListener('abort', kill);
  // A command need not read its input.
  child.stdin?.on('error', () => {});
  return new Promise((resolve) => {
    child.once('exit', (code, signalName) => {
      signal.removeEventListener('abort', kill);
      // What it left in the background would hold the pipes open.
      killSessions(sessions);
      resolve(code ?? 128 + constants.signals[signalName ?? 'SIGKILL']);
    });
  });
}

/** The child of `script` leads a session of its own. */
function childrenOf({ pid }: ChildProcess): number[] {
  return listProcesses().flatMap((row) => (row.parent === pid ? [row.pid] : []));
}

function firstLineOf(pipe: Readable): Promise<string> {
  return new Promise((resolve) => {
    pipe.once('data', (chunk: Buffer) => resolve(chunk.toString().trim()));
    pipe.on('error', () => {}).once('close', () => resolve(''));
  });
}

function merged(pipes: Record<Output['kind'], Readable>, signal: AbortSignal): AsyncIterable<Output> {
  const output = new PassThrough({ objectMode: true, highWaterMark: 1, signal }).on('error', () => {});
  let openPipes = 2;
  for (const kind of ['stdout', 'stderr'] as const) {
    const pipe = pipes[kind];
    pipe.on('data', (data: Buffer) => output.write({ kind, data }) || pipe.pause());
    pipe.on('error', (error) => output.destroy(error)).once('end', () => --openPipes === 0 && output.end());
    output.on('drain', () => pipe.resume()).once('close', () => pipe.destroy());
  }
  return output;
}
