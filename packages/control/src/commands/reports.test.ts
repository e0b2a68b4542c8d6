import { expect, test } from 'vitest';
import { systemJob } from '../testing/samples.ts';
import { SimulatedCluster } from '../testing/simulated-cluster.ts';

test.each([
  ['a canary fails its deployment, which is reverted', 'a', 0, 'failed', 'dns:1'],
  ['a canary in another trial changes nothing', 'a', 1, 'running', 'dns:2'],
  ['any other allocation changes nothing', 'b', 0, 'running', 'dns:2'],
])('once healthy, the used-up restarts of %s', (_, node, trialsAway, status, image) => {
  const cluster = new SimulatedCluster(['a', 'b']);
  for (const image of ['dns:1', 'dns:2']) cluster.deploy(systemJob('dns', { image, canary: 30, autoRevert: true }));
  const [container] = cluster.agent(node).running();
  const exhaustion = { trial: container.trial + trialsAway, reason: 'task "app" exited with code 1' };
  container.report = { ...container.report, exhaustion };
  cluster.settle();
  expect(cluster.deployment('dns', 1).status).toBe(status);
  expect(cluster.images('dns')).toEqual({ a: image, b: 'dns:1' });
});
