import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { localDisk } from '@roost/jobspec/compose/disk';
import { defaultComposeFiles } from '@roost/jobspec/compose/recognise';
import { messageOf, RoostError } from '@roost/shared/errors';
import { isFolder, refuseIfSpecial } from '../read-input.ts';

export interface FoundFile {
  readonly file: string;
  /** The folder whose Compose project it is part of. */
  readonly project?: string;
  /** It lies beside a Compose file, so it is most likely some service's config. */
  readonly isBystander?: boolean;
}

/** What one -f stands for. */
export async function findFiles(given: string, isRecursive: boolean): Promise<FoundFile[]> {
  if (!(await isFolder(given))) return [{ file: given }];
  const files = await filesIn(given, isRecursive);
  for (const { file } of files) await refuseIfSpecial(file);
  if (files.length > 0) return files;
  throw new RoostError('invalid', `There is no .yaml, .yml, .json or .hcl file in ${given}.`, {
    hint: isRecursive ? undefined : 'To read the folders inside it, add -R.',
  });
}

/** Leaves out hidden names, such as .git and editors' backups, links to folders, which may loop, and a project's folders. */
async function filesIn(folder: string, isRecursive: boolean): Promise<FoundFile[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((cause) => {
    throw new RoostError('invalid', `Cannot read ${folder}: ${messageOf(cause)}.`, { cause });
  });
  const composeFiles = defaultComposeFiles(folder, localDisk);
  const isProject = composeFiles.length > 0;
  const files: FoundFile[] = composeFiles.map((file) => ({ file, project: folder }));
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const file = path.join(folder, entry.name);
    if (entry.name.startsWith('.') || composeFiles.includes(file)) continue;
    if (entry.isDirectory()) files.push(...(isRecursive && !isProject ? await filesIn(file, true) : []));
    else if (/\.(ya?ml|json|hcl|nomad)$/i.test(entry.name)) files.push({ file, isBystander: isProject });
  }
  return files;
}
