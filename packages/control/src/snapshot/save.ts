import path from 'node:path';
import { RoostError } from '@roost/shared/errors';
import { roostVersion } from '@roost/shared/version';
import type { ApiParts } from '../api/route.ts';
import { identityOf } from '../security/identity.ts';
import type { KeyName } from '../security/key-files.ts';
import { keyFileNames, readKeyFile } from '../security/key-files.ts';
import type { Snapshot } from './snapshot.ts';

/** Leaves out the admin's and the servers' tokens and etcd's CA, since a restore keeps those of its own day. */
export async function takeSnapshot({ cluster, clock, keyFiles, access }: ApiParts): Promise<Snapshot> {
  const read = (name: KeyName): Promise<string> => requireKey(path.join(keyFiles.dataDir, keyFileNames[name]));
  const trust = access.isDev ? {} : { ca: await read('ca'), agentToken: await read('agentToken') };
  const keys = { ...trust, variablesKey: await read('variablesKey') };
  return cluster.read(({ state }) => {
    const { clusterId, generation } = identityOf(state);
    const entries = state.entries();
    return { clusterId, generation, index: state.index, savedAtMs: clock.nowMs(), roostVersion, keys, entries };
  });
}

async function requireKey(file: string): Promise<string> {
  const text = await readKeyFile(file);
  if (text !== undefined) return text;
  throw new RoostError('unavailable', `Cannot save a snapshot: ${file} is missing.`, {
    hint: 'Put the file back. Without it, a snapshot could not bring the cluster back.',
  });
}
