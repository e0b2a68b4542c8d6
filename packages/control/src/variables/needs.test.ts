import { expect, test } from 'vitest';
import { submitJob } from '../commands/jobs.ts';
import { putVariable } from '../commands/variables.ts';
import { testGateway } from '../gateway/testing/test-gateway.ts';
import { systemJob } from '../testing/samples.ts';

test('a node gets the items that its variable files name and may read, binary ones too, and no others', async () => {
  const { cluster, keyring, join } = await testGateway();
  const agent = await join('a');
  const stored = {
    'secrets/tls': { cert: 'c', 'key.base64~': 'AP8=', root: 'hunter2' },
    'configmaps/all': { a: '1', b: '2' },
    'nomad/jobs/other': { token: 'theirs' },
  };
  for (const [path, items] of Object.entries(stored)) {
    await cluster.execute((transaction) => putVariable(transaction, keyring, { namespace: 'default', path }, items));
  }
  const named = ['cert', 'key'].map((key) => ({ key, path: key }));
  const variableFiles = Object.keys(stored).map((variable) => ({
    variable,
    folder: `secrets/${variable}`,
    items: variable === 'secrets/tls' ? named : undefined,
    mode: 0o644,
    isOptional: false,
  }));
  await cluster.execute((transaction) =>
    submitJob(transaction, { job: systemJob('app', { task: { variableFiles } }) }),
  );
  expect((await agent.next()).set.assignments[0].variables).toEqual([
    { path: 'secrets/tls', items: { cert: 'c', 'key.base64~': 'AP8=' } },
    { path: 'configmaps/all', items: { a: '1', b: '2' } },
  ]);
});
