import { RoostError } from '@roost/shared/errors';
import { defaultPool, type Pool, poolNameOf } from '@roost/shared/pool';
import * as v from 'valibot';
import { filesSchema, readFiles } from '../../apply/read-files.ts';
import { applyResources } from '../../commands/apply.ts';
import { deletePool, putPool } from '../../pools/commands.ts';
import { allPools, findPool, requirePool } from '../../pools/lookup.ts';
import type { HostConfigRecord } from '../../pools/records.ts';
import { patchPool, pausePool, rerunPool, retryNodes, rollBackPool, skipNodes } from '../../pools/steer.ts';
import { upgradePool } from '../../pools/upgrades.ts';
import type { State } from '../../state/state.ts';
import type { World } from '../../world.ts';
import { readList, readOne } from '../blocking/read.ts';
import { topics } from '../blocking/topics.ts';
import { metaSchema, readBody, text } from '../body.ts';
import { type Call, json, type Reply, type Route, reading, writing } from '../route.ts';
import { wireWarnings } from '../wire/notice.ts';
import { poolOfAll, type Scene, wireHostConfig, wirePool, wirePoolPlan, wireProgress } from '../wire/pool.ts';
import { listJobs } from './jobs.ts';
import { listNodes } from './nodes.ts';
import { ownProgram, programRoute } from './program.ts';

export const poolRoutes: readonly Route[] = [
  { ...reading, path: '/v1/node/pools', summary: 'List node pools', handle: list },
  { ...writing, path: '/v1/node/pools', summary: 'Create or describe a node pool', handle: put },
  { ...writing, path: '/v1/node/pools/plan', summary: 'Say which hosts would be updated, and how', handle: plan },
  { ...reading, path: '/v1/node/pool/:id', summary: 'Read a node pool', handle: read },
  { ...writing, path: '/v1/node/pool/:id', summary: 'Create or describe a node pool', handle: put },
  { method: 'DELETE', access: 'write', path: '/v1/node/pool/:id', summary: 'Delete a node pool', handle: drop },
  { ...reading, path: '/v1/node/pool/:id/nodes', summary: "List a pool's nodes", handle: nodes },
  { ...reading, path: '/v1/node/pool/:id/jobs', summary: 'List the jobs that ask for a pool', handle: jobs },
  { ...reading, path: '/v1/node/pool/:id/progress', summary: "Follow a pool's host updates", handle: progress },
  { ...writing, path: '/v1/node/pool/:id/steer', summary: "Steer a pool's host updates", handle: steer },
  { ...reading, path: '/v1/host-configs', summary: 'List host configs', handle: listConfigs },
  programRoute,
];

const watched = (['pools', 'poolCourses', 'nodes', 'allocations'] as const).map(topics.all);

function list(call: Call): Promise<Reply> {
  const prefix = call.query.text('prefix') ?? '';
  return readList<Pool>(call, {
    topics: watched,
    order: { keyOf: ({ name }) => name },
    select: ({ state }) => [poolOfAll, ...allPools(state)].filter(({ name }) => name.startsWith(prefix)),
    show: (world, pool) => wirePool(sceneOf(call, world), pool),
  });
}

function read(call: Call): Promise<Reply> {
  return readOne(call, watched, (world) => wirePool(sceneOf(call, world), poolIn(world.state, call.id)));
}

function progress(call: Call): Promise<Reply> {
  return readOne(call, watched, (world) => wireProgress(sceneOf(call, world), poolIn(world.state, call.id)));
}

async function nodes(call: Call): Promise<Reply> {
  const pool = await call.cluster.read(({ state }) => poolIn(state, call.id));
  return listNodes(call, pool === poolOfAll ? undefined : pool.name);
}

async function jobs(call: Call): Promise<Reply> {
  return listJobs(call, await call.cluster.read(({ state }) => poolIn(state, call.id).name));
}

const poolSchema = v.object({
  Name: text,
  Description: v.nullish(v.pipe(v.string(), v.maxLength(256)), ''),
  Meta: v.nullish(metaSchema, {}),
  SchedulerConfiguration: v.nullish(v.unknown()),
  NodeIdentityTTL: v.nullish(v.unknown()),
});

