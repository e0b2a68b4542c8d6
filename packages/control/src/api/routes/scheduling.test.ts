import { expect, test } from 'vitest';
import { systemJob, testApi } from '../testing/test-api.ts';

const config = '/v1/operator/scheduler/configuration';

test('the algorithm is set only at the expected index, and settings that Roost lacks are refused', async () => {
  const api = await testApi();
  expect(await api.put(`${config}?cas=0`, { SchedulerAlgorithm: 'spread' })).toMatchObject({ Updated: true });
  expect(await api.put(`${config}?cas=0`, { SchedulerAlgorithm: 'binpack' })).toMatchObject({ Updated: false });
  const body = { SchedulerAlgorithm: 'binpack', PreemptionConfig: { BatchSchedulerEnabled: true } };
  expect(await api.send(config, { body })).toMatchObject({ status: 400, text: expect.stringMatching('Preemption') });
  expect((await api.get(config)).SchedulerConfig.SchedulerAlgorithm).toBe('spread');
});

test('a drain shows its terms and what it waits for, and a cancelled one keeps both notes', async () => {
  const api = await testApi();
  const node = `/v1/node/${await api.join('pi')}`;
  await api.put('/v1/jobs', { Job: systemJob('web', { Type: 'service' }) });
  await api.obey();
  await api.put(`${node}/drain`, { DrainSpec: { Deadline: 60e9 }, Meta: { message: 'disk' } });
  expect(await api.get(node)).toMatchObject({
    Drain: true,
    DrainStrategy: { Deadline: 60e9, ForceDeadline: '2026-01-01T00:01:00.000Z' },
  });
  expect((await api.get(`${node}/drain`)).Remaining).toMatchObject([{ Name: 'web.web[0]' }]);
  await api.put(`${node}/drain`, { DrainSpec: null, MarkEligible: true, Meta: { cancel_message: 'later' } });
  expect(await api.get(node)).toMatchObject({
    DrainStrategy: null,
    SchedulingEligibility: 'eligible',
    LastDrain: { Status: 'canceled', Meta: { message: 'disk', cancel_message: 'later' } },
  });
});

test('allocations that share a node are each listed once across pages', async () => {
  const api = await testApi();
  await api.join('pi');
  const job = systemJob('web', { Type: 'service' });
  await api.put('/v1/jobs', { Job: { ...job, TaskGroups: [{ ...job.TaskGroups[0], Count: 2 }] } });
  const first = await api.send('/v1/job/web/placements?per_page=1');
  const rest = await api.get(`/v1/job/web/placements?next_token=${first.headers['x-nomad-nexttoken']}`);
  expect([...first.body, ...rest]).toEqual(await api.get('/v1/job/web/placements'));
  expect(rest).toHaveLength(1);
});

test('a dispatch takes only base64, and its job can be found by its parent and purged without a trace', async () => {
  const api = await testApi();
  const both = { Type: 'batch', ParameterizedJob: {}, Periodic: { Spec: '@daily' } };
  const Job = systemJob('work', both);
  await api.put('/v1/jobs', { Job: { ...Job, TaskGroups: [{ ...Job.TaskGroups[0], Update: null }] } });
  expect((await api.send('/v1/job/work/dispatch', { body: { Payload: 'plain text!' } })).text).toMatch('base64');
  const child = `/v1/job/${encodeURIComponent((await api.put('/v1/job/work/dispatch')).DispatchedJobID)}`;
  expect((await api.get(`${child}/summary`)).NextLaunch).toBe('2026-01-02T00:00:00.000Z');
  const listed = async (filter: string) =>
    (await api.get(`/v1/jobs?filter=${encodeURIComponent(filter)}`)).map(({ ID }) => ID);
  expect(await listed('ParentID == "" and ParameterizedJob is not nil')).toEqual(['work']);
  expect(await listed('ParentID == "work"')).toEqual([expect.stringMatching('work/dispatch-')]);
  await api.send(`${child}?purge=true`, { method: 'DELETE' });
  expect(api.cluster.state.table('launches').size).toBe(0);
});
