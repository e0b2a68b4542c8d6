import type { Assignment } from '@roost/shared/allocation';
import { ownValue } from '@roost/shared/data';
import type { FrontendLink } from '@roost/shared/frontend';
import type { EnvSource } from '@roost/shared/job';
import { binaryItemSuffix } from '@roost/shared/task-files';
import { jobWords, shellWord } from '@roost/shared/words';
import { expandReferences, interpolate, type Lookup } from './interpolate.ts';

export type Entries = readonly (readonly [string, string])[];

export interface SourcedEnvironment {
  readonly entries: Entries;
  /** The first thing that is needed and not there. Completes a sentence that begins with the task's name. */
  readonly lack: string | undefined;
}

type StoredSource = Extract<EnvSource, { path: string }>;

/** Adds each source to `base` in turn, so that a later one wins and can refer to an earlier one. */
export function applyEnvSources(
  sources: readonly EnvSource[],
  assignment: Assignment,
  base: { readonly variables: Readonly<Record<string, string>>; readonly lookup: Lookup },
): SourcedEnvironment {
  const variables = new Map(Object.entries(base.variables));
  const entriesOf = (source: EnvSource): Entries => {
    switch (source.kind) {
      case 'value':
        return [[source.name, expandReferences(source.value, (name) => variables.get(name))]];
      case 'runtime':
        return [[source.name, interpolate(source.value, base.lookup)]];
      case 'item':
      case 'items':
        return storedEntries(source, assignment);
      case 'frontends':
        return (assignment.frontends ?? []).flatMap(frontendEntries);
    }
  };
  for (const source of sources) for (const [name, value] of entriesOf(source)) variables.set(name, value);
  const lack = sources.map((source) => ('path' in source ? lackOf(source, assignment) : undefined)).find(Boolean);
  return { entries: [...variables], lack };
}

/** A shorter value, such as "1" or "on", is in every message by chance, and hiding it would only point it out. */
const shortestHiddenValue = 4;

/** Takes the values of stored variables out of what a driver or a check has said. */
export function hideValues(text: string, variables: Assignment['variables'] = []): string {
  return variables
    .flatMap(({ items }) => Object.values(items).map((value) => value.trim()))
    .filter((value) => value.length >= shortestHiddenValue)
    .sort((a, b) => b.length - a.length)
    .reduce((hidden, value) => hidden.replaceAll(value, '***'), text);
}

export function itemsAt(path: string, { variables }: Assignment): Readonly<Record<string, string>> | undefined {
  return variables?.find((variable) => variable.path === path)?.items;
}

function storedEntries(source: StoredSource, assignment: Assignment): Entries {
  const items = itemsAt(source.path, assignment) ?? {};
  if (source.kind === 'items') {
    const texts = Object.entries(items).filter(([key]) => !key.endsWith(binaryItemSuffix));
    return texts.map(([key, value]) => [source.prefix + key, value]);
  }
  const value = ownValue(items, source.key);
  return value === undefined ? [] : [[source.name, value]];
}

function lackOf(source: StoredSource, assignment: Assignment): string | undefined {
  const { path, isOptional } = source;
  const [unfit] = storedEntries(source, assignment).find(([, value]) => value.includes('\0')) ?? [];
  if (unfit) return `cannot take ${unfit} from the variable "${path}": remove the NUL byte from its value`;
  return isOptional ? undefined : describeMissing(path, source.kind === 'item' ? source.key : undefined, assignment);
}

/** Absent if the variable is there, and has the key if one is named. */
export function describeMissing(path: string, key: string | undefined, assignment: Assignment): string | undefined {
  const items = itemsAt(path, assignment);
  if (!items) {
    const put = `roost var put ${jobWords({ namespace: assignment.job.namespace, id: path })} ${shellWord(key ?? 'KEY')}=VALUE`;
    const waiting = `is waiting for the variable "${path}"`;
    if (/^(configmaps|secrets)\//.test(path)) return `${waiting}. Apply its ConfigMap or Secret, or run: ${put}`;
    // The server leaves out one that the job may not read, just as one that does not exist.
    const { namespace, id, parentId = id } = assignment.job;
    const grant = `roost var grant ${jobWords({ namespace, id: parentId })} ${shellWord(path)}`;
    return `${waiting}. Store it: ${put}. If the job may not read it: ${grant}`;
  }
  if (key === undefined || Object.hasOwn(items, key)) return undefined;
  return `is waiting for the key "${key}" in the variable "${path}". Add the key, or mark the reference optional`;
}

/** Kubernetes' names, and then those of Docker's links, which it also sets. */
function frontendEntries({ name, address, ports }: FrontendLink): Entries {
  const prefix = upperName(name);
  const entries: [string, string][] = [[`${prefix}_SERVICE_HOST`, address]];
  for (const [index, { name: portName, protocol, port }] of ports.entries()) {
    const url = `${protocol}://${address}:${port}`;
    const link = `${prefix}_PORT_${port}_${upperName(protocol)}`;
    if (index === 0) entries.push([`${prefix}_SERVICE_PORT`, String(port)], [`${prefix}_PORT`, url]);
    if (portName) entries.push([`${prefix}_SERVICE_PORT_${upperName(portName)}`, String(port)]);
    entries.push([link, url], [`${link}_PROTO`, protocol], [`${link}_PORT`, String(port)], [`${link}_ADDR`, address]);
  }
  return entries;
}

function upperName(name: string): string {
  return name.toUpperCase().replaceAll('-', '_');
}
