import { jobKeyOf, partsOfJobKey } from '@roost/shared/job';
import type { Allocation } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { readList, readOne } from '../blocking/read.ts';
import { topics } from '../blocking/topics.ts';
import { nearPage, newestFirst } from '../page.ts';
import type { Call, Reply, Route } from '../route.ts';
import { reading } from '../route.ts';
import { jobKeyIn, listFilter, requireRecord } from '../scope.ts';
import { wireAllocation, wireAllocationStub, wireChecks, wireStubsAsOfNow } from '../wire/allocation.ts';

export const allocationRoutes: readonly Route[] = [
  { ...reading, path: '/v1/allocations', summary: 'List allocations', handle: list },
  { ...reading, path: '/v1/allocation/:id', summary: 'Read an allocation', handle: read },
  { ...reading, path: '/v1/allocation/:id/checks', summary: "Read an allocation's checks", handle: checks },
  { ...reading, path: '/v1/client/allocation/:id/checks', summary: "Read an allocation's checks", handle: checks },
  { ...reading, path: '/v1/job/:job/allocations', summary: "List a job's allocations", handle: ofJob },
  { ...reading, path: '/v1/node/:id/allocations', summary: "List a node's allocations in full", handle: onNode },
  {
    ...reading,
    path: '/v1/deployment/allocations/:id',
    summary: "List a deployment's allocations",
    handle: ofDeployment,
  },
  {
    ...reading,
    path: '/v1/evaluation/:id/allocations',
    summary: 'List what an evaluation placed',
    handle: ofEvaluation,
  },
];

function read(call: Call): Promise<Reply> {
  return readOne(call, [topics.one('allocations', call.id)], (world) =>
    wireAllocation(world, requireRecord(world.state, 'allocations', call.id)),
  );
}

function checks(call: Call): Promise<Reply> {
  return readOne(call, [topics.one('allocations', call.id)], ({ state }) =>
    wireChecks(requireRecord(state, 'allocations', call.id)),
  );
}

function list(call: Call): Promise<Reply> {
  const passes = listFilter(call.query);
  const prefix = call.query.text('prefix') ?? '';
  return listStubs(call, topics.all('allocations'), (state) => {
    const isListedByJob = new Map<string, boolean>();
    const isListed = ({ jobKey, id }: Allocation): boolean => {
      if (!isListedByJob.has(jobKey)) isListedByJob.set(jobKey, passes(partsOfJobKey(jobKey).namespace, prefix));
      return isListedByJob.get(jobKey) === true && (prefix === '' || id.startsWith(prefix));
    };
    return nearPage(state.allocationsOldestFirst(), isListed, call.query);
  });
}

function ofJob(call: Call): Promise<Reply> {
  const jobKey = jobKeyIn(call);
  return listStubs(call, topics.ofJob('allocations', jobKey), (state) => [...state.allocationsOf(jobKey)]);
}

function onNode(call: Call): Promise<Reply> {
  return readList<Allocation>(call, {
    topics: [topics.allocationsOn(call.id)],
    order: newestFirst,
    select: ({ state }) =>
      [...state.allocationsOn(call.id)].filter(({ jobKey }) => call.caller.mayRead(partsOfJobKey(jobKey).namespace)),
    show: wireAllocation,
  });
}

async function ofDeployment(call: Call): Promise<Reply> {
  const { jobKey } = await call.cluster.read(({ state }) => requireRecord(state, 'deployments', call.id));
  return listStubs(call, topics.ofJob('allocations', jobKey), (state) =>
    [...state.allocationsOf(jobKey)].filter(({ deploymentId }) => deploymentId === call.id),
  );
}

async function ofEvaluation(call: Call): Promise<Reply> {
  const evaluation = await call.cluster.read(({ state }) => requireRecord(state, 'evaluations', call.id));
  const jobKey = jobKeyOf(evaluation.namespace, evaluation.jobId);
  return readList<Allocation>(call, {
    topics: [topics.ofJob('allocations', jobKey)],
    order: newestFirst,
    select: ({ state }) =>
      [...state.allocationsOf(jobKey)].filter((each) => each.createIndex === evaluation.createIndex),
    show: ({ state }, allocation) => ({ ...wireAllocationStub(state, allocation), EvalID: evaluation.id }),
  });
}

function listStubs(call: Call, topic: string, select: (state: State) => Allocation[]): Promise<Reply> {
  return readList<Allocation>(call, {
    topics: [topic],
    order: newestFirst,
    select: ({ state }) => select(state),
    show: ({ state }, allocation) => wireAllocationStub(state, allocation),
    showLater: ({ state }) => wireStubsAsOfNow(state),
  });
}
