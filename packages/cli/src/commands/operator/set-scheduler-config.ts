import { RoostError } from '@roost/shared/errors';
import { schedulerAlgorithms } from '@roost/shared/wire/operations';
import { connect } from '../../client/api.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { choice } from '../../flags.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Choose whether work is packed onto few nodes or spread over all',
  flags: { schedulerAlgorithm: choice('name', schedulerAlgorithms, 'how to choose among nodes'), ...serverFlags },
  examples: ['roost operator scheduler set-config -scheduler-algorithm spread'],
  async run(flags): Promise<number> {
    const { schedulerAlgorithm } = flags;
    if (!schedulerAlgorithm) throw new RoostError('invalid', 'Give -scheduler-algorithm, as binpack or spread.');
    await (await connect(flags)).put('/operator/scheduler/configuration', { SchedulerAlgorithm: schedulerAlgorithm });
    print([`New allocations are placed by ${schedulerAlgorithm}. Those that run stay where they are.`]);
    return exitCodes.ok;
  },
});
