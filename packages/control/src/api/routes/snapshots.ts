import { createHash } from 'node:crypto';
import { readBytes } from '../body.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';

const path = '/v1/operator/snapshot';

/** Most servers never see a snapshot, so its code is loaded on first use. */
export const snapshotRoutes: readonly Route[] = [
  { method: 'GET', path, access: 'operator', summary: "Save the cluster's state and keys", handle: save },
  { method: 'PUT', path, access: 'operator', summary: 'Restore a snapshot', handle: restore },
];

async function save(call: Call): Promise<Reply> {
  const { takeSnapshot } = await import('../../snapshot/save.ts');
  const { encodeSnapshot } = await import('../../snapshot/snapshot.ts');
  const snapshot = await takeSnapshot(call);
  const file = await encodeSnapshot(snapshot);
  const headers = {
    Digest: `sha-256=${createHash('sha256').update(file).digest('base64')}`,
    'X-Nomad-Index': String(snapshot.index),
  };
  return { kind: 'stream', body: call.pace(file), contentType: 'application/gzip', headers };
}

async function restore(call: Call): Promise<Reply> {
  const { maxArchiveBytes, tooLarge } = await import('../../snapshot/archive.ts');
  const { decodeSnapshot } = await import('../../snapshot/snapshot.ts');
  const { restoreSnapshot } = await import('../../snapshot/restore.ts');
  const snapshot = await decodeSnapshot(await readBytes(call.request, maxArchiveBytes, tooLarge));
  const response = await restoreSnapshot(call, snapshot);
  return json(response, response.Index);
}
