import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { Job } from '@roost/shared/job';
import { print } from '../terminal/output.ts';

/** Writes JOB.nomad.hcl for each job. Only the user can read them, since a job's environment may hold passwords. */
export async function saveJobFiles(
  files: readonly { readonly job: Job; readonly text: string }[],
  folder: string,
  replaces: boolean,
): Promise<void> {
  const hasNamespaces = new Set(files.map(({ job }) => job.namespace)).size > 1;
  const texts = new Map<string, string>();
  for (const { job, text } of files) {
    const name = `${hasNamespaces ? `${job.namespace}.` : ''}${job.id}`.replace(/[^\p{L}\p{N}_.-]/gu, '_');
    const file = path.join(folder, `${name}.nomad.hcl`);
    if (texts.has(file)) {
      throw new RoostError('invalid', `Two jobs would be written to ${file}.`, { hint: 'Convert them one at a time.' });
    }
    if (!replaces && existsSync(file)) {
      throw new RoostError('invalid', `${file} exists already, so nothing was written.`, {
        hint: 'To replace it, add -force.',
      });
    }
    texts.set(file, text);
  }
  try {
    await mkdir(folder, { recursive: true });
    for (const [file, text] of texts) {
      await writeFile(file, text, { flag: replaces ? 'w' : 'wx', mode: 0o600 });
      print([`Wrote ${file}`]);
    }
  } catch (cause) {
    throw new RoostError('invalid', `Cannot write to ${folder}: ${messageOf(cause)}.`, { cause });
  }
}
