import { type Notice, RoostError } from '@roost/shared/errors';
import type { HostConfig, Pool } from '@roost/shared/pool';
import { isSameData } from '@roost/shared/same-data';
import { jobWords, someOf } from '@roost/shared/words';
import { remove } from '../state/changes.ts';
import type { Transaction } from '../transaction.ts';
import { requirePool } from './lookup.ts';
import { checkHostConfig, checkPool, checkRenderedSizes } from './validate.ts';

/** Nodes move, and configs are rendered, when the transaction settles. So pools and configs may come in any order. */
export function putPool(transaction: Transaction, pool: Pool): Notice[] {
  const { state, context } = transaction;
  const known = state.table('pools').get(pool.name);
  const isDefault = pool.name === 'default';
  const nodeSelector = isDefault ? undefined : pool.nodeSelector;
  const meta = pool.meta ?? known?.meta ?? {};
  const value = { ...pool, meta, nodeSelector, isPaused: pool.isPaused ?? known?.isPaused ?? false };
  // Windows that are stored already must not keep a pool from being paused once their last date has passed.
  checkPool(state, isSameData(known?.windows, pool.windows) ? { ...value, windows: [] } : value, context.nowMs);
  if (!isSameData(known, { ...value, createIndex: known?.createIndex, modifyIndex: known?.modifyIndex })) {
    transaction.apply([{ table: 'pools', key: pool.name, value }]);
    checkRenderedSizes(state);
  }
  if (!isDefault || !pool.nodeSelector) return [];
  return [{ message: 'The pool "default" has every node that is in no other, so its node selector is not used.' }];
}

export function deletePool(transaction: Transaction, name: string): void {
  const { state } = transaction;
  const refuse = (clause: string, hint: string): RoostError =>
    new RoostError('conflict', `Cannot delete the pool ${JSON.stringify(name)}: ${clause}.`, { hint });
  if (name === 'default' || name === 'all') throw refuse('it is built in', 'Only custom pools can be deleted.');
  requirePool(state, name);
  const named = [...state.rosters.of(name).members].flatMap((node) => (node.pool === name ? [node.name] : []));
  if (named.length > 0)
    throw refuse(`the agents of ${someOf(named, 5)} name it`, 'Change node_pool in their configs, or purge the nodes.');
  for (const head of state.table('jobs').values()) {
    const { job } = state.currentVersion(head);
    if (head.isStopped || job.nodePool !== name || job.parentId !== undefined) continue;
    throw refuse(
      `the job "${job.id}" asks for it`,
      `Change its node_pool, or stop it: roost job stop ${jobWords(job)}`,
    );
  }
  transaction.apply([remove('pools', name)]);
}

export function putHostConfig(transaction: Transaction, config: HostConfig): Notice[] {
  const { state, context } = transaction;
  checkHostConfig(config);
  const known = state.table('hostConfigs').get(config.name);
  const value = { ...config, createdAtMs: known?.createdAtMs ?? context.nowMs };
  if (!isSameData(known, { ...value, createIndex: known?.createIndex, modifyIndex: known?.modifyIndex })) {
    transaction.apply([{ table: 'hostConfigs', key: config.name, value }]);
    checkRenderedSizes(state);
  }
  if (Object.keys(config.labels).length > 0) return [];
  const message = `The host config "${config.name}" has no role and no labels, by which a pool could select it.`;
  return [{ message, hint: 'For the pool "default", give it the role "worker".' }];
}

export function deleteHostConfig(transaction: Transaction, name: string): void {
  if (!transaction.state.table('hostConfigs').has(name)) {
    throw new RoostError('not-found', `There is no host config ${JSON.stringify(name)}.`, {
      hint: 'List them: GET /v1/host-configs',
    });
  }
  transaction.apply([remove('hostConfigs', name)]);
}
