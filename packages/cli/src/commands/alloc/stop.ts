import { isFinal } from '@roost/shared/allocation';
import type { WireAllocationStub } from '@roost/shared/wire/allocation';
import type { WireAllocationStopResponse } from '@roost/shared/wire/operations';
import { shortId } from '@roost/shared/words';
import { type Api, connect } from '../../client/api.ts';
import { findAllocation, jobOf } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { watch } from '../../client/watch.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { toggle } from '../../flags.ts';
import { reportPlacement } from '../../rollout/placed.ts';
import { inform, print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Stop an allocation, so that a new one takes its place',
  details: 'Exit codes: 0 stopped; 1 error; 2 something of its job could not be placed.',
  args: '<allocation>',
  flags: {
    detach: toggle('return at once, without waiting for its tasks to exit'),
    verbose: toggle('show whole ids and every node'),
    ...serverFlags,
  },
  examples: ['roost alloc stop 3f2a91c0'],
  async run(flags, word): Promise<number> {
    const api = await connect(flags);
    const allocation = await findAllocation(api, word);
    const { ID, Name, NodeName } = allocation;
    const { EvalID } = await api.put<WireAllocationStopResponse>(`/allocation/${ID}/stop`);
    print([`Stopping ${Name} (${shortId(ID, flags.verbose)}) on ${NodeName}.`]);
    if (flags.detach || flags.verbose) print([`Evaluation ID: ${EvalID}`]);
    if (flags.detach) return exitCodes.ok;
    await awaitExit(api, ID);
    return reportPlacement(api, jobOf(allocation), flags.verbose);
  },
});

async function awaitExit(api: Api, id: string): Promise<void> {
  const onOutage = (): void => inform(['Lost the server; trying again…']);
  // A list, because an allocation that has ended may be collected at once.
  const route = { path: '/allocations', query: { prefix: id } };
  for await (const [allocation] of watch<WireAllocationStub[]>(api, route, { onOutage })) {
    if (!allocation || isFinal(allocation.Phase)) return print(['It has stopped.']);
    if (allocation.ClientStatus === 'unknown' || allocation.ClientStatus === 'lost') {
      return print(['Its node is down, and will stop it when it returns.']);
    }
  }
}
