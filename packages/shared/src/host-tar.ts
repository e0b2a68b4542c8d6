import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { RoostError, systemCodeOf } from './errors.ts';

/** A folder's content as a tar archive, with owners, modes and links. It throws rather than end early. */
export function packFolder(folder: string, signal?: AbortSignal): AsyncIterable<Buffer> {
  return runTar(['-c', '--numeric-owner', '-f', '-', '-C', folder, '.'], signal);
}

export async function unpackInto(folder: string, archive: string, signal: AbortSignal): Promise<void> {
  for await (const _ of runTar(['-x', '-p', '--numeric-owner', '-f', archive, '-C', folder], signal));
}

/** The host's own tar keeps what Node's libraries rewrite, such as links to absolute paths. */
async function* runTar(args: readonly string[], signal: AbortSignal | undefined): AsyncGenerator<Buffer> {
  const child = spawn('tar', args, {
    stdio: ['ignore', 'pipe', 'pipe'],
    signal,
    env: { PATH: process.env.PATH, LC_ALL: 'C' },
  });
  let complaint = '';
  child.stderr.on('data', (chunk) => {
    complaint = `${complaint}${chunk}`.slice(-500);
  });
  const ending = Promise.allSettled([once(child, 'close')]);
  try {
    yield* child.stdout;
    const [ended] = await ending;
    if (ended.status === 'rejected' && systemCodeOf(ended.reason) === 'ENOENT') {
      throw new RoostError('unsupported', 'This needs the tar program, which is not on PATH.', {
        hint: 'Install tar.',
      });
    }
    const code = ended.status === 'fulfilled' ? ended.value[0] : undefined;
    const isOnlyInUse = code === 1 && /file (changed|removed)/i.test(complaint);
    if (code !== 0 && !isOnlyInUse)
      throw new RoostError('invalid', `tar failed: ${complaint.trim() || 'it was stopped'}`);
  } finally {
    child.kill();
  }
}
