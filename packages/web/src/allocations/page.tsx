import type { WireAllocation } from '@roost/shared/wire/allocation';
import type { VNode } from 'preact';
import { put } from '../data/api.ts';
import { useLive } from '../data/live.ts';
import { may } from '../data/session.ts';
import { AllocationBadge, hasEnded } from '../parts/allocation-badge.tsx';
import { Action, Empty, Loaded, Page, paths, Tabs } from '../parts/index.ts';
import { Logs } from './logs.tsx';
import { Summary } from './summary.tsx';
import { TerminalView } from './terminal.tsx';
import './allocations.css';

export default function AllocationPage({ id, tab = '' }: { readonly id: string; readonly tab?: string }): VNode {
  const live = useLive<WireAllocation>(`/allocation/${encodeURIComponent(id)}`, ['Allocation'], {
    key: id,
    everyMs: 5000,
  });
  const { value } = live;
  const job = value && { label: value.JobID, href: paths.job(value.Namespace, value.JobID) };
  const tabs = [
    { label: 'Summary', href: paths.allocation(id) },
    { label: 'Logs', href: paths.allocation(id, 'logs') },
    ...(may('exec', value?.Namespace) ? [{ label: 'Terminal', href: paths.allocation(id, 'terminal') }] : []),
  ];
  return (
    <Page
      title={value?.Name ?? 'Allocation'}
      crumbs={[{ label: 'Jobs', href: paths.jobs() }, ...(job ? [job] : [])]}
      status={value && <AllocationBadge status={value.ClientStatus} />}
      actions={value && <Actions allocation={value} />}
    >
      <Loaded live={live}>
        {(allocation) => (
          <>
            <Tabs tabs={tabs} />
            <View allocation={allocation} tab={tab} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function View({ allocation, tab }: { readonly allocation: WireAllocation; readonly tab: string }): VNode {
  if (tab === '') return <Summary allocation={allocation} />;
  if (tab === 'logs') return <Logs allocation={allocation} />;
  if (tab !== 'terminal') return <Empty>An allocation has no such view. Choose one above.</Empty>;
  if (may('exec', allocation.Namespace)) return <TerminalView allocation={allocation} />;
  return <Empty>Your token may not run commands in tasks. That takes an admin token.</Empty>;
}

function Actions({ allocation }: { readonly allocation: WireAllocation }): VNode | null {
  const { ID, Name, NodeName, Namespace, DesiredStatus, ClientStatus } = allocation;
  if (DesiredStatus !== 'run' || hasEnded(allocation)) return null;
  return (
    <>
      {ClientStatus === 'running' && (
        <Action
          label="Restart"
          level="write"
          namespace={Namespace}
          confirm={`Restart the running tasks of ${Name}? They stay on ${NodeName}.`}
          run={() => put(`/client/allocation/${ID}/restart`, {})}
        />
      )}
      <Action
        label="Stop"
        tone="danger"
        level="write"
        namespace={Namespace}
        confirm={`Stop ${Name} on ${NodeName}? A new allocation takes its place.`}
        run={() => put(`/allocation/${ID}/stop`, {})}
      />
    </>
  );
}
