import { RoostError } from '@roost/shared/errors';
import type { Top } from './archive.ts';

/** One kind of volume. */
export interface VolumeStore {
  export(name: string, signal: AbortSignal): AsyncIterable<Uint8Array>;
  /** Makes the volume from an archive that has been checked. After a failure there is none. */
  import(name: string, archive: string, top: Top, signal: AbortSignal): Promise<void>;
  delete(name: string, signal: AbortSignal): Promise<void>;
}

export function notThere(name: string): RoostError {
  return new RoostError('not-found', `The node has no volume "${name}".`, { hint: 'List them: roost volume list' });
}

export function alreadyThere(name: string): RoostError {
  return new RoostError('conflict', `The node has a volume "${name}" already. Nothing was changed.`, {
    hint: 'To replace it, first remove it with "roost volume delete".',
  });
}
