import { expect, test } from 'vitest';
import { systemJob } from '../testing/samples.ts';
import { keyOf, SimulatedCluster } from '../testing/simulated-cluster.ts';
import { explainJob } from './explain.ts';

test('an allocation on trial says when it will be healthy, and a failed check starts that wait again', () => {
  const cluster = new SimulatedCluster(['a']);
  const placement = () => explainJob(cluster.world, keyOf('dns'))[0];
  const allocation = () => cluster.state.table('allocations').get(placement().allocationId);
  cluster.run(systemJob('dns', { minHealthyTimeMs: 30_000, healthyDeadlineMs: 300_000 }));
  expect(placement().healthyAtMs).toBeUndefined();

  cluster.until(() => allocation().report.isPassing);
  const healthyByMs = allocation().createdAtMs + 300_000;
  expect(placement()).toMatchObject({ healthyAtMs: allocation().modifiedAtMs + 30_000, healthyByMs });

  cluster.agent('a').isFailingChecks = true;
  cluster.wait(5);
  expect(placement()).toMatchObject({ healthyAtMs: undefined, healthyByMs });

  cluster.agent('a').isFailingChecks = false;
  cluster.until(() => allocation().report.isPassing);
  const { healthyAtMs } = placement();
  cluster.until(() => allocation().health === 'healthy');
  expect(allocation().judgedAtMs).toBe(healthyAtMs);
  expect(placement().healthyByMs).toBeUndefined();
});
