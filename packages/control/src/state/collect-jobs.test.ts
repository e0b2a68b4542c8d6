import { expect, test } from 'vitest';
import { stopJob } from '../commands/jobs.ts';
import { systemJob } from '../testing/samples.ts';
import { keyOf, SimulatedCluster } from '../testing/simulated-cluster.ts';
import { kept } from './collect.ts';

test('only the latest stopped jobs are kept, beside those that run, rest or mark a node with data', () => {
  const cluster = new SimulatedCluster(['a']);
  const service = (id: string, group = {}) => systemJob(id, { job: { type: 'service' }, group });
  const stop = (id: string) => cluster.do((transaction) => stopJob(transaction, keyOf(id), { purges: false }));
  cluster.deploy(service('running'));
  cluster.deploy(service('resting', { count: 0 }));
  cluster.deploy(service('with-data', { hasStickyDisk: true }));
  stop('with-data');
  const names = Array.from({ length: kept.endedJobs + 20 }, (_, at) => `job-${at}`);
  for (const name of names) {
    cluster.run(service(name));
    stop(name);
    cluster.wait(3);
  }
  cluster.run(service('newest'));
  const left = ['running', 'resting', 'with-data', ...names.slice(20), 'newest'].map(keyOf);
  expect([...cluster.state.table('jobs').keys()]).toEqual(left);
  expect(cluster.state.table('versions').size).toBe(left.length);
  expect([...cluster.state.allocationsOf(keyOf('job-0'))]).toEqual([]);
});
