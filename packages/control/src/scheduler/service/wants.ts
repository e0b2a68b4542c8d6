import type { Blueprint } from '../../rollout/allocations.ts';
import { limitsOf } from '../../rollout/limits.ts';
import { haveSameContainers } from '../../rollout/sameness.ts';
import { gateOf, isOnTarget, type Target } from '../../rollout/target.ts';
import { isServing } from '../../state/lifecycle.ts';
import type { Allocation, JobVersion } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { replacesInTurn } from '../data.ts';
import type { Census } from './census.ts';
import { cohortOf, hasCohorts } from './handover.ts';
import { canaryFailureOf, emptyInstance, failureOf, type Instance } from './instance.ts';
import { rescheduleAtMs } from './reschedule.ts';

/** An allocation that a particular instance needs. */
export interface Want {
  readonly instance: Instance;
  readonly purpose: 'vacancy' | 'migration' | 'update' | 'canary';
  readonly blueprint: Blueprint;
  /** The failure that this retries. */
  readonly failure?: Allocation;
  /** Not before this. Infinity when the reschedule policy has no attempt left. */
  readonly atMs: number;
}

/** Room for so many more replacements, each for whichever of the instances suits the node that it gets. */
export interface Opening {
  readonly purpose: 'update' | 'canary';
  readonly count: number;
  readonly instances: readonly Instance[];
}

export function vacanciesOf(state: State, census: Census, target: Target): Want[] {
  return census.countedAstir.flatMap((instance): Want[] => {
    if (instance.holder || instance.done || census.isWaitingForNode(instance)) return [];
    if (instance.spent && gateOf(target) !== 'open') return [];
    // A canary fills an instance that a higher count has added.
    if (
      (instance.canary ?? canaryFailureOf(instance, target)) &&
      !(instance.last ?? instance.stray ?? instance.absent[0])
    )
      return [];
    const failure = failureOf(instance);
    const blueprint = blueprintFor(
      state,
      census,
      target,
      instance.absent[0] ?? instance.stray ?? failure ?? instance.last,
    );
    if (!blueprint) return [];
    const want = wantOf(target, instance, 'vacancy', blueprint, failure);
    return [{ ...want, atMs: Math.max(want.atMs, silencedAtMs(state, target, instance)) }];
  });
}

export function migrationsOf(state: State, census: Census, target: Target): Want[] {
  const leaving = census.countedAstir.filter(({ holder, rival }) => holder && !rival && census.judge.isLeaving(holder));
  const started = leaving.filter((instance) => instance.successor ?? failureOf(instance));
  const waiting = leaving.filter((instance) => !(instance.successor ?? failureOf(instance)));
  // Moves outlast a drain that is cancelled.
  const leftOver = census.countedAstir.filter(
    ({ holder, successor }) => successor?.isMigration && holder && !census.judge.isLeaving(holder),
  );
  const free = (target.group.migrate?.maxParallel || Number.POSITIVE_INFINITY) - started.length - leftOver.length;
  return [...started.filter(({ successor }) => !successor), ...waiting.slice(0, Math.max(0, free))].flatMap(
    (instance) => {
      const blueprint = blueprintFor(state, census, target, instance.holder);
      return blueprint ? [wantOf(target, instance, 'migration', blueprint, failureOf(instance))] : [];
    },
  );
}

/** Canaries that run beside the old allocations. Those of work with data take turns, like any update. */
export function canariesOf(census: Census, target: Target): { wants: Want[]; opening?: Opening } {
  if (gateOf(target) !== 'canaries' || replacesInTurn(target.group)) return { wants: [] };
  const wants = census.astir.flatMap((instance) => {
    const failure = canaryFailureOf(instance, target);
    return failure ? [wantOf(target, instance, 'canary', target, failure)] : [];
  });
  const desired = target.progress?.desiredCanaries ?? 0;
  const missing = desired - census.canaries().length - wants.length;
  if (missing <= 0) return { wants };
  const free = census.counted.filter((instance) => !hasCanary(instance, target));
  const isOutdated = ({ holder }: Instance): boolean => holder !== undefined && census.judge.isOutdated(holder);
  const isPaired = (instance: Instance): boolean => isOutdated(instance) && instance.dataNodeId === undefined;
  const paired = free.filter(isPaired);
  const vacant = free.filter(({ holder }) => !holder);
  const count = Math.min(paired.length, Math.max(0, missing - vacant.length));
  const rest = [...vacant, ...free.filter((instance) => instance.holder && !isPaired(instance))];
  // Those that will not outlast promotion are placed last, so that the others are well spread by themselves.
  if (free.length === 0) rest.push(...spareInstances(census, target, missing));
  const more = rest.slice(0, missing - count).map((instance) => wantOf(target, instance, 'canary', target, undefined));
  return { wants: [...wants, ...more], opening: { purpose: 'canary', count, instances: paired } };
}

