import { activeTargets } from '@roost/control/scheduler/explain';
import type { Applied } from '@roost/control/state/changes';
import { awaitsPromotion, isAvailable, isDraining, isLive, isOccupying } from '@roost/control/state/lifecycle';
import type { Allocation } from '@roost/control/state/records';
import type { World } from '@roost/control/world';
import { type Group, type Job, jobKeyOf, type Quantity } from '@roost/shared/job';
import { behaviourOf, type Container, imageIn } from '../machines/engine.ts';
import type { Host } from '../machines/host.ts';
import type { Trace } from '../trace.ts';

/** A group that was whole, and has met nothing since but rollouts and faults that should cost it nothing. */
interface Calm {
  readonly count: number;
  readonly isSystem: boolean;
  /** The most that any of its versions since has allowed. */
  unavailable: number;
}

/** The limits of a rollout, held against the containers that really run. */
export class RolloutChecks {
  readonly #world: World;
  readonly #hosts: ReadonlyMap<string, Host>;
  readonly #trace: Trace;
  readonly #calm = new Map<string, Calm>();
  /** By group, the most containers that any of its versions has allowed since it was last whole. */
  readonly #ceilings = new Map<string, number>();
  /** By group and image, how many may run before promotion. Infinite once it has been let through. */
  readonly #canaries = new Map<string, number>();
  /** Allocations that have been on a node that was down or draining, moves that were given up, and purged jobs'. */
  readonly #excused = new Set<string>();

  constructor(world: World, hosts: ReadonlyMap<string, Host>, trace: Trace) {
    this.#world = world;
    this.#hosts = hosts;
    this.#trace = trace;
  }

  /** Something other than a rollout has taken containers away. */
  disturb(): void {
    this.#calm.clear();
  }

