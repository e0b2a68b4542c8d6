import type { LogsRequest } from '@roost/shared/protocol';
import { connectedNodeOf, taskOf } from '../ask-agent.ts';
import { fileFraming, plainFraming, positionIn } from '../file-frames.ts';
import { relay } from '../relay.ts';
import type { Call, Reply, Route } from '../route.ts';

export const logRoutes: readonly Route[] = [
  { method: 'GET', path: '/v1/client/fs/logs/:id', access: 'read-logs', summary: "Stream a task's log", handle: logs },
];

async function logs(call: Call): Promise<Reply> {
  const { query, gateway } = call;
  const source = query.choice('type', ['stdout', 'stderr']) ?? 'stdout';
  const follow = query.flag('follow') ?? false;
  const position = positionIn(query);
  const isPlain = query.flag('plain');
  const task = await taskOf(call, query.text('task'));
  const nodeId = await connectedNodeOf(call, 'read this log');
  const request: LogsRequest = { kind: 'logs', allocationId: call.id, task, source, follow, ...position };
  const framing = isPlain ? plainFraming : fileFraming(`alloc/logs/${task}.${source}.0`, position);
  const body = await relay(call, (signal) => gateway.openStream(nodeId, request, signal), framing);
  return { kind: 'stream', body, contentType: isPlain ? 'text/plain; charset=utf-8' : 'application/json' };
}
