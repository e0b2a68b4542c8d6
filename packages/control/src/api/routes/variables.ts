import { stringMap } from '@roost/shared/data';
import { RoostError } from '@roost/shared/errors';
import { errorMediaType } from '@roost/shared/wire/common';
import type { WireVariable, WireVariableStub } from '@roost/shared/wire/variable';
import * as v from 'valibot';
import { findVariable, putVariable, requireVariable } from '../../commands/variables.ts';
import { remove } from '../../state/changes.ts';
import { scopedKeyOf, type VariableRecord } from '../../state/resource-records.ts';
import type { State } from '../../state/state.ts';
import { requireItems, type VariableName } from '../../variables/keyring.ts';
import { readList, readOne } from '../blocking/read.ts';
import { topics } from '../blocking/topics.ts';
import { readBody } from '../body.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';
import { listFilter, oneNamespaceIn } from '../scope.ts';
import { nanoseconds, wireIndexes } from '../wire/stamps.ts';

export const variableRoutes: readonly Route[] = [
  { method: 'GET', path: '/v1/vars', access: 'read', summary: 'List variables, without their items', handle: list },
  { method: 'GET', path: '/v1/var/:path', access: 'read-secrets', summary: 'Read a variable', handle: read },
  { method: 'PUT', path: '/v1/var/:path', access: 'write', summary: 'Store a variable', handle: put },
  { method: 'DELETE', path: '/v1/var/:path', access: 'write', summary: 'Delete a variable', handle: purge },
];

const variableSchema = v.object({ Namespace: v.nullish(v.string()), Items: stringMap, Lock: v.nullish(v.unknown()) });

function list(call: Call): Promise<Reply> {
  const isWanted = listFilter(call.query);
  return readList<VariableRecord>(call, {
    topics: [topics.all('variables')],
    order: { keyOf: ({ namespace, path }) => scopedKeyOf(namespace, path), isReversedByDefault: false },
    select: ({ state }) => [...state.table('variables').values()].filter((each) => isWanted(each.namespace, each.path)),
    show: (_, variable) => wireStub(variable),
  });
}

function read(call: Call): Promise<Reply> {
  const name = nameIn(call);
  const topic = topics.one('variables', scopedKeyOf(name.namespace, name.path));
  return readOne(call, [topic], ({ state }): WireVariable => {
    const variable = requireVariable(state, name);
    return { ...wireStub(variable), Items: requireItems(call.keyring, variable) };
  });
}

async function put(call: Call): Promise<Reply> {
  const { Namespace, Items, Lock } = await readBody(call.request, variableSchema);
  if (Lock || ['lock-acquire', 'lock-renew', 'lock-release'].some((operation) => call.query.flag(operation))) {
    throw new RoostError('unsupported', 'Locks on variables are not supported.', { hint: 'Use check-and-set: ?cas=' });
  }
  if (Object.keys(Items).length === 0) {
    throw new RoostError('invalid', 'A variable needs at least one item.', { hint: 'To delete it: roost var purge' });
  }
  const name = nameIn(call, Namespace || undefined);
  return call.cluster.execute((transaction) => {
    const conflict = conflictOf(call, transaction.state, name);
    if (conflict) return conflict;
    putVariable(transaction, call.keyring, name, Items);
    const variable = requireVariable(transaction.state, name);
    return json({ ...wireStub(variable), Items } satisfies WireVariable, variable.modifyIndex);
  });
}

/** As in Nomad, deleting one that does not exist succeeds. */
function purge(call: Call): Promise<Reply> {
  const name = nameIn(call);
  return call.cluster.execute((transaction) => {
    const { state } = transaction;
    const conflict = conflictOf(call, state, name);
    if (conflict) return conflict;
    if (!findVariable(state, name)) return json({ Existed: false }, state.index);
    transaction.apply([remove('variables', scopedKeyOf(name.namespace, name.path))]);
    return json({ Existed: true }, transaction.index);
  });
}

/** Check-and-set, where the index 0 means that there is no such variable. */
function conflictOf({ query, request }: Call, state: State, name: VariableName): Reply | undefined {
  const expectedIndex = query.count('cas');
  const known = findVariable(state, name);
  const index = known?.modifyIndex ?? 0;
  if (expectedIndex === undefined || expectedIndex === index) return undefined;
  if (!request.headers.get('accept')?.includes(errorMediaType)) {
    // Nomad's clients expect the variable that is in the way.
    const body = known ? wireStub(known) : { Namespace: name.namespace, Path: name.path, ModifyIndex: 0 };
    return { kind: 'json', body, index: state.index, isConflict: true };
  }
  const message = `The variable ${JSON.stringify(name.path)} has the index ${index}, not ${expectedIndex}.`;
  throw new RoostError('conflict', message, { hint: 'Read it again, and use its modify index.' });
}

function nameIn({ query, id }: Call, fallbackNamespace?: string): VariableName {
  return { namespace: oneNamespaceIn(query, 'variable', fallbackNamespace), path: id };
}

function wireStub(variable: VariableRecord): WireVariableStub {
  return {
    Namespace: variable.namespace,
    Path: variable.path,
    ItemCount: variable.itemCount,
    CreateTime: nanoseconds(variable.createdAtMs),
    ModifyTime: nanoseconds(variable.modifiedAtMs),
    ...wireIndexes(variable),
  };
}
