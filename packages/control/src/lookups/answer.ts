import type { Answer, Lookup, VariableEntry } from '@roost/shared/lookup';
import { compareText } from '@roost/shared/text-order';
import { findInstances, nodeEntryOf } from '../catalog/registrations.ts';
import { findVariable } from '../commands/variables.ts';
import { isOccupying } from '../state/lifecycle.ts';
import type { State } from '../state/state.ts';
import type { Keyring } from '../variables/keyring.ts';
import { mayTaskRead, variableRefusal } from '../variables/rights.ts';

export type VariablesLookup = Extract<Lookup, { kind: 'variables' }>;

/** What the node `nodeId` may be told. Only variables differ from node to node. */
export function answerTo(lookup: Lookup, nodeId: string, state: State, keyring: Keyring): Answer {
  switch (lookup.kind) {
    case 'instances':
      return { kind: 'instances', instances: findInstances(state, lookup) };
    case 'nodes': {
      const nodes = [...state.table('nodes').values()].flatMap((node) => nodeEntryOf(node) ?? []);
      return { kind: 'nodes', nodes: nodes.sort((a, b) => compareText(a.name, b.name) || compareText(a.id, b.id)) };
    }
    case 'frontends': {
      const sorted = [...state.table('frontends')].sort(([a], [b]) => compareText(a, b));
      const frontends = sorted.map(([, { namespace, name, type, externalName, address, ports }]) => ({
        namespace,
        name,
        target: externalName ?? address,
        isHeadless: type === 'Headless',
        ports: ports.map(({ name, protocol, port }) => ({ name, protocol, port })),
      }));
      return { kind: 'frontends', frontends };
    }
    case 'variables':
      return readVariables(lookup, nodeId, state, keyring);
  }
}

export function covers(lookup: VariablesLookup, { namespace, path }: { namespace: string; path: string }): boolean {
  return namespace === lookup.namespace && (lookup.isPrefix ? path.startsWith(lookup.path) : path === lookup.path);
}

function readVariables(lookup: VariablesLookup, nodeId: string, state: State, keyring: Keyring): Answer {
  const { task, namespace, isPrefix } = lookup;
  const allocation = state.table('allocations').get(lookup.allocationId);
  if (allocation?.nodeId !== nodeId || !isOccupying(allocation)) {
    return { kind: 'refused', message: 'The allocation does not run on this node.' };
  }
  // The task's name is part of a path that it may read.
  if (!state.groupOf(allocation)?.tasks.some(({ name }) => name === task)) {
    return { kind: 'refused', message: 'The allocation has no such task.' };
  }
  const mayRead = (path: string): boolean => mayTaskRead(state, allocation, task, namespace, path);
  if (!isPrefix && !mayRead(lookup.path)) {
    return { kind: 'refused', message: variableRefusal(state, allocation, namespace, lookup.path) };
  }
  const records = isPrefix
    ? [...state.table('variables').values()].filter((each) => covers(lookup, each) && mayRead(each.path))
    : [findVariable(state, lookup) ?? []].flat();
  const variables: VariableEntry[] = [];
  for (const record of records.sort((a, b) => compareText(a.path, b.path))) {
    const { path, createIndex, modifyIndex, createdAtMs, modifiedAtMs } = record;
    const items = keyring.open(record);
    if (!items) return { kind: 'refused', message: `The server's key cannot decrypt the variable "${path}".` };
    variables.push({ namespace, path, items, createIndex, modifyIndex, createdAtMs, modifiedAtMs });
  }
  return { kind: 'variables', variables };
}
