import { randomBytes, randomUUID } from 'node:crypto';
import path from 'node:path';
import { type Data, stringMap, strings, uuid } from '@roost/shared/data';
import * as v from 'valibot';
import { openVersionedFile } from './versioned-file.ts';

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
});
export type Identity = Data<typeof identitySchema>;

export interface IdentityFile {
  current(): Identity;
  /** Writes only when something is new. */
  join(membership: Membership): Promise<void>;
  /** Fills in what this start leaves out from the earlier ones, and stores the result if it is new. */
  remember(given: Profile): Promise<Profile>;
}

/** A new identity is on disk before any server hears of it, so a crash during the join cannot make a second node. */
export async function openIdentity(dataDir: string): Promise<IdentityFile> {
  const file = await openVersionedFile<Identity>(
    path.join(dataDir, 'identity.json'),
    identitySchema,
    "Restore it from a backup. Or stop this node's tasks, delete the data directory, and join again as a new node.",
  );
  let identity = file.initial ?? { nodeId: randomUUID(), credential: randomBytes(32).toString('base64url') };
  if (!file.initial) await file.write(identity);
  return {
    current: () => identity,
    async join(membership): Promise<void> {
      if (JSON.stringify(membership) === JSON.stringify(identity.membership)) return;
      await file.write({ ...identity, membership });
      identity = { ...identity, membership };
    },
    async remember(given): Promise<Profile> {
      const profile = mergeProfiles(identity.profile ?? {}, given);
      if (JSON.stringify(profile) === JSON.stringify(identity.profile ?? {})) return profile;
      await file.write({ ...identity, profile });
      identity = { ...identity, profile };
      return profile;
    },
  };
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
