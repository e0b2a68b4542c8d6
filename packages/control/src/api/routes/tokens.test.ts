import { expect, test } from 'vitest';
import { desiredSetFor } from '../../state/desired-set.ts';
import { open } from '../testing/call.ts';
import { guardedApi } from '../testing/guarded-api.ts';

test('a token is shown once, stored hashed, and describes itself', async () => {
  const { token, as, owner, store } = await guardedApi();
  const secret = await token('ci', 'deploy-only', ['web'], '1h');
  const { body } = await as(secret, '/v1/acl/token/self');
  expect(body).toMatchObject({ Name: 'ci', Type: 'client', Role: 'deploy-only', Namespaces: ['web'] });
  expect(Date.parse(body.ExpirationTime) - Date.parse(body.CreateTime)).toBe(3_600_000);
  expect(JSON.stringify([body, await owner('/v1/acl/tokens'), await store.load()])).not.toContain(secret);
  expect(await owner('/v1/acl/token/self')).toMatchObject({ Type: 'management', Role: 'admin', Namespaces: ['*'] });
  for (const [order, message] of [
    [{ Name: 'ci' }, 'already a token named'],
    [{ Name: 'a\nb' }, 'cannot be the name'],
    [{ Namespaces: ['nope'] }, 'nope'],
    [{ Namespaces: [] }, 'at least one namespace'],
    [{ ExpirationTTL: 'soon' }, 'cannot be read'],
    [{ ExpirationTTL: '-1h' }, 'expired already'],
    [{ Policies: ['mine'] }, 'no policies'],
  ] as const) {
    const refused = await as('owner', '/v1/acl/token', { body: { Name: 'new', Role: 'admin', ...order } });
    expect(refused.text).toContain(message);
  }
  expect(await owner('/v1/acl/tokens')).toHaveLength(1);
});

test("lists and searches leave out other namespaces' things", async () => {
  const { token, as, owner, run, nodeId, obey } = await guardedApi();
  for (const [namespace, name] of [
    ['web', 'mine'],
    ['other', 'theirs'],
  ]) {
    await run(namespace, name);
    await owner(`/v1/var/${name}?namespace=${namespace}`, { Items: { k: 'v' } });
    await owner(`/v1/grants/variables?namespace=${namespace}`, { JobID: name, Path: 'x' });
  }
  await obey();
  await owner(`/v1/node/${nodeId}/drain`, { DrainSpec: {} });
  const secret = await token('t', 'admin', ['web']);
  const lists = ['jobs', 'allocations', 'deployments', 'evaluations', 'rollouts', 'pods', 'vars', 'grants', 'search'];
  for (const list of [...lists, 'node/pool/default/jobs', `node/${nodeId}/allocations`, `node/${nodeId}/drain`]) {
    const body = list === 'search' ? { Prefix: '', Context: 'all' } : undefined;
    const { text } = await as(secret, `/v1/${list}?namespace=*`, { body });
    expect.soft([text.includes('mine'), text.includes('theirs')], list).toEqual([true, false]);
  }
  expect((await as(secret, '/v1/namespaces')).body).toMatchObject([{ Name: 'web' }]);
});

test("read-only sees neither registry passwords nor a job's variables", async () => {
  const { token, as, owner, run, cluster } = await guardedApi();
  const Config = (password: string) => ({ image: 'i', auth: [{ username: 'me', password }] });
  await run('default', 'app', {}, { Config: Config('hunter1') });
  await run('default', 'app', {}, { Config: Config('hunter2') });
  const Submission = { Source: 'job "plain" {}', VariableFlags: { a: 'hunter3' }, Variables: 'b = "hunter4"' };
  const TaskGroups = [{ Name: 'g', Tasks: [{ Name: 't', Driver: 'docker', Config: { image: 'i' } }] }];
  await owner('/v1/jobs', { Job: { ID: 'plain', TaskGroups }, Submission });
  const [allocation] = cluster.state.allocationsOf('default/app');
  const secret = await token('t', 'read-only');
  for (const path of [
    ...['app', 'app/versions?diffs', 'app/source', 'plain/source', 'plain/submission'].map((each) => `job/${each}`),
    `allocation/${allocation.id}`,
    `node/${allocation.nodeId}/allocations`,
  ]) {
    expect((await as('owner', `/v1/${path}`)).text, path).toContain('hunter');
    const { text, status } = await as(secret, `/v1/${path}`);
    expect([status, text.includes('hunter')], path).toEqual([200, false]);
  }
});

