import { strongestOf } from '@roost/shared/host-update';
import type { Pool } from '@roost/shared/pool';
import type { Context, Outlook } from '../rollout/decision.ts';
import { type Change, putNode } from '../state/changes.ts';
import type { Node } from '../state/records.ts';
import type { State } from '../state/state.ts';
import { atOnceIn, holdsOn } from './holds.ts';
import { contentOf, isRolledBack } from './lookup.ts';
import { hashOn } from './member.ts';
import type { HostUpdate, PoolCourse } from './records.ts';
import { emptyHash } from './render.ts';
import { compareTurns } from './roster.ts';
import { lookAgainMs } from './steps.ts';
import { Turns } from './turns.ts';

/** Starts the nodes whose turn it is, or says when to look again. One that is blocked is passed over. */
export function startNodes(outlook: Outlook, pool: Pool, context: Context): Change[] | number {
  const { state } = outlook;
  const course = state.table('poolCourses').get(pool.name);
  const roster = state.rosters.of(pool.name);
  if (!course || context.startsNoUpdates) return [];
  const start = (nodes: readonly Node[], most: number): Change[] | number => {
    const turns = new Turns(outlook, context.servers?.() ?? []);
    const changes: Change[] = [];
    for (const node of nodes) {
      if (changes.length === most) break;
      const isApplied = hashOn(node) === course.targetHash;
      if (!isApplied && turns.blockerOf(node, pool)) continue;
      if (!isApplied) turns.give(node);
      changes.push(putNode({ ...node, skippedHash: undefined, update: attemptOf(state, node, course, context) }));
    }
    return changes.length > 0 ? changes : context.nowMs + lookAgainMs;
  };

  // These are unavailable already, and an operator has just asked for them, so neither a pause nor a window holds them.
  const retried = [...roster.degraded].filter(({ update }) => update?.failure?.isRetried).sort(compareTurns);
  if (retried.length > 0) return start(retried, retried.length);
  const free = atOnceIn(state, pool) - roster.unavailable.size;
  if (free <= 0 || roster.queue.length === 0) return [];
  const [hold] = holdsOn(state, pool, context.nowMs);
  return hold ? (hold.untilMs ?? []) : start(roster.queue, free);
}

function attemptOf(state: State, node: Node, course: PoolCourse, { nowMs, newId }: Context): HostUpdate {
  const [fromHash, hash] = [hashOn(node), course.targetHash];
  const ageOf = (wanted: string): number => course.history.findIndex((each) => each.hash === wanted);
  // A node that has never come as far as the rollback's target still needs that config's commands.
  const isBehind = fromHash === emptyHash || ageOf(fromHash) > ageOf(hash);
  const isRollback = isRolledBack(course) && !isBehind;
  const between = course.history.slice(Math.max(0, ageOf(fromHash)), ageOf(hash)).map((each) => each.hash);
  const undone = [fromHash, ...between].map((each) => contentOf(state, each)?.reboot);
  return {
    attemptId: newId(),
    hash,
    fromHash,
    isRollback,
    undoneReboot: isRollback ? strongestOf(undone) : undefined,
    step: fromHash === hash ? 'await-system-jobs' : 'drain',
    startedAtMs: nowMs,
    stepSinceMs: nowMs,
  };
}
