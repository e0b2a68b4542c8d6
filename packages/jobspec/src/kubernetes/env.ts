import { ownValue } from '@roost/shared/data';
import type { EnvSource } from '@roost/shared/job';
import { didYouMean } from '@roost/shared/suggest';
import { variablePathOf } from '../bundle.ts';
import type { Fields } from './fields.ts';
import { dataKey, dnsName, envName, type Labels, readName, readOptionalName } from './names.ts';
import { type Resources, readQuantity, unitsIn } from './resources.ts';
import { envSourceRules } from './unused-fields.ts';

/** What a variable can ask about its pod. */
export interface PodFacts {
  /** Where it is the same for every pod. */
  readonly name: string | undefined;
  readonly labels: Labels;
  readonly annotations: Labels;
  readonly usesHostNetwork: boolean;
  readonly hasServiceLinks: boolean;
  readonly resourcesByContainer: ReadonlyMap<string, Resources>;
}

/** Later sources win, and can refer to earlier ones: Services, then envFrom, then env. */
export function readEnv(container: Fields, containerName: string, pod: PodFacts): EnvSource[] {
  return [
    ...(pod.hasServiceLinks ? [{ kind: 'frontends' } as const] : []),
    ...container.children('envFrom').flatMap((each) => readEnvFrom(each) ?? []),
    ...container.children('env').flatMap((each) => readVariable(each, containerName, pod) ?? []),
  ];
}

function readEnvFrom(fields: Fields): EnvSource | undefined {
  const prefix = readOptionalName(fields, 'prefix', envName) ?? '';
  const key = onlyOneOf(fields, ['configMapRef', 'secretRef']);
  return key ? { kind: 'items', prefix, ...readReference(fields.child(key), key) } : undefined;
}

function readVariable(fields: Fields, containerName: string, pod: PodFacts): EnvSource | undefined {
  const name = readName(fields, 'name', envName);
  const value = fields.text('value');
  if (!fields.has('valueFrom')) return { kind: 'value', name, value: value ?? '' };
  if (value !== undefined) fields.invalid('valueFrom', 'cannot stand beside a value.', 'Remove one of the two.');
  const from = fields.child('valueFrom', envSourceRules);
  const key = onlyOneOf(from, ['configMapKeyRef', 'secretKeyRef', 'fieldRef', 'resourceFieldRef']);
  if (!key) return undefined;
  const source = from.child(key);
  if (key === 'fieldRef') return readFieldRef(source, name, pod);
  if (key === 'resourceFieldRef') return readResourceRef(source, name, containerName, pod);
  return { kind: 'item', name, key: readName(source, 'key', dataKey), ...readReference(source, key) };
}

function onlyOneOf(fields: Fields, keys: readonly string[]): string | undefined {
  const [key, another] = keys.filter((each) => fields.has(each));
  return key && !another ? key : fields.invalid('', `needs exactly one of ${keys.join(', ')}.`);
}

function readReference(fields: Fields, key: string): { path: string; isOptional: boolean } {
  const kind = key.startsWith('secret') ? 'Secret' : 'ConfigMap';
  return {
    path: variablePathOf(kind, readName(fields, 'name', dnsName)),
    isOptional: fields.flag('optional') ?? false,
  };
}

function runtime(name: string): string {
  return `\${${name}}`;
}

const nodeAddress = runtime('attr.unique.network.ip-address');
const runtimeFields: Labels = {
  'metadata.name': `${runtime('NOMAD_JOB_ID')}-${runtime('NOMAD_SHORT_ALLOC_ID')}`,
  'metadata.namespace': runtime('NOMAD_NAMESPACE'),
  'metadata.uid': runtime('NOMAD_ALLOC_ID'),
  'spec.nodeName': runtime('node.unique.name'),
  'spec.serviceAccountName': 'default',
  'status.hostIP': nodeAddress,
  'status.hostIPs': nodeAddress,
  'status.podIP': nodeAddress,
  'status.podIPs': nodeAddress,
};

function readFieldRef(fields: Fields, name: string, pod: PodFacts): EnvSource | undefined {
  fields.oneOf('apiVersion', ['v1']);
  const path = fields.requiredText('fieldPath');
  const [, map, key] = /^metadata\.(labels|annotations)\['(.+)'\]$/.exec(path) ?? [];
  if (key !== undefined) {
    const text = ownValue(map === 'labels' ? pod.labels : pod.annotations, key) ?? '';
    // "$$" stands for "$", which keeps a $(NAME) in an annotation as it is.
    return { kind: 'value', name, value: text.split('$').join('$$') };
  }
  if (path.startsWith('status.podIP') && !pod.usesHostNetwork) {
    fields.notice('fieldPath', "gives the node's address, since a pod has none that others reach. Listen on 0.0.0.0.");
  }
  const value = (path === 'metadata.name' ? pod.name : undefined) ?? ownValue(runtimeFields, path);
  if (value !== undefined) return { kind: 'runtime', name, value };
  const paths = Object.keys(runtimeFields);
  const hint = didYouMean(path, paths) ?? `Use metadata.labels['KEY'] or one of ${paths.join(', ')}.`;
  return fields.invalid('fieldPath', 'is not a field that a variable can hold.', hint);
}

function readResourceRef(fields: Fields, name: string, ownContainer: string, pod: PodFacts): EnvSource | undefined {
  const resources = pod.resourcesByContainer.get(fields.text('containerName') ?? ownContainer);
  // A Kubernetes server writes 0 for a divisor that was left out.
  const divisor = readQuantity(fields, 'divisor') || 1;
  const resource = fields.oneOf('resource', ['limits.cpu', 'limits.memory', 'requests.cpu', 'requests.memory']);
  if (!resource) return fields.missing('resource');
  if (!resources) return fields.invalid('containerName', 'names no container of this pod.');
  const isLimit = resource.startsWith('limits');
  const isCpu = resource.endsWith('cpu');
  const amount = resources[isLimit ? 'limits' : 'requests'][isCpu ? 'cpu' : 'memory'];
  if (amount || !isLimit) return { kind: 'value', name, value: String(unitsIn(amount, divisor)) };
  // With no limit, the answer is all that the node has.
  const whole = runtime(isCpu ? 'attr.cpu.numcores' : 'attr.memory.totalbytes');
  if (divisor === 1) return { kind: 'runtime', name, value: whole };
  return fields.unsupported('divisor', 'dividing a limit that is not set', `Set resources.${resource}.`);
}
