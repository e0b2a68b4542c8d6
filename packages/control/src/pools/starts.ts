import { strongestOf } from '@roost/shared/host-update';
import type { Pool } from '@roost/shared/pool';
import { roostVersion } from '@roost/shared/version';
import type { Context, Outlook } from '../rollout/decision.ts';
import { type Change, putNode } from '../state/changes.ts';
import type { Node } from '../state/records.ts';
import type { State } from '../state/state.ts';
import { atOnceIn, holdsOn } from './holds.ts';
import { contentOf } from './lookup.ts';
import { hashOn } from './member.ts';
import type { HostUpdate, PoolCourse } from './records.ts';
import { emptyHash } from './render.ts';
import { compareTurns } from './roster.ts';
import { lookAgainMs } from './steps.ts';
import { hostHashOf, type Target, versionNext } from './target.ts';
import { Turns } from './turns.ts';

/** Starts the nodes whose turn it is, or says when to look again. One that is blocked is passed over. */
export function startNodes(outlook: Outlook, pool: Pool, context: Context): Change[] | number {
  const { state } = outlook;
  const course = state.table('poolCourses').get(pool.name);
  const roster = state.rosters.of(pool.name);
  const { target } = roster;
  if (!course || context.startsNoUpdates) return [];
  const start = (nodes: readonly Node[], most: number): Change[] | number => {
    const turns = new Turns(outlook, context.servers?.() ?? []);
    const changes: Change[] = [];
    for (const node of nodes) {
      if (changes.length === most) break;
      const version = versionNext(node, target);
      const begin = (update?: HostUpdate): unknown =>
        changes.push(putNode({ ...node, skippedHash: undefined, update }));
      if (version !== undefined) {
        if (!turns.blockerOf(node, pool)) begin(upgradeOf(node, version, target, context));
      } else if (node.update?.upgrade) {
        // It was never drained, so a host update must wait for its turn.
        begin(undefined);
      } else {
        const isApplied = hashOn(node) === target.hostHash;
        if (!isApplied && turns.blockerOf(node, pool)) continue;
        if (!isApplied) turns.give(node);
        begin(attemptOf(state, node, course, target.hostHash, context));
      }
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

function upgradeOf(
  node: Node,
  version: string,
  { program, undoneVersions }: Target,
  { nowMs, newId }: Context,
): HostUpdate {
  // On the way forward, a kept program of that version may be another build.
  const usesKept =
    node.program?.keptVersions.includes(version) && (undoneVersions.length > 0 || version !== roostVersion);
  return {
    attemptId: newId(),
    hash: hashOn(node),
    fromHash: hashOn(node),
    isRollback: false,
    upgrade: { version, sha256: usesKept ? undefined : program?.sha256 },
    step: 'upgrade',
    startedAtMs: nowMs,
    stepSinceMs: nowMs,
  };
}

function attemptOf(state: State, node: Node, course: PoolCourse, hash: string, { nowMs, newId }: Context): HostUpdate {
  const fromHash = hashOn(node);
  const history = course.history.map(hostHashOf);
  const ageOf = (wanted: string): number => history.indexOf(wanted);
  // A node that has never come as far as the rollback's target still needs that config's commands.
  const isBehind = fromHash === emptyHash || ageOf(fromHash) > ageOf(hash);
  const isRollback = ageOf(hash) > 0 && !isBehind;
  const between = history.slice(Math.max(0, ageOf(fromHash)), ageOf(hash));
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
