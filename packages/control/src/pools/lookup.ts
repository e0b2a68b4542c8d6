import { RoostError } from '@roost/shared/errors';
import type { HostContent } from '@roost/shared/host-update';
import { defaultPool, type Pool } from '@roost/shared/pool';
import type { State } from '../state/state.ts';
import type { PoolCourse } from './records.ts';
import { emptyContent, emptyHash } from './render.ts';

/** Without `all`, which has no nodes of its own. */
export function poolNames(state: State): string[] {
  return [...new Set(['default', ...state.table('pools').keys(), ...state.rosters.names()])].sort();
}

export function findPool(state: State, name: string): Pool | undefined {
  const isImplied = name === 'default' || state.rosters.of(name).members.size > 0;
  return state.table('pools').get(name) ?? (isImplied ? defaultPool(name) : undefined);
}

export function allPools(state: State): Pool[] {
  return poolNames(state).flatMap((name) => findPool(state, name) ?? []);
}

/** The opening words are Nomad's, which its clients look for. */
export function requirePool(state: State, name: string): Pool {
  const pool = findPool(state, name);
  if (pool) return pool;
  const hint = 'List them: roost pool list';
  if (name === 'all') throw new RoostError('invalid', 'The pool "all" only lets a job run in every pool.', { hint });
  throw new RoostError('not-found', `node pool not found: none has the name ${JSON.stringify(name)}.`, { hint });
}

export function contentOf(state: State, hash: string): HostContent | undefined {
  return hash === emptyHash ? emptyContent : state.table('hostContents').get(hash)?.content;
}

export function isRolledBack(course: PoolCourse | undefined): boolean {
  return course !== undefined && course.targetHash !== course.history[0]?.hash;
}
