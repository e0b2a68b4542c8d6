import type { WireJobStub } from '@roost/shared/wire/job';
import { connect } from '../../client/api.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { findPoolOrAll, poolRoute } from '../../pools/find.ts';
import { jobTable } from '../../views/jobs.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'List the jobs that ask for a pool',
  args: '<pool>',
  flags: readFlags,
  examples: ['roost pool jobs gpu'],
  async run(flags, word): Promise<number> {
    const api = await connect(flags);
    const { Name, NodeSelector, Parent } = await findPoolOrAll(api, word);
    const jobs = await api.get<WireJobStub[]>(poolRoute(Name, '/jobs'));
    return show(flags, jobs, () => [
      ...(jobs.length > 0 ? jobTable(jobs) : [`No job asks for the pool ${JSON.stringify(Name)}.`]),
      ...(NodeSelector ? [`Jobs that ask for ${JSON.stringify(Parent)} also run on the nodes that it selects.`] : []),
    ]);
  },
});
