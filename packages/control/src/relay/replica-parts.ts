import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { Clock } from '@roost/shared/clock';
import type { ApiParts } from '../api/route.ts';
import type { Leadership } from '../servers/leadership.ts';
import { Transaction } from '../transaction.ts';
import { World } from '../world.ts';
import { noLeader } from './hold.ts';

/** What the API reads on a server that does not lead: its replica, or an empty state until that has arrived. */
export function replicaParts(
  leadership: Leadership,
  clock: Clock,
): Pick<ApiParts, 'cluster' | 'gateway' | 'freshness'> {
  const replica = leadership.replica ?? Object.assign(new EventEmitter(), { world: new World(), lastContactMs: 0 });
  const refuse = (): never => {
    throw noLeader(leadership.leader);
  };
  const hasLeader = (): boolean => leadership.leader.kind !== 'nobody';
  return {
    cluster: {
      get state(): World['state'] {
        return replica.world.state;
      },
      on: replica.on.bind(replica),
      read: async (query) => query(replica.world),
      async preview<Result>(command: (transaction: Transaction) => Result): Promise<Result> {
        if (!hasLeader()) refuse();
        const nowMs = clock.nowMs();
        return new Transaction(replica.world, { nowMs, leadingSinceMs: nowMs, newId: randomUUID }).preview(command);
      },
      execute: refuse,
      replace: refuse,
    },
    gateway: { openStream: refuse, isConnected: (nodeId) => replica.world.state.node(nodeId)?.status === 'ready' },
    freshness: () => ({ hasLeader: hasLeader(), lastContactMs: replica.lastContactMs }),
  };
}
