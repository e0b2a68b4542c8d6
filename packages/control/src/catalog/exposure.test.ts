import { expect, test } from 'vitest';
import { testApi } from '../api/testing/test-api.ts';
import { recordReports } from '../commands/reports.ts';
import { answerTo } from '../lookups/answer.ts';
import { RouteTable } from './route-table.ts';

const object = (apiVersion, kind, name, spec) => JSON.stringify({ apiVersion, kind, metadata: { name }, spec });
const labels = { app: 'web' };
const service = (name, type, port = {}) =>
  object('v1', 'Service', name, { type, selector: labels, ports: [{ port: 80, ...port }] });
const deployment = (container = {}, pod = {}) => {
  const containers = [{ name: 'server', image: 'web:1', ports: [{ containerPort: 80 }], ...container }];
  return object('apps/v1', 'Deployment', 'web', {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers, ...pod } },
  });
};

async function cluster() {
  const api = await testApi();
  await api.join('a', { address: '192.0.2.1' });
  const bodyOf = (documents) => ({ Files: [{ Name: 'app.yaml', Text: documents.join('\n---\n') }] });
  const apply = async (...documents) =>
    (await api.put('/v1/apply', bodyOf(documents))).Results.map(({ Outcome }) => Outcome);
  return {
    ...api,
    apply,
    refusal: async (...documents) => (await api.send('/v1/apply', { body: bodyOf(documents) })).text,
  };
}

test('a node port is chosen once and routed, and one that is taken is refused', async () => {
  const {
    apply,
    refusal,
    get,
    cluster: { state },
    keyring,
  } = await cluster();
  await apply(service('web', 'NodePort'), service('front', 'LoadBalancer'));
  const {
    Address,
    Ports: [{ NodePort }],
  } = await get('/v1/frontend/web');
  expect(NodePort).toBeGreaterThan(32_000);
  expect(await apply(service('web', 'NodePort'))).toEqual(['unchanged']);
  expect(
    new RouteTable(state)
      .routes()
      .flatMap(({ nodePorts }) => nodePorts)
      .sort(),
  ).toEqual([NodePort, 80]);
  expect(await refusal(service('other', 'NodePort', { nodePort: NodePort }))).toContain('the Service "web"');
  expect(await refusal(service('other', 'LoadBalancer'))).toContain('port 80/TCP of the nodes: the Service "front"');
  expect(answerTo({ kind: 'frontends' }, '', state, keyring).frontends[1]).toMatchObject({
    name: 'web',
    target: Address,
  });
});

test('an Ingress tags the ready pods of its Service, wakes those who watch, and replaces nothing', async () => {
  const {
    apply,
    obey,
    get,
    put,
    cluster: { state },
  } = await cluster();
  await apply(deployment(), service('web', 'ClusterIP'));
  await obey();
  const watching = get(`/v1/service/web?index=${state.index}`);
  const paths = [{ path: '/', pathType: 'Prefix', backend: { service: { name: 'web', port: { number: 80 } } } }];
  await apply(object('networking.k8s.io/v1', 'Ingress', 'site', { rules: [{ host: 'a.org', http: { paths } }] }));
  const {
    Ports: [{ Endpoints }],
  } = await get('/v1/frontend/web');
  const Tags = [
    'traefik.enable=true',
    'traefik.http.routers.default_site_0.rule=Host(`a.org`) && PathPrefix(`/`)',
    'traefik.http.routers.default_site_0.service=default_site_0',
    'traefik.http.services.default_site_0.loadbalancer.server.scheme=http',
  ];
  expect(await watching).toMatchObject([{ Address: '192.0.2.1', Port: Endpoints[0].Port, Tags }]);
  expect((await get('/v1/job/web')).Version).toBe(0);
  await put('/v1/apply/delete', { Resources: [{ Kind: 'Ingress', Namespace: 'default', Name: 'site' }] });
  expect(await get('/v1/service/web')).toEqual([]);
});

test("an Ingress's deleted instance stays out until its pod is next ready", async () => {
  const { apply, obey, get, send, cluster: servers } = await cluster();
  const paths = [{ path: '/', pathType: 'Prefix', backend: { service: { name: 'web', port: { number: 80 } } } }];
  const ingress = object('networking.k8s.io/v1', 'Ingress', 'site', { rules: [{ http: { paths } }] });
  await apply(deployment(), service('web', 'ClusterIP'), ingress);
  await obey();
  const [{ ID, AllocID: id }] = await get('/v1/service/web');
  const { nodeId, report } = servers.state.table('allocations').get(id);
  const tell = (patch) =>
    servers.execute((transaction) => recordReports(transaction, nodeId, [{ ...report, id, ...patch }]));
  await send(`/v1/service/web/${ID}`, { method: 'DELETE' });
  await tell({ checks: [] });
  expect(await get('/v1/service/web')).toEqual([]);
  await tell({ isPassing: false });
  await tell({});
  expect(await get('/v1/service/web')).toMatchObject([{ ID }]);
});

test('a claim stays on its PersistentVolume when it or its pod is applied alone', async () => {
  const { apply, get } = await cluster();
  const claim = object('v1', 'PersistentVolumeClaim', 'data', {});
  const pod = deployment(
    { volumeMounts: [{ name: 'v', mountPath: '/v' }] },
    { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }] },
  );
  await apply(object('v1', 'PersistentVolume', 'nas', { nfs: { server: 'nas', path: '/x' } }), claim, pod);
  expect([await apply(claim), await apply(pod)]).toEqual([['unchanged'], ['unchanged']]);
  expect(await get('/v1/claims')).toMatchObject([{ Name: 'data', Volume: 'nas:/x' }]);
});
