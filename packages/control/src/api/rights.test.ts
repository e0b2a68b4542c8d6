import { expect, test } from 'vitest';
import { routes } from './routes/table.ts';
import { open } from './testing/call.ts';
import { guardedApi } from './testing/guarded-api.ts';
import { named, requestFor, rights } from './testing/rights-table.ts';

test('the table of rights has every route, and no other', () => {
  expect([...rights.keys()].sort()).toEqual(routes.map(({ method, path }) => `${method} ${path}`).sort());
});

test('each route lets in just those whom the table names', { timeout: 60_000 }, async () => {
  const api = await guardedApi();
  const { EvalID, DeploymentID } = await api.run('web', 'app');
  await api.run('web', 'helper');
  await api.run('web', 'gone');
  const tokens: Record<string, string> = {
    owner: 'owner',
    none: '',
    wrong: '7001aaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa',
    expired: await api.token('expired', 'admin', ['*'], '1ms'),
    revoked: await api.token('revoked', 'admin'),
    task: api.taskTokenOf('web/helper'),
    'stopped task': api.taskTokenOf('web/gone'),
    'forged task': api.taskTokenOf('web/helper').replace(/[^.]+$/, api.taskTokenOf('web/app').split('.').at(-1)),
  };
  for (const [at, name] of named.slice(1).entries()) {
    const [role, namespace] = name.split(' ');
    tokens[name] = await api.token(`t${at}`, role, [namespace]);
  }
  await api.owner('/v1/acl/token/revoked', undefined, 'DELETE');
  await api.owner('/v1/job/gone?namespace=web', undefined, 'DELETE');
  await api.clock.advance(1);
  const [allocation] = api.cluster.state.allocationsOf('web/app');
  const ids = { allocation: allocation.id, client: allocation.id, deployment: DeploymentID, evaluation: EvalID };

  for (const { name, method, path, body } of routes.map((route) => requestFor(route, ids))) {
    const admitted = [];
    for (const [caller, token] of Object.entries(tokens)) {
      const options = { method, body, headers: { 'X-Nomad-Token': token } };
      const response = await open(api.url + path, options);
      if (response.statusCode !== 403) admitted.push(caller);
      response.destroy();
    }
    expect.soft(admitted.sort(), name).toEqual(rights.get(name)?.toSorted());
  }
});
