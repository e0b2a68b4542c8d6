import path from 'node:path';
import { type Data, stringMap, uuid } from '@roost/shared/data';
import type { Logger } from '@roost/shared/log';
import { refuseNewerFiles } from '@roost/shared/newer-format';
import { sha256Schema, upgradeFailureSchema } from '@roost/shared/upgrade';
import * as v from 'valibot';
import { agentFormats } from '../state/stored-formats.ts';
import { openReplaceableFile, type VersionedFile } from '../state/versioned-file.ts';

/** It lies in `programs/SHA256`. */
const keptSchema = v.object({ version: v.string(), sha256: sha256Schema });
export type Kept = Data<typeof keptSchema>;

const programsSchema = v.object({
  /** What runs in place of the installed Roost. */
  current: v.optional(keptSchema),
  previous: v.optional(keptSchema),
  /** The version of the installed Roost when `current` was chosen. */
  installedVersion: v.optional(v.string()),
  /** Present only while another version runs on trial, with the text that each versioned file had before. */
  trial: v.optional(v.object({ attemptId: uuid, version: v.string(), files: stringMap })),
  failure: v.optional(upgradeFailureSchema),
});
export type Programs = Data<typeof programsSchema>;

/** The installed Roost reads this at each start, however old it is. */
export async function openProgramsFile(dataDir: string, log: Logger): Promise<VersionedFile<Programs>> {
  const file = path.join(dataDir, 'programs.json');
  await refuseNewerFiles([[file, agentFormats['programs.json'] ?? 0]]);
  return openReplaceableFile<Programs>(file, programsSchema, log);
}
