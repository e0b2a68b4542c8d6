import { stringMap } from '@roost/shared/data';
import { RoostError } from '@roost/shared/errors';
import { errorMediaType } from '@roost/shared/wire/common';
import type { WireImportResponse, WireVariable, WireVariableStub } from '@roost/shared/wire/variable';
import * as v from 'valibot';
import type { Caller } from '../../access/caller.ts';
import { allows } from '../../access/levels.ts';
import { findVariable, putVariable, requireVariable } from '../../commands/variables.ts';
import { remove } from '../../state/changes.ts';
import { scopedKeyOf, type VariableRecord } from '../../state/resource-records.ts';
import type { State } from '../../state/state.ts';
import type { Transaction } from '../../transaction.ts';
import { importKeys } from '../../variables/import.ts';
import { requireItems, type VariableName } from '../../variables/keyring.ts';
import { mayTaskRead, mayTaskWrite, variableRefusal } from '../../variables/rights.ts';
import { readList, readOne } from '../blocking/read.ts';
import { topics } from '../blocking/topics.ts';
import { flag, readBody } from '../body.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';
import { listFilter, oneNamespaceIn } from '../scope.ts';
import { nanoseconds, wireIndexes } from '../wire/stamps.ts';

export const variableRoutes: readonly Route[] = [
  {
    method: 'GET',
    path: '/v1/vars',
    access: 'list-variables',
    summary: 'List variables, without their items',
    handle: list,
  },
  { method: 'GET', path: '/v1/var/:path', access: 'read-variables', summary: 'Read a variable', handle: read },
  { method: 'PUT', path: '/v1/var/:path', access: 'write-variables', summary: 'Store a variable', handle: put },
  { method: 'DELETE', path: '/v1/var/:path', access: 'write-variables', summary: 'Delete a variable', handle: purge },
  { method: 'PUT', path: '/v1/vars/import', access: 'write-secrets', summary: "Store Consul's keys", handle: load },
];

const variableSchema = v.object({ Namespace: v.nullish(v.string()), Items: stringMap, Lock: v.nullish(v.unknown()) });
const importSchema = v.object({
  Keys: v.array(v.object({ Key: v.string(), Value: v.string() })),
  Force: flag,
  DryRun: flag,
});

function list(call: Call): Promise<Reply> {
  const isWanted = listFilter(call.query);
  return readList<VariableRecord>(call, {
    topics: [topics.all('variables'), topics.all('grants')],
    order: { keyOf: ({ namespace, path }) => scopedKeyOf(namespace, path) },
    select: ({ state }) =>
      [...state.table('variables').values()].filter(
        (each) => isWanted(each.namespace, each.path) && mayUse(call.caller, state, 'list-variables', each),
      ),
    show: (_, variable) => wireStub(variable),
  });
}

function read(call: Call): Promise<Reply> {
  const name = nameIn(call);
  const topic = topics.one('variables', scopedKeyOf(name.namespace, name.path));
  return readOne(call, [topic, topics.all('grants')], ({ state }): WireVariable => {
    requireUse(call.caller, state, 'read-variables', name);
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
    requireUse(call.caller, transaction.state, 'write-variables', name);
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
    requireUse(call.caller, state, 'write-variables', name);
    const conflict = conflictOf(call, state, name);
    if (conflict) return conflict;
    if (!findVariable(state, name)) return json({ Existed: false }, state.index);
    transaction.apply([remove('variables', scopedKeyOf(name.namespace, name.path))]);
    return json({ Existed: true }, transaction.index);
  });
}

async function load({ cluster, request, query, keyring }: Call): Promise<Reply> {
  const { Keys, Force, DryRun } = await readBody(request, importSchema);
  const order = { namespace: oneNamespaceIn(query, 'import'), keys: Keys, replaces: Force };
  const command = (transaction: Transaction): WireImportResponse => ({
    Results: importKeys(transaction, keyring, order),
  });
  return json(await (DryRun ? cluster.preview(command) : cluster.execute(command)));
}

type Use = 'list-variables' | 'read-variables' | 'write-variables';

/** A role covers a whole namespace, and a task's own rights go by the path. */
function mayUse({ holder, rights }: Caller, state: State, use: Use, { namespace, path }: VariableName): boolean {
  if (allows(rights(), use, namespace)) return true;
  if (holder.kind !== 'task') return false;
  if (use === 'write-variables') return mayTaskWrite(state, holder.allocation, namespace, path);
  return mayTaskRead(state, holder.allocation, holder.task, namespace, path);
}

function requireUse(caller: Caller, state: State, use: Use, name: VariableName): void {
  const { holder } = caller;
  if (holder.kind !== 'task') caller.require(use, name.namespace);
  else if (!mayUse(caller, state, use, name)) {
    const deed = use === 'write-variables' ? 'change' : 'read';
    const why = variableRefusal(state, holder.allocation, name.namespace, name.path, deed);
    throw new RoostError('forbidden', `Permission denied. ${why}`);
  }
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
