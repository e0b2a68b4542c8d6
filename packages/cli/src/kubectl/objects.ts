import { binaryItemSuffix } from '@roost/shared/task-files';
import type { WireFrontend } from '@roost/shared/wire/frontend';
import type { WireNamespace } from '@roost/shared/wire/namespace';
import type { WireNodeStub } from '@roost/shared/wire/node';
import type { WirePod, WirePodContainer, WireRolloutStub, WireSource } from '@roost/shared/wire/rollout';
import type { WireVariable, WireVariableStub } from '@roost/shared/wire/variable';
import { formatTime } from '@roost/shared/words';
import type { Api } from '../client/api.ts';
import { jobRoute } from '../client/find.ts';

/** A job's manifest, which can be applied again. A job that has none gives its Nomad form as `spec`. */
export async function jobObject(api: Api, job: WireRolloutStub): Promise<object> {
  const name = { ID: job.Name, Namespace: job.Namespace };
  const { Source, Format } = await api.get<WireSource>(jobRoute(name, '/source'));
  const status = statusOf(job);
  if (Format !== 'kubernetes')
    return { kind: 'Job', metadata: metadataOf(job), spec: await api.get(jobRoute(name)), status };
  const { editManifest, manifestData } = await import('@roost/jobspec/edit/manifest');
  const revision = [['metadata', 'annotations', 'deployment.kubernetes.io/revision'], String(job.Revision)] as const;
  const source = { format: Format, text: Source, variableFlags: {}, variables: '' };
  return Object.assign({}, manifestData(editManifest(source, [revision])), { status });
}

function statusOf({ Kind, Desired, Current, Updated, Ready, Available }: WireRolloutStub): object {
  if (Kind !== 'DaemonSet') {
    return { replicas: Current, updatedReplicas: Updated, readyReplicas: Ready, availableReplicas: Available };
  }
  return {
    desiredNumberScheduled: Desired,
    currentNumberScheduled: Current,
    updatedNumberScheduled: Updated,
    numberReady: Ready,
    numberAvailable: Available,
  };
}

const phases: Readonly<Record<string, string>> = { Completed: 'Succeeded', Error: 'Failed', Unknown: 'Unknown' };

export function podObject(pod: WirePod): object {
  const main = pod.Containers.filter(({ IsHook }) => !IsHook);
  const named = ({ Name, Image }: WirePodContainer): object => ({ name: Name, image: Image });
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...metadataOf(pod), uid: pod.AllocID, labels: pod.Labels },
    spec: { nodeName: pod.NodeName, containers: main.map(named) },
    status: {
      phase: phases[pod.Status] ?? (main.some(({ State }) => State === 'running') ? 'Running' : 'Pending'),
      hostIP: pod.NodeAddress,
      containerStatuses: main.map((each) => ({ ...named(each), ready: each.IsReady, restartCount: each.Restarts })),
    },
  };
}

export function serviceTypeOf({ Type }: WireFrontend): string {
  return Type === 'Headless' ? 'ClusterIP' : Type;
}

export function serviceObject(frontend: WireFrontend): object {
  const ports = frontend.Ports.map(({ Name, Protocol, Port, Target, NodePort }) => ({
    name: Name || undefined,
    protocol: Protocol.toUpperCase(),
    port: Port,
    targetPort: Target,
    nodePort: NodePort,
  }));
  const { Type, ExternalName, Address, Selector } = frontend;
  const own = { clusterIP: Type === 'Headless' ? 'None' : Address, selector: Selector, ports };
  const spec = { type: serviceTypeOf(frontend), ...(ExternalName ? { externalName: ExternalName } : own) };
  return { apiVersion: 'v1', kind: 'Service', metadata: metadataOf(frontend), spec };
}

export async function variableObject(api: Api, kind: 'ConfigMap' | 'Secret', stub: WireVariableStub): Promise<object> {
  const path = `/var/${stub.Path.split('/').map(encodeURIComponent).join('/')}`;
  const { Items } = await api.get<WireVariable>({ path, query: { namespace: stub.Namespace } });
  const encode = (value: string): string => (kind === 'Secret' ? Buffer.from(value).toString('base64') : value);
  const data: [string, string][] = [];
  const binaries = kind === 'Secret' ? data : [];
  for (const [key, value] of Object.entries(Items)) {
    if (key.endsWith(binaryItemSuffix)) binaries.push([key.slice(0, -binaryItemSuffix.length), value]);
    else data.push([key, encode(value)]);
  }
  const binaryData = binaries === data || binaries.length === 0 ? undefined : Object.fromEntries(binaries);
  const metadata = metadataOf({ ...stub, Name: stub.Path.slice(stub.Path.indexOf('/') + 1) });
  return { apiVersion: 'v1', kind, metadata, data: Object.fromEntries(data), binaryData };
}

export function namespaceObject({ Name }: WireNamespace): object {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name: Name }, status: { phase: 'Active' } };
}

export function nodeObject(node: WireNodeStub): object {
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name: node.Name, uid: node.ID, labels: node.Labels },
    spec: { unschedulable: node.SchedulingEligibility !== 'eligible' },
    status: {
      addresses: [{ type: 'InternalIP', address: node.Address }],
      conditions: [{ type: 'Ready', status: node.Status === 'ready' ? 'True' : 'False' }],
    },
  };
}

function metadataOf({ Name, Namespace, CreateTime }: Pick<WirePod, 'Name' | 'Namespace' | 'CreateTime'>): object {
  return { name: Name, namespace: Namespace, creationTimestamp: formatTime(CreateTime / 1e6) };
}
