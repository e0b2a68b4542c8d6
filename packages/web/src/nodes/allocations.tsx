import type { WireAllocation } from '@roost/shared/wire/allocation';
import { shortId } from '@roost/shared/words';
import type { JSX } from 'preact';
import { useLive } from '../data/live.ts';
import { AllocationBadge, hasEnded } from '../parts/allocation-badge.tsx';
import { Ago, type Column, Empty, Loaded, paths, Section, Table } from '../parts/index.ts';
import { formatMiB, type NodeProps } from './standing.tsx';

export function NodeAllocations({ node }: NodeProps): JSX.Element {
  const live = useLive<WireAllocation[]>(`/node/${node.ID}/allocations`, ['Allocation', 'Node'], { key: node.ID });
  return (
    <Section title="Allocations">
      <Loaded live={live}>
        {(allocations) => (
          <Table
            columns={columns}
            rows={allocations.toSorted((a, b) => Number(hasEnded(a)) - Number(hasEnded(b)))}
            keyOf={({ ID }) => ID}
            pageSize={15}
            empty={
              <Empty>
                Nothing that you can see runs here. A <a href={paths.jobs()}>job's page</a> says why it left a node out.
              </Empty>
            }
          />
        )}
      </Loaded>
    </Section>
  );
}

const columns: readonly Column<WireAllocation>[] = [
  {
    label: 'Allocation',
    cell: ({ ID }) => (
      <a class="mono" href={paths.allocation(ID)}>
        {shortId(ID)}
      </a>
    ),
  },
  { label: 'Job', cell: ({ Namespace, JobID }) => <a href={paths.job(Namespace, JobID)}>{JobID}</a> },
  { label: 'Group', cell: ({ TaskGroup }) => TaskGroup },
  { label: 'Version', cell: ({ JobVersion }) => JobVersion },
  { label: 'State', cell: ({ ClientStatus }) => <AllocationBadge status={ClientStatus} /> },
  { label: 'Reserves', cell: ({ Resources }) => `${Resources.CPU} MHz, ${formatMiB(Resources.MemoryMB)}` },
  { label: 'Created', cell: ({ CreateTime }) => <Ago atMs={CreateTime / 1e6} />, isNumeric: true },
];
