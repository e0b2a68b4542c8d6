import { expect, test } from 'vitest';
import { putNode } from '../state/changes.ts';
import { routes } from './routes/table.ts';
import { open } from './testing/call.ts';
import { guardedApi } from './testing/guarded-api.ts';

const job = (ID: string, Namespace: string, Type = 'service') => {
  const Networks = [{ ReservedPorts: [{ Label: 'http', Value: 8080 }] }];
  const Services = [{ Name: ID, PortLabel: 'http', Provider: 'nomad' }];
  const Tasks = [{ Name: ID, Driver: 'docker', Config: { image: `${ID}:1` } }];
  return { Job: { ID, Namespace, Type, TaskGroups: [{ Name: ID, Networks, Services, Tasks }] } };
};
const service = (name: string, namespace: string, port: number) => {
  const spec = { type: 'LoadBalancer', selector: { a: 'b' }, ports: [{ port }] };
  const Text = JSON.stringify({ apiVersion: 'v1', kind: 'Service', metadata: { name, namespace }, spec });
  return { Files: [{ Name: 'service.json', Text }] };
};
const hostConfig = `host_config "motd" {\npool = "default"\nfile "/etc/motd" { content = "hi" }\n}`;

/** All that is in the namespace "classified" has that word in its name, and stands in the way of what is in "web". */
async function walledApi() {
  const api = await guardedApi();
  await api.owner('/v1/namespace/classified', {});
  await api.owner('/v1/jobs', job('classified-job', 'classified'));
  await api.owner('/v1/var/classified-path?namespace=classified', { Items: { k: 'classified-value' } });
  await api.owner('/v1/apply', service('classified-service', 'classified', 9090));
  await api.obey();
  await api.owner('/v1/jobs', job('app', 'web'));
  await api.owner('/v1/jobs', job('daemon', 'web', 'system'));
  await api.cluster.execute((transaction) =>
    transaction.apply([putNode({ ...transaction.state.node(api.nodeId), consents: ['host_updates'] })]),
  );
  await api.owner('/v1/apply', { Files: [{ Name: 'motd.hcl', Text: hostConfig }] });
  return api;
}

test.for(['read-only', 'admin'])('no answer tells a %s token of another namespace', async (role) => {
  const api = await walledApi();
  const token = await api.token('bound', role, ['web']);
  const { state } = api.cluster;
  const foreign = [state.allocationsOf('classified/classified-job'), state.deploymentsOf('classified/classified-job')];
  const foreignIds = foreign.flatMap((records) => [...records].map(({ id }) => id));
  const evaluationIds = [...state.table('evaluations').keys()];
  const ids = ['app', 'daemon', 'default', 'all', 'classifie', api.nodeId, ...foreignIds, ...evaluationIds];
  const reads = routes
    .filter(({ method, path }) => method === 'GET' && path !== '/v1/event/stream')
    .flatMap(({ path }) => [...new Set(ids.map((id) => path.replace(/:\w+/, id)))])
    .flatMap((path) => ['web', '*'].map((namespace): [string, object?] => [`${path}?namespace=${namespace}`]));
  const writes: [string, object?][] = [
    ['/v1/search?namespace=*', { Prefix: '', Context: 'all' }],
    ['/v1/job/app/plan', { ...job('app', 'web'), Diff: true }],
    ['/v1/job/daemon/plan', { ...job('daemon', 'web', 'system'), Diff: true }],
    ['/v1/jobs', job('third', 'web')],
    ['/v1/jobs', job('third', 'classifie')],
    ['/v1/validate/job', job('third', 'classifie')],
    ['/v1/apply', service('clash', 'web', 8080)],
    ['/v1/apply', service('clash', 'web', 9090)],
    ...foreignIds.map((id): [string, object] => [`/v1/allocation/${id}/stop`, {}]),
  ];
  const askAll = async (secret: string, requests: typeof reads) => {
    const telling: string[] = [];
    for (const [path, body] of requests) {
      const { text } = await api.as(secret, path, { body });
      const told = new RegExp(['classified', ...foreignIds.filter((id) => !path.includes(id))].join('|')).exec(text);
      if (told) telling.push(`${path}: ${text.slice(Math.max(0, told.index - 80), told.index + 40)}`);
    }
    return telling;
  };
  expect(await askAll(token, [...reads, ...writes])).toEqual([]);

  const telling = ['/v1/job/daemon/placements?namespace=web', '/v1/node/pool/default/progress', '/v1/jobs?namespace=*'];
  expect(
    await askAll(
      'owner',
      telling.map((path) => [path]),
    ),
  ).toHaveLength(3);
});

test("the event stream has only the token's namespaces", async () => {
  const api = await walledApi();
  const headers = { 'X-Nomad-Token': await api.token('bound', 'admin', ['web']) };
  const stream = await open(`${api.url}/v1/event/stream?namespace=*&index=1`, { headers });
  await api.owner('/v1/job/classified-job?namespace=classified', undefined, 'DELETE');
  await api.owner('/v1/jobs', job('last', 'web'));
  let text = '';
  for await (const chunk of stream) {
    text += chunk;
    if (text.includes('"Key":"last"')) break;
  }
  expect(text).not.toContain('classified');
});
