import type { WireDriver, WireNode } from '@roost/shared/wire/node';
import type { JSX } from 'preact';
import { useLocation } from 'preact-iso';
import { put } from '../data/api.ts';
import { useLive } from '../data/live.ts';
import { Action, Ago, Badge, type Column, Facts, Loaded, Page, paths, Section, Table } from '../parts/index.ts';
import { NodeAllocations } from './allocations.tsx';
import { DrainAction, DrainProgress } from './drain.tsx';
import { Labels } from './labels.tsx';
import { Load } from './load.tsx';
import { formatMiB, NodeBadge, type NodeProps } from './standing.tsx';

export default function NodePage({ id }: { readonly id: string }): JSX.Element {
  const live = useLive<WireNode>(`/node/${encodeURIComponent(id)}`, ['Node'], { key: id });
  const { value } = live;
  return (
    <Page
      title={value?.Name ?? 'Node'}
      crumbs={[{ label: 'Nodes', href: paths.nodes() }]}
      status={value && <NodeBadge node={value} />}
      actions={value && <Actions node={value} />}
    >
      <Loaded live={live}>
        {(node) => (
          <>
            <Notices node={node} />
            <DrainProgress node={node} />
            <NodeFacts node={node} />
            {node.Status === 'ready' && <Load key={node.ID} node={node} />}
            <NodeAllocations node={node} />
            <div class="columns">
              <Labels node={node} />
              <Section title="Drivers">
                <Table columns={driverColumns} rows={Object.entries(node.Drivers)} keyOf={([name]) => name} />
              </Section>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ node }: NodeProps): JSX.Element {
  const { route } = useLocation();
  const isEligible = node.SchedulingEligibility === 'eligible';
  const purge = async (): Promise<void> => {
    await put(`/node/${node.ID}/purge`);
    route(paths.nodes());
  };
  return (
    <>
      {!node.Drain && !node.HostUpdate && (
        <Action
          level="operator"
          label={isEligible ? 'Mark ineligible' : 'Mark eligible'}
          run={() => put(`/node/${node.ID}/eligibility`, { Eligibility: isEligible ? 'ineligible' : 'eligible' })}
        />
      )}
      <DrainAction node={node} />
      {node.Status === 'down' && (
        <Action
          level="operator"
          label="Purge"
          tone="danger"
          confirm={`Forget “${node.Name}” and its allocations, and revoke its credential? Do this only if the host is gone for good.`}
          run={purge}
        />
      )}
    </>
  );
}

function Notices({ node }: NodeProps): JSX.Element {
  const { HostUpdate, NodePool } = node;
  return (
    <>
      {node.Status === 'down' && (
        <div class="notice bad">
          <p>
            It went down <Ago atMs={node.StatusUpdatedAt * 1000} />. {node.StatusDescription} Check the host, its
            network and its agent.
          </p>
        </div>
      )}
      {HostUpdate && (
        <div class={`notice ${HostUpdate.IsDegraded ? 'bad' : 'busy'}`}>
          <p>
            Its host update {HostUpdate.IsDegraded ? 'failed' : 'is'} at the step “{HostUpdate.Step}”
            {HostUpdate.Reason && `: ${HostUpdate.Reason}`}. <a href={paths.pool(NodePool)}>See its pool</a>
          </p>
        </div>
      )}
    </>
  );
}

function NodeFacts({ node }: NodeProps): JSX.Element {
  const { Attributes, NodeResources } = node;
  const attributes = (...names: string[]): string => names.flatMap((name) => Attributes[name] ?? []).join(' ');
  return (
    <Section title="Facts">
      <Facts
        facts={[
          ['Address', node.Address],
          ['Datacenter', node.Datacenter],
          [
            'Pool',
            <a key="pool" href={paths.pool(node.NodePool)}>
              {node.NodePool}
            </a>,
          ],
          ['Class', node.NodeClass],
          ['System', attributes('os.name', 'os.version', 'cpu.arch')],
          ['Kernel', attributes('kernel.version')],
          ['CPU', `${NodeResources.Cpu.CpuShares} MHz`],
          ['Memory', formatMiB(NodeResources.Memory.MemoryMB)],
          ['Disk', formatMiB(NodeResources.Disk.DiskMB)],
          ['Agent', node.Version],
          ['Allows', node.Consents.join(', ')],
        ]}
      />
      <details>
        <summary>All attributes</summary>
        <Facts facts={[['ID', node.ID], ...Object.entries(Attributes).sort()]} />
      </details>
    </Section>
  );
}

const driverColumns: readonly Column<[string, WireDriver]>[] = [
  { label: 'Driver', cell: ([name]) => <code>{name}</code> },
  {
    label: 'State',
    cell: ([, { Detected, Healthy }]) => {
      if (!Detected) return <Badge tone="idle">absent</Badge>;
      return Healthy ? <Badge tone="good">healthy</Badge> : <Badge tone="bad">unhealthy</Badge>;
    },
  },
  { label: 'Detail', cell: ([, { HealthDescription }]) => HealthDescription },
];
