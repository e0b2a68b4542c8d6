import { isReadyToStart, startAllocation, stopAllocation, updateInPlace } from '../../rollout/allocations.ts';
import type { Context, Decision, Outlook, Scope, Wake } from '../../rollout/decision.ts';
import { gateOf, hasSucceeded, isOnTarget, mayAdjust, type Target } from '../../rollout/target.ts';
import { amendAllocation, type Change } from '../../state/changes.ts';
import { awaitsPromotion } from '../../state/lifecycle.ts';
import type { Allocation } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { evicts, mismatchOf } from '../feasibility.ts';
import { blueprintForEmpty, place, retryAtMs } from './placing.ts';
import type { Slot } from './slot.ts';
import { giveTurns } from './turns.ts';

export function systemSteps(outlook: Outlook, target: Target, scope: Scope, context: Context): (() => Decision)[] {
  return [
    () => tendSlots(outlook, target, scope, context),
    () => giveTurns(outlook, target, context),
    () => fillEmptySlots(outlook, target, scope, context),
  ];
}

/** All that needs no turn and no room: handing over, withdrawing, evicting, and updating in place. */
function tendSlots(outlook: Outlook, target: Target, scope: Scope, { nowMs }: Context): Decision {
  const changes: Change[] = [];
  for (const slot of outlook.survey(target).slots(scope)) {
    const { kind, next, serving } = slot;
    const withdrawal = next && whyWithdraw(target, slot, next);
    if (next && withdrawal) changes.push(stopAllocation(next, withdrawal, nowMs));
    else if (next && kind === 'preparing' && isReadyToStart(outlook.state, next)) {
      if (serving) changes.push(stopAllocation(serving, `it was replaced by version ${next.jobVersion}`, nowMs));
      changes.push(startAllocation(next, nowMs));
    } else if (serving) {
      const change = tendServing(outlook.state, target, slot, serving, nowMs);
      if (change) changes.push(change);
    }
  }
  return { changes };
}

/** Why an allocation that is still being prepared must not start after all. */
function whyWithdraw(target: Target, { kind, serving, obstacle }: Slot, next: Allocation): string | undefined {
  if (kind === 'unwanted' && (next.deploymentId !== undefined || gateOf(target) === 'open'))
    return `its node is left out: ${obstacle?.reason}`;
  if (kind === 'draining') return 'its node is being drained';
  if (kind === 'unreachable' && next.holdsTurn) return 'its node went down before it started';
  if (!isOnTarget(next, target) && (next.deploymentId !== undefined || gateOf(target) === 'open')) {
    return 'a newer deployment took its place before it started';
  }
  if (serving && next.health === 'unhealthy') return 'it could not be prepared, so the old allocation stays';
  if (serving && isOnTarget(next, target) && target.deployment?.status === 'failed')
    return 'its deployment failed before it started';
  return undefined;
}

function tendServing(state: State, target: Target, slot: Slot, serving: Allocation, nowMs: number): Change | undefined {
  const gate = gateOf(target);
  switch (slot.kind) {
    case 'draining':
    case 'unreachable': {
      const isOnTrial =
        serving.role === 'canary' &&
        target.deployment?.status !== 'failed' &&
        target.progress &&
        awaitsPromotion(target.progress);
      return isOnTrial ? amendAllocation(serving, { role: 'lapsed', holdsTurn: false }, nowMs) : undefined;
    }
    case 'lapsed':
      return gate === 'open' ? amendAllocation(serving, { role: 'promoted' }, nowMs) : undefined;
    case 'adjustable':
      if (!mayAdjust(state, serving, target)) return undefined;
      return updateInPlace(
        serving,
        target,
        target.progress && awaitsPromotion(target.progress) && serving.role === 'canary' ? 'canary' : 'regular',
        nowMs,
      );
    case 'unwanted':
      return mayEvict(state, target, slot, serving)
        ? stopAllocation(serving, `its node is left out: ${slot.obstacle?.reason}`, nowMs)
        : undefined;
    default:
      return undefined;
  }
}

/**
 * A node that has changed loses its allocation at once. One that only the new version leaves out keeps it until that
 * version has proved itself, so that a typo in a constraint stops nothing.
 */
function mayEvict(state: State, target: Target, { node }: Slot, serving: Allocation): boolean {
  if (hasSucceeded(target) || isOnTarget(serving, target)) return true;
  const job = state.version(serving.jobKey, serving.jobVersion)?.job;
  const group = job?.groups.find(({ name }) => name === serving.group);
  const mismatch = job && group && mismatchOf(node, job, group);
  return evicts(mismatch);
}

function fillEmptySlots(outlook: Outlook, target: Target, scope: Scope, context: Context): Decision {
  const { state } = outlook;
  const changes: Change[] = [];
  const wakes: Wake[] = [];
  // A node that comes later must not run batch work that is long over.
  if (outlook.survey(target).isFinished()) return { changes };
  for (const slot of outlook.survey(target).slots(scope)) {
    if (slot.next || slot.serving || slot.kind === 'unreachable') continue;
    const blueprint = blueprintForEmpty(state, target, slot);
    if (!blueprint) continue;
    const atMs = retryAtMs(slot, target, blueprint);
    const isFailedCanary =
      slot.last?.role === 'canary' && gateOf(target) === 'closed' && blueprint.version === target.version;
    const terms = { role: isFailedCanary ? 'canary' : 'regular', holdsTurn: false } as const;
    if (atMs > context.nowMs) wakes.push({ jobKey: target.version.jobKey, scope: slot.node.id, atMs });
    else changes.push(place(state, target, slot, blueprint, terms, context));
  }
  return { changes, wakes };
}
