import { expect, test } from 'vitest';
import { PoolCluster } from '../pools/testing/pool-cluster.ts';
import { World } from '../world.ts';
import { heldUpdates } from './pools.ts';

test('a fresh server does not repeat the order that a node had when the snapshot was saved', () => {
  const cluster = new PoolCluster(['a', 'b']);
  cluster.configure('new');
  const saved = World.from({ index: cluster.state.index, entries: cluster.state.entries() }).state;
  expect(heldUpdates(cluster.state, saved)).toEqual([]);
  expect(heldUpdates(new PoolCluster([]).state, saved)).toMatchObject([
    { key: 'default', value: { isPaused: true } },
    {
      key: 'a',
      value: { configHash: 'unknown', update: { failure: { reason: expect.stringContaining('snapshot') } } },
    },
  ]);
});
