import assert from 'node:assert';
import type { Clock } from '@roost/shared/clock';
import { roostVersion } from '@roost/shared/version';
import { hostAndPort } from '@roost/shared/words';
import type { ObservedServer } from './observe.ts';

/**
 * The cluster's servers, as the API sees and changes them. The routes find the server by name and apply the quorum
 * rule (`requests.ts`) before they call a method. Each method resolves once the change is made.
 */
export interface ServerSet {
  /** Every server that has joined, the leader included. */
  list(): readonly ObservedServer[];
  /** Takes its vote, if it has one, and forgets it. */
  forceLeave(serverId: string): Promise<void>;
  /** Takes its vote. It stays a standby. */
  removePeer(serverId: string): Promise<void>;
  transferLeadership(serverId: string): Promise<void>;
}

export interface LoneServer {
  readonly id: string;
  readonly name: string;
  readonly address: string;
  readonly port: number;
  readonly datacenter: string;
  readonly zone?: string;
  readonly upgradeVersion?: string;
}

/** For a server on the embedded store, and for `roost dev`. */
export function loneServerSet(self: LoneServer, clock: Clock): ServerSet {
  const startedAtMs = clock.nowMs();
  const refuse = async (): Promise<void> => assert.fail('the quorum rule lets nothing be done to the only server');
  const list = (): ObservedServer[] => [
    {
      id: self.id,
      name: self.name,
      url: `https://${hostAndPort(self.address, self.port)}`,
      datacenter: self.datacenter,
      zone: self.zone ?? '',
      version: roostVersion,
      upgradeVersion: self.upgradeVersion ?? '',
      isVoter: true,
      isLeader: true,
      isRebooting: false,
      health: { lastContactAtMs: clock.nowMs(), isSilent: false, index: 0, lag: 0, healthySinceMs: startedAtMs },
    },
  ];
  return { list, forceLeave: refuse, removePeer: refuse, transferLeadership: refuse };
}
