import { randomBytes, randomUUID } from 'node:crypto';
import os from 'node:os';
import path from 'node:path';
import { type Data, stringMap, strings, uuid, wholeNumber } from '@roost/shared/data';
import { diskFaultOf } from '@roost/shared/disk-fault';
import type { Presence } from '@roost/shared/protocol';
import * as v from 'valibot';
import { locate, type Whereabouts } from '../host/whereabouts.ts';
import { identityHint, refuseLostIdentity } from './lost-identity.ts';
import { openVersionedFile, type VersionedFile } from './versioned-file.ts';

const membershipSchema = v.object({
  clusterId: uuid,
  /** Absent under `roost dev`, which has no TLS. */
  caPem: v.optional(v.string()),
  servers: strings,
  /** The cluster's servers, as the leader last listed them. */
  learnedServers: v.optional(strings),
  /** This node's address when it last connected, for a boot at which the network is not up yet. */
  address: v.string(),
});
export type Membership = Data<typeof membershipSchema>;

/** What jobs know a node by. Consents are left out on purpose: each start must grant them. */
const profileSchema = v.object({
  name: v.optional(v.string()),
  datacenter: v.optional(v.string()),
  pool: v.optional(v.string()),
  class: v.optional(v.string()),
  meta: v.optional(stringMap),
});
export type Profile = Data<typeof profileSchema>;

const identitySchema = v.object({
  nodeId: uuid,
  credential: v.string(),
  membership: v.optional(membershipSchema),
  profile: v.optional(profileSchema),
  /** Where this directory was last used, and how often that has changed. */
  home: v.optional(v.object({ place: v.string(), moves: wholeNumber })),
  /** The node whose data directory this one began as a copy of. */
  copyOf: v.optional(v.object({ name: v.string(), mustJoin: v.boolean() })),
});
export type Identity = Data<typeof identitySchema>;

export interface IdentityFile {
  readonly presence: Presence;
  current(): Identity;
  /** Writes only when something is new. */
  join(membership: Membership): Promise<void>;
  /** Fills in what this start leaves out from the earlier ones, and stores the result if it is new. */
  remember(given: Profile): Promise<Profile>;
  /** Leaves the node id and the credential to the node of this name, and takes new ones. */
  renounce(name: string): Promise<void>;
}

/** A new identity is on disk before any server hears of it, so a crash during the join cannot make a second node. */
export async function openIdentity(dataDir: string, whereabouts?: Whereabouts): Promise<IdentityFile> {
  const file = await openIdentityFile(dataDir);
  if (!file.initial) refuseLostIdentity(dataDir);
  const { place, boot } = whereabouts ?? (await locate(dataDir));
  const { home: before = { place, moves: 0 } } = file.initial ?? {};
  const home = { place, moves: before.moves + (before.place === place ? 0 : 1) };
  let identity: Identity = { ...(file.initial ?? newKeys()), home };
  if (!file.initial) await file.write(identity);
  // A full disk must not keep the tasks down, and the next start counts the same move again.
  else if (file.initial.home?.place !== place) await file.write(identity).catch(() => {});
  const store = async (change: Partial<Identity>): Promise<void> => {
    await file.write({ ...identity, ...change });
    identity = { ...identity, ...change };
  };
  return {
    presence: { runId: randomUUID(), boot, moves: home.moves },
    current: () => identity,
    async join(membership): Promise<void> {
      const { copyOf } = identity;
      if (JSON.stringify(membership) === JSON.stringify(identity.membership) && !copyOf?.mustJoin) return;
      const change = { membership, copyOf: copyOf && { ...copyOf, mustJoin: false } };
      await store(change).catch((error) => {
        // Only a first join must be on disk. What is new otherwise, the next start learns again.
        if (!identity.membership || !diskFaultOf(error)) throw error;
        identity = { ...identity, ...change };
      });
    },
    async remember(given): Promise<Profile> {
      const profile = mergeProfiles(identity.profile ?? {}, given);
      if (JSON.stringify(profile) !== JSON.stringify(identity.profile ?? {})) await store({ profile });
      // A copy has the original's host name and flags too.
      const name = profile.name || os.hostname();
      return name === identity.copyOf?.name ? { ...profile, name: `${name}-${identity.nodeId.slice(0, 4)}` } : profile;
    },
    renounce(name): Promise<void> {
      // A copy of a copy goes by a name that was made up here, and is given the one behind that.
      const first = identity.copyOf?.name;
      const isMadeUp = first !== undefined && name === `${first}-${identity.nodeId.slice(0, 4)}`;
      return store({ ...newKeys(), copyOf: { name: isMadeUp ? first : name, mustJoin: true } });
    },
  };
}

function newKeys(): Pick<Identity, 'nodeId' | 'credential'> {
  return { nodeId: randomUUID(), credential: randomBytes(32).toString('base64url') };
}

function mergeProfiles(stored: Profile, given: Profile): Profile {
  return {
    name: given.name ?? stored.name,
    datacenter: given.datacenter ?? stored.datacenter,
    pool: given.pool ?? stored.pool,
    class: given.class ?? stored.class,
    meta: mergeMeta(stored.meta, given.meta),
  };
}

/** Replaced as a whole, so that a line taken out of a config file goes. Nothing but empty values clears it. */
function mergeMeta(stored: Profile['meta'], given: Profile['meta']): Profile['meta'] {
  const values = Object.values(given ?? {});
  if (values.length === 0) return stored;
  return values.some(Boolean) ? given : undefined;
}

/** Writes nothing. Absent before the first start. */
export async function readIdentity(dataDir: string): Promise<Identity | undefined> {
  return (await openIdentityFile(dataDir)).initial;
}

function openIdentityFile(dataDir: string): Promise<VersionedFile<Identity>> {
  return openVersionedFile<Identity>(path.join(dataDir, 'identity.json'), identitySchema, identityHint);
}
