import { writeFile } from 'node:fs/promises';
import { shellWord } from '@roost/shared/words';
import { run } from './host-program.ts';
import type { GitSource } from './source.ts';

/** Clones into `tree`, whose parent folder is private and is deleted afterwards. */
export async function clone(source: GitSource, tree: string, isInsecure: boolean, signal: AbortSignal): Promise<void> {
  const { remote, ref, depth, sshKeyBase64 } = source;
  const ssh = ['ssh', '-o', 'BatchMode=yes'];
  if (sshKeyBase64) {
    await writeFile(`${tree}.key`, sshKeyBase64, { encoding: 'base64', mode: 0o600 });
    ssh.push('-i', shellWord(`${tree}.key`));
  }
  const env = {
    ...process.env,
    // Leaves out "file" and "ext", by which a job could read this host or run a program on it.
    GIT_ALLOW_PROTOCOL: 'http:https:ssh:git',
    GIT_TERMINAL_PROMPT: '0',
    GIT_SSH_COMMAND: ssh.join(' '),
    ...(isInsecure ? { GIT_SSL_NO_VERIFY: '1' } : {}),
  };
  const git = (...args: string[]): Promise<void> => run('git', args, { env, signal });
  const shallow = depth ? ['--depth', depth, ...(ref ? ['--branch', ref] : [])] : [];
  await git('clone', '--quiet', ...shallow, '--', remote, tree);
  if (ref && !depth) await git('-C', tree, 'checkout', '--quiet', ref, '--');
  await git('-C', tree, 'submodule', '--quiet', 'update', '--init', '--recursive');
}
