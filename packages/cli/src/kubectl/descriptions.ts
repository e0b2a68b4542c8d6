import type { WireDeployment } from '@roost/shared/wire/deployment';
import type { WireFrontend } from '@roost/shared/wire/frontend';
import type { WireContainer, WirePod, WireRollout, WireRolloutStub, WireTemplate } from '@roost/shared/wire/rollout';
import { formatTime, shellWord } from '@roost/shared/words';
import type { Api } from '../client/api.ts';
import { jobRoute } from '../client/find.ts';
import { table } from '../terminal/layout.ts';
import type { Line } from '../terminal/output.ts';
import { describeDiagnosis } from '../views/diagnosis.ts';
import { formatAge } from './age.ts';
import { block, entries, type Facts, rowsOf } from './description-layout.ts';
import { formatLabels } from './selector.ts';

const mostRows = 10;

export async function describeJob(api: Api, { Name, Namespace }: WireRolloutStub): Promise<Line[]> {
  const name = { ID: Name, Namespace };
  const [job, deployments, pods] = await Promise.all([
    api.get<WireRollout>(jobRoute(name, '/rollout')),
    api.get<WireDeployment[]>(jobRoute(name, '/deployments')),
    podsOfJob(api, Namespace, Name),
  ]);
  const { Desired, Updated, Current, Available } = job;
  const troubles = pods.filter(({ Trouble }) => Trouble).map((pod) => `${pod.Name} on ${pod.NodeName} ${pod.Trouble}`);
  const events = deployments.slice(0, mostRows).map(({ ModifyTime, Status, JobVersion, StatusDescription }) => ({
    Time: ModifyTime,
    Type: Status,
    Message: `Version ${JobVersion}: ${StatusDescription}`,
  }));
  return [
    ...entries({
      ...identityOf(job),
      Labels: formatLabels(job.Labels),
      Type: job.Type,
      Revision: job.Revision,
      Replicas: `${Desired} desired | ${Updated} updated | ${Current} total | ${Available} available | ${Math.max(0, Desired - Available)} unavailable`,
      Rollout: job.IsStopped ? 'stopped' : job.Kind.endsWith('Job') ? undefined : job.Status,
      Schedule: job.Schedule && `${job.Schedule.Crons.join('; ')} (${job.Schedule.TimeZone})`,
      Paused: job.IsPaused
        ? `yes${job.HasHeldChanges ? ', with changes that wait for "roost rollout resume"' : ''}`
        : undefined,
      ...(job.Groups.length === 1 && job.Groups[0] && strategyOf(job.Groups[0])),
    }),
    ...describeTemplates(job.Groups),
    ...block('Waiting For', [...describeDiagnosis(job.Diagnosis), ...troubles.slice(0, mostRows)]),
    ...describeEvents(events),
  ];
}

export function describeTemplates(groups: readonly WireTemplate[]): Line[] {
  return groups.flatMap((group) =>
    block(groups.length > 1 ? `Pod Template (${group.Name})` : 'Pod Template', [
      ...entries({
        Labels: formatLabels(group.Labels),
        Ports: group.Ports.join(', '),
        ...(groups.length > 1 && { Replicas: group.Count, ...strategyOf(group) }),
      }),
      ...describeContainers(group.Containers, () => ({})),
    ]),
  );
}

export async function describePod(api: Api, listed: WirePod): Promise<Line[]> {
  const pod =
    (await podsOfJob(api, listed.Namespace, listed.JobID)).find(({ AllocID }) => AllocID === listed.AllocID) ?? listed;
  const events = pod.Containers.flatMap(({ Name, Events = [] }) =>
    Events.map((event) => ({ ...event, Message: `${Name}: ${event.Message}` })),
  );
  return [
    ...entries({
      ...identityOf(pod),
      Labels: formatLabels(pod.Labels),
      Node: `${pod.NodeName}/${pod.NodeAddress}`,
      Status: pod.Status,
      Reason: pod.Trouble ? `It ${pod.Trouble}` : undefined,
      'Controlled By': `job/${pod.JobID}`,
      Allocation: pod.AllocID,
      Ports: pod.Ports.join(', '),
    }),
    ...describeContainers(pod.Containers, ({ State, IsReady, Restarts }) => ({
      State: { pending: 'Waiting', running: 'Running', dead: 'Terminated' }[State],
      Ready: IsReady ? 'True' : 'False',
      'Restart Count': Restarts,
    })),
    ...describeEvents(events),
  ];
}

