import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { syncFolder } from '@roost/shared/durable-file';
import { findEtcd } from '../etcd/binary.ts';
import { ensureEtcdCa } from '../etcd/certificates.ts';
import type { ClusterIdentity } from '../state/records.ts';
import { EmbeddedStore } from '../store/embedded-store.ts';
import { EtcdStore } from '../store/etcd-store.ts';
import type { Host } from './host.ts';
import { type LocalEtcd, prepareLocalEtcd } from './local-etcd.ts';
import { type Membership, pathsOf, writeMembership } from './membership.ts';

const startDeadlineMs = 60_000;

export interface Moved {
  readonly membership: Membership;
  readonly etcd: LocalEtcd;
}

/**
 * Moves a lone server's state into a new etcd of one member, and leaves that running. Writing the membership file is
 * the one step that counts: a crash before it leaves the embedded store as the truth, and one after it etcd.
 */
export async function moveToEtcd(host: Host, identity: ClusterIdentity): Promise<Moved> {
  const { plan, url, seat, log } = host;
  const { clusterId: id, generation, tokenHashes } = identity;
  const paths = pathsOf(plan.dataDir);
  await findEtcd(plan.etcd);
  log.info('A second server is joining; starting etcd');
  await ensureEtcdCa(plan.dataDir);
  const etcd = await prepareLocalEtcd(host, id, undefined);
  const { member, client, settings } = etcd;
  try {
    // Whatever is there is from a move that did not finish.
    await member.wipe();
    await member.start({ kind: 'new', clusterToken: id });
    await member.whenServing(AbortSignal.timeout(startDeadlineMs));
    // From here on nothing is acknowledged, and requests wait, until etcd has the state.
    await seat.resign();
    log.info('Copying the state into etcd');
    await copyState(host, etcd, id);
    log.info('The copy in etcd is verified');
    const { memberId, raftTerm } = await client.status();
    const servers = [{ id, name: plan.name, url, etcdUrl: member.clientUrl }];
    const membership = { id, generation, settings, servers, member: { id: memberId, term: raftTerm }, tokenHashes };
    await writeMembership(plan.dataDir, membership);
    log.info('The state is in etcd from now on');
    return { membership, etcd };
  } catch (error) {
    await rm(paths.membership, { force: true });
    await syncFolder(plan.dataDir);
    client.close();
    await member.wipe();
    throw error;
  }
}

/** The move's last step, which a start repeats in case a crash came first. */
export async function setOldStoreAside(dataDir: string): Promise<void> {
  const { store, oldStore } = pathsOf(dataDir);
  if (!existsSync(store)) return;
  await rm(oldStore, { recursive: true, force: true });
  await rename(store, oldStore);
  await syncFolder(dataDir);
}

async function copyState({ plan, url, log }: Host, { client }: LocalEtcd, id: string): Promise<void> {
  const embedded = new EmbeddedStore(pathsOf(plan.dataDir).store, log);
  const store = new EtcdStore({ client, leader: { id, url }, log });
  try {
    await store.claim();
    await store.seed(await embedded.load());
  } finally {
    await Promise.all([embedded.close(), store.close()]);
  }
}
