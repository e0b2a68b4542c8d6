import { strings } from '@roost/shared/data';
import { RoostError } from '@roost/shared/errors';
import { partsOfJobKey } from '@roost/shared/job';
import type { WireDeploymentUpdateResponse } from '@roost/shared/wire/deployment';
import * as v from 'valibot';
import { fail, promote, retry, setAllocationHealth } from '../../commands/deployments.ts';
import type { Receipt } from '../../commands/receipts.ts';
import { setDeploymentPaused } from '../../commands/rollouts.ts';
import { isLive } from '../../state/lifecycle.ts';
import type { Deployment } from '../../state/records.ts';
import type { Transaction } from '../../transaction.ts';
import { readList, readOne } from '../blocking/read.ts';
import { standingTopics, topics } from '../blocking/topics.ts';
import { readBody } from '../body.ts';
import { newestFirst } from '../page.ts';
import { type Call, json, type Reply, type Route, reading, writing } from '../route.ts';
import { jobKeyIn, listFilter, requireRecord } from '../scope.ts';
import { wireDeployment } from '../wire/deployment.ts';

export const deploymentRoutes: readonly Route[] = [
  { ...reading, path: '/v1/deployments', summary: 'List deployments', handle: list },
  { ...reading, path: '/v1/deployment/:id', summary: 'Read a deployment', handle: read },
  { ...reading, path: '/v1/job/:job/deployments', summary: "List a job's deployments", handle: ofJob },
  { ...reading, path: '/v1/job/:job/deployment', summary: "Read a job's latest deployment", handle: latestOfJob },
  { ...writing, path: '/v1/deployment/promote/:id', summary: 'Promote canaries', handle: promoteGroups },
  { ...writing, path: '/v1/deployment/pause/:id', summary: 'Pause or resume a deployment', handle: pause },
  { ...writing, path: '/v1/deployment/allocation-health/:id', summary: 'Judge allocations by hand', handle: judge },
  { ...writing, path: '/v1/deployment/fail/:id', summary: 'Fail a deployment', handle: (call) => steer(call, fail) },
  {
    ...writing,
    path: '/v1/deployment/retry/:id',
    summary: 'Retry a failed one',
    handle: (call) => steer(call, retry),
  },
];

function list(call: Call): Promise<Reply> {
  const passes = listFilter(call.query);
  return readList<Deployment>(call, {
    topics: [topics.all('deployments'), topics.all('allocations'), topics.all('nodes')],
    order: newestFirst,
    select: ({ state }) =>
      [...state.table('deployments').values()].filter(({ jobKey, id }) => passes(partsOfJobKey(jobKey).namespace, id)),
    show: wireDeployment,
  });
}

function read(call: Call): Promise<Reply> {
  const jobKey = call.cluster.state.table('deployments').get(call.id)?.jobKey;
  const watched = jobKey ? standingTopics(jobKey) : [topics.one('deployments', call.id)];
  return readOne(call, watched, (world) => wireDeployment(world, requireRecord(world.state, 'deployments', call.id)));
}

function ofJob(call: Call): Promise<Reply> {
  const jobKey = jobKeyIn(call);
  return readList<Deployment>(call, {
    topics: standingTopics(jobKey),
    order: newestFirst,
    select: ({ state }) => state.deploymentsOf(jobKey),
    show: wireDeployment,
  });
}

function latestOfJob(call: Call): Promise<Reply> {
  const jobKey = jobKeyIn(call);
  return readOne(call, standingTopics(jobKey), (world) => {
    const [latest] = world.state.deploymentsOf(jobKey);
    return latest ? wireDeployment(world, latest) : null;
  });
}

const target = { DeploymentID: v.nullish(v.string()) };
const promoteSchema = v.object({ ...target, All: v.nullish(v.boolean()), Groups: v.nullish(strings, []) });
const pauseSchema = v.object({ ...target, Pause: v.boolean() });
const healthSchema = v.object({
  ...target,
  HealthyAllocationIDs: v.nullish(strings, []),
  UnhealthyAllocationIDs: v.nullish(strings, []),
});

