import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { programEntry, programFolder } from '@roost/shared/program-folder';
import { sha256Of } from '@roost/shared/sha256';
import { filesUnder, type TarEntry, tarOf } from './tar-writer.ts';

/** A bundle as a tar.gz of plain files and folders, with `roost.js` at its top. */
export interface ProgramArchive {
  readonly bytes: Buffer;
  /** Of `bytes`, in hex. It is the same for the same files, wherever and whenever one build of Node packs them. */
  readonly sha256: string;
  /** Of the tar inside, which does not depend on Node's zlib either. It tells whether two hosts have one program. */
  readonly contentSha256: string;
}

let running: Promise<ProgramArchive> | undefined;

/** The bundle that this process runs from. It is packed at the first call, and then kept. */
export function runningProgramArchive(): Promise<ProgramArchive> {
  running ??= packProgram().catch((error) => {
    running = undefined;
    throw error;
  });
  return running;
}

export async function packProgram(folder?: string): Promise<ProgramArchive> {
  const tar = tarOf(await programFiles(folder ?? programFolder()));
  const bytes = await promisify(gzip)(tar);
  return { bytes, sha256: sha256Of(bytes), contentSha256: sha256Of(tar) };
}

export async function programFiles(folder: string, prefix = ''): Promise<TarEntry[]> {
  const files = await filesUnder(folder, prefix);
  return files.map((file) => ({ ...file, isExecutable: file.path === `${prefix}${programEntry}` }));
}
