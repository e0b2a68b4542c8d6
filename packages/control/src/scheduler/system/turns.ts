import { stopAllocation } from '../../rollout/allocations.ts';
import type { Context, Decision, Outlook, Wake } from '../../rollout/decision.ts';
import { limitsOf } from '../../rollout/limits.ts';
import { gateOf, isOnTarget, type Target } from '../../rollout/target.ts';
import { amendAllocation, type Change } from '../../state/changes.ts';
import { blueprintOn, place, retryAtMs } from './placing.ts';
import { isLatecomer, type Slot } from './slot.ts';
import type { Survey } from './survey.ts';

/** Starts as many replacements as `max_parallel` and the gate allow. */
export function giveTurns(outlook: Outlook, target: Target, context: Context): Decision {
  const survey = outlook.survey(target);
  const gate = gateOf(target);
  const freeTurns = Math.max(1, limitsOf(target.group, survey.counts.total).unavailable) - survey.counts.turns;
  const missingCanaries = gate === 'canaries' ? (target.progress?.desiredCanaries ?? 0) - survey.counts.canaries : 0;
  const recalls = recallLapsed(outlook, target, { freeTurns, missingCanaries }, context);
  if (recalls.length > 0) return { changes: recalls };

  let turnsLeft = gate === 'open' ? freeTurns : Math.min(freeTurns, missingCanaries);
  if (turnsLeft <= 0) return { changes: [] };
  const terms = { role: gate === 'canaries' ? 'canary' : 'regular', holdsTurn: true } as const;
  const changes: Change[] = [];
  const wakes: Wake[] = [];
  for (const slot of candidates(survey, target, gate === 'canaries')) {
    const atMs = retryAtMs(slot, target, target);
    if (atMs > context.nowMs) {
      wakes.push({ jobKey: target.version.jobKey, scope: 'none', atMs });
      continue;
    }
    if (slot.next) changes.push(stopAllocation(slot.next, 'a canary took its place before it started', context.nowMs));
    changes.push(place(outlook.state, target, slot, target, terms, context));
    if (--turnsLeft === 0) break;
  }
  return { changes, wakes };
}

function* candidates(survey: Survey, target: Target, isForCanaries: boolean): Generator<Slot> {
  const queued = new Set<string>();
  for (const nodeId of survey.queue.order(isForCanaries ? survey.canariesByDatacenter : undefined)) {
    const slot = survey.slot(nodeId);
    queued.add(nodeId);
    if (slot) yield slot;
  }
  if (!isForCanaries) return;
  // A version that reaches more nodes than the last may need more canaries than there is anything to replace.
  for (const slot of survey.marked.empty) if (!queued.has(slot.node.id) && !isLatecomer(slot, target)) yield slot;
  yield* survey.marked.unstarted;
}

/** A lost canary that comes back is a canary again if one is missing, and otherwise returns to the stable version. */
function recallLapsed(
  outlook: Outlook,
  target: Target,
  { freeTurns, missingCanaries }: { readonly freeTurns: number; readonly missingCanaries: number },
  context: Context,
): Change[] {
  const { state } = outlook;
  const changes: Change[] = [];
  for (const slot of outlook.survey(target).marked.lapsed) {
    const { serving } = slot;
    if (serving && missingCanaries > 0) {
      const holdsTurn = serving.health === 'pending' && isOnTarget(serving, target);
      if (holdsTurn && freeTurns <= 0) continue;
      return [amendAllocation(serving, { role: 'canary', holdsTurn }, context.nowMs)];
    }
    if (changes.length >= freeTurns) break;
    const stable = blueprintOn(state, slot, state.latestStable(target.version.jobKey), target.group.name);
    if (stable && retryAtMs(slot, target, stable) <= context.nowMs) {
      changes.push(place(state, target, slot, stable, { role: 'regular', holdsTurn: true }, context));
    }
  }
  return changes;
}
