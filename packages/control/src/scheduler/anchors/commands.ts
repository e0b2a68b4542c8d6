import { requireNode } from '../../commands/nodes.ts';
import { amendAllocation, remove } from '../../state/changes.ts';
import { scopedKeyOf } from '../../state/resource-records.ts';
import type { State } from '../../state/state.ts';
import type { Transaction } from '../../transaction.ts';
import { anchorNamesOf, jobsNaming } from './members.ts';
import { type AnchorRecord, putAnchor } from './records.ts';

/**
 * Puts an anchor on a node, before or after a job names it. Its groups follow; its volumes are not copied.
 * `volumes` are added to those that it has.
 */
export function moveAnchor(
  transaction: Transaction,
  namespace: string,
  name: string,
  nodeId: string,
  volumes: readonly string[] = [],
): void {
  requireNode(transaction, nodeId);
  const known = transaction.state.table('anchors').get(scopedKeyOf(namespace, name));
  const all = [...new Set([...(known?.volumes ?? []), ...volumes])];
  const { state, context } = transaction;
  const leftBehind = jobsNaming(state, namespace, [name])
    .flatMap(({ key }) => [...state.allocationsOf(key)])
    .filter((each) => each.hasData && each.nodeId !== nodeId)
    .filter((each) => anchorNamesOf(state.groupOf(each)).includes(name));
  transaction.apply(leftBehind.map((each) => amendAllocation(each, { hasData: undefined }, context.nowMs)));
  if (known?.nodeId === nodeId && known.volumes.length === all.length) return;
  transaction.apply([putAnchor({ namespace, name, nodeId, volumes: all, basis: 'asked' })]);
}

/** A job that still names it has a node chosen afresh. */
export function forgetAnchor(transaction: Transaction, namespace: string, name: string): void {
  const key = scopedKeyOf(namespace, name);
  if (transaction.state.table('anchors').has(key)) transaction.apply([remove('anchors', key)]);
}

export function anchorsIn(state: State): AnchorRecord[] {
  return [...state.table('anchors').values()];
}
