import type { WireSchedulerConfigResponse } from '@roost/shared/wire/operations';
import { connect } from '../../client/api.ts';
import { readFlags, serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { fields } from '../../terminal/layout.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'Show whether work is packed onto few nodes or spread over all',
  flags: { json: readFlags.json, ...serverFlags },
  examples: ['roost operator scheduler get-config'],
  async run(flags): Promise<number> {
    const response = await (await connect(flags)).get<WireSchedulerConfigResponse>('/operator/scheduler/configuration');
    return show(flags, response, () => fields({ 'Scheduler Algorithm': response.SchedulerConfig.SchedulerAlgorithm }));
  },
});
