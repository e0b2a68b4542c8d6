import { createPrivateKey, randomUUID, X509Certificate } from 'node:crypto';
import { parseJoinToken } from '@roost/shared/join-token';
import type { WireRestoreResponse } from '@roost/shared/wire/snapshot';
import type { ApiParts } from '../api/route.ts';
import { sealNameOf } from '../events/webhooks.ts';
import { identityOf } from '../security/identity.ts';
import { installClusterKeys } from '../servers/cluster-keys.ts';
import type { ClusterIdentity } from '../state/records.ts';
import type { Sealed } from '../state/resource-records.ts';
import type { State } from '../state/state.ts';
import { Transaction } from '../transaction.ts';
import { type Keyring, keyringOf, type VariableName } from '../variables/keyring.ts';
import { World } from '../world.ts';
import { damaged } from './archive.ts';
import { mergeStates } from './merge.ts';
import { poolsToPause } from './pools.ts';
import type { Snapshot } from './snapshot.ts';

/**
 * `rewind`: the snapshot is of this cluster. `revive`: it is of another, and this server is fresh, so it becomes that
 * cluster. `import`: it is of another, and this cluster has members who would be locked out if it did.
 */
type Kind = 'rewind' | 'revive' | 'import';

export async function restoreSnapshot(parts: ApiParts, snapshot: Snapshot): Promise<WireRestoreResponse> {
  const { cluster, keyFiles, log } = parts;
  const { saved, unreadable } = verified(snapshot, parts);
  const kind = kindOf(snapshot, parts);
  // The keys go first: a crash then leaves a fresh server, on which the restore can simply be run again.
  const { ca, agentToken } = snapshot.keys;
  if (kind === 'revive') await installClusterKeys(keyFiles.dataDir, { ca, agentToken });
  const paused = poolsToPause(cluster.state, saved).map(pausedNotice);
  await cluster.replace((today) => mergeStates(today, saved, identityAfter(kind, today, saved), kind === 'rewind'));
  if (kind === 'revive') await keyFiles.reload();
  log.warn({ savedAt: new Date(snapshot.savedAtMs).toISOString(), index: snapshot.index }, 'Restored a snapshot');
  const lost = unreadable.map((name) => `The ${name} was left out, since its key was lost. Store it again.`);
  const dropped = kind !== 'rewind' && saved.table('tokens').size > 0 ? [tokensNotice] : [];
  return { Index: cluster.state.index, Notices: [...notices[kind], ...dropped, ...lost, ...paused] };
}

function pausedNotice(pool: string): string {
  return `The pool "${pool}" is now paused, since it would update hosts. See how: roost pool plan ${pool}`;
}

const tokensNotice =
  "The snapshot's named tokens were left out, since any may have been revoked since. Make new ones: roost token create";

const notices: Readonly<Record<Kind, readonly string[]>> = {
  rewind: [],
  revive: [
    "This server is now the snapshot's cluster. Its ca.pem, agent.token and server.token have changed; admin.token has not.",
    'The old agents can return as they are. If this server has a new address, start them with --server and that address.',
  ],
  import: [
    "The snapshot is of another cluster, whose agents cannot connect to this one. To bring them back, restore it onto a fresh 'roost server'.",
  ],
};

function kindOf({ clusterId, keys }: Snapshot, { cluster: { state }, access }: ApiParts): Kind {
  if (clusterId === identityOf(state).clusterId) return 'rewind';
  const isFresh = state.table('nodes').size === 0 && state.table('servers').size === 0;
  return isFresh && keys.ca !== undefined && !access.isDev ? 'revive' : 'import';
}

/** Tokens stay today's, so that a rotated one does not come back to life and the operator is not locked out. */
function identityAfter(kind: Kind, today: State, saved: State): ClusterIdentity {
  const [present, past] = [identityOf(today), identityOf(saved)];
  return {
    ...present,
    clusterId: kind === 'revive' ? past.clusterId : present.clusterId,
    generation: Math.max(present.generation, past.generation) + 1,
    hasHadFrontends: present.hasHadFrontends || past.hasHadFrontends,
  };
}

/** Tries the keys and schedules every job on a scratch copy, so that what would stop the server is never stored. */
function verified(snapshot: Snapshot, { keyring, clock }: ApiParts): { saved: State; unreadable: string[] } {
  try {
    const { ca, agentToken, variablesKey } = snapshot.keys;
    if (ca !== undefined && !new X509Certificate(ca).checkPrivateKey(createPrivateKey(ca))) throw new Error('no pair');
    if (agentToken !== undefined) parseJoinToken(agentToken);
    const trial = World.from(snapshot);
    identityOf(trial.state);
    for (const jobKey of trial.state.table('jobs').keys()) trial.revisit(jobKey, 'all');
    new Transaction(trial, { nowMs: clock.nowMs(), leadingSinceMs: clock.nowMs(), newId: randomUUID }).settle();
    const saved = World.from(snapshot).state;
    return { saved, unreadable: reseal(saved, keyringOf(Buffer.from(JSON.parse(variablesKey).key, 'hex')), keyring) };
  } catch {
    // The cause is dropped since it may quote a key.
    throw damaged('its keys or records do not fit together');
  }
}

/** Puts what is encrypted under today's key, so no key file has to change in step with the store. Names what it cannot. */
function reseal(saved: State, past: Keyring, present: Keyring): string[] {
  const unreadable: string[] = [];
  const renewed = <Kept extends { readonly sealed: Sealed }>(
    kept: Kept,
    name: VariableName,
    words: string,
  ): Kept | undefined => {
    const bound = { ...name, sealed: kept.sealed };
    if (present.open(bound)) return kept;
    const items = past.open(bound);
    if (!items) unreadable.push(words);
    return items && { ...kept, sealed: present.seal(name, items) };
  };
  for (const [key, before] of saved.table('variables')) {
    saved.write({ table: 'variables', key, before, value: renewed(before, before, `variable ${JSON.stringify(key)}`) });
  }
  for (const [key, before] of saved.table('webhooks')) {
    const value = renewed(before, sealNameOf(before.name), `webhook ${JSON.stringify(key)}`);
    saved.write({ table: 'webhooks', key, before, value });
  }
  return unreadable;
}
