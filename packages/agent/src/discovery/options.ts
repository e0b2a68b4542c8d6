import type { Clock } from '@roost/shared/clock';
import type { Logger } from '@roost/shared/log';
import type { SocketAddress } from '@roost/shared/socket-address';
import type { Lookups } from '../lookups/lookups.ts';
import type { RunTool } from '../network/host-tools.ts';

export interface DiscoverySettings {
  /** A listener besides the containers'. `off` means neither. */
  readonly dns?: SocketAddress | 'off';
  /** In place of the host's resolvers. */
  readonly dnsUpstreams?: readonly SocketAddress[];
  readonly consulApi?: SocketAddress | 'off';
}

export interface DiscoveryOptions {
  readonly settings: DiscoverySettings & { readonly isRouting?: boolean; readonly dockerHost?: string };
  readonly nodeId: string;
  /** The node's. */
  readonly address: string;
  readonly dataDir: string;
  readonly lookups: Lookups;
  readonly run: RunTool;
  readonly clock: Clock;
  readonly log: Logger;
}
