import { variablePathOf } from '@roost/jobspec/bundle';
import type { WireFrontend } from '@roost/shared/wire/frontend';
import type { WireNamespace } from '@roost/shared/wire/namespace';
import type { WireNodeStub } from '@roost/shared/wire/node';
import type { WireContainer, WirePod, WireRolloutStub } from '@roost/shared/wire/rollout';
import type { WireVariableStub } from '@roost/shared/wire/variable';
import { someOf } from '@roost/shared/words';
import type { Api, Route } from '../client/api.ts';
import type { Kind } from '../resource-name.ts';
import type { Cell } from '../terminal/layout.ts';
import type { Line } from '../terminal/output.ts';
import { claimListing, ingressListing } from './declared-listings.ts';
import { describeJob, describePod, describeService } from './descriptions.ts';
import {
  jobObject,
  namespaceObject,
  nodeObject,
  podObject,
  serviceObject,
  serviceTypeOf,
  variableObject,
} from './objects.ts';
import { hostConfigListing, poolListing } from './pool-listings.ts';
import { formatLabels, type Labels } from './selector.ts';

/** How to list one kind of resource. */
export interface Listing {
  readonly route: Route;
  /** The route's answer, whose shape only the listing knows. */
  itemsOf(answer: never): Item[];
}

/** One resource, in each of the forms in which it is shown. */
export interface Item {
  readonly kind: Kind;
  /** Absent for what is in no namespace. */
  readonly namespace?: string;
  readonly name: string;
  readonly labels: Labels;
  /** In nanoseconds. Absent where the server keeps none. */
  readonly createTime?: number;
  /** By their headings. AGE comes between these and the wide ones. */
  readonly columns: Readonly<Record<string, Cell>>;
  readonly wideColumns?: Readonly<Record<string, Cell>>;
  readonly wire: unknown;
  /** As Kubernetes would have it. */
  toObject(api: Api): Promise<object> | object;
  describe?(api: Api): Promise<Line[]> | Line[];
}

export const listings: Readonly<Record<Kind, Listing>> = {
  Deployment: jobListing('Deployment', ({ Ready, Desired, Updated, Available }) => ({
    READY: `${Ready}/${Desired}`,
    'UP-TO-DATE': Updated,
    AVAILABLE: Available,
  })),
  DaemonSet: jobListing('DaemonSet', ({ Desired, Current, Ready, Updated, Available }) => ({
    DESIRED: Desired,
    CURRENT: Current,
    READY: Ready,
    'UP-TO-DATE': Updated,
    AVAILABLE: Available,
  })),
  StatefulSet: jobListing('StatefulSet', ({ Ready, Desired }) => ({ READY: `${Ready}/${Desired}` })),
  CronJob: jobListing('CronJob', ({ Schedule }) => ({
    SCHEDULE: Schedule?.Crons.join('; ') ?? '',
    TIMEZONE: Schedule?.TimeZone ?? '',
    SUSPEND: Schedule?.IsEnabled ? 'False' : 'True',
  })),
  Ingress: ingressListing,
  PersistentVolumeClaim: claimListing,
  Job: jobListing('Job', ({ Type, Ready, Desired, Current, IsStopped, IsPaused }) => ({
    TYPE: Type,
    STATUS: IsStopped ? 'Stopped' : IsPaused ? 'Paused' : Current > 0 ? 'Running' : 'Idle',
    READY: `${Ready}/${Desired}`,
  })),
  Pod: { route: '/pods', itemsOf: (pods: WirePod[]) => pods.map(podItem) },
  Service: { route: '/frontends', itemsOf: (frontends: WireFrontend[]) => frontends.map(serviceItem) },
  ConfigMap: variableListing('ConfigMap'),
  Secret: variableListing('Secret'),
  Namespace: { route: '/namespaces', itemsOf: (namespaces: WireNamespace[]) => namespaces.map(namespaceItem) },
  Node: { route: '/nodes', itemsOf: (nodes: WireNodeStub[]) => nodes.map(nodeItem) },
  MachineConfigPool: poolListing,
  MachineConfig: hostConfigListing,
};

