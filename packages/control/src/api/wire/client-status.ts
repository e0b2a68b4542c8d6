import { isFinal } from '@roost/shared/allocation';
import type { WireAllocationStub } from '@roost/shared/wire/allocation';
import type { Allocation } from '../../state/records.ts';
import type { State } from '../../state/state.ts';

export function clientStatusOf(
  state: Pick<State, 'node'>,
  { report, nodeId, isLost }: Allocation,
): WireAllocationStub['ClientStatus'] {
  if (isLost) return 'lost';
  if (!isFinal(report.phase) && state.node(nodeId)?.status !== 'ready') return 'unknown';
  return report.phase === 'preparing' || report.phase === 'prepared' ? 'pending' : report.phase;
}
