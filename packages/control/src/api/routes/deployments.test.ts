import { expect, test } from 'vitest';
import { systemJob, testApi } from '../testing/test-api.ts';

async function canaryPlaced(update: object = {}, isConnected = () => true) {
  const api = await testApi({ gateway: { isConnected, openStream: () => expect.unreachable() } });
  for (const name of ['a', 'b', 'c']) await api.join(name);
  const run = (image: string) =>
    api.put('/v1/jobs', { Job: systemJob('dns', { image, update: { Canary: 30, ...update } }) });
  await run('dns:1');
  await api.obey();
  const { DeploymentID: id, EvalID: evaluationId } = await run('dns:2');
  return { api, id, evaluationId };
}

test('a canary is followed from its evaluation to its promotion', async () => {
  const { api, id, evaluationId } = await canaryPlaced();
  expect(await api.get(`/v1/evaluation/${evaluationId}`)).toMatchObject({ Status: 'complete', DeploymentID: id });
  const placed = await api.get(`/v1/evaluation/${evaluationId}/allocations`);
  expect(placed).toMatchObject([
    { DesiredStatus: 'run', ClientStatus: 'pending', JobVersion: 1, DeploymentStatus: { Canary: true, Healthy: null } },
  ]);
  const early = await api.send(`/v1/deployment/promote/${id}`, { body: { All: true } });
  expect(early).toMatchObject({ status: 409, text: expect.stringContaining('Cannot promote "dns"') });

  await api.obey();
  expect(await api.get('/v1/job/dns/deployment')).toMatchObject({
    Diagnosis: { NeedsOperator: true, Hint: expect.stringContaining('roost deployment promote') },
    TaskGroups: { web: { DesiredCanaries: 1, AvailableCanaries: 1, PlacedCanaries: [placed[0].ID], Promoted: false } },
  });
  expect(Object.values(await api.get(`/v1/allocation/${placed[0].ID}/checks`))).toMatchObject([{ Status: 'success' }]);

  await api.put(`/v1/deployment/promote/${id}`, { DeploymentID: id, All: true, Groups: null });
  await api.obey();
  expect(await api.get(`/v1/deployment/${id}`)).toMatchObject({ Status: 'successful' });
  expect(await api.get(`/v1/deployment/allocations/${id}`)).toHaveLength(3);
  expect(await api.get('/v1/job/dns/summary')).toMatchObject({
    Summary: { web: { Running: 3, Complete: 3 } },
    Diagnosis: null,
  });
});

test('a failed deployment names its revert in the words that Nomad clients follow', async () => {
  const { api, id } = await canaryPlaced({ AutoRevert: true });
  expect(await api.put(`/v1/deployment/fail/${id}`, '')).toMatchObject({ RevertedJobVersion: 0 });
  expect(await api.get(`/v1/deployment/${id}`)).toMatchObject({
    StatusDescription: expect.stringContaining('rolling back to job version 0'),
    RevertedToVersion: 0,
    RevertJobVersion: 2,
  });
});

test('a deployment is paused, judged unhealthy by hand, and retried', async () => {
  const { api, id } = await canaryPlaced();
  await api.put(`/v1/deployment/pause/${id}`, { Pause: true });
  expect((await api.get(`/v1/deployment/${id}`)).Status).toBe('paused');
  await api.put(`/v1/deployment/pause/${id}`, { Pause: false });
  const [canary] = await api.get(`/v1/deployment/allocations/${id}`);
  await api.put(`/v1/deployment/allocation-health/${id}`, { UnhealthyAllocationIDs: [canary.ID] });
  const { DeploymentID } = await api.put(`/v1/deployment/retry/${id}`);
  expect(await api.get('/v1/job/dns/deployments')).toMatchObject([
    { ID: DeploymentID, Status: 'running', JobVersion: 1 },
    { ID: id, Status: 'failed' },
    { Status: 'successful' },
  ]);
});

test('a canary is not promoted while its agent is not connected, though its node is still ready', async () => {
  let isConnected = false;
  const { api, id } = await canaryPlaced({}, () => isConnected);
  await api.obey();
  const promote = () => api.send(`/v1/deployment/promote/${id}`, { body: { All: true } });
  expect(await promote()).toMatchObject({
    status: 409,
    text: expect.stringMatching(/the agent on . is not connected/),
  });
  expect((await api.get(`/v1/deployment/${id}`)).TaskGroups.web.Promoted).toBe(false);
  isConnected = true;
  expect(await promote()).toMatchObject({ status: 200 });
});

test("resuming a paused job's deployment resumes the job", async () => {
  const { api, id } = await canaryPlaced();
  const isPaused = () => [...api.cluster.state.table('jobs').values()].map((head) => head.isPaused ?? false);
  await api.put('/v1/job/dns/pause', { Pause: true });
  expect(isPaused()).toEqual([true]);
  await api.put(`/v1/deployment/pause/${id}`, { Pause: false });
  expect(isPaused()).toEqual([false]);
});
