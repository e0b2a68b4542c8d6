import type { Assignment } from '@roost/shared/allocation';
import type { EnvSource, Group } from '@roost/shared/job';
import { frontendsIn } from '../catalog/selection.ts';
import { scopedKeyOf } from '../state/resource-records.ts';
import type { State } from '../state/state.ts';
import type { Keyring } from './keyring.ts';

/** The items of stored variables that a group's tasks name, and no others. */
export function variablesFor(state: State, keyring: Keyring, namespace: string, group: Group): Assignment['variables'] {
  const sources = sourcesOf(group).filter((source) => 'path' in source);
  if (sources.length === 0) return undefined;
  return [...new Set(sources.map(({ path }) => path))].flatMap((path) => {
    const variable = state.table('variables').get(scopedKeyOf(namespace, path));
    const items = variable && keyring.open(variable);
    if (!items) return [];
    const isNamed = (key: string): boolean =>
      sources.some((source) => source.path === path && (source.kind === 'items' || source.key === key));
    return [{ path, items: Object.fromEntries(Object.entries(items).filter(([key]) => isNamed(key))) }];
  });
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
  return sourcesOf(group).some((source) => 'path' in source && source.path === path);
}

export function needsFrontends(group: Group): boolean {
  return sourcesOf(group).some(({ kind }) => kind === 'frontends');
}

function sourcesOf(group: Group): EnvSource[] {
  return group.tasks.flatMap((task) => task.envSources ?? []);
}
