import type { Outlook } from '../../rollout/decision.ts';
import { isOnTarget, type Target } from '../../rollout/target.ts';
import { awaitsPromotion, isActive } from '../../state/lifecycle.ts';
import { describeTrouble, type Placement, placementOn, stateOfRunning, type Verdict, whyHeld } from '../placement.ts';
import { failureIn, isLatecomer, type Slot } from './slot.ts';

export function explainSlots(outlook: Outlook, target: Target, only?: Placement['state']): Placement[] {
  return [...outlook.survey(target).slots()]
    .filter(({ obstacle }) => obstacle || only !== 'left-out')
    .map((slot) => placementOn(target, slot.node, slot.next ?? slot.serving ?? failureIn(slot), stateOf(target, slot)));
}

function stateOf(target: Target, slot: Slot): Verdict {
  const { kind, obstacle, serving, last } = slot;
  const newest = slot.next ?? serving;
  if (obstacle?.kind === 'down')
    return { state: 'unreachable', reason: 'it is down, and will catch up when it returns' };
  if (kind === 'done' && last) {
    return last.report.phase === 'complete'
      ? { state: 'complete' }
      : { state: 'failing', reason: `it ${describeTrouble(last)}`, hasGivenUp: true };
  }
  if (obstacle) {
    const stays = serving ? `; version ${serving.jobVersion} still runs there` : '';
    return { state: 'left-out', reason: `${obstacle.reason}${stays}` };
  }
  if (target.version.job.type === 'sysbatch') {
    if (!newest) return { state: 'left-out', reason: 'it came after the job had finished' };
    if (newest.report.phase === 'running') return { state: 'running' };
  }
  if (newest && (kind === 'preparing' || isOnTarget(newest, target))) return stateOfRunning(newest);
  const failure = failureIn(slot);
  if (failure && !serving)
    return { state: 'failing', reason: `it ${describeTrouble(failure)}; it will be tried again` };
  if (failure && isOnTarget(failure, target)) {
    return {
      state: 'failing',
      reason: `version ${failure.jobVersion} ${describeTrouble(failure)}; the old one still runs`,
    };
  }
  const { deployment, progress } = target;
  const isOnTrial = deployment && isActive(deployment) && progress && awaitsPromotion(progress);
  const isHeldBack = isOnTrial && !serving && isLatecomer(slot, target);
  return {
    state: 'waiting',
    reason: isHeldBack ? 'it joined during the canary, and gets nothing until promotion' : whyHeld(target),
  };
}
