import { hostAndPort } from '@roost/shared/words';
import isOlder from 'semver/functions/lt.js';
import type { EtcdBinary } from './binary.ts';
import type { EtcdCredentials } from './certificates.ts';

export interface MemberSettings {
  readonly binary: EtcdBinary;
  /** For etcd alone: `wipe` deletes it. */
  readonly folder: string;
  /** Unique in the cluster, without "," or "=": the server's id. */
  readonly name: string;
  readonly bindAddress: string;
  /** Where the other servers reach this one. The credentials must name it. */
  readonly advertiseHost: string;
  readonly clientPort: number;
  readonly peerPort: number;
  readonly credentials: EtcdCredentials;
}

export type MemberStart =
  /** Founds a cluster of one. Members with different tokens never mix. */
  | { readonly kind: 'new'; readonly clusterToken: string }
  /** Follows `addLearner`, with the members that it returned. */
  | { readonly kind: 'join'; readonly members: readonly { readonly name: string; readonly peerUrl: string }[] }
  /** Carries on from its data. So do `new` and `join`, if there is any. */
  | { readonly kind: 'existing' }
  /** Keeps its data and forgets every other member: the way back from a lost quorum. */
  | { readonly kind: 'force-new' };

export function etcdUrl(host: string, port: number): string {
  return `https://${hostAndPort(host, port)}`;
}

export function memberArguments(settings: MemberSettings, start: MemberStart): string[] {
  const { binary, bindAddress, advertiseHost, clientPort, peerPort, credentials } = settings;
  const peerUrl = etcdUrl(advertiseHost, peerPort);
  const others = start.kind === 'join' ? start.members.filter((member) => member.peerUrl !== peerUrl) : [];
  const members = [{ name: settings.name, peerUrl }, ...others];
  const experimental = isOlder(binary.version, '3.6.0') ? 'experimental-' : '';
  const flags = {
    name: settings.name,
    'data-dir': settings.folder,
    'listen-client-urls': etcdUrl(bindAddress, clientPort),
    'listen-peer-urls': etcdUrl(bindAddress, peerPort),
    'advertise-client-urls': etcdUrl(advertiseHost, clientPort),
    'initial-advertise-peer-urls': peerUrl,
    'initial-cluster': members.map(({ name, peerUrl }, position) => `${name || position}=${peerUrl}`).join(','),
    'initial-cluster-state': start.kind === 'new' ? 'new' : 'existing',
    ...(start.kind === 'new' && { 'initial-cluster-token': start.clusterToken }),
    'force-new-cluster': start.kind === 'force-new',
    ...tlsFlags('', credentials),
    ...tlsFlags('peer-', credentials),
    // A host with several addresses may call from one that its certificate does not name. The CA is the check.
    [`${experimental}peer-skip-client-san-verification`]: true,
    'pre-vote': true,
    // An election starts after one to two times this. The default, 1000, can keep writes waiting for over 2 s.
    'election-timeout': 800,
    // The default keeps 100,000 entries in memory.
    'snapshot-count': 1000,
    'max-snapshots': 2,
    'max-wals': 2,
    logger: 'zap',
    'log-outputs': 'stderr',
  };
  return Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
}

function tlsFlags(prefix: string, { caFile, memberFile }: EtcdCredentials): Record<string, string | boolean> {
  return {
    [`${prefix}cert-file`]: memberFile,
    [`${prefix}key-file`]: memberFile,
    [`${prefix}trusted-ca-file`]: caFile,
    [`${prefix}client-cert-auth`]: true,
  };
}
