import { RoostError } from '@roost/shared/errors';
import type { WireRevision } from '@roost/shared/wire/rollout';
import { connect } from '../../client/api.ts';
import { jobRoute } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { count } from '../../flags.ts';
import { entries } from '../../kubectl/description-layout.ts';
import { describeTemplates } from '../../kubectl/descriptions.ts';
import { jsonFlags } from '../../kubectl/flags.ts';
import { findNamedJob } from '../../kubectl/jobs.ts';
import { table } from '../../terminal/layout.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: "List a job's revisions",
  args: '<resource...>',
  flags: { revision: count('number', 'show what this revision runs'), ...jsonFlags, ...serverFlags },
  examples: ['roost rollout history deployment/web', 'roost rollout history -revision 2 web'],
  async run(flags, ...words): Promise<number> {
    const api = await connect(flags);
    const job = await findNamedJob(api, words);
    const history = await api.get<WireRevision[]>(jobRoute(job, '/revisions'));
    const format = { json: flags.json || flags.output !== undefined };
    if (!flags.revision) {
      const rows = history.map(({ Revision, ChangeCause }) => [Revision, ChangeCause || '<none>']);
      return show(format, history, () => [job.label, ...table(['REVISION', 'CHANGE-CAUSE'], rows)]);
    }
    const revision = history.find(({ Revision }) => Revision === flags.revision);
    if (!revision) {
      throw new RoostError('not-found', `${job.label} has no revision ${flags.revision}.`, {
        hint: `Its history has ${history.map(({ Revision }) => Revision).join(', ')}.`,
      });
    }
    return show(format, revision, () => [
      `${job.label} with revision #${revision.Revision}`,
      ...entries({ 'Change-Cause': revision.ChangeCause, 'Job Version': revision.Version }),
      ...describeTemplates(revision.Groups),
    ]);
  },
});
