import type { Group } from '@roost/shared/job';
import { type Container, readTask } from './container.ts';
import type { Fields } from './fields.ts';
import { limits } from './limits.ts';
import { dnsLabel, type Labels, readAnnotations, readLabels, readName } from './names.ts';
import { readPlacement } from './placement.ts';
import { groupPortsFor, readContainerPorts } from './ports.ts';
import { readResources } from './resources.ts';
import { rolloutKeyOf } from './rollout-key.ts';
import { readIdentity } from './security.ts';
import { containerRules, podRules, podSecurityRules, templateMetadataRules } from './unused-fields.ts';

/** The part of a group that a pod template decides. */
export type PodGroup = Omit<Group, 'name' | 'count' | 'update'> & { readonly labels: Labels };

/** Time for every node to stop sending to a pod, and for requests in flight to finish. */
const defaultShutdownDelayMs = 1000;

export function readPodTemplate(template: Fields): PodGroup {
  const metadata = template.child('metadata', templateMetadataRules);
  const labels = readLabels(metadata, 'labels');
  const annotations = readAnnotations(metadata.child('annotations'));
  if (!template.has('spec')) template.missing('spec');
  const group = readPod(template.child('spec', podRules), labels, annotations);
  template.finish();
  return { ...group, rolloutKey: rolloutKeyOf(template.written()) };
}

function readPod(spec: Fields, labels: Labels, annotations: Labels): PodGroup {
  const usesHostNetwork = spec.flag('hostNetwork') ?? false;
  const containers = readContainers(spec, usesHostNetwork);
  const pod = {
    labels,
    annotations,
    usesHostNetwork,
    hasServiceLinks: spec.flag('enableServiceLinks') ?? true,
    resourcesByContainer: new Map(containers.map(({ name, resources }) => [name, resources])),
    identity: readIdentity(spec.child('securityContext', podSecurityRules)),
    gracePeriodMs: 1000 * (spec.integer('terminationGracePeriodSeconds', 0) ?? 30),
  };
  spec.oneOf('restartPolicy', ['Always']);
  readDnsPolicy(spec);
  const tasks = containers.map((container) => readTask(container, pod));
  const hasOwnDelay = tasks.some((task) => task.shutdownDelayMs !== undefined);
  const declaredPorts = containers.flatMap(({ ports }) => ports);
  return {
    meta: {},
    labels,
    ...readPlacement(spec, labels),
    ...(!usesHostNetwork && { networkMode: 'bridge' }),
    ports: groupPortsFor(declaredPorts, usesHostNetwork),
    services: [],
    tasks,
    ...(!hasOwnDelay && { shutdownDelayMs: Math.min(defaultShutdownDelayMs, pod.gracePeriodMs) }),
  };
}

function readContainers(spec: Fields, usesHostNetwork: boolean): Container[] {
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
    };
  });
}

/** Every policy but None ends at the node's own resolver, which is what a pod gets. */
function readDnsPolicy(spec: Fields): void {
  const policy = spec.oneOf('dnsPolicy', ['ClusterFirst', 'ClusterFirstWithHostNet', 'Default', 'None']);
  if (policy === 'None')
    spec.unsupported('dnsPolicy', 'DNS settings for a pod', "Remove it to use the node's resolver.");
}