test('the event stream shows a token only what it may read at the time', async () => {
  const { token, run, url, taskTokenOf, owner } = await guardedApi();
  await run('default', 'proxy');
  const follow = async (secret: string) => {
    const stream = await open(`${url}/v1/event/stream?namespace=*`, { headers: { 'X-Nomad-Token': secret } });
    const seen = { text: '' };
    stream.on('error', () => {}).on('data', (chunk) => Object.assign(seen, { text: seen.text + chunk }));
    return seen;
  };
  const task = await follow(taskTokenOf('default/proxy'));
  const reader = await follow(await token('t', 'read-only', ['web']));
  await run('other', 'theirs');
  await run('web', 'mine', {}, { Config: { image: 'i', auth: [{ username: 'me', password: 'hunter2' }] } });
  await expect.poll(() => reader.text).toContain('mine');
  expect(reader.text).not.toMatch(/hunter2|theirs/);
  await owner('/v1/grants/role', { JobID: 'proxy', Role: 'read-only' });
  await run('default', 'later');
  await expect.poll(() => task.text).toContain('later');
  expect(task.text).not.toMatch(/mine|theirs/);
});

test('a manifest is refused whole if the token may not apply all of it, or prune all of its set', async () => {
  const { token, as, owner } = await guardedApi();
  const file = (kind: string, namespace: string) => ({
    Name: `${kind}.yaml`,
    Text: `{apiVersion: v1, kind: ${kind}, metadata: {name: db, namespace: ${namespace}}}`,
  });
  const [deployer, admin] = [await token('d', 'deploy-only'), await token('a', 'admin', ['web'])];
  await owner('/v1/apply', { Files: [file('Secret', 'other')], Set: 's' });
  const PruneOnly = [{ Kind: 'Secret', Namespace: 'other', Name: 'db' }];
  for (const [secret, body] of [
    [deployer, { Files: [file('Secret', 'web')] }],
    [admin, { Files: [file('Secret', 'web'), file('ConfigMap', 'other')] }],
    [admin, { Files: [file('Secret', 'web'), file('Namespace', 'web')] }],
    [admin, { Files: [file('Secret', 'web')], Set: 's', Prune: true, PruneOnly }],
  ] as const) {
    expect((await as(secret, '/v1/apply', { body })).status).toBe(403);
  }
  expect(await owner('/v1/vars?namespace=*')).toMatchObject([{ Namespace: 'other' }]);
  expect((await as(admin, '/v1/apply', { body: { Files: [file('Secret', 'web')] } })).status).toBe(200);
});

test.each(['revoked', 'expired'])('a token that is %s loses its open streams and blocking queries', async (how) => {
  const { token, as, owner, run, cluster, clock, url } = await guardedApi();
  await run('default', 'app');
  const [allocation] = cluster.state.allocationsOf('default/app');
  const secret = await token('t', 'read-only', ['default'], '5s');
  const headers = { 'X-Nomad-Token': secret };
  const stream = await open(`${url}/v1/client/fs/logs/${allocation.id}?follow`, { headers });
  const streaming = expect(stream.toArray()).rejects.toThrow('aborted');
  const blocked = as(secret, `/v1/jobs?index=${cluster.state.index}&wait=1m`);
  await expect.poll(() => clock.waitsOf(60_000)).toBe(1);
  if (how === 'revoked') await owner('/v1/acl/token/t', undefined, 'DELETE');
  else await clock.advance(5000);
  expect(await blocked).toMatchObject({ status: 403, text: expect.stringContaining(how) });
  await streaming;
  expect(clock.waitsOf(5000)).toBe(0);
});