/** Replacements of outdated allocations. As many may be under way as surge and unavailable come to. */
export function updatesOf(census: Census, target: Target): { wants: Want[]; opening?: Opening } {
  const gate = gateOf(target);
  const isCanary = gate === 'canaries';
  if (gate === 'closed' || (isCanary && !replacesInTurn(target.group))) return { wants: [] };
  const { judge } = census;
  const inFlight = new Set(census.countedAstir.filter((instance) => census.isInFlight(instance)));
  const { surge, unavailable } = limitsOf(target.group, target.group.count);
  const isWaiting = ({ holder, successor, rival, done }: Instance): boolean =>
    holder !== undefined && !done && !successor && !rival && judge.isOutdated(holder) && !judge.isLeaving(holder);
  // Those at rest need a free turn, unless their cohort has had one.
  const mayWake = census.resting.counts.outdated > 0 && (inFlight.size < surge + unavailable || hasCohorts(target));
  const outdated = (mayWake ? census.counted : census.countedAstir).filter((instance) =>
    instance.rest ? instance.rest === 'outdated' : isWaiting(instance),
  );
  if (outdated.length === 0) return { wants: [] };

  const failedCanaries = [...inFlight].filter((instance) => failureOf(instance)?.role === 'canary').length;
  let quota = isCanary
    ? (target.progress?.desiredCanaries ?? 0) - census.canaries().length - failedCanaries
    : outdated.length;
  let free = surge + unavailable - inFlight.size;
  // Replacements that only wait for availability must not keep out those that would restore it.
  let freeForBroken =
    free + [...inFlight].filter((instance) => instance.successor?.intent === 'prepare' && !isBroken(instance)).length;
  const isInCohorts = hasCohorts(target);
  const cohortIn = ({ holder }: Instance): string | undefined =>
    isInCohorts && holder ? cohortOf(target, holder) : undefined;
  const cohorts = new Set([...inFlight].filter(({ holder }) => holder && judge.isOutdated(holder)).map(cohortIn));
  const wants: Want[] = [];
  const others: Instance[] = [];
  for (const instance of outdated.sort((a, b) => urgencyOf(b) - urgencyOf(a))) {
    const cohort = cohortIn(instance);
    const isUnderWay = inFlight.has(instance) || (cohort !== undefined && cohort !== 'all' && cohorts.has(cohort));
    const isParticular = isBroken(instance) || instance.dataNodeId !== undefined;
    if (isUnderWay || (isParticular && quota > 0 && (isBroken(instance) ? freeForBroken : free) > 0)) {
      wants.push(wantOf(target, instance, isCanary ? 'canary' : 'update', target, failureOf(instance)));
      cohorts.add(cohort);
      if (!inFlight.has(instance)) [free, freeForBroken, quota] = [free - 1, freeForBroken - 1, quota - 1];
    } else if (!isParticular) others.push(instance);
  }
  return {
    wants,
    opening: {
      purpose: isCanary ? 'canary' : 'update',
      count: Math.min(free, quota, others.length),
      instances: others,
    },
  };
}

/** Or needs none, having completed. */
function hasCanary(instance: Instance, target: Target): boolean {
  return (instance.canary ?? instance.done ?? canaryFailureOf(instance, target)) !== undefined;
}

function isBroken({ holder, rest }: Instance): boolean {
  return !rest && (holder === undefined || !isServing(holder));
}

function urgencyOf(instance: Instance): number {
  return instance.rest ? 0 : 2 * Number(instance.holder?.role === 'canary') + Number(isBroken(instance));
}

/** Indexes that the count has no room for, for a job with more canaries than that. */
function spareInstances(census: Census, target: Target, wanted: number): Instance[] {
  const isTaken = (instance: Instance): boolean => hasCanary(instance, target);
  const taken = new Set([...census.counted, ...census.instances.filter(isTaken)].map(({ index }) => index));
  const spare: Instance[] = [];
  for (let index = 0; spare.length < wanted; index++) if (!taken.has(index)) spare.push(emptyInstance(index));
  return spare;
}

/** A new version or a new deployment does not wait out the delay of what failed before it. */
function wantOf(
  target: Target,
  instance: Instance,
  purpose: Want['purpose'],
  blueprint: Blueprint,
  failure: Allocation | undefined,
): Want {
  const isRetry =
    failure && (blueprint === target ? isOnTarget(failure, target) : failure.jobVersion === blueprint.version.version);
  if (!isRetry) return { instance, purpose, blueprint, atMs: 0 };
  return {
    instance,
    purpose,
    blueprint,
    failure,
    atMs: rescheduleAtMs(failure, blueprint.group) ?? Number.POSITIVE_INFINITY,
  };
}

/** Until the target may spread, an instance runs what it ran before, or else the stable version. */
function blueprintFor(
  state: State,
  census: Census,
  target: Target,
  former: Allocation | undefined,
): Blueprint | undefined {
  if (gateOf(target) === 'open') return target;
  const { jobKey } = target.version;
  const versionOf = (allocation: Allocation | undefined): JobVersion | undefined =>
    allocation && state.version(jobKey, allocation.jobVersion);
  const isCurrent = former !== undefined && isOnTarget(former, target);
  const isDiscredited =
    former?.health !== 'healthy' && (isCurrent ? target.deployment?.status === 'failed' : former?.role === 'canary');
  const version =
    (isDiscredited ? undefined : versionOf(former)) ??
    state.latestStable(jobKey) ??
    versionOf(former ?? census.instances.find(({ holder }) => holder)?.holder) ??
    target.version;
  if (haveSameContainers(version, target.version, target.group.name)) return target;
  const group = version.job.groups.find(({ name }) => name === target.group.name);
  return group && { version, group };
}

/** When an agent that has lost its server is sure to have stopped the allocation by itself. */
function silencedAtMs(state: State, { group }: Target, { absent }: Instance): number {
  const afterMs = group.disconnect?.stopOnAgentAfterMs;
  if (afterMs === undefined) return 0;
  return Math.max(0, ...absent.map(({ nodeId }) => (state.node(nodeId)?.statusSinceMs ?? 0) + afterMs));
}
