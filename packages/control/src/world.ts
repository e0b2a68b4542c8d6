import assert from 'node:assert';
import type { Context, Scope, Wake } from './rollout/decision.ts';
import { reconcileJob } from './rollout/reconcile.ts';
import type { Target } from './rollout/target.ts';
import { Survey } from './scheduler/system/survey.ts';
import type { Applied, Change } from './state/changes.ts';
import { awaitsPromotion, isOccupying } from './state/lifecycle.ts';
import type { Allocation, Deployment } from './state/records.ts';
import { State } from './state/state.ts';
import type { Commit } from './store/store.ts';

/** Far more than any job needs: a few rounds for each group. */
const maxRounds = 10_000;

/**
 * The state, with what follows from it: each group's survey of the nodes, and which jobs a change may concern.
 * Neither is stored. They only spare a decision from looking at what cannot have changed.
 */
export class World {
  readonly state = new State();
  readonly #surveys = new Map<string, Map<string, Survey>>();
  readonly #pending = new Map<string, Set<string> | 'all'>();
  #wakes: Wake[] = [];

  static from({ index, entries }: Commit): World {
    const world = new World();
    world.state.index = index;
    // The store's checksums vouch that these are the records that we wrote.
    for (const entry of entries) world.state.write({ ...entry, before: undefined } as Applied);
    return world;
  }

  survey(target: Target): Survey {
    const surveys = this.#surveys.get(target.version.jobKey) ?? new Map<string, Survey>();
    let survey = surveys.get(target.group.name);
    if (!survey?.isOf(target)) {
      survey = new Survey(this.state, target);
      this.#surveys.set(target.version.jobKey, surveys.set(target.group.name, survey));
    }
    return survey.refresh();
  }

  write(change: Applied): void {
    this.state.write(change);
    switch (change.table) {
      case 'nodes':
        for (const jobKey of this.state.table('jobs').keys()) this.#touch(jobKey, change.key);
        break;
      case 'allocations':
        this.#noteAllocation(change.before, change.value);
        break;
      case 'jobs':
        this.#surveys.delete(change.key);
        this.revisit(change.key, 'all');
        break;
      case 'versions':
        if (change.value) this.revisit(change.value.jobKey, 'all');
        break;
      case 'deployments':
        if (change.value)
          this.revisit(change.value.jobKey, gateOf(change.before) === gateOf(change.value) ? 'none' : 'all');
        break;
    }
  }

  revisit(jobKey: string, scope: Wake['scope']): void {
    const pending = this.#pending.get(jobKey) ?? new Set<string>();
    if (pending === 'all') return;
    if (scope !== 'all' && scope !== 'none') pending.add(scope);
    this.#pending.set(jobKey, scope === 'all' ? 'all' : pending);
  }

  /** Jobs of higher priority go first, so that they get room that has just come free. */
  settle(context: Context, apply: (changes: readonly Change[]) => void): void {
    while (this.#pending.size > 0) {
      const jobKeys = [...this.#pending.keys()].sort((a, b) => this.#priorityOf(b) - this.#priorityOf(a));
      for (const jobKey of jobKeys) this.#settleJob(jobKey, context, apply);
    }
  }

  takeWakes(): Wake[] {
    return this.#wakes.splice(0);
  }

  forgetPending(): void {
    this.#pending.clear();
    this.#wakes = [];
  }

  #settleJob(jobKey: string, context: Context, apply: (changes: readonly Change[]) => void): void {
    for (let round = 0; ; round++) {
      assert(round < maxRounds, `reconciling ${jobKey} comes to an end`);
      const scope: Scope = this.#pending.get(jobKey) ?? 'all';
      const { changes, wakes = [] } = reconcileJob(this, jobKey, scope, context);
      if (changes.length === 0) {
        for (const wake of wakes) this.#wakes.push(wake);
        this.#pending.delete(jobKey);
        return;
      }
      apply(changes);
    }
  }

  #noteAllocation(before: Allocation | undefined, after: Allocation | undefined): void {
    const allocation = after ?? before;
    if (!allocation) return;
    const { jobKey, nodeId } = allocation;
    this.#touch(jobKey, nodeId);
    if (Boolean(before && isOccupying(before)) === Boolean(after && isOccupying(after))) return;
    for (const [otherKey, surveys] of this.#surveys) {
      if (otherKey === jobKey) continue;
      for (const survey of surveys.values()) if (survey.dependsOnRoom(nodeId)) this.#touch(otherKey, nodeId);
    }
  }

  #touch(jobKey: string, nodeId: string): void {
    for (const survey of this.#surveys.get(jobKey)?.values() ?? []) survey.invalidate(nodeId);
    this.revisit(jobKey, nodeId);
  }

  #priorityOf(jobKey: string): number {
    const head = this.state.job(jobKey);
    return head ? this.state.currentVersion(head).job.priority : 0;
  }
}

/** What a deployment lets happen on every node, as opposed to its counts. */
function gateOf(deployment: Deployment | undefined): string | undefined {
  return deployment && `${deployment.status} ${deployment.groups.filter(awaitsPromotion).length}`;
}