/** Nomad's shape, which leaves our own settings as they are. */
async function put({ cluster, request, id, log }: Call): Promise<Reply> {
  const { Name, Description, Meta, SchedulerConfiguration, NodeIdentityTTL } = await readBody(request, poolSchema);
  if (id && Name && id !== Name) throw new RoostError('invalid', 'The path and "Name" name different pools.');
  const name = Name || id;
  const index = await cluster.execute((transaction) => {
    const known = findPool(transaction.state, name) ?? defaultPool(name);
    putPool(transaction, { ...known, description: Description, meta: Meta });
    return transaction.finalIndex;
  });
  const warnings = [
    SchedulerConfiguration &&
      'scheduler_config has no effect. Set it for the cluster: roost operator scheduler set-config',
    NodeIdentityTTL && "node_identity_ttl has no effect, since a node's credential lasts until it is revoked.",
  ]
    .filter(Boolean)
    .join('\n');
  // The stock Nomad CLI shows nothing of the answer.
  if (warnings) log.warn({ pool: name }, warnings);
  return { kind: 'json', body: null, index, warnings };
}

async function drop({ cluster, id }: Call): Promise<Reply> {
  const index = await cluster.execute((transaction) => {
    deletePool(transaction, poolNameOf(id));
    return transaction.finalIndex;
  });
  return json(null, index);
}

const orderSchema = v.object({
  Action: v.picklist(['pause', 'unpause', 'rerun', 'retry', 'skip', 'rollback', 'upgrade', 'patch']),
  Nodes: v.nullish(v.array(v.string()), []),
  Config: text,
  Paused: v.optional(v.boolean()),
  MaxUnavailable: v.optional(v.string()),
});

async function steer(call: Call): Promise<Reply> {
  const { Action, Nodes, Config, Paused, MaxUnavailable } = await readBody(call.request, orderSchema);
  if (Nodes.length > 0 && Action !== 'retry' && Action !== 'skip')
    throw new RoostError('invalid', `"Nodes" is for retry and skip, and ${Action} acts on the whole pool.`);
  if (Config && Action !== 'rollback') throw new RoostError('invalid', `"Config" is for rollback, not for ${Action}.`);
  if ((Paused ?? MaxUnavailable) !== undefined && Action !== 'patch')
    throw new RoostError('invalid', `"Paused" and "MaxUnavailable" are for patch, not for ${Action}.`);
  const name = poolNameOf(call.id);
  const program = Action === 'upgrade' ? await ownProgram() : undefined;
  return call.cluster.execute((transaction) => {
    if (program) upgradePool(transaction, name, program);
    else if (Action === 'rerun') rerunPool(transaction, name);
    else if (Action === 'retry') retryNodes(transaction, name, Nodes);
    else if (Action === 'skip') skipNodes(transaction, name, Nodes);
    else if (Action === 'rollback') rollBackPool(transaction, name, Config);
    else if (Action === 'patch') patchPool(transaction, name, Paused, MaxUnavailable);
    else pausePool(transaction, name, Action === 'pause');
    transaction.settle();
    return json(
      wirePool(sceneOf(call, transaction.world), requirePool(transaction.state, name)),
      transaction.finalIndex,
    );
  });
}

const planSchema = v.object({ Files: v.nullish(filesSchema, []), Pool: text });

async function plan(call: Call): Promise<Reply> {
  const { Files, Pool: wanted } = await readBody(call.request, planSchema);
  const { resources, notices } = Files.length > 0 ? await readFiles(Files, undefined) : { resources: [], notices: [] };
  const { diffContents } = await import('../../pools/diff.ts');
  return call.cluster.preview<Reply>(
    (transaction) => {
      const { state, world } = transaction;
      const applied = applyResources(transaction, call.keyring, { resources, mode: 'apply', prunable: 'none' });
      transaction.settle();
      const pools = wanted && wanted !== 'all' ? [poolIn(state, wanted)] : allPools(state);
      const body = pools.flatMap((pool) => wirePoolPlan(sceneOf(call, world), pool, diffContents) ?? []);
      return { kind: 'json', body, warnings: wireWarnings([...notices, ...applied.notices]) };
    },
    { startsNoUpdates: true },
  );
}

function listConfigs(call: Call): Promise<Reply> {
  const prefix = call.query.text('prefix') ?? '';
  return readList<HostConfigRecord>(call, {
    topics: [topics.all('hostConfigs'), topics.all('pools'), topics.all('poolCourses')],
    order: { keyOf: ({ name }) => name },
    select: ({ state }) => [...state.table('hostConfigs').values()].filter(({ name }) => name.startsWith(prefix)),
    show: ({ state }, config) => wireHostConfig(state, config),
  });
}

function poolIn(state: State, name: string): Pool {
  return name === 'all' ? poolOfAll : (findPool(state, name) ?? requirePool(state, poolNameOf(name)));
}

function sceneOf({ servers, clock, caller }: Call, world: World): Scene {
  return { world, servers: servers.list(), nowMs: clock.nowMs(), caller };
}
