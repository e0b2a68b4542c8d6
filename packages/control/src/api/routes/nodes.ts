import { ownValue } from '@roost/shared/data';
import type { WireNodeUpdateResponse } from '@roost/shared/wire/node';
import * as v from 'valibot';
import { purgeNode, setNodeEligibility } from '../../commands/nodes.ts';
import type { Node } from '../../state/records.ts';
import { readList, readOne } from '../blocking/read.ts';
import { topics } from '../blocking/topics.ts';
import { readBody } from '../body.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';
import { requireRecord } from '../scope.ts';
import { wireNode, wireNodeStub } from '../wire/node.ts';

export const nodeRoutes: readonly Route[] = [
  { method: 'GET', path: '/v1/nodes', access: 'read', summary: 'List nodes', handle: list },
  { method: 'GET', path: '/v1/node/:id', access: 'read', summary: 'Read a node', handle: read },
  {
    method: 'PUT',
    path: '/v1/node/:id/eligibility',
    access: 'write',
    summary: 'Allow or forbid new allocations on a node',
    handle: setEligibility,
  },
  { method: 'PUT', path: '/v1/node/:id/purge', access: 'write', summary: 'Forget a node', handle: purge },
];

function list(call: Call): Promise<Reply> {
  const prefix = call.query.text('prefix') ?? '';
  const showsOs = call.query.flag('os');
  const osOf = (node: Node): object => ({ Attributes: { 'os.name': ownValue(node.attributes, 'os.name') ?? '' } });
  return readList<Node>(call, {
    topics: [topics.all('nodes')],
    order: { keyOf: ({ name, id }) => `${name}\0${id}`, isReversedByDefault: false },
    select: ({ state }) => [...state.table('nodes').values()].filter(({ id }) => id.startsWith(prefix)),
    show: (_, node) => ({ ...wireNodeStub(node), ...(showsOs && osOf(node)) }),
  });
}

function read(call: Call): Promise<Reply> {
  return readOne(call, [topics.one('nodes', call.id)], ({ state }) => wireNode(requireRecord(state, 'nodes', call.id)));
}

const eligibilitySchema = v.object({ Eligibility: v.picklist(['eligible', 'ineligible']) });

async function setEligibility({ cluster, request, id }: Call): Promise<Reply> {
  const { Eligibility } = await readBody(request, eligibilitySchema);
  const index = await cluster.execute((transaction) => {
    setNodeEligibility(transaction, id, Eligibility === 'eligible');
    return requireRecord(transaction.state, 'nodes', id).modifyIndex;
  });
  return updated(index);
}

async function purge({ cluster, id }: Call): Promise<Reply> {
  const index = await cluster.execute((transaction) => {
    purgeNode(transaction, id);
    return transaction.index;
  });
  return updated(index);
}

function updated(index: number): Reply {
  return json({ EvalIDs: [], NodeModifyIndex: index, Index: index } satisfies WireNodeUpdateResponse, index);
}
