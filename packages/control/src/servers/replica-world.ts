import { EventEmitter } from 'node:events';
import type { Replica } from '../etcd/replica.ts';
import type { Applied } from '../state/changes.ts';
import type { Table } from '../state/records.ts';
import type { Commit } from '../store/store.ts';
import { World } from '../world.ts';
import type { ReplicaView } from './leadership.ts';

/** A replica's records, indexed as the API reads them. */
export class ReplicaWorld
  extends EventEmitter<{ commit: [index: number, changes: readonly Applied[]]; reset: [] }>
  implements ReplicaView
{
  world = new World();
  readonly #silenceMs: () => number;

  constructor(replica: Replica, silenceMs: () => number) {
    super();
    this.#silenceMs = silenceMs;
    replica.on('commit', (commit) => this.#apply(commit));
    replica.on('reset', () => {
      this.world = World.from(replica.everything());
      this.emit('reset');
    });
  }

  get lastContactMs(): number {
    return Math.round(this.#silenceMs());
  }

  #apply({ index, entries }: Commit): void {
    const { world } = this;
    const changes = entries.map((entry) => {
      // These are the records that a leader wrote.
      const change = { ...entry, before: world.state.table(entry.table as Table).get(entry.key) } as Applied;
      world.write(change);
      return change;
    });
    // Only the leader reconciles.
    world.forgetPending();
    world.state.index = index;
    this.emit(
      'commit',
      index,
      changes.filter(({ before, value }) => before || value),
    );
  }
}
