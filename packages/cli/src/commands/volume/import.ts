import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { messageOf, RoostError } from '@roost/shared/errors';
import { packFolder } from '@roost/shared/host-tar';
import { uploadPartBytes, volumeKinds } from '@roost/shared/volume';
import type { WireNodeStub } from '@roost/shared/wire/node';
import { type Api, connect } from '../../client/api.ts';
import { findNode } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { outcomeOf } from '../../client/volumes.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { choice, text } from '../../flags.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Make a volume on a node from a tar archive or a local folder',
  details: '"-" is standard input. A volume that exists is never overwritten: delete it first.',
  args: '<name> <source>',
  flags: {
    node: text('node', 'where, if there are several nodes'),
    kind: choice('kind', volumeKinds, 'a Docker volume or a lasting folder, if no job or node tells'),
    ...serverFlags,
  },
  examples: [
    'roost volume import -node pi-2 blog_db blog_db.tar.gz',
    'roost volume import -kind folder blog_data ./data',
  ],
  async run(flags, name, source): Promise<number> {
    const api = await connect(flags);
    const node = await nodeOf(api, flags.node);
    const [path, query] = [`/client/volume/${encodeURIComponent(name)}`, { node_id: node.ID, kind: flags.kind }];
    await api.put({ path, query });
    const upload = randomUUID();
    let offset = 0;
    for await (const part of inParts(await archiveOf(source))) {
      await api.put({ path: `/client/upload/${upload}`, query: { node_id: node.ID, offset } }, part);
      offset += part.length;
    }
    const notes = await outcomeOf(await api.stream({ path, query: { ...query, upload } }, 'PUT'));
    print([`Imported ${JSON.stringify(name)} on ${node.Name}.`, ...notes]);
    return exitCodes.ok;
  },
});

async function nodeOf(api: Api, word: string | undefined): Promise<WireNodeStub> {
  if (word !== undefined) return findNode(api, word);
  const [only, ...others] = await api.get<WireNodeStub[]>('/nodes');
  if (only && others.length === 0) return only;
  throw new RoostError('invalid', 'Which node is to get the volume?', {
    hint: 'Add -node. List them: roost node status',
  });
}

async function archiveOf(source: string): Promise<AsyncIterable<Buffer>> {
  if (source === '-') return process.stdin;
  const found = await stat(source).catch((cause) => {
    throw new RoostError('invalid', `Cannot read ${source}: ${messageOf(cause)}.`, {
      hint: 'Name an archive or a folder.',
      cause,
    });
  });
  return found.isDirectory() ? packFolder(source) : createReadStream(source);
}

async function* inParts(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of chunks) {
    if (bytes + chunk.length > uploadPartBytes) {
      yield Buffer.concat(held);
      [held, bytes] = [[], 0];
    }
    held.push(chunk);
    bytes += chunk.length;
  }
  yield Buffer.concat(held);
}
