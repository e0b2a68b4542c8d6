import { RoostError } from '@roost/shared/errors';
import { hostUsageSchema, taskUsageSchema } from '@roost/shared/stream-answers';
import * as v from 'valibot';
import { labelNode } from '../../commands/nodes.ts';
import { labelsOf } from '../../pools/member.ts';
import type { Node } from '../../state/records.ts';
import { askAgent, connectedNodeOf, taskOf, tellAgent } from '../ask-agent.ts';
import { flag, readBody, text } from '../body.ts';
import { type Call, json, type Reply, type Route, reading, writing } from '../route.ts';
import { requireRecord } from '../scope.ts';
import { wireAllocationUsage, wireHostUsage } from '../wire/client.ts';
import { clientFileRoutes } from './client-files.ts';

/** A request that upgrades is served by exec-socket.ts, under this route's rights. */
export const execRoute: Route = {
  method: 'GET',
  path: '/v1/client/allocation/:id/exec',
  access: 'exec',
  summary: 'Run a command in a task, over a WebSocket',
  async handle(): Promise<Reply> {
    throw new RoostError('invalid', 'This route is a WebSocket, and the request does not ask for one.', {
      hint: 'A proxy in front of the server must pass on the Upgrade header.',
    });
  },
};

/** What Nomad's clients answer themselves. Here the leader does, through each agent's socket. */
export const clientRoutes: readonly Route[] = [
  execRoute,
  ...clientFileRoutes,
  { ...writing, path: '/v1/client/allocation/:id/restart', summary: 'Restart tasks in place', handle: restart },
  { ...writing, path: '/v1/client/allocation/:id/signal', summary: 'Send tasks a signal', handle: sendSignal },
  { ...reading, path: '/v1/client/allocation/:id/stats', summary: "Measure an allocation's use", handle: taskUsage },
  { ...reading, path: '/v1/client/stats', summary: "Measure a node's use", handle: hostUsage },
  { ...reading, path: '/v1/client/metadata', summary: "Read a node's meta", handle: readMeta },
  { ...writing, path: '/v1/client/metadata', summary: "Change a node's meta", handle: applyMeta },
];

async function restart(call: Call): Promise<Reply> {
  const schema = v.object({ TaskName: text, AllTasks: flag });
  const { TaskName, AllTasks: allTasks } = await readBody(call.request, schema);
  if (TaskName && allTasks) throw new RoostError('invalid', '"TaskName" and "AllTasks" cannot be used together.');
  const task = TaskName ? await taskOf(call, TaskName) : undefined;
  const nodeId = await connectedNodeOf(call, 'restart this allocation');
  await tellAgent(call, nodeId, { kind: 'restart', allocationId: call.id, task, allTasks });
  return json({}, call.cluster.state.index);
}

async function sendSignal(call: Call): Promise<Reply> {
  const { Task, Signal } = await readBody(call.request, v.object({ Task: text, Signal: text }));
  const task = Task ? await taskOf(call, Task) : undefined;
  const nodeId = await connectedNodeOf(call, 'signal this allocation');
  await tellAgent(call, nodeId, { kind: 'signal', allocationId: call.id, task, signal: Signal || 'SIGKILL' });
  return json({}, call.cluster.state.index);
}

async function taskUsage(call: Call): Promise<Reply> {
  const named = call.query.text('task');
  const wanted = named && (await taskOf(call, named));
  const node = await nodeOf(call, await connectedNodeOf(call, 'measure this allocation'));
  const usages = await askAgent(call, node.id, { kind: 'task-usage', allocationId: call.id }, v.array(taskUsageSchema));
  const shown = usages.filter(({ task }) => task === (wanted ?? task));
  return json(wireAllocationUsage(shown, node, call.clock.nowMs()), call.cluster.state.index);
}

async function hostUsage(call: Call): Promise<Reply> {
  const node = await nodeOf(call);
  const usage = await askAgent(call, node.id, { kind: 'host-usage' }, hostUsageSchema);
  return json(wireHostUsage(usage, node, call.clock.nowMs()), call.cluster.state.index);
}

async function readMeta(call: Call): Promise<Reply> {
  return metaReply(await nodeOf(call));
}

async function applyMeta(call: Call): Promise<Reply> {
  const schema = v.object({ NodeID: text, Meta: v.record(v.string(), v.nullable(v.string())) });
  const { NodeID, Meta } = await readBody(call.request, schema);
  const { id } = await nodeOf(call, NodeID || undefined);
  const node = await call.cluster.execute((transaction) =>
    labelNode(transaction, requireRecord(transaction.state, 'nodes', id), Meta),
  );
  return metaReply(node);
}

function metaReply(node: Node): Reply {
  return json({ Meta: labelsOf(node), Dynamic: node.labels ?? {}, Static: node.meta }, node.modifyIndex);
}

function nodeOf({ cluster, query }: Call, id = query.text('node_id')): Promise<Node> {
  if (id) return cluster.read(({ state }) => requireRecord(state, 'nodes', id));
  throw new RoostError('invalid', 'The query parameter "node_id" is missing.', {
    hint: "A server is not a node. Name one, in Nomad's CLI with -node-id.",
  });
}
