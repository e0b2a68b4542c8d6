import type { WireAllocationStub } from '@roost/shared/wire/allocation';
import { connect } from '../../client/api.ts';
import { findJob, jobRoute } from '../../client/find.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { allocationTable } from '../../views/allocations.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: "List all of a job's allocations",
  args: '<job>',
  flags: readFlags,
  examples: ['roost job allocs web'],
  async run(flags, word): Promise<number> {
    const api = await connect(flags);
    const allocations = await api.get<WireAllocationStub[]>(jobRoute(await findJob(api, word), '/allocations'));
    return show(flags, allocations, () =>
      allocations.length > 0 ? allocationTable(allocations, flags.verbose, true) : ['No allocations.'],
    );
  },
});
