import type { Dependency } from '@roost/shared/job';
import type { Outlook } from '../../rollout/decision.ts';
import { canKeepContainers } from '../../rollout/sameness.ts';
import { gateOf, hasSucceeded, type Target, targetsOf } from '../../rollout/target.ts';
import { isOccupying, isServing } from '../../state/lifecycle.ts';
import type { Allocation } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { anchorNamesOf, isAnchored, jobsNaming } from '../anchors/members.ts';
import { canaryFailureOf, failureOf, type Instance } from './instance.ts';
import { rescheduleAtMs } from './reschedule.ts';

/** A group that an allocation must start after, and that has not come far enough. */
export interface Awaited extends Dependency {
  /** `given-up` will not be tried again. */
  readonly status: 'under-way' | 'failing' | 'given-up';
}

/** Why an allocation may not start although it is prepared, as a clause. */
export function whyNotStart(outlook: Outlook, target: Target, allocation: Allocation): string | undefined {
  const awaited = awaitedBy(outlook, target, allocation);
  if (awaited.length > 0) return `it waits for ${awaited.map(describe).join(', and for ')}`;
  const other = isAnchored(target.group) ? runningApartFrom(outlook.state, target, allocation) : undefined;
  const where = other && outlook.state.node(other.nodeId)?.name;
  return other && `it waits for group "${other.group}", which shares its anchor, to stop on ${where}`;
}

export function awaitedBy(outlook: Outlook, target: Target, allocation: Allocation): Awaited[] {
  const { state } = outlook;
  const isCurrent = allocation.jobVersion === target.version.version;
  const dependencies = (isCurrent ? target.group : state.groupOf(allocation))?.startsAfter;
  if (!dependencies?.length || allocation.intent !== 'prepare') return [];
  const own = outlook.census(target).instances.find(({ holder }) => holder === allocation);
  // What has run before must come back even while its dependency is kept from reaching the current version.
  const isRecovering = !isCurrent || (own?.last !== undefined && canKeepContainers(state, own.last, target.version));
  const targets = targetsOf(state, target.version);
  return dependencies.flatMap((dependency) => {
    const other = targets.find(({ group }) => group.name === dependency.group);
    if (!other) return [];
    const status = statusOf(outlook, other, dependency, isRecovering && gateOf(other) !== 'open');
    if (!status) return [];
    const hasFailed = status !== 'under-way' || other.deployment?.status === 'failed';
    return dependency.isOptional && hasFailed ? [] : { ...dependency, status };
  });
}

/** The groups that a group waits for, when it has nothing else to do. */
export function onlyAwaited(outlook: Outlook, target: Target): string[] {
  if (!target.group.startsAfter?.length) return [];
  const unjudged = outlook
    .census(target)
    .instances.flatMap(({ holder, successor, canary }) => canary ?? successor ?? holder ?? [])
    .filter(({ health }) => health === 'pending');
  const awaited = unjudged.map((each) => (each.report.phase === 'prepared' ? awaitedBy(outlook, target, each) : []));
  return awaited.every((each) => each.length > 0) ? awaited.flat().map(({ group }) => group) : [];
}

/** Nothing once the condition is met. */
function statusOf(
  outlook: Outlook,
  other: Target,
  { condition }: Dependency,
  takesAnyVersion: boolean,
): Awaited['status'] | undefined {
  const census = outlook.census(other);
  const meets = (allocation: Allocation | undefined): boolean => {
    if (!allocation || (!takesAnyVersion && census.judge.isOutdated(allocation))) return false;
    if (condition === 'started') return allocation.report.phase === 'running';
    // A failed deployment keeps one that missed its deadline, and the verdict stands even when it recovers.
    const hasRecovered = allocation.health === 'unhealthy' && allocation.report.isPassing;
    return condition === 'healthy' && (isServing(allocation) || hasRecovered);
  };
  const isThere = ({ holder, successor, canary, done, spent }: Instance): boolean =>
    done !== undefined || (takesAnyVersion && spent !== undefined) || [holder, successor, canary].some(meets);
  const there = census.instances.filter(isThere).length;
  // The rest follow only on promotion, which may itself wait for the canaries of the group that asks.
  const canaries = gateOf(other) === 'canaries' ? other.progress?.desiredCanaries : undefined;
  const needsOne = condition !== 'completed' && (takesAnyVersion || (other.deployment && hasSucceeded(other)));
  if (there >= Math.min(other.group.count, needsOne ? 1 : (canaries ?? other.group.count))) return undefined;

  const behind = census.counted.filter((instance) => !isThere(instance));
  const failures = behind
    .flatMap((instance) => failureOf(instance) ?? canaryFailureOf(instance, other) ?? [])
    .filter(({ jobVersion }) => jobVersion === other.version.version);
  if (failures.some((failure) => rescheduleAtMs(failure, other.group) === undefined)) return 'given-up';
  const isTroubled = behind.some(({ holder, successor, canary }) => {
    const newest = canary ?? successor ?? holder;
    return newest && !census.judge.isOutdated(newest) && newest.health === 'unhealthy';
  });
  return failures.length > 0 || isTroubled ? 'failing' : 'under-way';
}

function describe({ group, condition, status }: Awaited): string {
  const goal = { started: 'start', healthy: 'be healthy', completed: 'complete' }[condition];
  const trouble = { 'under-way': '', failing: ', which is failing,', 'given-up': ', which has failed,' }[status];
  return `group "${group}"${trouble} to ${goal}`;
}

/** A node that is down is not waited for, or the set could never leave it. */
function runningApartFrom(state: State, { version, group }: Target, allocation: Allocation): Allocation | undefined {
  const names = anchorNamesOf(group);
  return jobsNaming(state, version.job.namespace, names)
    .flatMap(({ key }) => [...state.allocationsOf(key)])
    .filter((each) => each.nodeId !== allocation.nodeId && each.wasStarted && isOccupying(each))
    .filter(({ nodeId }) => state.node(nodeId)?.status === 'ready')
    .find((each) => anchorNamesOf(state.groupOf(each)).some((name) => names.includes(name)));
}
