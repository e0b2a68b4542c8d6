import { existsSync } from 'node:fs';
import path from 'node:path';
import { checksumOf } from '@roost/shared/checksum';
import { type Data, portNumber, strings, wholeNumber } from '@roost/shared/data';
import { RoostError } from '@roost/shared/errors';
import * as v from 'valibot';
import { keepKeyFile, keyFileNames, readKeyFile } from '../security/key-files.ts';
import { clusterKeysSchema } from './cluster-keys.ts';
import { contactSchema, tokenHashesSchema } from './peer-protocol.ts';

const format = 1;

const membershipSchema = v.object({
  id: v.string(),
  /** The highest that this server has heard of. A recovery raises it, and so outranks the voters that it left behind. */
  generation: wholeNumber,
  /** Absent until the first start as a member. */
  settings: v.optional(
    v.object({
      port: portNumber,
      etcdClientPort: portNumber,
      etcdPeerPort: portNumber,
      advertise: strings,
      name: v.string(),
      zone: v.string(),
      datacenter: v.string(),
      upgradeVersion: v.string(),
      etcd: v.optional(v.string()),
    }),
  ),
  servers: v.array(contactSchema),
  /** The etcd member whose data is here, and the Raft term in which it was ordered. */
  member: v.optional(v.object({ id: v.string(), term: wholeNumber })),
  /** The token files as the cluster last knew them. A file that differs has been rotated here. */
  tokenHashes: tokenHashesSchema,
  /** Kept here until they are in their own files, so that joining is one atomic write. */
  arrivingKeys: v.optional(clusterKeysSchema),
});

/** What makes a server one of several. While this file exists, etcd is the truth and the embedded store is not. */
export type Membership = Data<typeof membershipSchema>;

export function pathsOf(dataDir: string): Readonly<Record<'membership' | 'store' | 'oldStore' | 'etcd', string>> {
  return {
    membership: path.join(dataDir, 'membership.json'),
    store: path.join(dataDir, 'store'),
    oldStore: path.join(dataDir, 'store.before-etcd'),
    etcd: path.join(dataDir, 'etcd'),
  };
}

const versionedSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.looseObject({ format: wholeNumber, checksum: v.optional(v.string()) }),
);

export async function readMembership(dataDir: string): Promise<Membership | undefined> {
  const paths = pathsOf(dataDir);
  const text = await readKeyFile(paths.membership);
  if (text === undefined) {
    const wasMember = !existsSync(paths.store) && existsSync(path.join(dataDir, keyFileNames.etcdCa));
    if (wasMember) throw unusable(paths.membership, 'is missing');
    return undefined;
  }
  const versioned = v.safeParse(versionedSchema, text);
  if (versioned.success && versioned.output.format > format) {
    throw new RoostError(
      'unsupported',
      `${paths.membership} has format ${versioned.output.format}, from a newer Roost.`,
      {
        hint: 'Run the newer Roost.',
      },
    );
  }
  const membership = v.safeParse(membershipSchema, versioned.output);
  if (versioned.success && membership.success) {
    const { format: _, checksum, ...content } = versioned.output;
    if (checksum === undefined || checksum === checksumOf(JSON.stringify(content))) return membership.output;
  }
  throw unusable(paths.membership, 'is damaged');
}

export function writeMembership(dataDir: string, membership: Membership): Promise<void> {
  // Parsing puts the keys in one order, so that the same content is not written again.
  const parsed = v.parse(membershipSchema, membership);
  const content = { format, checksum: checksumOf(JSON.stringify(parsed)), ...parsed };
  return keepKeyFile(pathsOf(dataDir).membership, `${JSON.stringify(content, null, 2)}\n`);
}

/** A running server's membership. Changes reach the disk in the order of the calls. */
export class MembershipFile {
  readonly #dataDir: string;
  #current: Membership;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(dataDir: string, current: Membership) {
    this.#dataDir = dataDir;
    this.#current = current;
  }

  /** Never ahead of the disk. */
  get current(): Membership {
    return this.#current;
  }

  amend(patch: Partial<Membership>): Promise<void> {
    const written = this.#turn.then(async () => {
      const next = { ...this.#current, ...patch };
      await writeMembership(this.#dataDir, next);
      this.#current = next;
    });
    this.#turn = Promise.allSettled([written]);
    return written;
  }
}

function unusable(file: string, clause: string): RoostError {
  return new RoostError('invalid', `${file} ${clause}, and this server was one of several.`, {
    hint: 'Restore the file. Or move the data directory aside, and join the cluster again with --join and --token.',
  });
}
