import type { WireVersionsResponse } from '@roost/shared/wire/job';
import { formatTime } from '@roost/shared/words';
import { connect } from '../../client/api.ts';
import { findJob, jobRoute } from '../../client/find.ts';
import { readFlags } from '../../client/target.ts';
import { indexOfVersion } from '../../client/versions.ts';
import { defineCommand } from '../../command.ts';
import { count, toggle } from '../../flags.ts';
import { fields } from '../../terminal/layout.ts';
import { describeDiff } from '../../views/diff.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: "List a job's versions, newest first",
  args: '<job>',
  flags: {
    p: toggle('show what each version changed'),
    version: count('number', 'show only this version'),
    diffVersion: count('number', 'show how each version differs from this one'),
    ...readFlags,
  },
  examples: ['roost job history dns', 'roost job history -p -version 3 dns'],
  async run(flags, word): Promise<number> {
    const api = await connect(flags);
    const query = { diffs: flags.p || flags.diffVersion !== undefined, diff_version: flags.diffVersion };
    const { Versions, Diffs } = await api.get<WireVersionsResponse>(
      jobRoute(await findJob(api, word), '/versions', query),
    );
    const only = flags.version === undefined ? undefined : indexOfVersion(Versions, flags.version);
    const entries = Versions.flatMap((job, index) => {
      if (only !== undefined && index !== only) return [];
      const facts = fields({
        Version: job.Version,
        Stable: String(job.Stable),
        'Submit Date': formatTime(job.SubmitTime / 1e6),
      });
      const diff = Diffs?.[index];
      return ['', ...facts, ...(diff ? describeDiff(diff, flags.verbose) : [])];
    });
    return show(flags, only === undefined ? Versions : Versions[only], () => entries.slice(1));
  },
});
