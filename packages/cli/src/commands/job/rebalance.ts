import type { WireRebalanceResponse } from '@roost/shared/wire/operations';
import { counted } from '@roost/shared/words';
import { connect } from '../../client/api.ts';
import { findJob, jobRoute } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { toggle } from '../../flags.ts';
import { followDeployment, followExitCodes, followFlags } from '../../rollout/follow.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: "Move allocations to restore a job's spread, within its update limits",
  details: followExitCodes,
  args: '<job>',
  flags: { dryRun: toggle('only say how many would move'), ...followFlags, ...serverFlags },
  examples: ['roost job rebalance -dry-run web', 'roost job rebalance web'],
  async run(flags, word): Promise<number> {
    const api = await connect(flags);
    const job = await findJob(api, word);
    const name = JSON.stringify(job.ID);
    const body = { DryRun: flags.dryRun };
    const { Moves, DeploymentID } = await api.put<WireRebalanceResponse>(jobRoute(job, '/rebalance'), body);
    if (Moves === 0) print([`${name} is as balanced as its nodes allow. Nothing moves.`]);
    else print([`${flags.dryRun ? 'Would move' : 'Moving'} ${counted(Moves, 'allocation')} of ${name}.`]);
    if (!DeploymentID) return exitCodes.ok;
    if (flags.detach || flags.verbose) print([`Deployment ID: ${DeploymentID}`]);
    return flags.detach ? exitCodes.ok : followDeployment(api, DeploymentID, flags);
  },
});
