import { expect, test } from 'vitest';
import { guardedApi } from '../testing/guarded-api.ts';
import { systemJob, testApi } from '../testing/test-api.ts';

function job(images: Record<string, string> = { db: 'db:1', web: 'web:1' }) {
  const TaskGroups = Object.entries(images).map(([Name, image]) => ({
    Name,
    Anchors: [{ Name: 'project/blog', Volumes: ['blog_db'] }],
    Tasks: [{ Name, Driver: 'docker', Config: { image } }],
  }));
  return { ID: 'blog', TaskGroups };
}

const secret = { Name: 'blog.key', Items: { key: 'hunter2' } };
const request = (project = {}, options = {}) => ({
  Projects: [{ File: 'compose.yaml', Namespace: 'default', Jobs: [job()], ...project }],
  ...options,
});
const withData = { volumes: [{ name: 'blog_db', kind: 'volume' as const }] };

test('a project with one bad job leaves nothing behind', async () => {
  const api = await testApi();
  const bad = { ...job(), ID: 'other', Priority: 1000 };
  const { status, text } = await api.send('/v1/apply', { body: request({ Jobs: [job(), bad], Secrets: [secret] }) });
  expect([status, text]).toEqual([400, expect.stringMatching(/priority/i)]);
  expect([await api.get('/v1/jobs'), await api.get('/v1/vars')]).toEqual([[], []]);
});

test("a token's rights cover a project's jobs, wherever they say they go, and its secrets", async () => {
  const { token, as } = await guardedApi();
  const deployer = await token('ci', 'deploy-only', ['web']);
  const statusOf = async (project: object) =>
    (await as(deployer, '/v1/apply?namespace=web', { body: request({ Namespace: 'web', ...project }) })).status;
  expect(await statusOf({ Jobs: [{ ...job(), Namespace: 'other' }] })).toBe(403);
  expect(await statusOf({ Secrets: [secret] })).toBe(403);
  expect(await statusOf({})).toBe(200);
});

test('a plan names the node that has the volumes, and a change replaces one service', async () => {
  const api = await testApi();
  await api.join('a');
  await api.join('b', withData);
  const planOf = async (body: object) => (await api.put('/v1/apply', body)).Results[0].Job.Plan;
  expect((await planOf(request({}, { DryRun: true }))).Notes.join()).toMatch(/\bb\b.*blog_db/);
  expect(await api.get('/v1/jobs')).toEqual([]);
  await planOf(request());
  await api.obey();
  expect((await planOf(request({ Jobs: [job({ db: 'db:1', web: 'web:2' })] }))).Updates).toMatchObject({
    db: { DestructiveUpdate: 0, Place: 0, Stop: 0 },
    web: { DestructiveUpdate: 1 },
  });
});

test('a node is refused while the data is on another: before a takeover, after it, and after a delete', async () => {
  const api = await testApi();
  await api.join('a', { volumes: [] });
  await api.join('b', withData);
  const NodeID = (await api.get('/v1/nodes')).find(({ Name }: any) => Name === 'a').ID;
  const expectRefusal = async () => {
    const { text } = await api.send('/v1/apply', { body: request({}, { NodeID }) });
    expect(text).toContain('its data is on b, in blog_db');
    expect(text).toContain('roost volume export -node b blog_db - | roost volume import -node a blog_db -');
  };
  await expectRefusal();
  await api.put('/v1/apply', request());
  await expectRefusal();
  const Resources = [{ Kind: 'Job', Namespace: 'default', Name: 'blog' }];
  expect((await api.put('/v1/apply/delete', { Resources })).Notices[0].Message).toContain('blog_db on b is kept');
  await expectRefusal();
});

test('a project neither replaces nor deletes an unrelated job of its name', async () => {
  const api = await testApi();
  await api.put('/v1/jobs', { Job: systemJob('blog'), Submission: { Source: 'job "blog" {}' } });
  expect((await api.send('/v1/apply', { body: request() })).text).toContain('is no Compose project');
  const Resources = [{ Kind: 'Job', Namespace: 'default', Name: 'blog', JobType: 'service' }];
  expect((await api.send('/v1/apply/delete', { body: { Resources } })).status).toBe(404);
});
