import { RoostError } from '@roost/shared/errors';
import type { WireDeployment } from '@roost/shared/wire/deployment';
import type { WirePlacement } from '@roost/shared/wire/job';
import { type Api, connect } from '../../client/api.ts';
import { findDeployment, jobOf, jobRoute } from '../../client/find.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { refuseTogether, toggle } from '../../flags.ts';
import { followDeployment, followFlags } from '../../rollout/follow.ts';
import { section } from '../../terminal/layout.ts';
import { describeDeployment } from '../../views/deployment.ts';
import { describeDiagnosis } from '../../views/diagnosis.ts';
import { placementTable } from '../../views/placements.ts';
import { show } from '../../views/show.ts';
import { command as list } from './list.ts';

export const command = defineCommand({
  summary: 'Show how far a deployment is, and what it waits for',
  args: '[deployment-or-job]',
  flags: { monitor: toggle('follow it, with the exit codes of "job run"'), wait: followFlags.wait, ...readFlags },
  examples: ['roost deployment status dns', 'roost deployment status -monitor 3f2a91c0'],
  async run(flags, word?: string): Promise<number> {
    const follows = flags.monitor || flags.wait;
    refuseTogether({ '-monitor': follows, '-json': flags.json });
    if (word === undefined && !follows) return list.run(flags);
    if (word === undefined) throw new RoostError('invalid', 'Name the deployment or the job to follow.');
    const api = await connect(flags);
    const deployment = await findDeployment(api, word);
    if (follows) return followDeployment(api, deployment.ID, flags);
    return show(flags, deployment, async () => [
      ...describeDeployment(deployment, flags.verbose),
      ...section('Nodes', placementTable(await placementsOf(api, deployment), flags.verbose)),
      '',
      ...describeDiagnosis(deployment.Diagnosis),
    ]);
  },
});

/** Placements describe the present, and so belong only to the job's latest deployment. */
async function placementsOf(api: Api, deployment: WireDeployment): Promise<WirePlacement[]> {
  const job = jobOf(deployment);
  const latest = await api.get<WireDeployment | null>(jobRoute(job, '/deployment'));
  return latest?.ID === deployment.ID ? api.get(jobRoute(job, '/placements')) : [];
}
