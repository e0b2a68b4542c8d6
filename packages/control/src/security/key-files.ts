import { readFile } from 'node:fs/promises';
import { diskFaultOf, fileProblemOf } from '@roost/shared/disk-fault';
import { writeDurably } from '@roost/shared/durable-file';
import { RoostError, systemCodeOf } from '@roost/shared/errors';

/** The secret files that all of a cluster's servers share. */
export const keyFileNames = {
  ca: 'ca-key.pem',
  etcdCa: 'etcd-ca-key.pem',
  variablesKey: 'variables.key',
  adminToken: 'admin.token',
  agentToken: 'agent.token',
  serverToken: 'server.token',
} as const;

export type KeyName = keyof typeof keyFileNames;

export async function readKeyFile(file: string): Promise<string | undefined> {
  try {
    return await readFile(file, 'utf8');
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return undefined;
    throw unusable('read', file, error);
  }
}

/** Leaves the disk alone when the file is right already. */
export async function keepKeyFile(file: string, content: string, mode = 0o600): Promise<void> {
  if ((await readKeyFile(file)) === content) return;
  await writeDurably(file, content, mode).catch((error) => {
    throw unusable('write', file, error);
  });
}

function unusable(verb: string, file: string, error: unknown): RoostError {
  const hint =
    systemCodeOf(error) === 'EISDIR'
      ? 'Move the folder away, and restore the file from a backup if there is one.'
      : 'Check that this user owns the data directory.';
  return new RoostError('unavailable', `Cannot ${verb} ${file}: ${fileProblemOf(error)}.`, {
    hint: diskFaultOf(error)?.fix ?? hint,
    cause: error,
  });
}
