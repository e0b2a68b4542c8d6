import { RoostError } from '@roost/shared/errors';
import type { WireNamespace } from '@roost/shared/wire/namespace';
import * as v from 'valibot';
import { deleteNamespace } from '../../commands/delete-namespace.ts';
import { namespacesOf, putNamespace, requireNamespace } from '../../commands/namespaces.ts';
import type { NamespaceRecord } from '../../state/resource-records.ts';
import { readList, readOne } from '../blocking/read.ts';
import { topics } from '../blocking/topics.ts';
import { isObject, metaSchema, readBody, text } from '../body.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';
import { wireIndexes } from '../wire/stamps.ts';

export const namespaceRoutes: readonly Route[] = [
  { method: 'GET', path: '/v1/namespaces', access: 'read', summary: 'List namespaces', handle: list },
  { method: 'PUT', path: '/v1/namespace', access: 'operator', summary: 'Create or change a namespace', handle: put },
  { method: 'GET', path: '/v1/namespace/:id', access: 'read', summary: 'Read a namespace', handle: read },
  {
    method: 'PUT',
    path: '/v1/namespace/:id',
    access: 'operator',
    summary: 'Create or change a namespace',
    handle: put,
  },
  { method: 'DELETE', path: '/v1/namespace/:id', access: 'operator', summary: 'Delete a namespace', handle: drop },
];

const namespaceSchema = v.looseObject({ Name: text, Description: text, Meta: v.nullish(metaSchema, {}) });
const unsupportedFields = [
  'Quota',
  'Capabilities',
  'NodePoolConfiguration',
  'VaultConfiguration',
  'ConsulConfiguration',
];

function list(call: Call): Promise<Reply> {
  const prefix = call.query.text('prefix') ?? '';
  return readList<NamespaceRecord>(call, {
    topics: [topics.all('namespaces')],
    order: { keyOf: ({ name }) => name },
    select: ({ state }) =>
      namespacesOf(state).filter(({ name }) => name.startsWith(prefix) && call.caller.mayRead(name)),
    show: (_, namespace) => wireNamespace(namespace),
  });
}

function read(call: Call): Promise<Reply> {
  const { id } = call;
  return readOne(call, [topics.one('namespaces', id)], ({ state }) => wireNamespace(requireNamespace(state, id)));
}

async function put({ cluster, request, id }: Call): Promise<Reply> {
  const body = await readBody(request, namespaceSchema);
  const unsupported = unsupportedFields.find((field) => isSet(body[field]));
  if (unsupported) {
    throw new RoostError('unsupported', `A namespace's "${unsupported}" is not supported.`, { hint: 'Leave it out.' });
  }
  if (id && body.Name && body.Name !== id) {
    throw new RoostError('invalid', 'The path and the body name different namespaces.', { hint: 'Use one name.' });
  }
  const name = id || body.Name;
  const namespace = await cluster.execute((transaction) => {
    putNamespace(transaction, { name, description: body.Description, meta: body.Meta });
    return requireNamespace(transaction.state, name);
  });
  return json(wireNamespace(namespace), namespace.modifyIndex);
}

async function drop({ cluster, id }: Call): Promise<Reply> {
  const index = await cluster.execute((transaction) => {
    deleteNamespace(transaction, id);
    return transaction.index;
  });
  return json({}, index);
}

/** Go's clients send every field, with empty values for those that the user left out. */
function isSet(value: unknown): boolean {
  return isObject(value) || Array.isArray(value) ? Object.values(value).some(isSet) : Boolean(value);
}

function wireNamespace(namespace: NamespaceRecord): WireNamespace {
  return { Name: namespace.name, Description: namespace.description, Meta: namespace.meta, ...wireIndexes(namespace) };
}
