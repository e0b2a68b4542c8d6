import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { RoostError } from '@roost/shared/errors';
import { findEtcd } from '../etcd/binary.ts';
import { type EtcdCredentials, ensureEtcdCredentials } from '../etcd/certificates.ts';
import { EtcdClient } from '../etcd/client.ts';
import { Member } from '../etcd/member.ts';
import { etcdUrl } from '../etcd/member-command.ts';
import type { Host } from './host.ts';
import { type Membership, pathsOf } from './membership.ts';

/** This server's means to run an etcd member and to call it. */
export interface LocalEtcd {
  readonly member: Member;
  /** Calls this server's own member and no other. */
  readonly client: EtcdClient;
  readonly credentials: EtcdCredentials;
  /** For the next start to remember. */
  readonly settings: NonNullable<Membership['settings']>;
}

/** Starts nothing. */
export async function prepareLocalEtcd(host: Host, id: string, remembered: Membership['settings']): Promise<LocalEtcd> {
  const { plan, port, clock, log } = host;
  const { dataDir, addresses, advertise, name, zone, datacenter, upgradeVersion, etcd } = plan;
  const binary = await findEtcd(etcd);
  const [clientPort, peerPort] = await portsOf(host, remembered);
  const credentials = await ensureEtcdCredentials(dataDir, addresses.certified, clock.nowMs());
  // etcd reads its file for each new connection, and so do our clients this object.
  host.renewals.add(async (names) => {
    Object.assign(credentials, await ensureEtcdCredentials(dataDir, names, clock.nowMs()));
  });
  const place = { folder: pathsOf(dataDir).etcd, bindAddress: plan.bind, advertiseHost: addresses.public };
  const ports = { port, etcdClientPort: clientPort, etcdPeerPort: peerPort };
  return {
    member: new Member({ binary, name: id, ...place, clientPort, peerPort, credentials, clock, log }),
    client: new EtcdClient([etcdUrl(addresses.local, clientPort)], credentials),
    credentials,
    settings: { ...ports, advertise, name, zone, datacenter, upgradeVersion, etcd },
  };
}

async function portsOf({ plan, port }: Host, remembered: Membership['settings']): Promise<[number, number]> {
  const kept = remembered?.port === port ? remembered : undefined;
  const choose = async (given: number | undefined, known: number | undefined, offset: number): Promise<number> =>
    given || known || (plan.port === 0 || given === 0 ? freePort(plan.bind) : port + offset);
  const clientPort = await choose(plan.etcdClientPort, kept?.etcdClientPort, 1);
  const peerPort = await choose(plan.etcdPeerPort, kept?.etcdPeerPort, 2);
  if (new Set([port, clientPort, peerPort]).size === 3) return [clientPort, peerPort];
  throw new RoostError(
    'invalid',
    `The API and etcd need three ports, and were given ${port}, ${clientPort} and ${peerPort}.`,
    {
      hint: 'Change --port, --etcd-client-port or --etcd-peer-port.',
    },
  );
}

async function freePort(host: string): Promise<number> {
  const probe = createServer();
  await once(probe.listen(0, host), 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}
