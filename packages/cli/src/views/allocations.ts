import type { WireAllocationStub } from '@roost/shared/wire/allocation';
import { ago, shortId } from '@roost/shared/words';
import { status, table } from '../terminal/layout.ts';
import type { Line } from '../terminal/output.ts';
import { qualifiedName } from './job-name.ts';
import { mostRows } from './placements.ts';

/** Those that should run come first, and a long list is cut short unless `listsAll`. */
export function allocationTable(
  allocations: readonly WireAllocationStub[],
  isVerbose = false,
  listsAll = isVerbose,
): Line[] {
  if (allocations.length === 0) return [];
  const sorted = allocations.toSorted(
    (a, b) => Number(a.DesiredStatus === 'stop') - Number(b.DesiredStatus === 'stop'),
  );
  const shown = listsAll ? sorted : sorted.slice(0, mostRows);
  const rows = shown.map((allocation) => [
    shortId(allocation.ID, isVerbose),
    allocation.NodeName,
    qualifiedName(allocation),
    allocation.TaskGroup,
    allocation.JobVersion,
    allocation.DesiredStatus,
    status(allocation.ClientStatus),
    ago(allocation.CreateTime / 1e6),
  ]);
  const lines = table(['ID', 'Node', 'Job', 'Group', 'Version', 'Desired', 'Status', 'Created'], rows);
  const hidden = sorted.length - shown.length;
  return hidden > 0 ? [...lines, `… and ${hidden} more; -verbose lists them all`] : lines;
}
