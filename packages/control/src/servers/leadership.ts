import type { IncomingHttpHeaders } from 'node:http';
import type { ConnectionOptions } from 'node:tls';
import type { Cluster } from '../cluster.ts';
import type { Gateway } from '../gateway/gateway.ts';
import type { Applied } from '../state/changes.ts';
import type { World } from '../world.ts';

/** Who leads now, as far as this server knows. */
export interface Leadership {
  /** The same object for as long as nothing changes. */
  readonly leader: Leader;
  /** Calls back after each change of `leader`. Returns the function that stops that. */
  onChange(listener: () => void): () => void;
  /** Absent on a lone server, and until the first copy has arrived. The same object from then on. */
  readonly replica: ReplicaView | undefined;
  /** Absent until there is a second server. */
  readonly peers: PeerAccess | undefined;
}

export type Leader =
  | { readonly kind: 'self'; readonly lead: Lead }
  | { readonly kind: 'other'; readonly id: string; readonly name: string; readonly url: string }
  | { readonly kind: 'nobody' };

/** What only the leader has. Each term has a new one, which is closed when the term ends. */
export interface Lead {
  readonly cluster: Cluster;
  readonly gateway: Gateway;
}

/** What is committed, perhaps a little late. Its events mean what those of `Cluster` do. */
export interface ReplicaView {
  /** Another object after a 'reset'. */
  readonly world: World;
  /** How long ago the leader was last heard from. */
  readonly lastContactMs: number;
  on(event: 'commit', listener: (index: number, changes: readonly Applied[]) => void): unknown;
  on(event: 'reset' | 'closed', listener: () => void): unknown;
}

/** How servers call and recognise each other. */
export interface PeerAccess {
  /** Verifies the other side against the cluster's CA, under any name. */
  readonly tls: Pick<ConnectionOptions, 'ca' | 'checkServerIdentity'>;
  /** Holds the peer secret, so it goes only over a connection made with `tls`. */
  readonly headers: Readonly<Record<string, string>>;
  isPeer(headers: IncomingHttpHeaders): boolean;
}

/** Requests under this path are between servers. They are answered before the API sees them, and never relayed. */
export const peerPath = '/v1/peer/';