export function describeService(frontend: WireFrontend): Line[] {
  const ports = frontend.Ports.flatMap(({ Name, Port, Protocol, Target, NodePort, Endpoints }) => [
    ['Port:', `${Name || '<unset>'}  ${Port}/${Protocol.toUpperCase()}`],
    ['TargetPort:', `${Target}/${Protocol.toUpperCase()}`],
    ...(NodePort ? [['NodePort:', `${NodePort}/${Protocol.toUpperCase()}`]] : []),
    ['Endpoints:', Endpoints.map((each) => `${each.Address}:${each.Port}`).join(',') || '<none>'],
  ]);
  const selector = formatLabels(frontend.Selector);
  const facts = rowsOf({
    ...identityOf(frontend),
    Selector: selector,
    Type: frontend.Type,
    IP: frontend.ExternalName ? undefined : frontend.Address,
    'External Name': frontend.ExternalName,
    Nodes: frontend.NodeAddresses.join(',') || undefined,
  });
  const isRefusing = frontend.Ports.some(({ Endpoints }) => Endpoints.length === 0);
  const look = `roost get pods -n ${shellWord(frontend.Namespace)} -l ${shellWord(selector)}`;
  return [
    ...table([], [...facts, ...ports]),
    ...block('Waiting For', isRefusing ? [`A ready pod that has these labels and the target port. See: ${look}`] : []),
  ];
}

function identityOf({ Name, Namespace, CreateTime }: Pick<WirePod, 'Name' | 'Namespace' | 'CreateTime'>): Facts {
  return { Name, Namespace, CreationTimestamp: formatTime(CreateTime / 1e6) };
}

function strategyOf(group: WireTemplate): Facts {
  const { Strategy, MaxUnavailable, MaxSurge, Canary, MinReadySeconds, ProgressDeadlineSeconds } = group;
  const rolls = Strategy === 'RollingUpdate' || Strategy === 'Canary';
  return {
    StrategyType: Strategy,
    MinReadySeconds,
    ProgressDeadlineSeconds,
    RollingUpdateStrategy: rolls ? `${MaxUnavailable} max unavailable, ${MaxSurge} max surge` : undefined,
    Canary: Canary || undefined,
  };
}

function describeContainers<Container extends WireContainer>(
  containers: readonly Container[],
  stateOf: (container: Container) => Facts,
): Line[] {
  const describe = (container: Container): Line[] =>
    block(container.Name, [
      ...entries({
        Image: container.Image || undefined,
        Command: container.Command.map(shellWord).join(' ') || undefined,
        ...stateOf(container),
        Requests: `cpu ${container.CPU} MHz, memory ${container.MemoryMB} MiB`,
        ...Object.fromEntries(container.Probes.map(({ Name, Description }) => [capitalized(Name), Description])),
      }),
      ...block(
        'Environment',
        table(
          [],
          container.Env.map(({ Name, Value }) => [`${Name}:`, Value]),
        ),
      ),
    ]);
  return [
    ...block('Init Containers', containers.filter(({ IsHook }) => IsHook).flatMap(describe)),
    ...block('Containers', containers.filter(({ IsHook }) => !IsHook).flatMap(describe)),
  ];
}

function describeEvents(events: readonly { Time: number; Type: string; Message: string }[]): Line[] {
  if (events.length === 0) return entries({ Events: '' });
  const rows = events
    .toSorted((a, b) => a.Time - b.Time)
    .map(({ Time, Type, Message }) => [Type, formatAge(Time, Date.now()), Message]);
  return block('Events', table(['Reason', 'Age', 'Message'], rows));
}

function capitalized(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

async function podsOfJob(api: Api, namespace: string, jobId: string): Promise<WirePod[]> {
  const pods = await api.get<WirePod[]>({ path: '/pods', query: { namespace, prefix: jobId, events: true } });
  return pods.filter(({ JobID }) => JobID === jobId);
}
