import { anchorOfClaim } from '@roost/shared/claim';
import type { Anchor, Group, RestartPolicy } from '@roost/shared/job';
import { nonEmpty, withoutUndefined } from '../optional.ts';
import { type Container, readTask, restartForEver } from './container.ts';
import type { Fields } from './fields.ts';
import { limits } from './limits.ts';
import { readUses, type Use, volumesInMemory } from './mounts.ts';
import {
  dnsLabel,
  type Labels,
  readAnnotations,
  readLabels,
  readName,
  readOptionalName,
  skipAnnotations,
} from './names.ts';
import { readPlacement } from './placement.ts';
import { readDns, readHostAliases } from './pod-network.ts';
import { groupPortsFor, readContainerPorts } from './ports.ts';
import { readResources } from './resources.ts';
import { rolloutKeyOf } from './rollout-key.ts';
import { readConfinement, readIdentity } from './security.ts';
import { containerRules, podRules, podSecurityRules, templateMetadataRules } from './unused-fields.ts';
import { readVolumes, type Volume } from './volumes.ts';

/** The part of a group that a pod template decides. */
export type PodGroup = Omit<Group, 'name' | 'count' | 'update'> & { readonly labels: Labels };

/** What a pod's workload decides about it. */
export interface PodOwner {
  readonly namespace: string;
  /** Where it is fixed. */
  readonly podName?: string;
  /** Besides those that the pod lists. */
  readonly volumes?: ReadonlyMap<string, Volume>;
  /** Each node has claims of its own. */
  readonly isOnEveryNode?: boolean;
  /** Absent for a pod that is always restarted. */
  readRestart?(podSpec: Fields): RestartPolicy;
}

/** Time for every node to stop sending to a pod, and for requests in flight to finish. */
const defaultShutdownDelayMs = 1000;

export function readPodTemplate(template: Fields, owner: PodOwner): PodGroup {
  const metadata = template.child('metadata', templateMetadataRules);
  const labels = readLabels(metadata, 'labels');
  const annotationFields = metadata.child('annotations');
  const annotations = readAnnotations(annotationFields);
  skipAnnotations(annotationFields, () => false);
  const group = readPod(template.requiredChild('spec', podRules), owner, labels, annotations);
  template.finish();
  return { ...group, rolloutKey: rolloutKeyOf(template.written()) };
}

function readPod(spec: Fields, owner: PodOwner, labels: Labels, annotations: Labels): PodGroup {
  const usesHostNetwork = spec.flag('hostNetwork') ?? false;
  const volumes = new Map([...readVolumes(spec, owner.namespace), ...(owner.volumes ?? [])]);
  const containers = readContainers(spec, usesHostNetwork, volumes);
  const uses = containers.flatMap((container) => container.uses);
  const security = spec.child('securityContext', podSecurityRules);
  const hostname = readOptionalName(spec, 'hostname', dnsLabel) ?? owner.podName;
  if (!owner.readRestart) spec.oneOf('restartPolicy', ['Always']);
  const pod = {
    name: owner.podName,
    labels,
    annotations,
    usesHostNetwork,
    hasServiceLinks: spec.flag('enableServiceLinks') ?? true,
    resourcesByContainer: new Map(containers.map(({ name, resources }) => [name, resources])),
    identity: readIdentity(security),
    confinement: readConfinement(security),
    volumesInMemory: volumesInMemory(uses),
    config: {
      networkMode: usesHostNetwork ? 'host' : undefined,
      pidMode: spec.flag('hostPID') ? 'host' : undefined,
      ipcMode: spec.flag('hostIPC') ? 'host' : undefined,
      runtime: readOptionalName(spec, 'runtimeClassName', dnsLabel),
      extraHosts: nonEmpty(readHostAliases(spec)),
    },
    restart: owner.readRestart?.(spec) ?? restartForEver,
    gracePeriodMs: 1000 * (spec.integer('terminationGracePeriodSeconds', 0) ?? 30),
  };
  const anchors = anchorsFor(uses);
  if (owner.isOnEveryNode && anchors.length > 0)
    spec.notice('volumes', 'has a claim, of which each node gets its own.');
  const tasks = containers.map((container) => readTask(container, pod));
  const hasOwnDelay = tasks.some((task) => task.shutdownDelayMs !== undefined);
  const declaredPorts = containers.flatMap(({ ports }) => ports);
  return {
    meta: {},
    labels,
    ...readPlacement(spec, labels),
    ...(!usesHostNetwork && { networkMode: 'bridge' }),
    ports: groupPortsFor(declaredPorts, usesHostNetwork),
    ...withoutUndefined({
      dns: readDns(spec, owner.namespace, usesHostNetwork),
      hostname: usesHostNetwork ? undefined : hostname,
      anchors: owner.isOnEveryNode ? undefined : nonEmpty(anchors),
    }),
    services: [],
    tasks,
    ...(!hasOwnDelay && { shutdownDelayMs: Math.min(defaultShutdownDelayMs, pod.gracePeriodMs) }),
  };
}

function readContainers(
  spec: Fields,
  usesHostNetwork: boolean,
  volumes: ReadonlyMap<string, Volume | undefined>,
): Container[] {
  const inits = spec.children('initContainers', containerRules, limits.containers);
  const mains = spec.children('containers', containerRules, limits.containers);
  if (mains.length === 0) spec.missing('containers');
  const names = new Set<string>();
  return [...inits, ...mains].map((fields, index) => {
    const name = readName(fields, 'name', dnsLabel);
    if (name && names.has(name)) fields.invalid('name', 'is also that of an earlier container.', 'Give each its own.');
    if (name === 'alloc') fields.invalid('name', 'cannot be "alloc", the folder that the containers of a pod share.');
    names.add(name);
    return {
      fields,
      name,
      initOrder: index < inits.length ? index : undefined,
      resources: readResources(fields),
      ports: readContainerPorts(fields, usesHostNetwork),
      uses: readUses(fields, volumes),
    };
  });
}

/** A claim is on one node, so all pods that mount it are too. */
function anchorsFor(uses: readonly Use[]): Anchor[] {
  const claims = new Map(uses.flatMap(({ volume }) => (volume.kind === 'claim' ? [[volume.claim, volume.mount]] : [])));
  return [...claims].map(([claim, { source }]) => ({ name: anchorOfClaim(claim), volumes: [source] }));
}
