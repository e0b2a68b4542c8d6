import { uuid } from '@roost/shared/data';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { StreamRequest } from '@roost/shared/protocol';
import { checkVolumeName, uploadPartBytes, volumeKinds } from '@roost/shared/volume';
import type { WireVolume, WireVolumeOutcome } from '@roost/shared/wire/volume';
import * as v from 'valibot';
import type { Node } from '../../state/records.ts';
import { followDelete, followImport, knownKindOf, usersOf } from '../../volumes/volumes.ts';
import { tellAgent } from '../ask-agent.ts';
import { readOne } from '../blocking/read.ts';
import { topics } from '../blocking/topics.ts';
import { readBytes } from '../body.ts';
import { plainFraming } from '../file-frames.ts';
import { relay } from '../relay.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';
import { requireRecord } from '../scope.ts';

const access = 'operator';

export const volumeRoutes: readonly Route[] = [
  { method: 'GET', path: '/v1/volumes', access, summary: "List the nodes' volumes and lasting folders", handle: list },
  {
    method: 'GET',
    path: '/v1/client/volume/:id',
    access,
    summary: 'Export a volume as a tar archive',
    handle: exportOne,
  },
  { method: 'PUT', path: '/v1/client/upload/:id', access, summary: 'Send a node part of an archive', handle: upload },
  { method: 'PUT', path: '/v1/client/volume/:id', access, summary: 'Make a volume from an upload', handle: importOne },
  { method: 'DELETE', path: '/v1/client/volume/:id', access, summary: 'Delete a volume', handle: deleteOne },
];

function list(call: Call): Promise<Reply> {
  return readOne(call, [topics.all('nodes'), topics.all('allocations')], ({ state }) =>
    [...state.table('nodes').values()]
      .flatMap(({ id, name: NodeName, volumes = [] }) =>
        volumes.map(
          ({ name, kind }): WireVolume => ({
            Name: name,
            Kind: kind,
            NodeID: id,
            NodeName,
            UsedBy: usersOf(state, id, name),
          }),
        ),
      )
      .sort((a, b) => a.Name.localeCompare(b.Name, 'en') || a.NodeName.localeCompare(b.NodeName, 'en')),
  );
}

async function exportOne(call: Call): Promise<Reply> {
  const node = await nodeOf(call);
  const request = { kind: 'export-volume', ...volumeOf(call, node) } as const;
  const open = (signal: AbortSignal): AsyncIterable<Uint8Array> => call.gateway.openStream(node.id, request, signal);
  const body = await relay(call, open, plainFraming);
  return { kind: 'stream', body, contentType: 'application/x-tar' };
}

async function upload(call: Call): Promise<Reply> {
  const node = await nodeOf(call);
  const tooLarge = (): RoostError =>
    new RoostError('too-large', `A part of an upload has at most ${uploadPartBytes} bytes.`);
  const base64 = (await readBytes(call.request, uploadPartBytes, tooLarge)).toString('base64');
  const offsetBytes = call.query.count('offset') ?? 0;
  await tellAgent(call, node.id, { kind: 'upload', uploadId: uploadIdOf(call.id), offsetBytes, base64 });
  return json({});
}

/** Without `upload`, this only checks what can be known before a long upload. */
async function importOne(call: Call): Promise<Reply> {
  const node = await nodeOf(call);
  const volume = volumeOf(call, node);
  refuseIfUsed(call, node);
  const given = call.query.text('upload');
  if (given === undefined) return json({});
  return change(call, node, { kind: 'import-volume', ...volume, uploadId: uploadIdOf(given) }, followImport);
}

async function deleteOne(call: Call): Promise<Reply> {
  const node = await nodeOf(call);
  refuseIfUsed(call, node);
  return change(call, node, { kind: 'delete-volume', ...volumeOf(call, node) }, followDelete);
}

/** A large volume takes longer than a client waits in silence, so the outcome comes after heartbeats. */
async function change(call: Call, node: Node, request: StreamRequest, follow: typeof followImport): Promise<Reply> {
  const line = (outcome: WireVolumeOutcome): Buffer => Buffer.from(`${JSON.stringify(outcome)}\n`);
  async function* work(signal: AbortSignal): AsyncGenerator<Uint8Array> {
    try {
      for await (const _ of call.gateway.openStream(node.id, request, signal));
      yield line({
        Error: '',
        Notes: await call.cluster.execute((transaction) => follow(transaction, node.id, call.id)),
      });
    } catch (error) {
      yield line({ Error: messageOf(error), Notes: [] });
    }
  }
  const body = await relay(call, work, { frame: (chunk) => chunk, heartbeat: Buffer.from('\n') });
  return { kind: 'stream', body, contentType: 'application/json' };
}

function nodeOf({ cluster, query }: Call): Promise<Node> {
  const id = query.text('node_id');
  if (!id) throw new RoostError('invalid', 'The query parameter "node_id" is missing.');
  return cluster.read(({ state }) => requireRecord(state, 'nodes', id));
}

function volumeOf({ id, query, cluster }: Call, node: Node): { name: string; isFolder: boolean } {
  const name = checkVolumeName(id);
  const here = node.volumes?.find((volume) => volume.name === name)?.kind;
  const kind = query.choice('kind', volumeKinds) ?? here ?? knownKindOf(cluster.state, name);
  if (kind) return { name, isFolder: kind === 'folder' };
  throw new RoostError('not-found', `No node has a volume "${name}", and no job mounts one.`, {
    hint: 'To import it all the same, add -kind volume for a Docker volume, or -kind folder for a lasting folder.',
  });
}

function refuseIfUsed({ id, cluster }: Call, node: Node): void {
  const [user] = usersOf(cluster.state, node.id, id);
  if (!user) return;
  throw new RoostError('conflict', `The job ${user} uses "${id}" on ${node.name}. Nothing was changed.`, {
    hint: 'Stop that job first, and wait for its tasks to exit.',
  });
}

function uploadIdOf(text: string): string {
  if (v.is(uuid, text)) return text;
  throw new RoostError('invalid', "An upload's id is a UUID.");
}
