import { once } from 'node:events';
import { get } from 'node:http';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { recordReports } from '../../commands/reports.ts';
import { keptForEvents, RecentCommits } from '../../events/recent-commits.ts';
import { amendAllocation } from '../../state/changes.ts';
import { systemJob, testApi } from '../testing/test-api.ts';

async function follow(url: string) {
  const [response] = await once(get(url), 'response');
  const seen = { events: [], text: '', hasEnded: false };
  const lines = createInterface({ input: response }).on('error', () => {});
  lines.on('line', (line) => {
    seen.text += line;
    seen.events.push(...(JSON.parse(line).Events ?? []));
  });
  lines.on('close', () => Object.assign(seen, { hasEnded: true }));
  onTestFinished(() => void response.destroy());
  return seen;
}

const namesOf = ({ events }) => events.map(({ Type, Key }) => `${Type} ${Key}`);

test('the stream tells of changes by topic, key and namespace, and holds no secret', async () => {
  const api = await testApi();
  await api.put('/v1/namespace/lab');
  const all = await follow(`${api.url}/v1/event/stream?namespace=*`);
  const some = await follow(`${api.url}/v1/event/stream?topic=Job&topic=Deployment:dns`);
  const node = await api.join('a');
  await api.put('/v1/jobs', { Job: systemJob('hidden', { Namespace: 'lab' }) });
  await api.put('/v1/var/db', { Items: { password: 'hunter2' } });
  const job = systemJob('dns');
  Object.assign(job.TaskGroups[0].Tasks[0], { Env: { PASSWORD: 'hunter2' } });
  await api.put('/v1/jobs', { Job: job });
  await api.obey();

  await expect.poll(() => some.events.at(-1)?.Payload.Deployment?.Status).toBe('successful');
  expect(namesOf(some).filter((name) => !name.startsWith('Deployment'))).toEqual(['JobRegistered dns']);
  await expect
    .poll(() => namesOf(all))
    .toEqual(expect.arrayContaining([`NodeRegistration ${node}`, 'JobRegistered hidden', 'VariableUpserted db']));
  expect(all.text).not.toContain('hunter2');
});

test('a reader can resume from an index, and its stream ends when the server stops leading', async () => {
  const api = await testApi();
  await api.put('/v1/jobs', { Job: systemJob('one') });
  const { JobModifyIndex } = await api.put('/v1/jobs', { Job: systemJob('two') });
  await api.send('/v1/job/two?purge=true', { method: 'DELETE' });
  const resumed = await follow(`${api.url}/v1/event/stream?topic=Job&index=${JobModifyIndex}`);
  await expect.poll(() => namesOf(resumed)).toEqual(['JobRegistered two', 'JobDeregistered two']);
  await api.cluster.close();
  await expect.poll(() => resumed.hasEnded).toBe(true);
});

test("service events follow the catalog, through a lapsed canary's tags and a deletion", async () => {
  const { url, cluster, join, put, get, send, obey } = await testApi();
  await join('a');
  await put('/v1/jobs', { Job: systemJob('web') });
  await obey();
  const seen = await follow(`${url}/v1/event/stream?topic=Service`);
  const [{ id, nodeId, report }] = cluster.state.table('allocations').values();
  const place = { name: 'web', address: '192.0.2.1', port: 80, meta: {}, isHealthy: true };
  const services = [{ ...place, tags: ['live'], canaryTags: ['trial'] }];
  await cluster.execute((transaction) => {
    recordReports(transaction, nodeId, [{ ...report, id, services }]);
    const allocation = cluster.state.table('allocations').get(id);
    transaction.apply([amendAllocation(allocation, { role: 'lapsed' }, 0)]);
    // Scheduling would promote it at once.
    transaction.world.forgetPending();
  });
  const [{ ID, Tags }] = await get('/v1/service/web');
  await send(`/v1/service/web/${ID}`, { method: 'DELETE' });
  await expect.poll(() => namesOf(seen)).toEqual(['ServiceRegistration web', 'ServiceDeregistration web']);
  expect([Tags, seen.events[0].Payload.Service.Tags]).toEqual([['trial'], ['trial']]);
});

test('a misspelt topic is refused', async () => {
  const { status, text } = await (await testApi()).send('/v1/event/stream?topic=Jobs');
  expect([status, text]).toEqual([400, expect.stringContaining('Did you mean "Job"?')]);
});

test('a reader that falls too far behind is ended, and skips nothing', async () => {
  const recent = new RecentCommits(0);
  const reader = recent.follow(undefined, new AbortController().signal)[Symbol.asyncIterator]();
  recent.add({ index: 1, changes: [] });
  expect((await reader.next()).value.index).toBe(1);
  for (let index = 2; index < keptForEvents.commits + 3; index++) recent.add({ index, changes: [] });
  expect((await reader.next()).done).toBe(true);
});

test('metrics count what runs, and keep a name with quotes as text', async () => {
  const api = await testApi();
  const id = await api.join('pi "1"');
  await api.put('/v1/jobs', { Job: systemJob('dns') });
  await api.obey();
  const lines = (await api.send('/v1/metrics?format=prometheus')).text.split('\n');
  expect(lines).toContain('nomad_nomad_job_summary_running{namespace="default",job="dns",task_group="web"} 1');
  expect(lines).toContain(`roost_node_up{node="pi \\"1\\"",node_id="${id}",datacenter="dc1",pool="default"} 1`);
});
