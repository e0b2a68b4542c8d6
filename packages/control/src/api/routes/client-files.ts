import { fileFactsSchema } from '@roost/shared/stream-answers';
import * as v from 'valibot';
import { askAgent, connectedNodeOf } from '../ask-agent.ts';
import { fileFraming, plainFraming, positionIn } from '../file-frames.ts';
import { relay } from '../relay.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';
import { wireFileInfo } from '../wire/client.ts';

const reading = { method: 'GET', access: 'read-secrets' } as const;

export const clientFileRoutes: readonly Route[] = [
  { ...reading, path: '/v1/client/fs/ls/:id', summary: "List one of an allocation's folders", handle: list },
  { ...reading, path: '/v1/client/fs/stat/:id', summary: "Describe one of an allocation's files", handle: stat },
  { ...reading, path: '/v1/client/fs/cat/:id', summary: "Read one of an allocation's files", handle: read },
  { ...reading, path: '/v1/client/fs/readat/:id', summary: 'Read part of such a file', handle: read },
  { ...reading, path: '/v1/client/fs/stream/:id', summary: 'Follow such a file', handle: (call) => read(call, true) },
];

async function locate(call: Call): Promise<{ nodeId: string; file: { allocationId: string; path: string } }> {
  const nodeId = await connectedNodeOf(call, "read this allocation's files");
  return { nodeId, file: { allocationId: call.id, path: call.query.text('path') ?? '/' } };
}

async function list(call: Call): Promise<Reply> {
  const { nodeId, file } = await locate(call);
  const entries = await askAgent(call, nodeId, { kind: 'list-files', ...file }, v.array(fileFactsSchema));
  return json(entries.map(wireFileInfo), call.cluster.state.index);
}

async function stat(call: Call): Promise<Reply> {
  const { nodeId, file } = await locate(call);
  const facts = await askAgent(call, nodeId, { kind: 'stat-file', ...file }, fileFactsSchema);
  return json(wireFileInfo(facts), call.cluster.state.index);
}

async function read(call: Call, isFramed = false): Promise<Reply> {
  const { query, gateway } = call;
  const position = positionIn(query);
  // To Nomad's clients, a limit of 0 or less is none.
  const limit = query.text('limit') === '-1' ? 0 : query.count('limit');
  const limitBytes = limit ? Math.min(limit, Number.MAX_SAFE_INTEGER) : undefined;
  const follow = isFramed && (query.flag('follow') ?? true);
  const { nodeId, file } = await locate(call);
  const request = { kind: 'read-file', ...file, ...position, follow, limitBytes } as const;
  const framing = isFramed ? fileFraming(file.path, position) : plainFraming;
  const body = await relay(call, (signal) => gateway.openStream(nodeId, request, signal), framing);
  // Never a type that a browser would run: a task wrote these bytes.
  return { kind: 'stream', body, contentType: isFramed ? 'application/json' : 'text/plain; charset=utf-8' };
}