  onCommit(changes: readonly Applied[]): void {
    const { state } = this.#world;
    for (const { table, key, before, value } of changes) {
      if (table === 'allocations' && (!value || value.report.phase === 'failed' || isAbandonedMove(value)))
        this.#excused.add(key);
      if (table === 'nodes' || (table === 'jobs' && (!value || value.isStopped))) this.disturb();
      if (table !== 'nodes' || ![before, value].some((node) => node?.status === 'down' || isDraining(node))) continue;
      for (const { id } of state.allocationsOn(key)) this.#excused.add(id);
    }
    for (const jobKey of state.table('jobs').keys()) {
      for (const { version, group, progress } of activeTargets(this.#world, jobKey)) {
        const name = `${jobKey}.${group.name}`;
        const allowed = allowanceOf(version.job, group, state.table('nodes').size);
        raise(this.#ceilings, name, allowed.running);
        const canaries = progress && awaitsPromotion(progress) ? progress.desiredCanaries : Number.POSITIVE_INFINITY;
        raise(this.#canaries, `${name} ${imageOf(group)}`, canaries);
        const calm = this.#calm.get(name);
        if (calm && calm.count !== allowed.count) this.#calm.delete(name);
        else if (calm) calm.unavailable = Math.max(calm.unavailable, allowed.unavailable);
        if (version.job.type === 'batch' || !this.#isWhole(jobKey, group, allowed.count)) continue;
        // What this version allows must not carry over to the next one.
        this.#calm.set(name, { count: allowed.count, isSystem: version.job.type === 'system', unavailable: 0 });
        this.#ceilings.set(name, allowed.count);
      }
    }
  }

  onStart({ launch }: Container): void {
    const { state } = this.#world;
    const jobKey = jobKeyOf(launch.owner.namespace, launch.owner.jobId);
    const name = `${jobKey}.${launch.owner.group}`;
    const counted = this.#running(jobKey, launch.owner.group).filter(({ ref }) => !this.#excused.has(ref.allocationId));
    const [head, ceiling] = [state.job(jobKey), this.#ceilings.get(name) ?? 0];
    const isService = head && state.currentVersion(head).job.type === 'service';
    if (isService && counted.length > ceiling) {
      const detail = `${counted.length} of ${name} run, and ${ceiling} may`;
      this.#trace.fail('no more than count, surge and canaries run', detail);
    }
    const image = imageIn(launch);
    const isWanted = ({ ref }: Container): boolean =>
      state.table('allocations').get(ref.allocationId)?.intent === 'run';
    const trying = counted.filter((each) => imageIn(each.launch) === image && isWanted(each)).length;
    const canaries = this.#canaries.get(`${name} ${image}`) ?? 0;
    // With no stable version, a service has nothing safer to fill an empty place with.
    const mayFillIn = isService && !state.latestStable(jobKey);
    if (trying > canaries && !mayFillIn)
      this.#trace.fail('an unpromoted version runs on canaries only', `${trying} run ${image}, and ${canaries} may`);
  }

  onStop({ launch }: Container): void {
    const jobKey = jobKeyOf(launch.owner.namespace, launch.owner.jobId);
    const calm = this.#calm.get(`${jobKey}.${launch.owner.group}`);
    if (!calm || !isGood(launch)) return;
    this.#trace.count('check: availability at a stop');
    const left = this.#running(jobKey, launch.owner.group).filter((each) => isGood(each.launch)).length;
    const crowdedOut = calm.isSystem ? this.#nodesFullWithout(jobKey, launch.owner.group) : 0;
    if (left >= calm.count - crowdedOut - calm.unavailable) return;
    const detail = `${left} of ${calm.count} are left in ${jobKey}, and ${calm.unavailable} may be unavailable`;
    this.#trace.fail('a rollout makes no more unavailable than it may', detail);
  }

  /** Other work may take the room of an allocation that has failed, and the node is then not feasible for its group. */
  #nodesFullWithout(jobKey: string, group: string): number {
    const { state } = this.#world;
    return [...state.table('nodes').values()].filter(({ id, total }) => {
      const occupying = state.allocationsOn(id).filter(isOccupying);
      const usedMiB = occupying.reduce((sum, { resources }) => sum + resources.memoryMiB, 0);
      return usedMiB >= total.memoryMiB && !occupying.some((each) => each.jobKey === jobKey && each.group === group);
    }).length;
  }

  #running(jobKey: string, group: string): Container[] {
    return [...this.#hosts.values()]
      .flatMap(({ engine }) => engine.running())
      .filter(({ launch: { owner } }) => owner.group === group && jobKeyOf(owner.namespace, owner.jobId) === jobKey);
  }

  /** The records and the engines agree that all of it runs its current image, on nodes that are left in peace. */
  #isWhole(jobKey: string, group: Group, count: number): boolean {
    const { state } = this.#world;
    const own = [...state.allocationsOf(jobKey)].filter((each) => each.group === group.name && isOccupying(each));
    // A host that is off has not heard of a stop, and starts the container again when it boots.
    if (own.some((each) => !isLive(each) && !this.#excused.has(each.id))) return false;
    const live = own.filter(isLive);
    // A newer version takes canaries away first, even when they are all that works.
    if (live.some(({ role }) => role === 'canary')) return false;
    const isAtPeace = ({ nodeId }: Allocation): boolean =>
      state.node(nodeId)?.status === 'ready' && !isDraining(state.node(nodeId));
    if (live.length !== count || !live.every((each) => isAvailable(each) && isAtPeace(each))) return false;
    const running = this.#running(jobKey, group.name);
    const isSound = ({ ref, launch, starts }: Container): boolean =>
      starts === 1 &&
      isGood(launch) &&
      imageIn(launch) === imageOf(group) &&
      live.some(({ id }) => id === ref.allocationId);
    return running.length === count && running.every(isSound);
  }
}

export function imageOf({ tasks: [task] }: Group): string {
  return task ? imageIn(task) : '';
}

function isAbandonedMove({ isMigration, intent, health }: Allocation): boolean {
  return isMigration === true && intent === 'stop' && health !== 'healthy';
}

function isGood(launch: Container['launch']): boolean {
  return behaviourOf(imageIn(launch)) === 'good';
}

function raise(most: Map<string, number>, key: string, value: number): void {
  most.set(key, Math.max(most.get(key) ?? 0, value));
}

/** The spec's arithmetic, written again so that the scheduler's is not its own judge. */
function allowanceOf(job: Job, group: Group, nodes: number): { count: number; running: number; unavailable: number } {
  const { maxParallel, maxSurge, maxUnavailable, recreates, canary } = group.update;
  const count = job.type === 'system' ? nodes : group.count;
  const amountOf = ({ amount, unit }: Quantity): number => (unit === 'count' ? amount : (amount * count) / 100);
  const surge = maxSurge ? Math.ceil(amountOf(maxSurge)) : 0;
  const written = maxUnavailable ? Math.floor(amountOf(maxUnavailable)) : maxParallel;
  const cannotSurge = surge === 0 || group.tasks.some(({ config }) => config.driver === 'docker' && config.mounts);
  const unavailable = maxParallel === 0 || recreates ? count : Math.max(written, cannotSurge ? 1 : 0);
  return { count, running: count + surge + canary, unavailable };
}
