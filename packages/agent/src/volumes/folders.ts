import path from 'node:path';
import { checkVolumeName } from '@roost/shared/volume';

/** Where a lasting folder is. No allocation's end removes it. */
export function lastingFolderPath(dataDir: string, name: string): string {
  return path.join(lastingFoldersRoot(dataDir), checkVolumeName(name));
}

export function lastingFoldersRoot(dataDir: string): string {
  return path.join(dataDir, 'volumes');
}
