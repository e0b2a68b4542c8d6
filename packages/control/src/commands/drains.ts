import { putNode } from '../state/changes.ts';
import type { Drain } from '../state/records.ts';
import type { Transaction } from '../transaction.ts';
import { requireNode } from './nodes.ts';

export interface DrainRequest extends Pick<Drain, 'ignoresSystemJobs' | 'meta'> {
  /** From now. 0 stops everything at once, and undefined waits for ever. */
  readonly deadlineMs: number | undefined;
}

/** Also changes the terms of a drain that is under way. The node stays ineligible afterwards. */
export function startDrain(
  transaction: Transaction,
  nodeId: string,
  { deadlineMs, ignoresSystemJobs, meta }: DrainRequest,
): void {
  const node = requireNode(transaction, nodeId);
  const { nowMs } = transaction.context;
  const startedAtMs = node.drain?.status === 'draining' ? node.drain.startedAtMs : nowMs;
  const deadlineAtMs = deadlineMs === undefined ? undefined : nowMs + deadlineMs;
  const drain = { status: 'draining', startedAtMs, updatedAtMs: nowMs, deadlineAtMs, ignoresSystemJobs, meta } as const;
  transaction.apply([putNode({ ...node, isEligible: false, drain })]);
}

/** Moves that have begun still finish. */
export function cancelDrain(
  transaction: Transaction,
  nodeId: string,
  options: { readonly marksEligible: boolean; readonly meta?: Drain['meta'] },
): void {
  const node = requireNode(transaction, nodeId);
  const isEligible = node.isEligible || options.marksEligible;
  const meta = { ...node.drain?.meta, ...options.meta };
  const cancelled = { status: 'cancelled', updatedAtMs: transaction.context.nowMs, meta } as const;
  const drain = node.drain?.status === 'draining' ? { ...node.drain, ...cancelled } : node.drain;
  if (drain !== node.drain || isEligible !== node.isEligible)
    transaction.apply([putNode({ ...node, isEligible, drain })]);
}
