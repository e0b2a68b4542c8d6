import { defineCommand } from '../../command.ts';
import { labelDetails, labelFlags, labelNodes } from '../../pools/labels.ts';

export const command = defineCommand({
  summary: 'Set or remove the labels by which pools select nodes',
  details: `Name nodes, and then labels. ${labelDetails}`,
  args: '<node-or-label...>',
  flags: labelFlags,
  examples: ['roost node label pi-1 pi-2 ring=canary', 'roost node label pi-2 ring-'],
  run: (flags, ...words) => labelNodes(words, flags),
});
