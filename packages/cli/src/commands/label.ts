import { RoostError } from '@roost/shared/errors';
import { defineCommand } from '../command.ts';
import { labelDetails, labelFlags, labelNodes } from '../pools/labels.ts';
import { kindOf } from '../resource-name.ts';

export const command = defineCommand({
  summary: 'Label nodes as kubectl does',
  details: labelDetails,
  args: '<node-or-label...>',
  flags: labelFlags,
  examples: ['roost label node pi-2 node-role.kubernetes.io/worker-canary=', 'roost label node/pi-2 ring-'],
  async run(flags, first, ...rest): Promise<number> {
    const [kind = '', name] = first.split('/');
    if (kindOf(kind) !== 'Node') {
      throw new RoostError(
        'unsupported',
        `"roost label" labels only nodes, and ${JSON.stringify(kind)} is not "node".`,
        {
          hint: 'For example: roost label node pi-2 ring=canary. Other labels are changed in their files.',
        },
      );
    }
    const withoutKind = (word: string): string => word.replace(/^(nodes?|no)\/(?!.*(=|-$))/, '');
    return labelNodes(name === undefined ? rest : [first, ...rest].map(withoutKind), flags);
  },
});
