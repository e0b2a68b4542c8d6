import type { WireChangeResponse } from '@roost/shared/wire/rollout';
import { connect } from '../client/api.ts';
import { jobRoute } from '../client/find.ts';
import { serverFlags } from '../client/target.ts';
import { defineCommand, exitCodes } from '../command.ts';
import { count, text } from '../flags.ts';
import { requireFlag } from '../kubectl/flags.ts';
import { findNamedJobs, reportChange } from '../kubectl/jobs.ts';

const example = 'roost scale deployment/web --replicas=3';

export const command = defineCommand({
  summary: 'Change how many instances run, without a rollout',
  args: '<resource...>',
  flags: {
    replicas: count('number', 'how many should run'),
    currentReplicas: count('number', 'refuse unless this is the count now'),
    group: text('name', 'the group, when the job has several'),
    ...serverFlags,
  },
  examples: [example, 'roost scale shop -group api -replicas 5'],
  async run(flags, ...words): Promise<number> {
    const Count = requireFlag(flags.replicas, '--replicas', example);
    const request = { Count, CurrentCount: flags.currentReplicas, Target: { Group: flags.group } };
    const api = await connect(flags);
    for (const job of await findNamedJobs(api, words)) {
      reportChange(job, 'scaled', await api.put<WireChangeResponse>(jobRoute(job, '/scale'), request));
    }
    return exitCodes.ok;
  },
});
