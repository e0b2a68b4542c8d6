import assert from 'node:assert';
import type { Context } from './rollout/decision.ts';
import type { Applied, Change } from './state/changes.ts';
import type { State } from './state/state.ts';
import type { World } from './world.ts';

/** Changes that become visible and durable together, or not at all. */
export class Transaction {
  readonly world: World;
  readonly context: Context;
  readonly index: number;
  readonly #log: Applied[] = [];

  constructor(world: World, context: Context) {
    this.world = world;
    this.context = context;
    this.index = world.state.index + 1;
  }

  get state(): State {
    return this.world.state;
  }

  /** The state's index once this has ended. Without changes it takes none. */
  get finalIndex(): number {
    return this.changes().length > 0 ? this.index : this.state.index;
  }

  /** A change's value becomes the record, so it must be a fresh object. */
  apply(changes: Iterable<Change>): void {
    for (const { table, key, value } of changes) {
      const before = this.state.table(table).get(key);
      assert(!value || value !== before, 'a record is replaced, never altered');
      const stamped =
        value && Object.assign(value, { createIndex: before?.createIndex ?? this.index, modifyIndex: this.index });
      // TypeScript cannot see that the table still matches the records once they are taken apart.
      const applied = { table, key, before, value: stamped } as Applied;
      this.#log.push(applied);
      this.world.write(applied);
    }
  }

  /** Reconciles every job that the changes so far concern, until nothing more follows from them. */
  settle(): void {
    this.world.settle(this.context, (changes) => this.apply(changes));
  }

  /** The net effect, with each record once. */
  changes(): Applied[] {
    const net = new Map<string, Applied>();
    for (const change of this.#log) {
      const name = `${change.table}/${change.key}`;
      const first = net.get(name);
      net.set(name, first ? ({ ...change, before: first.before } as Applied) : change);
    }
    return [...net.values()].filter(({ before, value }) => before || value);
  }

  /** Runs a command and takes it back. */
  preview<Result>(command: (transaction: Transaction) => Result): Result {
    try {
      return command(this);
    } finally {
      this.rollBack();
    }
  }

  rollBack(): void {
    for (const { table, key, before, value } of this.#log.splice(0).reverse()) {
      this.world.write({ table, key, before: value, value: before } as Applied);
    }
    this.world.forgetPending();
  }
}
