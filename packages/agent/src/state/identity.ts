import { randomBytes, randomUUID } from 'node:crypto';
import path from 'node:path';
import { type Data, strings, uuid } from '@roost/shared/data';
import * as v from 'valibot';
import { openVersionedFile } from './versioned-file.ts';

const membershipSchema = v.object({
  clusterId: uuid,
  /** Absent under `roost dev`, which has no TLS. */
  caPem: v.optional(v.string()),
  servers: strings,
  /** This node's address when it last connected, for a boot at which the network is not up yet. */
  address: v.string(),
});
export type Membership = Data<typeof membershipSchema>;

const identitySchema = v.object({ nodeId: uuid, credential: v.string(), membership: v.optional(membershipSchema) });
export type Identity = Data<typeof identitySchema>;

export interface IdentityFile {
  current(): Identity;
  /** Writes only when something is new. */
  join(membership: Membership): Promise<void>;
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
  };
}
