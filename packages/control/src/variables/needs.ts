import type { Assignment } from '@roost/shared/allocation';
import type { Notice } from '@roost/shared/errors';
import { type Group, type Job, jobKeyOf, type Task } from '@roost/shared/job';
import { binaryItemSuffix } from '@roost/shared/task-files';
import { frontendsIn } from '../catalog/selection.ts';
import { scopedKeyOf } from '../state/resource-records.ts';
import type { State } from '../state/state.ts';
import type { Keyring } from './keyring.ts';
import { mayTaskRead, type Reader, variableRefusal } from './rights.ts';

/** The items of stored variables that a group's tasks name and may read, and no others. */
export function variablesFor(
  state: State,
  keyring: Keyring,
  namespace: string,
  group: Group,
  reader: Reader,
): Assignment['variables'] {
  const sources = group.tasks.flatMap((task) =>
    storedSourcesOf(task).filter(({ path }) => mayUse(state, reader, task, namespace, path)),
  );
  if (sources.length === 0) return undefined;
  return [...new Set(sources.map(({ path }) => path))].flatMap((path) => {
    const variable = state.table('variables').get(scopedKeyOf(namespace, path));
    const items = variable && keyring.open(variable);
    if (!items) return [];
    const isNamed = (key: string): boolean =>
      sources.some((source) => source.path === path && (source.keys?.includes(key) ?? true));
    return [{ path, items: Object.fromEntries(Object.entries(items).filter(([key]) => isNamed(key))) }];
  });
}

/** Names each variable that a job's environment or files ask for and will not be given. */
export function withheldFrom(state: State, job: Job): Notice[] {
  const jobKey = jobKeyOf(job.namespace, job.id);
  const refusals = job.groups.flatMap((group) => {
    const reader = { jobKey, jobVersion: state.job(jobKey)?.version ?? 0, group: group.name };
    return group.tasks.flatMap((task) =>
      storedSourcesOf(task)
        .filter(({ path }) => !mayUse(state, reader, task, job.namespace, path))
        .map(({ path }) => variableRefusal(state, reader, job.namespace, path)),
    );
  });
  return [...new Set(refusals)].map((message) => ({ message }));
}

/** As in Kubernetes, any job's environment and files may draw on the ConfigMaps and Secrets of its namespace. */
function mayUse(state: State, reader: Reader, task: Task, namespace: string, path: string): boolean {
  return /^(configmaps|secrets)\//.test(path) || mayTaskRead(state, reader, task.name, namespace, path);
}

interface StoredSource {
  readonly path: string;
  /** Absent for all of them. */
  readonly keys: readonly string[] | undefined;
}

function storedSourcesOf({ envSources = [], variableFiles = [] }: Task): StoredSource[] {
  return [
    ...envSources
      .filter((source) => 'path' in source)
      .map((source) => ({ path: source.path, keys: source.kind === 'item' ? [source.key] : undefined })),
    ...variableFiles.map(({ variable, items }) => ({
      path: variable,
      keys: items?.flatMap(({ key }) => [key, key + binaryItemSuffix]),
    })),
  ];
}

export function frontendsFor(state: State, namespace: string, group: Group): Assignment['frontends'] {
  if (!needsFrontends(group)) return undefined;
  return frontendsIn(state, namespace).map(({ name, address, ports }) => ({
    name,
    address,
    ports: ports.map(({ name, protocol, port }) => ({ name, protocol, port })),
  }));
}

export function needsVariable(group: Group, path: string): boolean {
  return group.tasks.flatMap(storedSourcesOf).some((source) => source.path === path);
}

export function needsFrontends(group: Group): boolean {
  return group.tasks.some(({ envSources }) => envSources?.some(({ kind }) => kind === 'frontends'));
}
