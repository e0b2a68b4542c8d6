import { formatTime, shellWord } from '@roost/shared/words';
import { setNodeStatus } from '../commands/nodes.ts';
import { amendDeployment, putNode } from '../state/changes.ts';
import { isLive } from '../state/lifecycle.ts';
import type { Allocation, Node } from '../state/records.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';

/** Marks nodes as awaited, for so long or with no end. */
export function awaitNodes(transaction: Transaction, nodeIds: readonly string[], forMs: number | undefined): void {
  const { state, context } = transaction;
  const awaited = { untilMs: forMs === undefined ? undefined : context.nowMs + forMs };
  for (const node of nodeIds.flatMap((id) => state.node(id) ?? [])) transaction.apply([putNode({ ...node, awaited })]);
}

/** Ends any wait for the node. The deployments that it held up get their whole `progress_deadline` again. */
export function settleNode(transaction: Transaction, nodeId: string, status: Node['status']): void {
  const { state, context } = transaction;
  const node = state.node(nodeId);
  if (node?.awaited) {
    transaction.apply([putNode({ ...node, awaited: undefined })]);
    const jobKeys = new Set(
      state
        .allocationsOn(nodeId)
        .filter(isLive)
        .map(({ jobKey }) => jobKey),
    );
    for (const deployment of [...jobKeys].flatMap((jobKey) => state.deploymentsOf(jobKey))) {
      if (deployment.status !== 'running') continue;
      const groups = deployment.groups.map((group) => ({ ...group, deadlineAtMs: undefined }));
      transaction.apply([amendDeployment(deployment, { groups }, context.nowMs)]);
    }
  }
  setNodeStatus(transaction, nodeId, status);
}

/** One of the job's allocations whose node is awaited, if it has any. */
export function awaitedAllocationOf(state: State, jobKey: string): Allocation | undefined {
  const { awaitedNodeIds } = state;
  if (awaitedNodeIds.size === 0) return undefined;
  for (const allocation of state.allocationsOf(jobKey)) {
    if (awaitedNodeIds.has(allocation.nodeId) && isLive(allocation)) return allocation;
  }
  return undefined;
}

export function recordCopy(transaction: Transaction, nodeId: string, address: string): void {
  const node = transaction.state.node(nodeId);
  if (node) transaction.apply([putNode({ ...node, lastCopy: { atMs: transaction.context.nowMs, address } })]);
}

/** Sentences, or nothing if there is nothing to tell. */
export function describeAttendance({ name, status, awaited, lastCopy }: Node): string {
  if (status === 'down') return 'Its agent has stopped sending heartbeats.';
  if (awaited) {
    const until = awaited.untilMs === undefined ? 'while no node is in touch' : `until ${formatTime(awaited.untilMs)}`;
    const advice = `If it is gone for good: roost node purge ${shellWord(name)}`;
    return `It fell silent along with most other nodes, as in a power cut, so its work waits for it ${until}. ${advice}`;
  }
  if (!lastCopy) return '';
  const turnedAway = `At ${formatTime(lastCopy.atMs)} an agent at ${lastCopy.address} with a copy of its data directory was turned away`;
  return `${turnedAway}. That one joins as a new node once it has a --token.`;
}
