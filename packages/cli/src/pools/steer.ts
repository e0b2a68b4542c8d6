import type { WireNodePool, WirePoolOrder } from '@roost/shared/wire/pool';
import { shellWord } from '@roost/shared/words';
import { connect } from '../client/api.ts';
import { findNodes } from '../client/find.ts';
import { serverFlags } from '../client/target.ts';
import { exitCodes } from '../command.ts';
import type { FlagValues } from '../flags.ts';
import { inform, print } from '../terminal/output.ts';
import { findPool, poolRoute } from './find.ts';
import { followPool, wantsWatching, watchFlags } from './follow.ts';
import { describeNotes } from './views.ts';

export const steerFlags = { ...watchFlags, ...serverFlags };

const confirmations: Readonly<
  Record<WirePoolOrder['Action'], (pool: string, target: string, version: string) => string>
> = {
  pause: (pool) => `Paused pool ${pool}. Nodes that have begun will finish.`,
  unpause: (pool) => `Unpaused pool ${pool}.`,
  rerun: (pool, target) => `Pool ${pool} will run its update again, as ${target}.`,
  retry: (pool, target) => `Pool ${pool} will try ${target} again.`,
  skip: (pool) => `Pool ${pool} goes on without the skipped nodes.`,
  rollback: (pool, target) => `Pool ${pool} returns to ${target}. What commands did is not undone.`,
  upgrade: (pool, target, version) => `Pool ${pool} goes to Roost ${version}, as ${target}.`,
};

/** `order.Nodes` are the user's words for nodes. Returns the exit code. */
export async function steerPool(
  word: string,
  order: WirePoolOrder,
  flags: FlagValues<typeof steerFlags>,
): Promise<number> {
  const watches = wantsWatching(flags);
  const api = await connect(flags);
  const { Name } = await findPool(api, word);
  const Nodes = order.Nodes?.length ? (await findNodes(api, order.Nodes)).map(({ ID }) => ID) : undefined;
  const { Status } = await api.put<WireNodePool>(poolRoute(Name, '/steer'), { ...order, Nodes });
  print([confirmations[order.Action](JSON.stringify(Name), Status.TargetConfig, Status.TargetVersion)]);
  if (watches) return followPool(api, Name, flags);
  inform(describeNotes(Status.Notes));
  if (Status.Updating) inform([`Follow it: roost pool status -watch ${shellWord(Name)}`]);
  return exitCodes.ok;
}
