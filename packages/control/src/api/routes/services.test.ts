import { expect, test } from 'vitest';
import { submitJob } from '../../commands/jobs.ts';
import { systemJob } from '../../testing/samples.ts';
import { testApi } from '../testing/test-api.ts';

test("a service block's instances are listed while they are ready", async () => {
  const { cluster, get, join, obey, send } = await testApi();
  const NodeID = await join('a', { address: '192.0.2.1' });
  const services = [{ name: 'dns', port: 'query', addressMode: 'auto', checks: [] } as const];
  const job = systemJob('dns', { group: { services, ports: [{ label: 'query', static: 5353 }] } });
  await cluster.execute((transaction) => submitJob(transaction, { job }));
  expect(await get('/v1/services')).toEqual([]);
  await obey();
  expect(await get('/v1/services')).toEqual([{ Namespace: 'default', Services: [{ ServiceName: 'dns', Tags: [] }] }]);
  expect(await get('/v1/service/dns')).toMatchObject([{ NodeID, JobID: 'dns', Address: '192.0.2.1', Port: 5353 }]);
  await send('/v1/job/dns', { method: 'DELETE' });
  expect(await get('/v1/service/dns')).toEqual([]);
});
