import { cpSync, mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { localCluster } from './support/local-cluster.ts';

const examples = path.resolve('examples/kubernetes');
const configMap = (name: string, value = 'one') =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  key: ${value}\n`;

test('a dry run needs no server, and a problem shows its line', async () => {
  const cluster = await localCluster();
  expect((await cluster.cli('apply', '--dry-run', '-f', examples)).stdout).toContain(
    'deployment.apps/app-tier created (dry run)\n',
  );
  const input = configMap('a').replace('  name', '  nmae');
  const refused = await cluster.spawn(['apply', '-f', '-'], { input }).done;
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringMatching(/<stdin>:4:3.*Did you mean "name"/s)]);
  const elsewhere = await cluster.cli('apply', '-n', 'lab', '-f', examples);
  expect(elsewhere.stderr).toContain('is in the namespace "deployments", but -n says "lab"');
});

test('a folder is created, applied again, pruned and deleted', async () => {
  const cluster = await localCluster([]);
  const site = path.join(cluster.folder, 'site');
  cpSync(examples, site, { recursive: true });
  const created = await cluster.cli('create', '-f', 'site');
  expect(created.stdout).toMatch(/^namespace\/deployments created\nservice\/data-tier created\n/);
  expect(created.stderr).toContain('5 allocations could not be placed');
  expect(created.stderr).toContain('roost rollout status -n deployments deployment/app-tier');
  expect((await cluster.cli('create', '-f', 'site')).stderr).toContain('already exists');

  rmSync(path.join(site, '4-support-tier.yaml'));
  mkdirSync(path.join(site, 'more'));
  cluster.write('site/more/settings.yml', configMap('settings'));
  const unasked = await cluster.cli('apply', '-R', '-f', 'site', '--prune');
  expect([unasked.code, unasked.stdout]).toEqual([1, '']);
  expect(unasked.stderr).toContain('deployment.apps/support-tier in the namespace deployments');
  expect((await cluster.cli('apply', '-R', '-f', 'site', '--prune', '-yes')).stdout).toContain(
    'app-tier unchanged\nconfigmap/settings created\ndeployment.apps/support-tier pruned\n',
  );

  expect((await cluster.cli('delete', '-n', 'deployments', 'deploy/app-tier', 'svc/nothing')).code).toBe(1);
  expect((await cluster.cli('-n', 'deployments', 'delete', 'deployments.', 'app-tier')).stdout).toBe(
    'deployment.apps "app-tier" deleted\n',
  );
  expect((await cluster.cli('delete', '-f', 'site', '--ignore-not-found')).code).toBe(0);
  expect(await cluster.api.get({ path: '/jobs', query: { namespace: '*' } })).toEqual([]);
});

test('a file applies whole or not at all, and pruning one namespace spares another', async () => {
  const cluster = await localCluster([]);
  mkdirSync(path.join(cluster.folder, 'site'));
  const homeless = configMap('b').replace('metadata:', 'metadata:\n  namespace: nowhere');
  cluster.write('site/all.yaml', `${configMap('a')}---\n${homeless}`);
  expect((await cluster.cli('apply', '-f', 'site')).stderr).toContain('nowhere');
  cluster.write('site/all.yaml', configMap('a'));
  expect((await cluster.cli('apply', '-f', 'site')).stdout).toBe('configmap/a created\n');

  expect((await cluster.cli('create', 'namespace', 'lab')).stdout).toBe('namespace/lab created\n');
  expect((await cluster.cli('apply', '-n', 'lab', '-f', 'site', '--prune')).stdout).toBe('configmap/a created\n');
  cluster.write('site/all.yaml', configMap('a', 'two'));
  expect((await cluster.cli('apply', '-f', 'site')).stdout).toBe('configmap/a configured\n');
});
