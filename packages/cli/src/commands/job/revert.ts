import type { WireRegisterResponse, WireRevertRequest } from '@roost/shared/wire/job';
import { connect } from '../../client/api.ts';
import { findJob, jobRoute } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { parseCount } from '../../flags.ts';
import { followExitCodes, followFlags } from '../../rollout/follow.ts';
import { followSubmission } from '../../rollout/submitted.ts';

export const command = defineCommand({
  summary: 'Run an earlier version of a job again, with the images that it had',
  details: followExitCodes,
  args: '<job> <version>',
  flags: { ...followFlags, ...serverFlags },
  examples: ['roost job revert dns 3'],
  async run(flags, word, version): Promise<number> {
    const request: WireRevertRequest = { JobVersion: parseCount(version, '<version>') };
    const api = await connect(flags);
    const job = await findJob(api, word);
    return followSubmission(api, job, await api.put<WireRegisterResponse>(jobRoute(job, '/revert'), request), flags);
  },
});
