import { ownValue } from '@roost/shared/data';
import { partsOfJobKey } from '@roost/shared/job';
import type { WireNodeUpdateResponse } from '@roost/shared/wire/node';
import * as v from 'valibot';
import { cancelDrain, startDrain } from '../../commands/drains.ts';
import { labelNode, purgeNode, setNodeEligibility } from '../../commands/nodes.ts';
import { byName } from '../../state/canonical.ts';
import type { Node } from '../../state/records.ts';
import { readList, readOne } from '../blocking/read.ts';
import { topics } from '../blocking/topics.ts';
import { flag, isObject, metaSchema, readBody } from '../body.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';
import { requireRecord } from '../scope.ts';
import { wireDrainProgress, wireNode, wireNodeStub } from '../wire/node.ts';

export const nodeRoutes: readonly Route[] = [
  { method: 'GET', path: '/v1/nodes', access: 'read', summary: 'List nodes', handle: (call) => listNodes(call) },
  { method: 'GET', path: '/v1/node/:id', access: 'read', summary: 'Read a node', handle: read },
  {
    method: 'PUT',
    path: '/v1/node/:id/eligibility',
    access: 'operator',
    summary: 'Allow or forbid new allocations on a node',
    handle: setEligibility,
  },
  {
    method: 'GET',
    path: '/v1/node/:id/drain',
    access: 'read',
    summary: 'Say what a drain waits for',
    handle: readDrain,
  },
  { method: 'PUT', path: '/v1/node/:id/drain', access: 'operator', summary: 'Start or cancel a drain', handle: drain },
  { method: 'PUT', path: '/v1/node/:id/labels', access: 'operator', summary: "Change a node's labels", handle: label },
  { method: 'PUT', path: '/v1/node/:id/purge', access: 'operator', summary: 'Forget a node', handle: purge },
];

export function listNodes(call: Call, pool?: string): Promise<Reply> {
  const prefix = call.query.text('prefix') ?? '';
  const showsOs = call.query.flag('os');
  const osOf = (node: Node): object => ({ Attributes: { 'os.name': ownValue(node.attributes, 'os.name') ?? '' } });
  const stubOf = (node: Node): object => ({ ...wireNodeStub(node), ...(showsOs && osOf(node)) });
  return readList<Node>(call, {
    topics: [topics.all('nodes')],
    order: { keyOf: ({ name, id }) => `${name}\0${id}`, compare: byName },
    select: ({ state }) =>
      [...(pool ? state.rosters.of(pool).members : state.table('nodes').values())].filter(({ id }) =>
        id.startsWith(prefix),
      ),
    show: (_, node) => stubOf(node),
    showLater: () => stubOf,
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

const labelsSchema = v.object({
  Labels: v.custom<Record<string, string | null>>(
    (input) => isObject(input) && Object.values(input).every((value) => value === null || typeof value === 'string'),
  ),
});

async function label({ cluster, request, id }: Call): Promise<Reply> {
  const { Labels } = await readBody(request, labelsSchema);
  const node = await cluster.execute((transaction) =>
    labelNode(transaction, requireRecord(transaction.state, 'nodes', id), Labels),
  );
  return json(wireNode(node), node.modifyIndex);
}

function readDrain(call: Call): Promise<Reply> {
  const watched = [topics.all('nodes'), topics.all('allocations'), topics.all('deployments')];
  return readOne(call, watched, (world) => {
    const progress = wireDrainProgress(world, requireRecord(world.state, 'nodes', call.id));
    const Remaining = progress.Remaining.filter(({ AllocID }) =>
      call.caller.mayRead(partsOfJobKey(requireRecord(world.state, 'allocations', AllocID).jobKey).namespace),
    );
    return { ...progress, Remaining };
  });
}

const drainSchema = v.object({
  DrainSpec: v.nullish(
    v.object({ Deadline: v.nullish(v.pipe(v.number(), v.maxValue(2 ** 63)), 0), IgnoreSystemJobs: flag }),
  ),
  MarkEligible: flag,
  Meta: v.nullish(metaSchema, {}),
});

async function drain({ cluster, request, id }: Call): Promise<Reply> {
  const { DrainSpec, MarkEligible, Meta } = await readBody(request, drainSchema);
  const node = await cluster.execute((transaction) => {
    requireRecord(transaction.state, 'nodes', id);
    if (DrainSpec) {
      const deadlineMs = DrainSpec.Deadline === 0 ? undefined : Math.max(0, Math.ceil(DrainSpec.Deadline / 1e6));
      startDrain(transaction, id, { deadlineMs, ignoresSystemJobs: DrainSpec.IgnoreSystemJobs, meta: Meta });
    } else cancelDrain(transaction, id, { marksEligible: MarkEligible, meta: Meta });
    return requireRecord(transaction.state, 'nodes', id);
  });
  // Nomad's CLI waits for news after this index, and a node with nothing on it is drained in this very transaction.
  return updated(DrainSpec ? Math.max(1, node.modifyIndex - 1) : node.modifyIndex, node.modifyIndex);
}

async function purge({ cluster, id }: Call): Promise<Reply> {
  const index = await cluster.execute((transaction) => {
    purgeNode(transaction, id);
    return transaction.index;
  });
  return updated(index);
}

function updated(index: number, modifyIndex = index): Reply {
  return json({ EvalIDs: [], NodeModifyIndex: modifyIndex, Index: index } satisfies WireNodeUpdateResponse, index);
}
