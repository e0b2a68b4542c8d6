import type { WireAllocation, WireCheckStatus, WireTaskState } from '@roost/shared/wire/allocation';
import { counted, hostAndPort, shortId } from '@roost/shared/words';
import type { VNode } from 'preact';
import { useLive } from '../data/live.ts';
import { statusTones } from '../parts/allocation-badge.tsx';
import { Ago, Badge, Facts, paths, Section, Table } from '../parts/index.ts';
import { Usage } from './usage.tsx';

interface Props {
  readonly allocation: WireAllocation;
}

export function Summary({ allocation }: Props): VNode {
  const { NodeID, NodeName, ClientStatus, DeploymentStatus: health, AllocatedResources } = allocation;
  const { Reason, HealthReason, DesiredDescription } = allocation;
  const reasons = [...new Set([Reason, DesiredDescription, health?.Healthy === false && HealthReason])].filter(Boolean);
  const ports = AllocatedResources.Shared.Ports.map(({ Label, HostIP, Value, To }) => (
    <div key={Label}>
      {Label}: {hostAndPort(HostIP, Value)}
      {To > 0 && To !== Value && ` → ${To}`}
    </div>
  ));
  const linkTo = (id: string): VNode | false => id !== '' && <a href={paths.allocation(id)}>{shortId(id)}</a>;
  return (
    <>
      {reasons.length > 0 && (
        <div class={`notice ${ClientStatus === 'running' ? 'warn' : statusTones[ClientStatus]}`}>
          {reasons.map((reason) => (
            <p key={reason}>{reason}</p>
          ))}
        </div>
      )}
      <div class="card">
        <Facts
          facts={[
            ['ID', <code title={allocation.ID}>{shortId(allocation.ID)}</code>],
            ['Node', <a href={paths.node(NodeID)}>{NodeName}</a>],
            ['Version', `${allocation.JobVersion}${health?.Canary ? ', a canary' : ''}`],
            ['Health', health && <Health isHealthy={health.Healthy} />],
            ['Created', <Ago atMs={allocation.CreateTime / 1e6} />],
            ['Ports', ports.length > 0 && ports],
            ['Data', allocation.HasData && 'Kept on its node'],
            ['Replaces', linkTo(allocation.PreviousAllocation)],
            ['Replaced by', linkTo(allocation.NextAllocation)],
          ]}
        />
      </div>
      {ClientStatus === 'running' && <Usage allocation={allocation} />}
      <Checks id={allocation.ID} />
      {Object.entries(allocation.TaskStates).map(([name, state]) => (
        <Task key={name} id={allocation.ID} name={name} state={state} />
      ))}
    </>
  );
}

function Health({ isHealthy }: { readonly isHealthy: boolean | null }): VNode {
  if (isHealthy === null) return <Badge tone="idle">not judged yet</Badge>;
  return isHealthy ? <Badge tone="good">healthy</Badge> : <Badge tone="bad">unhealthy</Badge>;
}

const checkTones = { pending: 'busy', success: 'good', failure: 'bad' } as const;
const checkWords = { pending: 'pending', success: 'passing', failure: 'failing' } as const;

function Checks({ id }: { readonly id: string }): VNode | null {
  const live = useLive<Record<string, WireCheckStatus>>(`/allocation/${id}/checks`, ['Allocation'], {
    key: id,
    everyMs: 5000,
  });
  const checks = Object.values(live.value ?? {});
  if (checks.length === 0) return null;
  return (
    <Section title="Checks">
      <Table
        label="Checks"
        rows={checks}
        keyOf={({ ID }) => ID}
        columns={[
          { label: 'Check', cell: ({ Check }) => Check },
          { label: 'Service', cell: ({ Service }) => Service },
          { label: 'Status', cell: ({ Status }) => <Badge tone={checkTones[Status]}>{checkWords[Status]}</Badge> },
          { label: 'Output', cell: ({ Output }) => Output && <pre>{Output}</pre> },
        ]}
      />
    </Section>
  );
}

function Task(props: { readonly id: string; readonly name: string; readonly state: WireTaskState }): VNode {
  const { State, Failed, Restarts, Events } = props.state;
  const status = Failed ? 'failed' : State === 'dead' ? 'complete' : State;
  return (
    <Section title={`Task ${props.name}`}>
      <div class="row">
        <Badge tone={statusTones[status]}>{status}</Badge>
        <span>{counted(Restarts, 'restart')}</span>
        <a href={`${paths.allocation(props.id, 'logs')}?${new URLSearchParams({ task: props.name })}`}>Read its log</a>
      </div>
      <Table
        label={`Events of ${props.name}`}
        rows={Events.map((event, at) => ({ ...event, at })).reverse()}
        keyOf={({ at }) => at}
        empty={<p class="muted">Its agent has reported nothing yet.</p>}
        columns={[
          { label: 'Event', cell: ({ Type }) => Type },
          { label: 'When', cell: ({ Time }) => <Ago atMs={Time / 1e6} /> },
          { label: 'Details', cell: ({ DisplayMessage }) => DisplayMessage },
        ]}
      />
    </Section>
  );
}
