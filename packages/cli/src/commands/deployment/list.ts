import type { WireDeployment } from '@roost/shared/wire/deployment';
import { connect } from '../../client/api.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { deploymentTable } from '../../views/deployment.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'List deployments, newest first',
  flags: readFlags,
  examples: ['roost deployment list'],
  async run(flags): Promise<number> {
    const deployments = await (await connect(flags)).get<WireDeployment[]>('/deployments');
    return show(flags, deployments, () => deploymentTable(deployments, flags.verbose));
  },
});
