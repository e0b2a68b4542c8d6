import { RoostError } from '@roost/shared/errors';
import type { WireChangeResponse } from '@roost/shared/wire/rollout';
import { connect } from '../../client/api.ts';
import { jobRoute } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { pair } from '../../flags.ts';
import { changeCauseFlags, changeCauseOf } from '../../kubectl/flags.ts';
import { findNamedJobs, reportChange } from '../../kubectl/jobs.ts';

const example = 'roost set image deployment/web nginx=nginx:1.27';

export const command = defineCommand({
  summary: 'Roll out new images',
  details: 'After the job come CONTAINER=IMAGE pairs. A container is a task, and * is every one.',
  args: '<resource-and-images...>',
  flags: { ...changeCauseFlags, ...serverFlags },
  examples: [example, "roost set image web '*=app:2' -record"],
  async run(flags, ...words): Promise<number> {
    const names = words.filter((word) => !word.includes('='));
    const pairs = words.filter((word) => word.includes('=')).map((word) => pair('').parse(word, 'An image', undefined));
    if (names.length === 0 || pairs.length === 0) {
      const hint = `For example: ${example}`;
      throw new RoostError('invalid', 'Name a job, and at least one CONTAINER=IMAGE.', { hint });
    }
    const request = { Images: Object.fromEntries(pairs), ChangeCause: changeCauseOf(flags) };
    const api = await connect(flags);
    for (const job of await findNamedJobs(api, names)) {
      const response = await api.put<WireChangeResponse>(jobRoute(job, '/images'), request);
      reportChange(job, response.IsNewVersion || response.IsHeld ? 'image updated' : 'image unchanged', response);
    }
    return exitCodes.ok;
  },
});
