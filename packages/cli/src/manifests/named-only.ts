import type { Bundle, Resource } from '@roost/jobspec/bundle';
import type { Notice } from '@roost/shared/errors';
import type { Group } from '@roost/shared/job';
import { isClusterWide } from '@roost/shared/wire/apply';

/** What the files need and do not describe. Without a server, nobody knows whether it exists. */
export function namedOnlyNotices({ resources }: Bundle): Notice[] {
  const keyOf = (namespace: string, what: string): string => `${namespace} ${what}`;
  const seen = new Set(resources.map(({ kind, namespace, name }) => keyOf(namespace, `${kind} "${name}"`)));
  return resources.flatMap((resource) =>
    needsOf(resource).flatMap((what) => {
      if (seen.has(keyOf(resource.namespace, what))) return [];
      seen.add(keyOf(resource.namespace, what));
      const { file, line, column } = resource.place;
      const message = `${resource.kind} "${resource.name}" names the ${what}, which is not in these files.`;
      return [{ message, place: { file, line, column }, hint: hintFor(what, resource.namespace) }];
    }),
  );
}

function needsOf(resource: Resource): string[] {
  const { kind, namespace } = resource;
  const named = resource.type === 'job' ? resource.job.groups.flatMap(namedBy) : [];
  return [
    ...(isClusterWide(kind) || namespace === 'default' ? [] : [`Namespace "${namespace}"`]),
    // A StatefulSet makes its own claims.
    ...named.filter((what) => kind !== 'StatefulSet' || !what.startsWith('PersistentVolumeClaim')),
    ...(resource.type === 'ingress' ? resource.ingress.routes.map(({ service }) => `Service "${service}"`) : []),
  ];
}

const kindsByFolder = new Map([
  ['configmaps', 'ConfigMap'],
  ['secrets', 'Secret'],
  ['claim', 'PersistentVolumeClaim'],
]);

function namedBy({ tasks, anchors = [] }: Group): string[] {
  const paths = tasks.flatMap(({ envSources = [], variableFiles = [] }) => [
    ...envSources.flatMap((source) => ('path' in source && !source.isOptional ? [source.path] : [])),
    ...variableFiles.flatMap(({ variable, isOptional }) => (isOptional ? [] : [variable])),
  ]);
  return [...paths, ...anchors.map(({ name }) => name)].flatMap((path) => {
    const [folder = '', name] = path.split('/');
    return kindsByFolder.has(folder) ? [`${kindsByFolder.get(folder)} "${name}"`] : [];
  });
}

function hintFor(what: string, namespace: string): string {
  if (what.startsWith('Namespace')) return `Unless the cluster has it: roost create namespace ${namespace}`;
  if (what.startsWith('PersistentVolumeClaim')) return 'Its volume is made when a pod first needs it.';
  if (what.startsWith('Service')) return 'Unless the cluster has it, the route leads nowhere until it is applied.';
  return 'Unless the cluster has it, the pods cannot start until it is applied.';
}
