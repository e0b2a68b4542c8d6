import { shortId } from '@roost/shared/words';
import { connect } from '../../client/api.ts';
import { findAllocation, jobOf } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { reportPlacement } from '../../rollout/placed.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Let work with a named volume or a sticky disk leave its node, without the data',
  details: 'Exit codes: 0 released; 1 error; 2 something of its job could not be placed.',
  args: '<allocation>',
  flags: serverFlags,
  examples: ['roost alloc release 3f2a91c0'],
  async run(flags, word): Promise<number> {
    const api = await connect(flags);
    const allocation = await findAllocation(api, word);
    const { ID, Name, NodeName } = allocation;
    await api.put(`/allocation/${ID}/release`);
    print([`Released ${Name} (${shortId(ID)}). It may now move to another node; its data stays on ${NodeName}.`]);
    return reportPlacement(api, jobOf(allocation));
  },
});
