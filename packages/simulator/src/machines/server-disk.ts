import type { Applied } from '@roost/control/state/changes';
import type { Table } from '@roost/control/state/records';
import type { Commit, Outcome, Store } from '@roost/control/store/store';
import { type Group, WriteQueue } from '@roost/control/store/write-queue';
import { World } from '@roost/control/world';
import type { Machine } from './machine.ts';

export type WriteFault = 'refused' | 'unknown, and lost' | 'unknown, but stored';

/** What is durable, beneath the real write queue. The checks read the server's records here. */
export class ServerDisk {
  readonly world = new World();
  nextFault: WriteFault | undefined;
  slowUntilMs = 0;
  /** A write has not committed, and the server has yet to load its state again. */
  hasFailed = false;
  /** Called for each transaction, with `world` as that left it. */
  onCommit: (changes: readonly Applied[]) => void = () => {};
  readonly #machine: Machine;

  constructor(machine: Machine) {
    this.#machine = machine;
  }

  /** The store of one run of the server. */
  open(): Store {
    const { state } = this.world;
    const machine = this.#machine;
    let unwritten: Commit[] = [];
    machine.program.onEnd(() => {
      if (unwritten.length > 0) machine.trace.count('outcome: crash lost writes that were not durable yet');
    });
    const append = ({ index }: Group): Promise<Outcome> =>
      machine.slowly(machine.timeline.nowMs < this.slowUntilMs ? 1000 : 5, () => {
        const commits = unwritten.filter((commit) => commit.index <= index);
        unwritten = unwritten.slice(commits.length);
        return this.#append(commits);
      });
    const queue = new WriteQueue({ index: () => state.index, append, tidy: async () => {} });
    const read = (): Commit => {
      unwritten = [];
      return JSON.parse(JSON.stringify({ index: state.index, entries: state.entries() }));
    };
    return {
      load: () => queue.load(() => machine.slowly(5, read)),
      write: (commit) => {
        unwritten.push(commit);
        return queue.write(commit);
      },
      close: () => queue.close(),
    };
  }

  #append(commits: readonly Commit[]): Outcome {
    const fault = this.nextFault;
    this.nextFault = undefined;
    if (!fault || fault === 'unknown, but stored') for (const commit of commits) this.#keep(commit);
    if (!fault) return { kind: 'committed' };
    this.hasFailed = true;
    this.#machine.trace.outcome(`write ${fault}`, 'server');
    return { kind: fault === 'refused' ? 'refused' : 'unknown', reason: 'the disk failed' };
  }

  #keep({ index, entries }: Commit): void {
    const { state } = this.world;
    const changes = entries.map(
      ({ table, key, value }) => ({ table, key, value, before: state.table(table as Table).get(key) }) as Applied,
    );
    for (const change of changes) this.world.write(change);
    state.index = index;
    this.onCommit(changes);
  }
}
