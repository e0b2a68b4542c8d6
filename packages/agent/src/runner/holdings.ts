import { backoffMs } from '@roost/shared/clock';
import { messageOf } from '@roost/shared/errors';
import { goalOf } from './allocation-status.ts';
import type { RunnerContext } from './context.ts';
import { type AllocationView, type HoldingsView, hasStarted, haveTasksEnded } from './lifecycle.ts';
import type { HoldingsRecord } from './records.ts';

export interface HoldingsOwner {
  readonly id: string;
  readonly seat: string | undefined;
  onTaskChange(): void;
}

type Step = 'claim-disk' | 'park-disk' | 'release-network';

const wording: Readonly<Record<Step, string>> = {
  'claim-disk': 'take over its sticky disk',
  'park-disk': 'hand on its sticky disk',
  'release-network': 'free its network',
};

/** What an allocation holds besides its tasks, and must give up before it is final: a network and a sticky disk. */
export class Holdings {
  record: HoldingsRecord;
  readonly #owner: HoldingsOwner;
  readonly #context: RunnerContext;
  readonly #closing = new AbortController();
  #obstacle: string | undefined;
  #failuresInARow = 0;
  #working: Promise<void> | undefined;
  #cancelRetry: (() => void) | undefined;

  constructor(record: HoldingsRecord, owner: HoldingsOwner, context: RunnerContext) {
    this.record = record;
    this.#owner = owner;
    this.#context = context;
  }

  view(hasStickyDisk: boolean): HoldingsView {
    const { hasNetwork, disk } = this.record;
    return {
      allowsStart: !this.#working && (!hasStickyDisk || disk === 'held'),
      isReleased: !hasNetwork && (disk === undefined || disk === 'parked'),
      obstacle: this.#obstacle,
    };
  }

  update(view: AllocationView): void {
    if (this.#working || this.#closing.signal.aborted) return;
    this.record = intend(this.record, view);
    const step = nextStep(this.record, view);
    if (!step) this.#obstacle = undefined;
    else if (!this.#cancelRetry) this.#working = this.#work(step, view);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#working;
    this.#cancelRetry?.();
  }

  async #work(step: Step, view: AllocationView): Promise<void> {
    try {
      await this.#context.save();
      const change = await this.#take(step, view);
      this.record = { ...this.record, ...change };
      this.#failuresInARow = 0;
    } catch (error) {
      this.#obstacle = `cannot ${wording[step]}: ${messageOf(error)}`;
      this.#cancelRetry = this.#context.clock.after(backoffMs(this.#failuresInARow++, 1000, 30_000), () => {
        this.#cancelRetry = undefined;
        this.#owner.onTaskChange();
      });
    }
    this.#working = undefined;
    if (!this.#closing.signal.aborted) this.#owner.onTaskChange();
  }

  async #take(step: Step, { tasks }: AllocationView): Promise<HoldingsRecord> {
    const { folders, drivers } = this.#context;
    const { id, seat = id } = this.#owner;
    const names = tasks.map(({ record }) => record.name);
    switch (step) {
      case 'claim-disk':
        await folders.claimDisk(id, seat, names);
        return { disk: 'held' };
      case 'park-disk':
        await folders.parkDisk(id, seat, names);
        return { disk: 'parked' };
      case 'release-network':
        for (const name of new Set(tasks.map(({ record }) => record.driver))) {
          await drivers[name].releaseNetwork(id, this.#closing.signal);
        }
        return { hasNetwork: undefined };
    }
  }
}

function intend(record: HoldingsRecord, view: AllocationView): HoldingsRecord {
  const mayHaveNetwork = view.plan?.assignment.group.networkMode && view.tasks.some((task) => task.record.isCreated);
  const hasNetwork = mayHaveNetwork && !haveTasksEnded(view) ? true : record.hasNetwork;
  return { hasNetwork, disk: intendDisk(record.disk, view) };
}

/** A move is stored before it begins and always runs to its end, so that half a disk is never used or handed on. */
function intendDisk(disk: HoldingsRecord['disk'], view: AllocationView): HoldingsRecord['disk'] {
  if (disk === 'held' && haveTasksEnded(view)) return 'parking';
  if (!view.plan?.assignment.group.hasStickyDisk || goalOf(view) !== 'run') return disk;
  // Tasks that ran before their disk became sticky keep what they have written.
  if (disk === undefined) return hasStarted(view) ? 'held' : 'claiming';
  return disk === 'parked' ? 'claiming' : disk;
}

function nextStep({ hasNetwork, disk }: HoldingsRecord, view: AllocationView): Step | undefined {
  if (disk === 'claiming') return 'claim-disk';
  if (disk === 'parking') return 'park-disk';
  return hasNetwork && haveTasksEnded(view) ? 'release-network' : undefined;
}
