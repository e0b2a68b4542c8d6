import type { WireDeployment } from '@roost/shared/wire/deployment';
import { connect } from '../../client/api.ts';
import { findJob, jobRoute } from '../../client/find.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { toggle } from '../../flags.ts';
import { deploymentTable, describeDeployment } from '../../views/deployment.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: "List a job's deployments, newest first",
  args: '<job>',
  flags: { latest: toggle('show only the latest, in full'), ...readFlags },
  examples: ['roost job deployments web'],
  async run(flags, word): Promise<number> {
    const api = await connect(flags);
    const deployments = await api.get<WireDeployment[]>(jobRoute(await findJob(api, word), '/deployments'));
    const [latest = null] = deployments;
    return show(flags, flags.latest ? latest : deployments, () =>
      flags.latest && latest ? describeDeployment(latest, flags.verbose) : deploymentTable(deployments, flags.verbose),
    );
  },
});
