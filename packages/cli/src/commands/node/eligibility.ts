import { RoostError } from '@roost/shared/errors';
import type { WireEligibilityRequest } from '@roost/shared/wire/node';
import { connect } from '../../client/api.ts';
import { findNode } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { toggle } from '../../flags.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Stop or resume giving a node new work; it keeps what it runs',
  args: '<node>',
  flags: { enable: toggle('give it new work again'), disable: toggle('give it no new work'), ...serverFlags },
  examples: ['roost node eligibility -disable pi-2'],
  async run(flags, word): Promise<number> {
    if (!flags.enable === !flags.disable) throw new RoostError('invalid', 'Give either -enable or -disable.');
    const api = await connect(flags);
    const node = await findNode(api, word);
    const request: WireEligibilityRequest = { Eligibility: flags.enable ? 'eligible' : 'ineligible' };
    await api.put(`/node/${node.ID}/eligibility`, request);
    print([`Node ${JSON.stringify(node.Name)} is ${request.Eligibility} for new work.`]);
    return exitCodes.ok;
  },
});
