import { defaultPool } from '@roost/shared/pool';
import { givenUp, hashOn, isOrdered, poolOf } from '../pools/member.ts';
import { withMembership } from '../pools/membership.ts';
import { hasReached } from '../pools/target.ts';
import type { State } from '../state/state.ts';
import type { Entry } from '../store/store.ts';

/** The saved pools that would set about hosts which today's pools leave alone. A restore must not reboot anything. */
export function poolsToPause(today: State, saved: State): string[] {
  const ids = new Set([...today.table('nodes').keys(), ...saved.table('nodes').keys()]);
  const names = [...ids].flatMap((id) => {
    const [present, past] = [today.node(id), saved.node(id)];
    const node = present ?? past;
    if (!node) return [];
    const name = poolOf({ ...node, ...withMembership(saved, { ...node, labels: (past ?? node).labels }) });
    const { target } = saved.rosters.of(name);
    const isUnderWay =
      present !== undefined &&
      today.rosters.of(poolOf(present)).target.hash === target.hash &&
      !today.table('pools').get(poolOf(present))?.isPaused;
    const isThere = hasReached({ ...node, configHash: node.update?.hash ?? hashOn(node) }, target);
    const isIdle = isThere || saved.table('pools').get(name)?.isPaused;
    return isUnderWay || isIdle ? [] : [name];
  });
  return [...new Set(names)].sort();
}

/** What replaces saved records, so that no host update begins or is repeated until an operator says so. */
export function heldUpdates(today: State, saved: State): Entry[] {
  const stamps = { createIndex: saved.index, modifyIndex: saved.index };
  const pools = poolsToPause(today, saved).map((key) => {
    const pool = saved.table('pools').get(key) ?? { ...defaultPool(key), ...stamps };
    return { table: 'pools', key, value: { ...pool, isPaused: true } };
  });
  // Such a host has long had work again, which the old order would not wait for.
  const stale = [...saved.rosters.busy].filter((node) => !today.node(node.id) && isOrdered(node));
  const nodes = stale.flatMap((node) => {
    const value = node.update && givenUp(node, node.update, 'it was being updated when the snapshot was saved');
    return value ? [{ table: 'nodes', key: node.id, value }] : [];
  });
  return [...pools, ...nodes];
}
