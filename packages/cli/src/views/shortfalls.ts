import type { WireEvaluation } from '@roost/shared/wire/evaluation';
import { counted } from '@roost/shared/words';
import { type Line, styled } from '../terminal/output.ts';
import { mostRows } from './placements.ts';

/** Says which groups could not be placed, and what was in the way on how many nodes. */
export function describeShortfalls(failed: WireEvaluation['FailedTGAllocs']): Line[] {
  return Object.entries(failed ?? {}).flatMap(([group, metric]) => {
    const reasons = Object.entries({ ...metric.DimensionExhausted, ...metric.ConstraintFiltered });
    const commonest = reasons.sort(([, a], [, b]) => b - a).slice(0, mostRows);
    const unplaced = counted(metric.CoalescedFailures + 1, 'allocation');
    return [
      styled('yellow', `Group ${JSON.stringify(group)}: ${unplaced} could not be placed.`),
      ...(metric.NodesEvaluated === 0
        ? ['  No node is ready. Join one with the line that "roost server" prints.']
        : []),
      ...commonest.map(([reason, nodes]) => `  ${counted(nodes, 'node')}: ${reason}`),
      ...(reasons.length > commonest.length ? [`  … and ${reasons.length - commonest.length} more reasons`] : []),
    ];
  });
}
