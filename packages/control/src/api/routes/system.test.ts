import { expect, test } from 'vitest';
import { systemJob, testApi } from '../testing/test-api.ts';

test('gc forgets a stopped job, and never answers with an index that is yet to come', async () => {
  const { cluster, get, put, send } = await testApi();
  await put('/v1/jobs', { Job: systemJob('old') });
  await put('/v1/jobs', { Job: systemJob('dns') });
  await send('/v1/job/old', { method: 'DELETE' });
  const collectedAt = String(cluster.state.index + 1);
  const collect = async () => (await send('/v1/system/gc', { body: {} })).headers['x-nomad-index'];
  expect([await collect(), await collect()]).toEqual([collectedAt, collectedAt]);
  expect(await get('/v1/jobs')).toMatchObject([{ ID: 'dns' }]);
});
