import type { EtcdClient } from '../etcd/client.ts';
import type { Replica } from '../etcd/replica.ts';
import type { Host } from './host.ts';
import type { KeySync } from './key-sync.ts';
import type { LocalEtcd } from './local-etcd.ts';
import type { MembershipFile } from './membership.ts';
import type { Facts } from './peer-protocol.ts';
import type { Peers } from './peers.ts';

/** What a server that is one of several has, whether it leads or not. */
export interface GroupParts extends Host {
  readonly facts: Facts;
  readonly file: MembershipFile;
  readonly etcd: LocalEtcd;
  /** Calls any voter's member, this server's own first. */
  readonly anyMember: EtcdClient;
  readonly replica: Replica;
  readonly peers: Peers;
  readonly keys: KeySync;
}
