import path from 'node:path';
import type { Data } from '@roost/shared/data';
import { RoostError } from '@roost/shared/errors';
import { parseJoinToken } from '@roost/shared/join-token';
import * as v from 'valibot';
import type { TokenHashes } from '../security/identity.ts';
import type { KeyName } from '../security/key-files.ts';
import { keepKeyFile, keyFileNames, readKeyFile } from '../security/key-files.ts';
import { hashOf } from '../security/secrets.ts';

const format = 1;

/** The text of each secret file that all of a cluster's servers share. */
export const clusterKeysSchema = v.object({
  format: v.literal(format),
  /** The CA's key and certificate. */
  ca: v.string(),
  /** The same for etcd's CA, which a cluster has from its second server on. */
  etcdCa: v.optional(v.string()),
  variablesKey: v.string(),
  adminToken: v.string(),
  agentToken: v.string(),
  serverToken: v.string(),
});
export type ClusterKeys = Data<typeof clusterKeysSchema>;

export async function readClusterKeys(dataDir: string): Promise<ClusterKeys> {
  const texts = Object.entries(keyFileNames).map(async ([name, file]) => [
    name,
    await readKeyFile(path.join(dataDir, file)),
  ]);
  const keys = v.safeParse(clusterKeysSchema, { format, ...Object.fromEntries(await Promise.all(texts)) });
  if (keys.success) return keys.output;
  throw new RoostError('unavailable', `A key or token file is missing from ${dataDir}.`, {
    hint: 'Restart this server: it names the file, or makes it again.',
  });
}

export function tokenHashesOf(keys: ClusterKeys): TokenHashes {
  const hashOfJoinToken = (text: string): string => hashOf(parseJoinToken(text).secret);
  return {
    admin: hashOf(keys.adminToken.trim()),
    agent: hashOfJoinToken(keys.agentToken),
    server: hashOfJoinToken(keys.serverToken),
  };
}

/** Replaces the files that are given. Each is whole after a crash, and installing again finishes the rest. */
export async function installClusterKeys(dataDir: string, keys: Partial<ClusterKeys>): Promise<void> {
  for (const [name, file] of Object.entries(keyFileNames)) {
    const text = keys[name as KeyName];
    if (text !== undefined) await keepKeyFile(path.join(dataDir, file), text);
  }
}
