import { expect, test } from 'vitest';
import { systemJob, testApi } from '../testing/test-api.ts';

function manifest({ image = 'app:1', replicas = 2, spec = '' } = {}) {
  return `apiVersion: apps/v1
# The shop.
kind: Deployment
metadata: { name: web }
spec:
  replicas: ${replicas}
  ${spec}
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers:
        - name: server
          image: ${image} # pinned
`;
}

async function shop(options?: Parameters<typeof manifest>[0]) {
  const api = await testApi();
  await api.join('a', { total: { cpuMhz: 40_000, memoryMiB: 40_000 } });
  const apply = async (shape?: typeof options) =>
    (await api.put('/v1/apply', { Files: [{ Name: 'web.yaml', Text: manifest(shape) }] })).Results[0];
  await apply(options);
  await api.obey();
  return {
    ...api,
    apply,
    do: (verb: string, body = {}) => api.put(`/v1/job/web/${verb}`, body),
    refusal: async (verb: string, body = {}) => (await api.send(`/v1/job/web/${verb}`, { body })).text,
    rollout: () => api.get('/v1/job/web/rollout'),
    source: async () => (await api.get('/v1/job/web/submission')).Source,
    history: async () =>
      (await api.get('/v1/job/web/revisions')).map(
        (each: any) => `${each.Revision} ${each.Groups[0].Containers[0].Image}`,
      ),
  };
}

test('content that comes back, by undo, revert or apply, moves to the end of the history', async () => {
  const web = await shop();
  await web.apply({ image: 'app:2' });
  await web.apply({ image: 'app:3' });
  await web.do('undo');
  expect(await web.history()).toEqual(['1 app:1', '3 app:3', '4 app:2']);
  await web.do('undo');
  expect(await web.history()).toEqual(['1 app:1', '4 app:2', '5 app:3']);
  await web.do('revert', { JobVersion: 0 });
  await web.apply({ image: 'app:2' });
  expect(await web.history()).toEqual(['5 app:3', '6 app:1', '7 app:2']);
  expect(await web.refusal('undo', { ToRevision: 2 })).toMatch(/no revision 2.*only 5, 6, 7/s);
  expect(await web.do('undo', { ToRevision: 7 })).toMatchObject({ IsNewVersion: false });
});

test('counts and update settings make no revision, push none out, and survive an undo', async () => {
  const web = await shop();
  await web.apply({ image: 'app:2' });
  await web.apply({ image: 'app:3' });
  await web.apply({ image: 'app:3', spec: 'minReadySeconds: 5' });
  for (let round = 0; round < 25; round++) await web.do('scale', { Count: 3 + (round % 2) });
  expect(await web.history()).toEqual(['1 app:1', '2 app:2', '3 app:3']);
  expect((await web.get('/v1/job/web/versions')).Versions.length).toBeLessThan(15);

  await web.do('undo');
  expect(await web.rollout()).toMatchObject({ Desired: 3, Groups: [{ MinReadySeconds: 5 }] });
  expect(await web.do('manifest', { Source: await web.source() })).toMatchObject({ IsNewVersion: false, Revision: 4 });
});

test('the history holds revisionHistoryLimit revisions besides the current one and those that run', async () => {
  const spec = 'revisionHistoryLimit: 1';
  const web = await shop({ spec });
  for (const image of ['app:2', 'app:3', 'app:4']) await web.apply({ image, spec });
  expect(await web.history()).toEqual(['1 app:1', '3 app:3', '4 app:4']);
  await web.obey();
  expect(await web.history()).toEqual(['3 app:3', '4 app:4']);
});

test('setting an image and scaling equal applying the edited manifest', async () => {
  const web = await shop();
  await web.do('images', { Images: { '*': 'app:latest' }, ChangeCause: 'try it' });
  await web.do('scale', { Count: 3 });
  expect(await web.source()).toMatch(/# The shop.*replicas: 3.*image: app:latest # pinned/s);
  expect((await web.apply({ image: 'app:latest', replicas: 3 })).Job.Version).toBe(2);
  expect((await web.get('/v1/job/web/revisions')).map((each: any) => each.ChangeCause)).toEqual(['', 'try it']);
  expect(await web.refusal('images', { Images: { sever: 'app:2' } })).toContain('Did you mean "server"?');
});

test('a paused job scales, and holds every other change until it is resumed', async () => {
  const web = await shop();
  await web.do('pause', { Pause: true });
  await web.apply({ image: 'app:2', replicas: 3 });
  expect(await web.do('scale', { Count: 4 })).toMatchObject({
    IsHeld: true,
    Warnings: expect.stringContaining('resume'),
  });
  await web.obey();
  expect(await web.rollout()).toMatchObject({ Revision: 1, Available: 4, HasHeldChanges: true, Status: 'progressing' });
  for (const verb of ['undo', 'restart']) expect(await web.refusal(verb)).toContain('roost rollout resume web');

  await web.do('pause', { Pause: false });
  await web.obey();
  expect(await web.history()).toEqual(['1 app:1', '2 app:2']);
  expect(await web.rollout()).toMatchObject({ Updated: 4, Current: 4, IsPaused: false, Status: 'complete' });
});

test('the manifest that is shown for editing changes nothing, and is refused once it is out of date', async () => {
  const web = await shop();
  const shown = await web.get('/v1/job/web/source');
  expect(shown.Source).toMatch(/maxSurge: 25%\s+maxUnavailable: 25%\s+type: RollingUpdate/);
  expect(await web.do('manifest', shown)).toMatchObject({ IsNewVersion: false });
  expect(await web.refusal('manifest', { Source: shown.Source.replace('name: web', 'name: api') })).toContain(
    'cannot change a name',
  );
  await web.do('restart');
  expect(await web.refusal('manifest', shown)).toContain('has changed');
});

test("a job file's text is dropped once it is stale, and PreserveCounts keeps a scaled count", async () => {
  const api = await testApi();
  const Job = systemJob('web', { Type: 'service' });
  await api.put('/v1/jobs', { Job, Submission: { Source: 'job "web" {}' } });
  await api.put('/v1/job/web/scale', { Count: 3, Target: { Job: 'web', Group: 'web' } });
  expect((await api.send('/v1/job/web/submission')).status).toBe(404);
  expect(await api.put('/v1/jobs', { Job, PreserveCounts: true })).toMatchObject({ IsNewVersion: false });
  expect((await api.get('/v1/job/web/scale')).TaskGroups.web.Desired).toBe(3);
});
