import type { Context, Decision, Outlook, Scope } from '../rollout/decision.ts';
import type { Standing, Target } from '../rollout/target.ts';
import type { Obstacle, Shortfall } from '../state/records.ts';
import type { Placement } from './placement.ts';

/** Where a kind of job puts its allocations. Deployments are the same for every kind, and see only this. */
export interface Scheduler {
  standing(outlook: Outlook, target: Target): Standing;
  /** The decisions that move a group along, most urgent first. */
  steps(outlook: Outlook, target: Target, scope: Scope, context: Context): (() => Decision)[];
  /** May leave out rows whose state is not `only`. */
  explain(outlook: Outlook, target: Target, only?: Placement['state']): Placement[];
  shortfall(outlook: Outlook, target: Target): Pick<Shortfall, 'unplaced' | 'obstacles'>;
  /** The nodes on which a group that has left the job must give way to this one. */
  displacedOn(outlook: Outlook, target: Target): (nodeId: string) => boolean;
  /** Asked just after the transaction with this index has submitted the job. */
  forecast(outlook: Outlook, target: Target, index: number): ChangeCounts;
  /** Nothing of it runs, and nothing more will. */
  isFinished(outlook: Outlook, target: Target): boolean;
}

export type ChangeCounts = Record<'place' | 'inPlace' | 'destructive' | 'stop' | 'ignore', number>;
export const noChanges: Readonly<ChangeCounts> = { place: 0, inPlace: 0, destructive: 0, stop: 0, ignore: 0 };

const maxObstacles = 20;

/** The commonest first. */
export function tallyObstacles(obstacles: Iterable<Obstacle>): Shortfall['obstacles'] {
  const byReason = new Map<string, Obstacle & { nodes: number }>();
  for (const obstacle of obstacles) {
    const entry = byReason.get(obstacle.reason) ?? { ...obstacle, nodes: 0 };
    entry.nodes += 1;
    byReason.set(obstacle.reason, entry);
  }
  return [...byReason.values()].sort((a, b) => b.nodes - a.nodes).slice(0, maxObstacles);
}
