import { execFile } from 'node:child_process';
import { expect, test } from 'vitest';
import { systemJob, testApi } from '../testing/test-api.ts';

const manifests = `apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata: { name: drain }
spec:
  machineConfigSelector: { matchLabels: { machineconfiguration.openshift.io/role: worker } }
  nodeSelector: { matchLabels: { canary: "" } }
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata: { name: motd, labels: { machineconfiguration.openshift.io/role: worker } }
spec:
  config:
    ignition: { version: 3.2.0 }
    storage:
      files:
        - { path: /etc/motd, mode: 420, contents: { source: "data:,hello%0A" } }
        - { path: /etc/key, mode: 384, contents: { source: "data:,hunter2" } }
`;
const Files = [{ Name: 'pool.yaml', Text: manifests }];

test('a plan shows the diff and the order, hides private files, and changes nothing', async () => {
  const api = await testApi();
  await api.join('late', { datacenter: 'dc2', consents: ['host_updates'] });
  await api.join('early', { consents: ['host_updates'] });
  const { index } = api.cluster.state;
  const [plan, ...others] = await api.put('/v1/node/pools/plan', { Files });
  expect(plan.Nodes).toMatchObject([{ Name: 'early', State: 'waiting' }, { Name: 'late' }]);
  expect(plan.Changes[0].Diff).toContain('+++ /etc/motd\n@@ -0,0 +1,1 @@\n+hello\n');
  expect(plan.Changes[0].Diff).not.toContain('hunter2');
  expect([others, api.cluster.state.index, await api.get('/v1/host-configs')]).toEqual([[], index, []]);
});

test("a label moves a node, and Nomad's PUT keeps a pool's own settings", async () => {
  const api = await testApi();
  const id = await api.join('pi', { meta: { rack: '1' } });
  await api.put('/v1/apply', { Files });
  const node = await api.put(`/v1/node/${id}/labels`, { Labels: { canary: '', rack: null } });
  expect([node.NodePool, node.Labels]).toEqual(['drain', { canary: '' }]);
  await api.put('/v1/node/pool/drain/steer', { Action: 'pause' });
  await api.put('/v1/node/pools', { Name: 'drain', Description: 'First' });
  expect(await api.get('/v1/node/pool/drain')).toMatchObject({
    Description: 'First',
    Paused: true,
    NodeSelector: 'canary=',
  });
  expect((await api.send('/v1/node/pool/none')).status).toBe(404);
});

test('what has no effect is named, in a plan and in a pool that Nomad sends', async () => {
  const api = await testApi();
  const warnings = async (path: string, body: object) =>
    decodeURIComponent(String((await api.send(path, { body })).headers['x-roost-warnings']));
  const Text = 'node_pool "dev" {\n node_identity_ttl = "1h"\n}';
  expect(await warnings('/v1/node/pools/plan', { Files: [{ Name: 'a.hcl', Text }] })).toMatch(
    /^a\.hcl:2.*node_identity_ttl/,
  );
  const pool = { Name: 'dev', NodeIdentityTTL: '24h', SchedulerConfiguration: { SchedulerAlgorithm: 'spread' } };
  expect(await warnings('/v1/node/pools', pool)).toMatch(/scheduler_config has no effect.*node_identity_ttl/s);
});

test.skipIf(!process.env.NOMAD)('the stock Nomad CLI manages pools', { timeout: 60_000 }, async () => {
  const api = await testApi();
  const nomad = (line: string, input = '') =>
    new Promise<string>((resolve) => {
      const env = { NOMAD_ADDR: api.url, CHECKPOINT_DISABLE: '1' };
      const words = ['node', 'pool', ...line.split(' ')];
      execFile(process.env.NOMAD ?? '', words, { env }, (_, out, errors) => resolve(out + errors)).stdin?.end(input);
    });
  await api.join('pi', { pool: 'gpu' });
  await api.put('/v1/jobs', { Job: systemJob('dns', { NodePool: 'gpu' }) });
  expect(await nomad('apply -', 'node_pool "dev" {\n description = "Ours"\n}')).toContain('Successfully applied');
  expect(await nomad('list')).toMatch(/all.*default.*dev +Ours.*gpu/s);
  expect(await nomad('info dev')).toMatch(/Description += Ours/);
  expect(await nomad('nodes gpu')).toMatch(/pi .*ready/);
  expect(await nomad('jobs gpu')).toMatch(/dns +system/);
  expect(await nomad('delete dev')).toContain('Successfully deleted');
  expect(await nomad('delete gpu')).toContain('the agents of pi name it');
});
