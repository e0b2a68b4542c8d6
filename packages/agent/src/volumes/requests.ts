import { appendFile, mkdir, readdir, rm, stat } from 'node:fs/promises';
import path from 'node:path';
import { RoostError } from '@roost/shared/errors';
import type { RequestOf } from '@roost/shared/stream-requests';
import { checkVolumeName } from '@roost/shared/volume';
import type { DockerDriver } from '../drivers/docker/docker-driver.ts';
import { checkArchive } from './archive.ts';
import { EngineVolumes } from './engine-volumes.ts';
import type { Inventory } from './inventory.ts';
import { lastingFolders } from './lasting-folders.ts';

export interface VolumeParts {
  readonly drivers: { readonly docker: DockerDriver };
  readonly inventory: Pick<Inventory, 'refresh'>;
  readonly dataDir: string;
  readonly nodeId: string;
}

type VolumeRequest = RequestOf<'upload' | 'export-volume' | 'import-volume' | 'delete-volume'>;

const abandonedAfterMs = 6 * 3_600_000;

export async function* serveVolumeRequest(
  parts: VolumeParts,
  request: VolumeRequest,
  signal: AbortSignal,
): AsyncGenerator<Uint8Array> {
  const { drivers, inventory, dataDir, nodeId } = parts;
  const uploads = path.join(dataDir, 'uploads');
  if (request.kind === 'upload') return await receive(uploads, request);
  const name = checkVolumeName(request.name);
  const store = request.isFolder ? lastingFolders(dataDir) : new EngineVolumes(drivers.docker, nodeId);
  if (request.kind === 'export-volume') return yield* store.export(name, signal);
  if (request.kind === 'delete-volume') await store.delete(name, signal);
  else {
    const archive = path.join(uploads, request.uploadId);
    try {
      await store.import(name, archive, await checkArchive(archive), signal);
    } finally {
      await rm(archive, { force: true });
    }
  }
  // The server hears the new facts before the end of this request.
  await inventory.refresh('all');
}

async function receive(uploads: string, { uploadId, offsetBytes, base64 }: RequestOf<'upload'>): Promise<void> {
  const file = path.join(uploads, uploadId);
  if (offsetBytes === 0) await clearAbandoned(uploads);
  const size = (await stat(file).catch(() => undefined))?.size ?? 0;
  if (size !== offsetBytes)
    throw new RoostError('conflict', 'A part of the upload is missing.', { hint: 'Import it again.' });
  try {
    await appendFile(file, Buffer.from(base64, 'base64'), { mode: 0o600 });
  } catch (error) {
    await rm(file, { force: true });
    throw error;
  }
}

async function clearAbandoned(uploads: string): Promise<void> {
  await mkdir(uploads, { recursive: true, mode: 0o700 });
  for (const file of (await readdir(uploads)).map((name) => path.join(uploads, name))) {
    const found = await stat(file).catch(() => undefined);
    if (found && Date.now() - found.mtimeMs > abandonedAfterMs) await rm(file, { force: true });
  }
}
