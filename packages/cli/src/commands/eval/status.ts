import { formatTime, shortId } from '@roost/shared/words';
import { connect } from '../../client/api.ts';
import { findEvaluation } from '../../client/find.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { fields, section } from '../../terminal/layout.ts';
import { describeShortfalls } from '../../views/shortfalls.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'Show the deployment that a request started, and what could not be placed',
  args: '<evaluation>',
  flags: readFlags,
  examples: ['roost eval status 8c1d07aa'],
  async run(flags, word): Promise<number> {
    const evaluation = await findEvaluation(await connect(flags), word);
    return show(flags, evaluation, () => [
      ...fields({
        ID: shortId(evaluation.ID, flags.verbose),
        'Create Time': formatTime(evaluation.CreateTime / 1e6),
        Status: evaluation.Status,
        'Triggered By': evaluation.TriggeredBy,
        'Job ID': evaluation.JobID,
        'Deployment ID': shortId(evaluation.DeploymentID, flags.verbose),
      }),
      ...section('Failed Placements', describeShortfalls(evaluation.FailedTGAllocs)),
    ]);
  },
});