async function promoteGroups(call: Call): Promise<Reply> {
  const { All, Groups } = await readOrders(call, promoteSchema);
  if (!All && Groups.length === 0) {
    throw new RoostError('invalid', 'The request names no groups to promote.', {
      hint: 'Send {"All": true}, or a list of "Groups".',
    });
  }
  const names = All ? undefined : [...new Set(Groups)];
  return steer(call, (transaction, id) => {
    const unheard = unheardCanary(call, transaction, names);
    // Promotion's own refusals say more, so they come first. A throw takes it back.
    const receipt = promote(transaction, id, names);
    if (unheard) throw unheard;
    return receipt;
  });
}

/** A node counts as ready for a while after its socket closes, but what it last said of its canary may be past. */
function unheardCanary({ gateway, id }: Call, { state }: Transaction, groups?: string[]): RoostError | undefined {
  const { jobKey } = requireRecord(state, 'deployments', id);
  const canary = [...state.allocationsOf(jobKey)].find(
    (each) =>
      each.deploymentId === id &&
      each.role === 'canary' &&
      isLive(each) &&
      (groups?.includes(each.group) ?? true) &&
      !gateway.isConnected(each.nodeId),
  );
  const node = canary && state.node(canary.nodeId);
  if (node?.status !== 'ready') return undefined;
  const job = JSON.stringify(partsOfJobKey(jobKey).jobId);
  const why = `the agent on ${node.name} is not connected, so nobody knows whether its canary is still healthy`;
  return new RoostError('conflict', `Cannot promote ${job}: ${why}.`, {
    hint: 'Start that agent or wait for it to return, then promote again.',
  });
}

async function pause(call: Call): Promise<Reply> {
  const { Pause } = await readOrders(call, pauseSchema);
  return steer(call, (transaction, id) => setDeploymentPaused(transaction, id, Pause));
}

async function judge(call: Call): Promise<Reply> {
  const { HealthyAllocationIDs, UnhealthyAllocationIDs } = await readOrders(call, healthSchema);
  const verdicts = new Map<string, 'healthy' | 'unhealthy'>(HealthyAllocationIDs.map((id) => [id, 'healthy']));
  for (const id of UnhealthyAllocationIDs) {
    if (verdicts.get(id) === 'healthy') {
      throw new RoostError('invalid', `The allocation ${JSON.stringify(id)} is named as both healthy and unhealthy.`);
    }
    verdicts.set(id, 'unhealthy');
  }
  if (verdicts.size === 0) {
    throw new RoostError('invalid', 'The request names no allocations.', {
      hint: 'List their ids in "HealthyAllocationIDs" or "UnhealthyAllocationIDs".',
    });
  }
  return steer(call, (transaction, id) => setAllocationHealth(transaction, id, verdicts));
}

async function readOrders<Orders extends { DeploymentID?: string | null }>(
  { request, id }: Call,
  schema: v.GenericSchema<unknown, Orders>,
): Promise<Orders> {
  const orders = await readBody(request, schema);
  if (!orders.DeploymentID || orders.DeploymentID === id) return orders;
  throw new RoostError('invalid', 'The "DeploymentID" in the body is not the one in the path.');
}

async function steer(
  { cluster, id }: Call,
  command: (transaction: Transaction, id: string) => Receipt,
): Promise<Reply> {
  const response = await cluster.execute((transaction): WireDeploymentUpdateResponse => {
    const before = requireRecord(transaction.state, 'deployments', id);
    const { evaluationId, index, deploymentId } = command(transaction, id);
    const after = transaction.state.table('deployments').get(id) ?? before;
    return {
      EvalID: evaluationId,
      EvalCreateIndex: index,
      DeploymentModifyIndex: after.modifyIndex,
      RevertedJobVersion: before.revert ? null : (after.revert?.toVersion ?? null),
      Index: index,
      DeploymentID: deploymentId ?? '',
    };
  });
  return json(response, response.Index);
}
