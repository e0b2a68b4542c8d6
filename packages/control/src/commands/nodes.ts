import { RoostError } from '@roost/shared/errors';
import type { NodeFacts } from '@roost/shared/node';
import { isSameData } from '@roost/shared/same-data';
import { shellWord } from '@roost/shared/words';
import { isCordoned, poolOf } from '../pools/member.ts';
import { relabel, withMembership } from '../pools/membership.ts';
import { putNode, remove } from '../state/changes.ts';
import type { Node } from '../state/records.ts';
import type { Transaction } from '../transaction.ts';

/** Records an agent that has proved who it is, and marks its node ready. Stores nothing if nothing is new. */
export function registerNode(transaction: Transaction, id: string, credentialHash: string, facts: NodeFacts): void {
  const known = transaction.state.node(id);
  if (known && known.name !== facts.name) checkIsFree(transaction, known, facts.name);
  const statusSinceMs = known?.status === 'ready' ? known.statusSinceMs : transaction.context.nowMs;
  // An agent that was put back by hand to a version without this fact must not keep the one it had.
  const program = known?.program && { program: facts.program };
  const node = {
    isEligible: true,
    ...known,
    ...facts,
    ...program,
    id,
    credentialHash,
    status: 'ready',
    statusSinceMs,
  } as const;
  if (!isSameData(known, node)) transaction.apply([putNode(withMembership(transaction.state, node))]);
}

/** Jobs are tied to a node by its name, so one that took another's would be sent that one's work and secrets. */
function checkIsFree({ state }: Transaction, node: Node, name: string): void {
  if (![...state.table('nodes').values()].some((each) => each.name === name)) return;
  const message = `The node ${JSON.stringify(node.name)} cannot be renamed ${JSON.stringify(name)}: another has that name.`;
  throw new RoostError('forbidden', message, {
    hint: `Choose another --name, or forget that node first: roost node purge ${shellWord(name)}`,
  });
}

export function setNodeStatus(transaction: Transaction, id: string, status: Node['status']): void {
  const node = transaction.state.node(id);
  if (!node || node.status === status) return;
  transaction.apply([putNode({ ...node, status, statusSinceMs: transaction.context.nowMs })]);
}

export function setNodeEligibility(transaction: Transaction, id: string, isEligible: boolean): void {
  const node = requireNode(transaction, id);
  if (isEligible && node.drain?.status === 'draining') {
    throw new RoostError('conflict', `Cannot make ${JSON.stringify(node.name)} eligible while it is being drained.`, {
      hint: `End the drain: roost node drain -disable ${shellWord(node.name)}`,
    });
  }
  if (isEligible && node.isEligible && isCordoned(node)) {
    throw new RoostError('conflict', `${JSON.stringify(node.name)} is cordoned for a host update.`, {
      hint: `See: roost pool status ${shellWord(poolOf(node))}`,
    });
  }
  if (node.isEligible !== isEligible) transaction.apply([putNode({ ...node, isEligible })]);
}

export function labelNode(transaction: Transaction, node: Node, edits: Readonly<Record<string, string | null>>): Node {
  transaction.apply(relabel(transaction.state, node, edits));
  transaction.settle();
  return requireNode(transaction, node.id);
}

/** Forgets a node and its allocations, which revokes its credential. */
export function purgeNode(transaction: Transaction, id: string): void {
  requireNode(transaction, id);
  const allocations = [...transaction.state.allocationsOn(id)];
  transaction.apply([...allocations.map((allocation) => remove('allocations', allocation.id)), remove('nodes', id)]);
}

export function requireNode({ state }: Transaction, id: string): Node {
  const node = state.node(id);
  if (node) return node;
  throw new RoostError('not-found', `Node ${JSON.stringify(id)} not found.`, { hint: 'List them: roost node status' });
}
