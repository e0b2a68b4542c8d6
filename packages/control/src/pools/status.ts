import type { Pool } from '@roost/shared/pool';
import type { WirePoolNode } from '@roost/shared/wire/pool';
import { shellWord, someOf } from '@roost/shared/words';
import type { ObservedServer } from '../autopilot/observe.ts';
import type { Outlook } from '../rollout/decision.ts';
import type { Node } from '../state/records.ts';
import type { State } from '../state/state.ts';
import { atOnceIn, holdsOn, type Note } from './holds.ts';
import { isRolledBack } from './lookup.ts';
import { isUpdating, poolOf } from './member.ts';
import { renderedName } from './render.ts';
import { compareTurns } from './roster.ts';
import { describeWait } from './steps.ts';
import { hasReached, hostHashOf, targetOf } from './target.ts';
import { Turns, whyAbsent } from './turns.ts';

export interface PoolStanding {
  /** In the order of their turns. */
  readonly nodes: readonly NodeStanding[];
  readonly isUpdating: boolean;
  readonly notes: readonly Note[];
}

export interface NodeStanding {
  readonly node: Node;
  readonly state: WirePoolNode['State'];
  readonly reason?: string;
}

/** Trying a drain on paper is work, and a node this far down the queue has time. */
const maxTried = 500;
const maxNamed = 10;

/** Where a pool and each of its nodes stand, by the same rules that move them. */
export function standingOf(
  outlook: Outlook,
  pool: Pool,
  servers: readonly ObservedServer[],
  nowMs: number,
): PoolStanding {
  const { state } = outlook;
  const roster = state.rosters.of(pool.name);
  const turns = new Turns(outlook, servers);
  const tried = new Set(roster.queue.slice(0, maxTried));
  const nodes = [...roster.members].sort(compareTurns).map((node): NodeStanding => {
    const { update } = node;
    if (update?.failure) {
      const blocker = update.failure.isRetried ? turns.blockerOf(node, pool) : undefined;
      const retry = blocker ? `; its retry waits, as ${blocker.reason}` : '';
      return { node, state: 'degraded', reason: update.failure.reason + retry };
    }
    if (update) return { node, state: 'updating', reason: describeWait(outlook, node, update, servers) };
    if (hasReached(node, roster.target)) return { node, state: 'updated' };
    if (roster.isSkipped(node)) return { node, state: 'skipped' };
    const blocker = tried.has(node) || whyAbsent(node, roster.target) ? turns.blockerOf(node, pool) : undefined;
    return { node, state: blocker?.needsOperator ? 'blocked' : 'waiting', reason: blocker?.reason };
  });
  const inState = (wanted: NodeStanding['state']): NodeStanding[] => nodes.filter((each) => each.state === wanted);
  const hasWork = inState('waiting').length + inState('blocked').length + roster.degraded.size > 0;
  const holds = hasWork ? [...holdsOn(state, pool, nowMs), ...absenceNotes(state, pool)] : [];
  const isMoving = [...roster.unavailable].some(isUpdating);
  const isUpdatingPool = isMoving || (holds.length === 0 && inState('waiting').length > 0);
  const [next] = isMoving || holds.length > 0 ? [] : inState('waiting');
  const skipped = inState('skipped').map(({ node }) => node.name);
  const notes = [
    ...inState('degraded')
      .slice(0, maxNamed)
      .map(({ node, reason }) => ({
        message: `${node.name} is degraded at the ${node.update?.step} step: ${reason}.`,
        needsOperator: true,
      })),
    ...holds,
    ...blockedNotes(pool, inState('blocked'), !isUpdatingPool),
    ...(next?.reason ? [{ message: `${next.node.name} waits: ${next.reason}.` }] : []),
    ...(skipped.length > 0
      ? [
          {
            message: `It skips ${someOf(skipped, maxNamed)}.`,
            hint: `To update one after all: roost pool retry ${pool.name} NODE`,
          },
        ]
      : []),
    ...contestNotes(state, pool),
    ...rollbackNotes(state, pool),
  ];
  return { nodes, isUpdating: isUpdatingPool, notes };
}

/** Nodes that are down or drained, when they leave the pool no turn to give. */
function absenceNotes(state: State, pool: Pool): Note[] {
  const absent = [...state.rosters.of(pool.name).unavailable].filter(({ update }) => !update).sort(compareTurns);
  const atOnce = atOnceIn(state, pool);
  if (absent.length < atOnce) return [];
  const names = absent.map(({ name, status }) => `${name} (${status === 'down' ? 'down' : 'draining'})`);
  const message = `Its max_unavailable of ${atOnce} is used up by ${someOf(names, maxNamed)}.`;
  return [
    {
      message,
      hint: `To go on without: roost pool skip ${pool.name} ${shellWord(absent[0]?.name ?? '')}`,
      needsOperator: true,
    },
  ];
}

function blockedNotes(pool: Pool, blocked: readonly NodeStanding[], needsOperator: boolean): Note[] {
  const namesByReason = new Map<string | undefined, string[]>();
  for (const { node, reason } of blocked)
    if (!namesByReason.get(reason)?.push(node.name)) namesByReason.set(reason, [node.name]);
  return [...namesByReason].slice(0, maxNamed).map(([reason, names]) => ({
    message: `Cannot update ${someOf(names, 5)}: ${reason}.`,
    hint: `To leave it out: roost pool skip ${pool.name} ${shellWord(names[0] ?? '')}`,
    needsOperator,
  }));
}

function contestNotes(state: State, { name }: Pool): Note[] {
  const nodes = [...state.rosters.contested].filter((node) => node.contestedBy?.includes(name)).sort(compareTurns);
  return nodes.slice(0, maxNamed).map((node) => ({
    message: `${node.name} matches the pools ${node.contestedBy?.join(' and ')}, so it stays in "${poolOf(node)}".`,
    hint: `Narrow a selector, or remove a label: roost node label ${shellWord(node.name)} KEY-`,
    needsOperator: true,
  }));
}

function rollbackNotes(state: State, { name }: Pool): Note[] {
  const course = state.table('poolCourses').get(name);
  if (!course || !isRolledBack(course)) return [];
  const message = `It is rolled back to ${renderedName(name, course.targetHash)}.`;
  const verb = course.history[0] && hostHashOf(course.history[0]) === targetOf(course).hostHash ? 'upgrade' : 'rerun';
  return [{ message, hint: `That ends when its host configs change, or with: roost pool ${verb} ${name}` }];
}
