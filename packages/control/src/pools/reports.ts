import { type HostOrder, type HostReport, strongestOf } from '@roost/shared/host-update';
import { putNode } from '../state/changes.ts';
import type { Node } from '../state/records.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import { contentOf } from './lookup.ts';
import { isOrdered } from './member.ts';

export function hostOrderFor(state: State, node: Node | undefined): HostOrder | undefined {
  if (!node?.update || !isOrdered(node)) return undefined;
  const { attemptId, hash, isRollback, undoneReboot } = node.update;
  const content = contentOf(state, hash);
  const reboot = strongestOf([content?.reboot, undoneReboot]);
  return content && { attemptId, hash, content: { ...content, reboot }, isRollback };
}

/** A report that is repeated, or about another attempt, changes nothing. */
export function recordHostReport(transaction: Transaction, nodeId: string, report: HostReport): void {
  const node = transaction.state.node(nodeId);
  const update = node?.update;
  if (!node || update?.attemptId !== report.attemptId) return;
  const { step, outcome, output } = report;
  const configHash = outcome === 'succeeded' ? update.hash : update.fromHash;
  const stepSinceMs = transaction.context.nowMs;
  const put = (patch: Partial<Node>): void => transaction.apply([putNode({ ...node, ...patch })]);
  if (update.failure) {
    // It was given up on, and stays degraded. But now it is known what it has.
    if (outcome === 'pending' || !update.failure.isUnsettled) return;
    const reason = `${update.failure.reason}; its agent has since reported that the update ${outcome}`;
    put({ configHash, update: { ...update, failure: { ...update.failure, reason, output, isUnsettled: undefined } } });
  } else if (!isOrdered(node)) return;
  else if (outcome === 'succeeded')
    put({ configHash, update: { ...update, step: 'await-system-jobs', stepSinceMs, output: undefined } });
  else if (outcome === 'failed') {
    const failure = { reason: 'its agent reported a failure', output };
    put({ update: { ...update, step, stepSinceMs, output: undefined, failure } });
  } else if (step !== update.step) put({ update: { ...update, step, stepSinceMs, output } });
  else if (output !== (update.output ?? '')) put({ update: { ...update, output } });
}
