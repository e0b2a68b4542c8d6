import type { Job } from '@roost/shared/job';
import type { Disk } from './disk.ts';

export interface ComposeRequest {
  /** Later ones are merged over earlier ones. `file` is a path as the user gave it; any other name counts as in `cwd`. */
  readonly files: readonly { readonly file: string; readonly text: string }[];
  readonly cwd: string;
  readonly environment: Readonly<Record<string, string | undefined>>;
  readonly disk: Disk;
  /** In place of the project's `.env`. */
  readonly envFiles?: readonly string[];
  readonly profiles?: readonly string[];
  readonly projectName?: string;
  /** Absent for the folder of the first file. */
  readonly projectDirectory?: string;
  readonly namespace?: string;
  /** For a check away from where the project runs: a missing env, secret or config file is only a notice. */
  readonly toleratesMissingFiles?: boolean;
  /** The project's jobs as the server has them. A bind mount stays what it is there: carried, or a lasting folder. */
  readonly earlierJobs?: readonly Job[];
}
