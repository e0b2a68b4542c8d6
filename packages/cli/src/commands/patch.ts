import { RoostError } from '@roost/shared/errors';
import type { WireNodePool } from '@roost/shared/wire/pool';
import { connect } from '../client/api.ts';
import { serverFlags } from '../client/target.ts';
import { defineCommand, exitCodes } from '../command.ts';
import { aliased, choice, text } from '../flags.ts';
import { requireFlag } from '../kubectl/flags.ts';
import { findPool, poolRoute } from '../pools/find.ts';
import { parsePoolPatch } from '../pools/patch.ts';
import { formatResourceName, nounOf, parseNamedResources } from '../resource-name.ts';
import { print } from '../terminal/output.ts';

const example = `roost patch --type=merge --patch='{"spec":{"paused":false}}' machineconfigpool/canary`;

export const command = defineCommand({
  summary: "Set a pool's paused or maxUnavailable as oc does",
  args: '<resource...>',
  flags: {
    patch: aliased('p', text('json', 'the fields to change')),
    type: choice('kind', ['merge', 'strategic'], 'how the patch is read, which is the same for these fields'),
    ...serverFlags,
  },
  examples: [example],
  async run(flags, ...words): Promise<number> {
    const resources = parseNamedResources(words);
    const other = resources.find(({ kind }) => kind !== 'MachineConfigPool');
    if (other) {
      throw new RoostError('unsupported', `"roost patch" changes only pools, not ${nounOf(other.kind)}s.`, {
        hint: 'Name a pool as machineconfigpool/NAME. For the rest, see: roost edit, scale, set image, label or apply',
      });
    }
    const patch = parsePoolPatch(requireFlag(flags.patch, '--patch', example));
    const api = await connect(flags);
    for (const pool of await Promise.all(resources.map(({ name }) => findPool(api, name)))) {
      const { Paused, MaxUnavailable } = await api.put<WireNodePool>(poolRoute(pool.Name, '/steer'), patch);
      const changes = Paused !== pool.Paused || MaxUnavailable !== pool.MaxUnavailable;
      print([`${formatResourceName('MachineConfigPool', pool.Name)} patched${changes ? '' : ' (no change)'}`]);
    }
    return exitCodes.ok;
  },
});
