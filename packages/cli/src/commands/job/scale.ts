import type { WireChangeResponse } from '@roost/shared/wire/rollout';
import { connect } from '../../client/api.ts';
import { findJob, jobRoute } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { count, parseCount } from '../../flags.ts';
import { followExitCodes, followFlags } from '../../rollout/follow.ts';
import { followSubmission } from '../../rollout/submitted.ts';

export const command = defineCommand({
  summary: "Change a group's count, and follow the placements",
  details: `The group may be left out when the job has only one. ${followExitCodes}`,
  args: '<job> <group> [count]',
  flags: { ...followFlags, checkIndex: count('index', 'refuse unless the job is still at this index'), ...serverFlags },
  examples: ['roost job scale web 3', 'roost job scale shop api 5'],
  async run(flags, word, second, third?: string): Promise<number> {
    const Target = { Group: third === undefined ? undefined : second };
    const request = { Count: parseCount(third ?? second, '<count>'), Target, JobModifyIndex: flags.checkIndex };
    const api = await connect(flags);
    const job = await findJob(api, word);
    return followSubmission(api, job, await api.put<WireChangeResponse>(jobRoute(job, '/scale'), request), flags);
  },
});
