import type { WireAllocationStub } from '@roost/shared/wire/allocation';
import type { WireDeployment } from '@roost/shared/wire/deployment';
import type { WireJob, WireVersionsResponse } from '@roost/shared/wire/job';
import { shortId } from '@roost/shared/words';
import type { JSX } from 'preact';
import { useLive } from '../data/live.ts';
import { Diff } from '../editor/diff.tsx';
import { AllocationBadge } from '../parts/allocation-badge.tsx';
import { Ago, Badge, type Column, Empty, Loaded, paths, Table } from '../parts/index.ts';
import { jobRoute } from './job-data.ts';
import { DeploymentStatus } from './status.tsx';
import { Revert, Steering } from './steering.tsx';

interface Props {
  readonly job: WireJob;
}

export function Versions({ job }: Props): JSX.Element {
  const route = jobRoute(job, '/versions', { diffs: 'true' });
  const live = useLive<WireVersionsResponse>(route, ['Job', 'Deployment'], { key: job.ID });
  return (
    <Loaded live={live}>
      {({ Versions, Diffs }) =>
        Versions.map(({ Version, Stable, SubmitTime }, at) => (
          <section class="section card" key={Version}>
            <div class="heading">
              <h2>v{Version}</h2>
              {Version === job.Version && <Badge tone="busy">current</Badge>}
              {Stable && <Badge tone="good">stable</Badge>}
              <span class="muted">
                <Ago atMs={SubmitTime / 1e6} />
              </span>
              <div class="actions">{Version !== job.Version && <Revert job={job} version={Version} />}</div>
            </div>
            {Diffs?.[at] ? <Diff diff={Diffs[at]} /> : <p class="muted">The oldest version that is kept.</p>}
          </section>
        ))
      }
    </Loaded>
  );
}

export function Deployments({ job }: Props): JSX.Element {
  const live = useLive<WireDeployment[]>(jobRoute(job, '/deployments'), ['Deployment'], { key: job.ID });
  const columns: Column<WireDeployment>[] = [
    { label: 'Deployment', cell: ({ ID }) => <code>{shortId(ID)}</code> },
    { label: 'Version', cell: ({ JobVersion }) => `v${JobVersion}` },
    { label: 'Status', cell: (deployment) => <DeploymentStatus deployment={deployment} /> },
    { label: 'Healthy', cell: healthyOf },
    { label: 'Started', cell: ({ CreateTime }) => <Ago atMs={CreateTime / 1e6} /> },
    { label: 'Description', cell: ({ Diagnosis }) => Diagnosis.Summary },
    {
      label: '',
      cell: (deployment) =>
        live.value?.find(({ JobVersion }) => JobVersion === deployment.JobVersion) === deployment && (
          <div class="actions">
            <Steering job={job} deployment={deployment} />
          </div>
        ),
    },
  ];
  const empty = <Empty>No deployments. A service or a system job gets one each time it is changed.</Empty>;
  return (
    <Loaded live={live}>
      {(rows) => <Table columns={columns} rows={rows} keyOf={({ ID }) => ID} empty={empty} />}
    </Loaded>
  );
}

function healthyOf({ TaskGroups }: WireDeployment): string {
  const sum = (field: 'HealthyAllocs' | 'DesiredTotal'): number =>
    Object.values(TaskGroups).reduce((total, group) => total + group[field], 0);
  return `${sum('HealthyAllocs')} of ${sum('DesiredTotal')}`;
}

export function Allocations({ job }: Props): JSX.Element {
  const live = useLive<WireAllocationStub[]>(jobRoute(job, '/allocations'), ['Allocation'], { key: job.ID });
  const empty = <Empty>No allocations. The Rollout tab says why.</Empty>;
  return (
    <Loaded live={live}>
      {(rows) => <Table columns={allocationColumns} rows={rows} keyOf={({ ID }) => ID} empty={empty} />}
    </Loaded>
  );
}

const allocationColumns: readonly Column<WireAllocationStub>[] = [
  { label: 'Allocation', cell: ({ ID }) => <a href={paths.allocation(ID)}>{shortId(ID)}</a> },
  { label: 'Group', cell: ({ TaskGroup }) => TaskGroup },
  { label: 'Node', cell: ({ NodeID, NodeName }) => <a href={paths.node(NodeID)}>{NodeName || shortId(NodeID)}</a> },
  { label: 'Version', cell: (row) => `v${row.JobVersion}${row.DeploymentStatus?.Canary ? ', canary' : ''}` },
  { label: 'Status', cell: ({ ClientStatus }) => <AllocationBadge status={ClientStatus} /> },
  { label: 'Created', cell: ({ CreateTime }) => <Ago atMs={CreateTime / 1e6} /> },
  { label: 'Note', cell: (row) => row.Reason || row.HealthReason || row.DesiredDescription },
];
