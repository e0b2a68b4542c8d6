import { expect, test } from 'vitest';
import { systemJob, testApi } from '../testing/test-api.ts';

test('a job needs its namespace to exist, which then cannot be deleted while it is in use', async () => {
  const { get, put, send } = await testApi();
  const Job = systemJob('dns', { Namespace: 'lab' });
  const remove = (path: string) => send(path, { method: 'DELETE' });
  expect((await send('/v1/jobs', { body: { Job } })).text).toMatch(/"lab" not found.*roost namespace apply lab/);

  await put('/v1/namespace', { Name: 'lab', Description: 'Trials', Quota: '', Capabilities: null });
  await put('/v1/jobs', { Job });
  await put('/v1/var/a?namespace=lab', { Items: { k: 'v' } });
  expect(await get('/v1/namespaces')).toMatchObject([{ Name: 'default' }, { Name: 'lab', Description: 'Trials' }]);
  expect((await remove('/v1/namespace/lab')).text).toMatch(/it has 1 job and 1 variable/);

  await remove('/v1/job/dns?namespace=lab');
  await remove('/v1/var/a?namespace=lab');
  expect((await remove('/v1/namespace/lab')).status).toBe(200);
  expect([await get('/v1/jobs?namespace=*'), await get('/v1/namespaces')]).toMatchObject([[], [{ Name: 'default' }]]);
  expect((await remove('/v1/namespace/default')).text).toMatch(/cannot be deleted/);
});

test.each([
  [{ Name: 'a/b' }, /cannot be the name of a namespace/],
  [{ Name: 'a', Capabilities: { DisabledTaskDrivers: ['raw_exec'] } }, /"Capabilities" is not supported/],
])('%j is refused', async (body, message) => {
  const { send } = await testApi();
  expect((await send('/v1/namespace', { body })).text).toMatch(message);
});
