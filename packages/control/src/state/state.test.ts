import { expect, test } from 'vitest';
import { systemJob } from '../testing/samples.ts';
import { SimulatedCluster } from '../testing/simulated-cluster.ts';
import { World } from '../world.ts';

test('allocations come oldest first, in whatever order a store gave them', () => {
  const cluster = new SimulatedCluster(['a']);
  for (const name of ['one', 'two', 'three']) cluster.deploy(systemJob(name));
  const { state } = World.from({ index: cluster.state.index, entries: cluster.state.entries().reverse() });
  for (const each of [cluster.state, state, state]) {
    const jobKeys = each.allocationsOldestFirst().map(({ jobKey }) => jobKey);
    expect(jobKeys).toEqual(['default/one', 'default/two', 'default/three']);
  }
});