/** "jobs" are all of them. A job that is stopped is no longer a Deployment or a DaemonSet. */
function jobListing(kind: Kind, columnsOf: (job: WireRolloutStub) => Item['columns']): Listing {
  const itemOf = (job: WireRolloutStub): Item => {
    const containers = job.Groups.flatMap(({ Containers }) => mainContainers(Containers));
    return {
      kind,
      namespace: job.Namespace,
      name: job.Name,
      labels: job.Labels,
      createTime: job.CreateTime,
      columns: columnsOf(job),
      wideColumns: {
        CONTAINERS: containers.map(({ Name }) => Name).join(','),
        IMAGES: containers.map(({ Image }) => Image || '<none>').join(','),
        SELECTOR: formatLabels(job.Groups[0]?.Labels ?? {}),
      },
      wire: job,
      toObject: (api) => jobObject(api, job),
      describe: (api) => describeJob(api, job),
    };
  };
  const isListed = (job: WireRolloutStub): boolean => kind === 'Job' || (job.Kind === kind && !job.IsStopped);
  return { route: '/rollouts', itemsOf: (jobs: WireRolloutStub[]) => jobs.filter(isListed).map(itemOf) };
}

function mainContainers<Container extends WireContainer>(containers: readonly Container[]): Container[] {
  return containers.filter(({ IsHook }) => !IsHook);
}

function podItem(pod: WirePod): Item {
  const containers = mainContainers(pod.Containers);
  return {
    kind: 'Pod',
    namespace: pod.Namespace,
    name: pod.Name,
    labels: pod.Labels,
    createTime: pod.CreateTime,
    columns: {
      READY: `${containers.filter(({ IsReady }) => IsReady).length}/${containers.length}`,
      STATUS: pod.Status,
      RESTARTS: pod.Containers.reduce((sum, { Restarts }) => sum + Restarts, 0),
    },
    wideColumns: { IP: pod.NodeAddress, NODE: pod.NodeName },
    wire: pod,
    toObject: () => podObject(pod),
    describe: (api) => describePod(api, pod),
  };
}

function serviceItem(frontend: WireFrontend): Item {
  const { Type, Ports, Address, ExternalName, NodeAddresses } = frontend;
  const ports = Ports.map(
    ({ Port, NodePort, Protocol }) => `${Port}${NodePort ? `:${NodePort}` : ''}/${Protocol.toUpperCase()}`,
  );
  return {
    kind: 'Service',
    namespace: frontend.Namespace,
    name: frontend.Name,
    labels: {},
    createTime: frontend.CreateTime,
    columns: {
      TYPE: serviceTypeOf(frontend),
      'CLUSTER-IP': ExternalName ? '' : Address,
      'EXTERNAL-IP': ExternalName ?? (Type === 'LoadBalancer' ? someOf(NodeAddresses, 3) : ''),
      'PORT(S)': ports.join(','),
    },
    wideColumns: { SELECTOR: formatLabels(frontend.Selector) },
    wire: frontend,
    toObject: () => serviceObject(frontend),
    describe: () => describeService(frontend),
  };
}

function variableListing(kind: 'ConfigMap' | 'Secret'): Listing {
  const prefix = variablePathOf(kind, '');
  const itemOf = (variable: WireVariableStub): Item => ({
    kind,
    namespace: variable.Namespace,
    name: variable.Path.slice(prefix.length),
    labels: {},
    createTime: variable.CreateTime,
    columns: { ...(kind === 'Secret' && { TYPE: 'Opaque' }), DATA: variable.ItemCount },
    wire: variable,
    toObject: (api) => variableObject(api, kind, variable),
  });
  return { route: { path: '/vars', query: { prefix } }, itemsOf: (all: WireVariableStub[]) => all.map(itemOf) };
}

function namespaceItem(namespace: WireNamespace): Item {
  return {
    kind: 'Namespace',
    name: namespace.Name,
    labels: namespace.Meta,
    columns: { STATUS: 'Active' },
    wire: namespace,
    toObject: () => namespaceObject(namespace),
  };
}

const rolePrefix = 'node-role.kubernetes.io/';

function nodeItem(node: WireNodeStub): Item {
  const status = node.Status === 'ready' ? 'Ready' : 'NotReady';
  // Every node runs work, so each is a worker, as in OpenShift also when it is in a custom pool.
  const labels = { [`${rolePrefix}worker`]: '', ...node.Labels };
  const roles = Object.keys(labels).flatMap((key) =>
    key.startsWith(rolePrefix) ? [key.slice(rolePrefix.length)] : [],
  );
  return {
    kind: 'Node',
    name: node.Name,
    labels,
    columns: {
      STATUS: node.SchedulingEligibility === 'eligible' ? status : `${status},SchedulingDisabled`,
      ROLES: roles.sort().join(','),
      DATACENTER: node.Datacenter,
      VERSION: node.Version,
    },
    wideColumns: { 'INTERNAL-IP': node.Address, POOL: node.NodePool },
    wire: node,
    toObject: () => nodeObject(node),
  };
}
