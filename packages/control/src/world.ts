import assert from 'node:assert';
import { jobKeyOf } from '@roost/shared/job';
import { poolScopesOf, poolsKey, reconcilePools } from './pools/reconcile.ts';
import type { Context, Scope, Wake } from './rollout/decision.ts';
import { reconcileJob } from './rollout/reconcile.ts';
import type { Target } from './rollout/target.ts';
import { jobsAnchoredTo } from './scheduler/anchors/members.ts';
import { drainsKey, reconcileDrains } from './scheduler/drain.ts';
import { Census } from './scheduler/service/census.ts';
import { Prospects } from './scheduler/service/prospects.ts';
import { Survey } from './scheduler/system/survey.ts';
import type { Applied, Change } from './state/changes.ts';
import { awaitsPromotion, isDraining, isOccupying } from './state/lifecycle.ts';
import type { Allocation, Deployment } from './state/records.ts';
import { State } from './state/state.ts';
import type { Commit } from './store/store.ts';

/** Far more than any job needs: a few rounds for each group. */
const maxRounds = 10_000;

/** What is reconciled besides jobs. */
const clusterWide = new Map([
  [drainsKey, reconcileDrains],
  [poolsKey, reconcilePools],
]);

/**
 * The state, with what follows from it: each group's survey or census, and which jobs a change may concern.
 * Neither is stored. They only spare a decision from looking at what cannot have changed.
 */
export class World {
  readonly state = new State();
  readonly #surveys = new Map<string, Map<string, Survey | Census>>();
  readonly #prospects = new Prospects(this.state);
  readonly #pending = new Map<string, Set<string> | 'all'>();
  readonly #unsurveyed = new Set<string>();
  #wakes: Wake[] = [];

  static from({ index, entries }: Commit): World {
    const world = new World();
    world.state.index = index;
    // The store's checksums vouch that these are the records that we wrote.
    for (const entry of entries) world.state.write({ ...entry, before: undefined } as Applied);
    return world;
  }

  survey(target: Target): Survey {
    const known = this.#surveys.get(target.version.jobKey)?.get(target.group.name);
    return (
      known instanceof Survey && known.isOf(target) ? known : this.#remember(target, new Survey(this.state, target))
    ).refresh();
  }

  census(target: Target): Census {
    const known = this.#surveys.get(target.version.jobKey)?.get(target.group.name);
    const refreshed = known instanceof Census && known.isOf(target) ? known.refresh() : undefined;
    return refreshed ?? this.#remember(target, new Census(this.state, target, this.#prospects));
  }

  write(change: Applied): void {
    this.state.write(change);
    for (const scope of poolScopesOf(this.state, change)) this.revisit(poolsKey, scope);
    for (const jobKey of jobsAnchoredTo(this.state, change)) this.#resurvey(jobKey);
    switch (change.table) {
      case 'nodes':
        this.#noteNode(change.key);
        break;
      case 'allocations':
        this.#noteAllocation(change.before, change.value);
        break;
      case 'jobs':
        this.#resurvey(change.key);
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

  /** What a server that has just begun to lead must look at. */
  subjects(): string[] {
    return [...this.state.table('jobs').keys(), ...clusterWide.keys()];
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
      // Each node of a pool takes its steps in rounds of its own.
      assert(round < maxRounds + 4 * this.state.table('nodes').size, `reconciling ${jobKey} comes to an end`);
      const scope: Scope = this.#pending.get(jobKey) ?? 'all';
      const reconcile = clusterWide.get(jobKey);
      const { changes, wakes = [] } = reconcile?.(this, scope, context) ?? reconcileJob(this, jobKey, scope, context);
      if (changes.length === 0) {
        for (const wake of wakes) this.#wakes.push(wake);
        this.#pending.delete(jobKey);
        this.#unsurveyed.delete(jobKey);
        return;
      }
      apply(changes);
    }
  }

  #remember<View extends Survey | Census>({ version, group }: Target, view: View): View {
    this.#surveys.set(version.jobKey, (this.#surveys.get(version.jobKey) ?? new Map()).set(group.name, view));
    return view;
  }

  #resurvey(jobKey: string): void {
    this.#surveys.delete(jobKey);
    this.#unsurveyed.add(jobKey);
    this.revisit(jobKey, 'all');
  }

  #noteNode(nodeId: string): void {
    this.#prospects.noteNode();
    if (isDraining(this.state.node(nodeId))) this.revisit(drainsKey, nodeId);
    for (const { key, isStopped } of this.state.table('jobs').values()) {
      const surveys = this.#surveys.get(key);
      const isConcerned = surveys ? [...surveys.values()].some((survey) => survey.dependsOnNode(nodeId)) : !isStopped;
      if (isConcerned) this.#touch(key, nodeId);
    }
  }

  #noteAllocation(before: Allocation | undefined, after: Allocation | undefined): void {
    const allocation = after ?? before;
    if (!allocation) return;
    const { jobKey, nodeId } = allocation;
    this.#prospects.noteAllocationOn(nodeId);
    this.#touch(jobKey, nodeId);
    if (Boolean(before && isOccupying(before)) === Boolean(after && isOccupying(after))) return;
    if (before) this.#noteEnd(allocation);
    for (const [otherKey, surveys] of this.#surveys) {
      if (otherKey === jobKey) continue;
      for (const survey of surveys.values()) if (survey.dependsOnRoom(nodeId)) this.#touch(otherKey, nodeId);
    }
  }

  #noteEnd({ jobKey, jobVersion, nodeId }: Allocation): void {
    if (isDraining(this.state.node(nodeId))) this.revisit(drainsKey, nodeId);
    const job = this.state.version(jobKey, jobVersion)?.job;
    if (job?.parentId !== undefined) this.revisit(jobKeyOf(job.namespace, job.parentId), 'none');
    // A job whose survey was dropped, as by a plan, may be waiting for this room.
    for (const otherKey of this.#unsurveyed) this.revisit(otherKey, 'all');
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
