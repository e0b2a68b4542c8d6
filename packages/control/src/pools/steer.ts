import { RoostError } from '@roost/shared/errors';
import type { Pool } from '@roost/shared/pool';
import { someOf } from '@roost/shared/words';
import { type Draft, putNode } from '../state/changes.ts';
import type { Node } from '../state/records.ts';
import type { Transaction } from '../transaction.ts';
import { putPool } from './commands.ts';
import { putCourse } from './courses.ts';
import { requirePool } from './lookup.ts';
import { isOrdered, mayReboot, poolOf } from './member.ts';
import type { PoolCourse, Rendering } from './records.ts';
import { renderedName } from './render.ts';
import type { Roster } from './roster.ts';
import { hasReached, hostHashOf } from './target.ts';

export function pausePool(transaction: Transaction, name: string, isPaused: boolean): void {
  putPool(transaction, { ...requirePool(transaction.state, name), isPaused });
}

/** In one step, so that no node starts under half of a patch. `most` is as in "2" or "25%". */
export function patchPool(transaction: Transaction, name: string, isPaused?: boolean, most?: string): void {
  if (most !== undefined && !/^\d{1,9}%?$/.test(most)) {
    throw new RoostError(
      'invalid',
      `maxUnavailable takes a whole number or a percentage, not ${JSON.stringify(most)}.`,
    );
  }
  const pool = requirePool(transaction.state, name);
  const unit = most?.endsWith('%') ? 'percent' : 'count';
  const maxUnavailable: Pool['maxUnavailable'] = most
    ? { amount: Number.parseInt(most, 10), unit }
    : pool.maxUnavailable;
  putPool(transaction, { ...pool, isPaused, maxUnavailable });
}

/** Gives the same configs a new hash, so that every node runs their commands again. This ends a rollback. */
export function rerunPool(transaction: Transaction, name: string): void {
  const course = courseOf(transaction, name);
  if (!course?.history[0]?.sources.length) {
    throw new RoostError('conflict', `The pool "${name}" selects no host config, so there is nothing to run again.`, {
      hint: 'Apply one with its role: roost apply -f FILE',
    });
  }
  transaction.apply([putCourse(name, { ...course, serial: course.serial + 1 })]);
}

/** `wanted` is a rendered config's name or the start of its hash. Without it, the pool goes back by one. */
export function rollBackPool(transaction: Transaction, name: string, wanted?: string): void {
  const course = courseOf(transaction, name);
  const history = course?.history ?? [];
  const isWanted = ({ hash }: Rendering, at: number): boolean =>
    wanted
      ? hash.startsWith(wanted) || renderedName(name, hash) === wanted
      : history[at - 1]?.hash === course?.targetHash;
  const [found, another] = history.filter(isWanted);
  if (!course || !found || another) {
    const what = wanted
      ? `${another ? 'several configs' : 'no config'} like ${JSON.stringify(wanted)}`
      : 'no earlier config';
    const names = history.map(({ hash }) => renderedName(name, hash));
    throw new RoostError(another ? 'invalid' : 'not-found', `The pool "${name}" has had ${what}.`, {
      hint: names.length > 0 ? `It remembers ${names.join(', ')}.` : undefined,
    });
  }
  if (found.hash !== course.targetHash)
    transaction.apply([putCourse(name, { ...course, targetHash: found.hash, updatedSinceMs: undefined })]);
  const { rosters } = transaction.state;
  // A node that is still draining has changed nothing yet, and must not go on to what is being taken back.
  const draining = [...rosters.busy].filter(
    (node) =>
      poolOf(node) === name &&
      node.update?.step === 'drain' &&
      !node.update.failure &&
      node.update.hash !== hostHashOf(found),
  );
  transaction.apply(draining.map((node) => putNode({ ...node, update: undefined })));
  transaction.apply([...rosters.of(name).degraded].map((node) => putNode(retried(node))));
}

/** Without ids, every degraded node. A skipped node gets its turn again. */
export function retryNodes(transaction: Transaction, name: string, nodeIds: readonly string[] = []): void {
  const { roster, nodes } = chooseNodes(transaction, name, nodeIds, 'retry');
  for (const node of nodes) {
    if (!node.update?.failure && !roster.isSkipped(node))
      throw new RoostError(
        'conflict',
        `Cannot retry ${JSON.stringify(node.name)}: it is neither degraded nor skipped.`,
      );
  }
  transaction.apply(nodes.map((node) => putNode(retried(node))));
}

/** Uncordons the nodes, and leaves them out until the pool has another target. Without ids, every degraded node. */
export function skipNodes(transaction: Transaction, name: string, nodeIds: readonly string[] = []): void {
  const { roster, nodes } = chooseNodes(transaction, name, nodeIds, 'skip');
  for (const node of nodes) {
    const refuse = (clause: string, hint?: string): RoostError =>
      new RoostError('conflict', `Cannot skip ${JSON.stringify(node.name)}: ${clause}.`, { hint });
    if (isOrdered(node)) throw refuse('its agent is updating it now', 'Wait until it is updated or degraded.');
    if (mayReboot(node) && node.status !== 'down') {
      const hint = `Wait for its report, stop its agent and skip it once it is down, or: roost pool retry ${name}`;
      throw refuse('its agent may still be updating it, and could reboot it under new work', hint);
    }
    if (hasReached(node, roster.target) && !roster.unavailable.has(node) && !roster.isSkipped(node))
      throw refuse('it is updated, and holds nothing up');
  }
  const fresh = nodes.filter((node) => !roster.isSkipped(node));
  transaction.apply(fresh.map((node) => putNode({ ...node, update: undefined, skippedHash: roster.target.hash })));
}

function retried(node: Node): Draft<Node> {
  const { update } = node;
  if (!update?.failure) return { ...node, skippedHash: undefined };
  return { ...node, update: { ...update, failure: { ...update.failure, isRetried: true } } };
}

function chooseNodes(
  { state }: Transaction,
  name: string,
  nodeIds: readonly string[],
  verb: string,
): { roster: Roster; nodes: Node[] } {
  requirePool(state, name);
  const roster = state.rosters.of(name);
  const nodes = [...new Set(nodeIds)].map((id) => {
    const node = state.node(id);
    if (node && poolOf(node) === name) return node;
    throw new RoostError('not-found', `The pool "${name}" has no node ${JSON.stringify(node?.name ?? id)}.`, {
      hint: `List them: roost pool status ${name}`,
    });
  });
  if (nodes.length + roster.degraded.size > 0)
    return { roster, nodes: nodes.length > 0 ? nodes : [...roster.degraded] };
  const absent = [...roster.unavailable].flatMap((node) => (node.update ? [] : [node.name]));
  throw new RoostError('conflict', `The pool "${name}" has no degraded node.`, {
    hint: `Name the nodes to ${verb}${verb === 'skip' && absent.length > 0 ? `, such as ${someOf(absent, 3)}` : ''}.`,
  });
}

function courseOf({ state }: Transaction, name: string): PoolCourse | undefined {
  requirePool(state, name);
  return state.table('poolCourses').get(name);
}
