import { backoffMs } from '@roost/shared/clock';
import { isCordoned } from '../../pools/member.ts';
import { type Blueprint, placeAllocation } from '../../rollout/allocations.ts';
import type { Context } from '../../rollout/decision.ts';
import { gateOf, type Target } from '../../rollout/target.ts';
import type { Change } from '../../state/changes.ts';
import { awaitsPromotion } from '../../state/lifecycle.ts';
import type { Allocation, JobVersion } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { mismatchOf } from '../feasibility.ts';
import { assignPorts, roomOn, shortageOf } from '../room.ts';
import { failureIn, isLatecomer, type Slot } from './slot.ts';

const firstRetryMs = 5000;
const longestRetryMs = 300_000;
/** An allocation that lasted this long starts the backoff afresh when it fails. */
const longLifeMs = 2 * longestRetryMs;

export function place(
  state: State,
  target: Target,
  slot: Slot,
  blueprint: Blueprint,
  terms: Pick<Allocation, 'role' | 'holdsTurn'>,
  context: Context,
): Change {
  const { version, group } = blueprint;
  const id = context.newId();
  const previous = slot.serving ?? slot.last;
  const failure = retriedFailure(slot, target, blueprint);
  return placeAllocation(
    {
      id,
      version,
      group,
      nodeId: slot.node.id,
      index: 0,
      seat: slot.seat ?? id,
      ports: group.ports.length > 0 ? assignPorts(state, roomOn(state, slot.node, slot.seat), group, id, previous) : [],
      previousId: previous?.id,
      attempt: failure ? failuresBefore(failure) + 1 : 0,
      deploymentId: version.version === target.version.version ? target.deployment?.id : undefined,
      role: terms.role,
      holdsTurn: terms.holdsTurn,
    },
    context.nowMs,
  );
}

/** When the slot may next be given this blueprint. */
export function retryAtMs(slot: Slot, target: Target, blueprint: Blueprint): number {
  const failure = retriedFailure(slot, target, blueprint);
  if (!failure) return 0;
  return (failure.endedAtMs ?? 0) + backoffMs(failuresBefore(failure), firstRetryMs, longestRetryMs);
}

/** What a node with nothing on it should run now. Until the target may spread, that is what it ran before. */
export function blueprintForEmpty(state: State, target: Target, slot: Slot): Blueprint | undefined {
  const { deployment, progress, version } = target;
  if (gateOf(target) === 'open') return slot.kind === 'empty' ? target : undefined;
  const hasFailed = deployment?.status === 'failed';
  const isHeldBack = !hasFailed && progress && awaitsPromotion(progress) && target.group.update.newNodes === 'wait';
  const failure = failureIn(slot);
  if (isHeldBack && isLatecomer(slot, target) && !failure) return undefined;

  // Only a canary of this version is tried again as it was. One that has lapsed is a canary no longer.
  const mayRepeat = failure?.role === 'canary' ? failure.jobVersion === version.version : failure?.role !== 'lapsed';
  const hadRun = failure && failure.intent !== 'stop' && mayRepeat;
  const own = hadRun ? state.version(version.jobKey, failure.jobVersion) : undefined;
  // A deployment that timed out for want of nodes has shown nothing against its version.
  const hadNoNode = hasFailed && deployment.groups.every((each) => each.desiredTotal === 0 && !awaitsPromotion(each));
  const untried = hadNoNode ? version : undefined;
  return blueprintOn(state, slot, own ?? state.latestStable(version.jobKey) ?? untried, target.group.name);
}

/** The version's group of that name, if it can be placed in the slot. */
export function blueprintOn(
  state: State,
  slot: Slot,
  version: JobVersion | undefined,
  name: string,
): Blueprint | undefined {
  const group = version?.job.groups.find((each) => each.name === name);
  if (!version || !group || group.count === 0 || !slot.node.isEligible || isCordoned(slot.node)) return undefined;
  const obstacle = mismatchOf(slot.node, version.job, group) ?? shortageOf(roomOn(state, slot.node, slot.seat), group);
  return obstacle ? undefined : { version, group };
}

/** A new version or a new deployment does not wait out the backoff of what failed before it. */
function retriedFailure(slot: Slot, target: Target, { version }: Blueprint): Allocation | undefined {
  const failure = failureIn(slot);
  if (failure?.jobVersion !== version.version) return undefined;
  const isNewDeployment = version.version === target.version.version && failure.deploymentId !== target.deployment?.id;
  return isNewDeployment ? undefined : failure;
}

function failuresBefore(failure: Allocation): number {
  return failure.health === 'healthy' && (failure.endedAtMs ?? 0) - failure.createdAtMs >= longLifeMs
    ? 0
    : failure.attempt;
}
