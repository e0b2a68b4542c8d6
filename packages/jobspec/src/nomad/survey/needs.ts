import { consentsNeededBy } from '@roost/shared/consent';
import type { Constraint, Group, Job, Task } from '@roost/shared/job';
import { inspectTemplate, type TemplateUses } from '@roost/shared/template/inspect';
import { TemplateError } from '@roost/shared/template/template-error';

/** In the order of the report. */
export const needKinds = [
  'namespace',
  'datacenter',
  'pool',
  'host-volume',
  'host-network',
  'docker-network',
  'node-meta',
  'node-attribute',
  'consent',
  'variable',
  'grant',
  'key',
  'service',
  'hcl-variable',
] as const;

/** Something that a job counts on and does not bring along. */
export interface Need {
  readonly kind: (typeof needKinds)[number];
  readonly name: string;
}

export function needsOf(job: Job): Need[] {
  const tasks = job.groups.flatMap((group) => group.tasks);
  const constraints = [job, ...job.groups, ...tasks].flatMap((part) => part.constraints);
  return [
    ...named('namespace', job.namespace === 'default' ? [] : [job.namespace]),
    ...named('datacenter', job.datacenters.includes('*') ? [] : [job.datacenters.toSorted().join(' or ')]),
    ...named('pool', ['default', 'all'].includes(job.nodePool) ? [] : [job.nodePool]),
    ...constraints.flatMap(needsOfConstraint),
    ...job.groups.flatMap((group) => needsOfGroup(job, group)),
  ];
}

export function servicesOf(job: Job): string[] {
  const owners = job.groups.flatMap((group) => [group, ...group.tasks]);
  return owners.flatMap(({ services }) => services.map(({ name }) => name));
}

function needsOfConstraint({ attribute, operator, value }: Constraint): Need[] {
  const isMetByAbsence = ['!=', 'not', 'is_not_set', 'distinct_hosts'].includes(operator);
  if (isMetByAbsence || (attribute === '${attr.kernel.name}' && value === 'linux')) return [];
  const name = `${attribute.replace(/^\$\{(.*)\}$/, '$1')} ${operator} ${value}`.trim();
  return name.startsWith('meta.') ? named('node-meta', [name.slice('meta.'.length)]) : named('node-attribute', [name]);
}

function needsOfGroup(job: Job, group: Group): Need[] {
  const volumes = (group.volumes ?? []).map(({ source, isPerAllocation }) =>
    isPerAllocation ? `${source}[0] to [${Math.max(0, group.count - 1)}]` : source,
  );
  const networks = group.ports.flatMap(({ hostNetwork }) => hostNetwork ?? []);
  return [
    ...named('host-volume', volumes),
    ...named('host-network', networks),
    ...group.tasks.flatMap((task) => needsOfTask(job, group, task)),
  ];
}

function needsOfTask(job: Job, group: Group, task: Task): Need[] {
  const { config } = task;
  const network = (config.driver === 'docker' && config.networkMode) || 'default';
  const uses = usesOf(task);
  const ownPaths = ['nomad/jobs', job.id, group.name, task.name].map((_, at, all) => all.slice(0, at + 1).join('/'));
  const variables = uses.flatMap((each) => each.variables);
  const services = uses.flatMap((each) => each.services);
  const isOwn = (path: string): boolean => ownPaths.includes(path) || path.startsWith('kv/');
  const nameOf = (path: string, namespace: string): string => (namespace === 'default' ? path : `${path}@${namespace}`);
  return [
    ...named('docker-network', /^(default|bridge|host|none|container:.*)$/.test(network) ? [] : [network]),
    ...named('consent', consentsNeededBy(config)),
    ...variables.flatMap(({ path, namespace = job.namespace, key, isPrefix, isRequired }): Need[] => {
      const suffix = `${isPrefix ? '*' : ''}${isRequired ? '' : ' (optional)'}`;
      if (key !== undefined) return named('key', [key + suffix]);
      const name = nameOf(path, namespace);
      const isReadable = namespace === job.namespace && isOwn(path);
      return [...named('variable', [name + suffix]), ...named('grant', isReadable ? [] : [name])];
    }),
    ...storedSourcesOf(task).flatMap(({ path, isOptional }) => {
      const name = nameOf(path, job.namespace);
      // Unlike a template, these may draw on any ConfigMap or Secret of the namespace.
      const isReadable = isOwn(path) || /^(configmaps|secrets)\//.test(path);
      return [
        ...named('variable', [isOptional ? `${name} (optional)` : name]),
        ...named('grant', isReadable ? [] : [name]),
      ];
    }),
    ...named('service', services),
  ];
}

function storedSourcesOf({ envSources = [], variableFiles = [] }: Task): { path: string; isOptional: boolean }[] {
  return [
    ...envSources.filter((source) => 'path' in source),
    ...variableFiles.map(({ variable, isOptional }) => ({ path: variable, isOptional })),
  ];
}

function usesOf({ templates = [] }: Task): TemplateUses[] {
  return templates.flatMap(({ text = '', leftDelimiter: left, rightDelimiter: right }) => {
    try {
      return [inspectTemplate(text, { left, right })];
    } catch (error) {
      // It is among the job's problems.
      if (error instanceof TemplateError) return [];
      throw error;
    }
  });
}

function named(kind: Need['kind'], names: readonly string[]): Need[] {
  return names.map((name) => ({ kind, name }));
}
