import type { WireLaunchResponse } from '@roost/shared/wire/operations';
import { connect } from '../../client/api.ts';
import { findJob, jobRoute } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { launchExitCodes, launchFlags, reportLaunch } from '../../rollout/launched.ts';

export const command = defineCommand({
  summary: 'Launch a periodic job now, whatever its schedule says',
  details: launchExitCodes,
  args: '<job>',
  flags: { ...launchFlags, ...serverFlags },
  examples: ['roost job periodic force backup'],
  async run(flags, word): Promise<number> {
    const api = await connect(flags);
    const job = await findJob(api, word);
    return reportLaunch(api, job, await api.put<WireLaunchResponse>(jobRoute(job, '/periodic/force')), flags);
  },
});
