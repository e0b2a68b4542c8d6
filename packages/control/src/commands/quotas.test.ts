import { expect, test } from 'vitest';
import { testGateway } from '../gateway/testing/test-gateway.ts';
import { putNamespace } from './namespaces.ts';
import { maxRecords } from './quotas.ts';

test('a full table refuses a new record, and still takes a change', async () => {
  const { cluster } = await testGateway();
  const put = (names: string[], description = '') =>
    cluster.execute((transaction) => {
      for (const name of names) putNamespace(transaction, { name, description, meta: {} });
    });
  await put(Array.from({ length: maxRecords.namespaces }, (_, at) => `n${at}`));
  await expect(put(['one-more'])).rejects.toThrow('The cluster has 10000 namespaces, which is the limit.');
  await put(['n1'], 'changed');
  expect(cluster.state.table('namespaces').get('n1').description).toBe('changed');
});
