import type { WireNodePool } from '@roost/shared/wire/pool';
import { shellWord } from '@roost/shared/words';
import { inform } from '../terminal/output.ts';
import { show } from '../views/show.ts';
import { withoutAll } from './find.ts';
import { poolTable } from './views.ts';

/** The columns cannot say why a pool stands still, so those that need an operator are named on stderr. */
export async function showPools(flags: { readonly json?: boolean }, pools: readonly WireNodePool[]): Promise<number> {
  const code = await show(flags, pools, () => poolTable(withoutAll(pools)));
  const stuck = flags.json ? [] : pools.filter(({ Status }) => Status.Notes.some((note) => note.NeedsOperator));
  inform(
    stuck.map(({ Name }) => `Pool ${JSON.stringify(Name)} needs an operator: roost pool status ${shellWord(Name)}`),
  );
  return code;
}
