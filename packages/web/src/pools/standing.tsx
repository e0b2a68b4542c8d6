import type { WireNodePool, WirePoolOrder } from '@roost/shared/wire/pool';
import type { JSX } from 'preact';
import { put } from '../data/api.ts';
import { type Live, useLive } from '../data/live.ts';
import { Action, type Tone } from '../parts/index.ts';

/** Windows open and soaks end with no event, hence the timer. */
export function usePoolData<T>(path: string): Live<T> {
  return useLive<T>(path, ['NodePool', 'Node'], { everyMs: 10_000 });
}

/** Without "all", which only stands for the others. */
export function usePools(): Live<WireNodePool[]> {
  const { value, error } = usePoolData<WireNodePool[]>('/node/pools');
  return { value: value?.filter(({ Name }) => Name !== 'all'), error };
}

export function standingOf({ Paused, Status }: WireNodePool): readonly [Tone, string] {
  if (Status.Degraded) return ['bad', 'Degraded'];
  if (Paused) return ['warn', 'Paused'];
  if (Status.Updating) return ['busy', 'Updating'];
  if (Status.Notes.some(({ NeedsOperator }) => NeedsOperator)) return ['warn', 'Held up'];
  return Status.Updated ? ['good', 'Updated'] : ['idle', 'Waiting'];
}

export function steer({ Name }: WireNodePool, order: WirePoolOrder): () => Promise<unknown> {
  return () => put(`/node/pool/${encodeURIComponent(Name)}/steer`, order);
}

export interface PoolProps {
  readonly pool: WireNodePool;
}

export function PauseAction({ pool }: PoolProps): JSX.Element {
  const run = steer(pool, { Action: pool.Paused ? 'unpause' : 'pause' });
  return <Action level="operator" label={pool.Paused ? 'Unpause' : 'Pause'} run={run} />;
}

export function RetryAction({ pool }: PoolProps): JSX.Element {
  return <Action level="operator" label="Retry degraded nodes" run={steer(pool, { Action: 'retry' })} />;
}