test("a task reads its job's variables, kv/, and what it is granted", async () => {
  const { as, owner, run, taskTokenOf, cluster, keyring, nodeId } = await guardedApi();
  const EnvSources = ['secrets/db', 'shared/a/cert'].map((Path) => ({ Kind: 'items', Path }));
  const { Warnings } = await run('web', 'app', {}, { EnvSources });
  expect(Warnings).toContain('roost var grant -namespace web app shared/a/cert');
  const secret = taskTokenOf('web/app');
  const own = ['kv/a/b', 'nomad/jobs', 'nomad/jobs/app', 'nomad/jobs/app/web', 'nomad/jobs/app/web/server'];
  const foreign = ['kvx', 'nomad/jobs/app2', 'nomad/jobs/app/web/other', 'secrets/db', 'shared/a/cert', 'shared/a/key'];
  for (const path of [...own, ...foreign]) {
    for (const namespace of ['web', 'other'])
      await owner(`/v1/var/${path}?namespace=${namespace}`, { Items: { k: 'v' } });
  }
  const listed = async () =>
    (await as(secret, '/v1/vars?namespace=*')).body.map((each) => `${each.Namespace} ${each.Path}`);
  const assigned = () => desiredSetFor(cluster.state, nodeId, keyring).assignments[0];
  expect(await listed()).toEqual(own.map((path) => `web ${path}`));
  expect(assigned()).toMatchObject({
    tokens: [{ task: 'server', token: secret }],
    variables: [{ path: 'secrets/db' }],
  });
  expect((await as(secret, '/v1/var/nomad/jobs/app?namespace=web')).body.Items).toEqual({ k: 'v' });
  const write = (path: string) => as(secret, `/v1/var/${path}?namespace=web`, { body: { Items: { k: 'w' } } });
  expect((await write('kv/a/b')).text).toContain('roost var grant -namespace web -write app kv/a/b');
  expect((await as(secret, '/v1/var/kv/a/b?namespace=other')).text).toContain('-namespace web -from other app kv/a/b');

  const grant = { JobID: 'app', Path: 'shared/*/cert', Write: true };
  await owner('/v1/grants/variables?namespace=web', grant);
  expect((await listed()).slice(own.length)).toEqual(['web shared/a/cert']);
  expect(assigned().variables).toHaveLength(2);
  expect((await write('shared/b/cert')).status).toBe(200);
  await owner('/v1/grants/variables/revoke?namespace=web', grant);
  expect(await listed()).toHaveLength(own.length);

  await owner('/v1/grants/role?namespace=web', { JobID: 'app', Role: 'read-only' });
  expect((await as(secret, '/v1/jobs?namespace=*')).body).toMatchObject([{ ID: 'app' }]);
  await owner('/v1/grants/role/revoke?namespace=web', { JobID: 'app' });
  expect((await as(secret, '/v1/jobs?namespace=*')).status).toBe(403);
});

test("a dispatched job has its parent's variables", async () => {
  const { as, owner, run, taskTokenOf } = await guardedApi();
  await run('default', 'report', { Type: 'sysbatch', ParameterizedJob: {}, update: null });
  await owner('/v1/var/nomad/jobs/report/web', { Items: { k: 'v' } });
  const { DispatchedJobID } = await owner('/v1/job/report/dispatch', {});
  expect((await as(taskTokenOf(`default/${DispatchedJobID}`), '/v1/var/nomad/jobs/report/web')).status).toBe(200);
});

test("a namespace's admin cannot grant another's variables, and a deleted namespace takes its rights along", async () => {
  const { as, owner, token } = await guardedApi();
  const [secret] = [await token('one', 'admin', ['web']), await token('both', 'admin', ['web', 'other'])];
  const grant = { JobID: 'app', Path: '*', From: 'other' };
  expect((await as(secret, '/v1/grants/variables?namespace=web', { body: grant })).status).toBe(403);
  await owner('/v1/grants/variables?namespace=web', grant);
  await owner('/v1/grants/variables', { ...grant, From: 'web' });
  await owner('/v1/namespace/web', undefined, 'DELETE');
  expect(await owner('/v1/acl/tokens')).toMatchObject([{ Name: 'both', Namespaces: ['other'] }]);
  expect(await owner('/v1/grants?namespace=*')).toEqual([]);
});
