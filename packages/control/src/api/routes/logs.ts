import { RoostError } from '@roost/shared/errors';
import type { LogsRequest } from '@roost/shared/protocol';
import { didYouMean } from '@roost/shared/suggest';
import type { WireLogFrame } from '@roost/shared/wire/allocation';
import { shellWord } from '@roost/shared/words';
import type { State } from '../../state/state.ts';
import { type Framing, relay } from '../relay.ts';
import type { Call, Reply, Route } from '../route.ts';
import { requireRecord } from '../scope.ts';
import { tasksOf } from '../wire/allocation.ts';

export const logRoutes: readonly Route[] = [
  { method: 'GET', path: '/v1/client/fs/logs/:id', access: 'read-logs', summary: "Stream a task's log", handle: logs },
];

async function logs(call: Call): Promise<Reply> {
  const { query, gateway } = call;
  const source = query.choice('type', ['stdout', 'stderr']) ?? 'stdout';
  const follow = query.flag('follow') ?? false;
  const origin = query.choice('origin', ['start', 'end']) ?? 'start';
  const offsetBytes = Math.min(query.count('offset') ?? 0, Number.MAX_SAFE_INTEGER);
  const isPlain = query.flag('plain');
  const { nodeId, task } = await call.cluster.read(({ state }) => locate(state, call));
  const request: LogsRequest = { kind: 'logs', allocationId: call.id, task, source, follow, origin, offsetBytes };
  const framing = isPlain ? plain : frames(request);
  const body = await relay(call, (signal) => gateway.openStream(nodeId, request, signal), framing);
  return { kind: 'stream', body, contentType: isPlain ? 'text/plain; charset=utf-8' : 'application/json' };
}

function locate(state: State, { id, query, gateway }: Call): { nodeId: string; task: string } {
  const allocation = requireRecord(state, 'allocations', id);
  const { nodeId } = allocation;
  const names = tasksOf(state, allocation).map(({ name }) => name);
  const task = query.text('task') ?? (names.length === 1 ? names[0] : undefined);
  const known = `Its tasks are: ${names.join(', ')}.`;
  if (task === undefined) throw new RoostError('invalid', 'The query parameter "task" is missing.', { hint: known });
  if (!names.includes(task)) {
    const hint = didYouMean(task, names) ?? known;
    throw new RoostError('not-found', `This allocation has no task ${JSON.stringify(task)}.`, { hint });
  }
  if (!gateway.isConnected(nodeId)) {
    const name = state.node(nodeId)?.name ?? nodeId;
    throw new RoostError('unavailable', `Cannot read this log: it is on ${name}, whose agent is not connected.`, {
      hint: `See the node: roost node status ${shellWord(name)}`,
    });
  }
  return { nodeId, task };
}

const plain: Framing = { frame: (chunk) => chunk, heartbeat: undefined };

function frames({ task, source, origin, offsetBytes }: LogsRequest): Framing {
  const line = (frame: WireLogFrame): Uint8Array => Buffer.from(`${JSON.stringify(frame)}\n`);
  let offset = origin === 'start' ? offsetBytes : 0;
  return {
    heartbeat: line({}),
    frame(chunk): Uint8Array {
      offset += chunk.length;
      return line({
        Data: Buffer.from(chunk).toString('base64'),
        File: `alloc/logs/${task}.${source}.0`,
        Offset: offset,
      });
    },
  };
}
