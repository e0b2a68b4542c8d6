import { spawn } from 'node:child_process';
import { addAbortSignal } from 'node:stream';
import { RoostError, systemCodeOf } from '@roost/shared/errors';

const keptErrorLength = 500;

/** Runs one of the host's programs and gives its output. If it fails, throws the last that it complained of. */
export async function* outputOf(
  program: string,
  args: readonly string[],
  options: { readonly signal: AbortSignal; readonly env?: NodeJS.ProcessEnv },
): AsyncIterable<Buffer> {
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  let complaint = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    // Cut between words, so that no URL loses the start by which its password is found and hidden.
    complaint = (complaint + text).replace(new RegExp(`^.*\\s(?=.{${keptErrorLength}})`, 's'), '');
  });
  const ending = new Promise<number | Error | null>((resolve) => child.on('error', resolve).on('close', resolve));
  try {
    // A process that it started may hold the pipe open after it is killed.
    yield* addAbortSignal(options.signal, child.stdout);
    const outcome = await ending;
    if (systemCodeOf(outcome) === 'ENOENT') throw new RoostError('unsupported', `this host needs ${program} installed`);
    if (outcome instanceof Error) throw outcome;
    if (outcome !== 0) throw new Error(`${program} failed: ${complaint.replace(/\s+/g, ' ').trim()}`);
  } finally {
    child.kill();
  }
}

export async function run(...call: Parameters<typeof outputOf>): Promise<void> {
  for await (const _ of outputOf(...call));
}
