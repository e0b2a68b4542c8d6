import { Validator } from '@seriousme/openapi-schema-validator';
import { expect, test } from 'vitest';
import { rights } from '../packages/control/src/api/testing/rights-table.ts';
import { document, documentedApi, operations } from './support/documented-api.ts';
import { localCluster } from './support/local-cluster.ts';
import { systemJob } from './support/system-job.ts';

test('the document is valid OpenAPI 3.1', async () => {
  const validator = new Validator();
  expect(await validator.validate(structuredClone(document))).toEqual({ valid: true });
  expect(validator.version).toBe('3.1');
  const ids = [...operations.values()].map(({ operationId }) => operationId);
  expect(new Set(ids).size).toBe(ids.length);
});

test('each route is said to need the role that the server asks for', () => {
  for (const [name, { description }] of operations) {
    const admitted = rights.get(name.replace(/\{(\w+)\}/, ':$1'));
    const role = ['read-only', 'deploy-only', 'admin'].find((each) => admitted.includes(`${each} *`));
    const roles = { 'read-only': 'any role', 'deploy-only': 'the role deploy-only or admin', admin: 'the role admin' };
    const where = admitted.includes(`${role} web`) ? '' : ' in every namespace';
    if (admitted.includes('none')) expect.soft(operations.get(name).security, name).toEqual([]);
    else expect.soft(description?.replace(/, or a task's token|\.$/g, ''), name).toBe(`Needs ${roles[role]}${where}`);
  }
});

const manifests = `
{apiVersion: v1, kind: Service, metadata: {name: site}, spec: {selector: {a: b}, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: site}, spec: {rules: [{host: site.test, http: {
  paths: [{path: /, pathType: Prefix, backend: {service: {name: site, port: {number: 80}}}}]}}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: site}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: "site:1"}]}}}}
`;

test("a real server's answers are as the document says, with no field that it does not name", async () => {
  const cluster = await localCluster(['pi']);
  const { call, answered } = documentedApi(cluster);
  const job = (release: string) => {
    const group = 'network {\n port "http" {}\n}\nservice {\n name = "dns"\n port = "http"\n provider = "nomad"\n}';
    const script = 'echo up | tee local/note; exec sleep 600';
    return call('PUT /v1/jobs/parse', { body: { JobHCL: systemJob({ release, group, script }) } });
  };
  const settled = () =>
    expect.poll(async () => (await cluster.api.get<any>('/job/dns/deployment')).Status).toBe('successful');

  await call('PUT /v1/jobs/parse', { body: { JobHCL: systemJob(), Check: true } });
  await call('PUT /v1/validate/job', { body: { Job: { ID: 'empty' } } });
  await call('PUT /v1/jobs', { body: { Job: await job('1') } });
  await settled();
  const Job = await job('2');
  await call('PUT /v1/job/{job}/plan', { id: 'dns', body: { Job, Diff: true } });
  const Submission = { Source: systemJob(), Format: 'hcl2' };
  const { EvalID, DeploymentID } = await call('PUT /v1/job/{job}', { id: 'dns', body: { Job, Submission } });
  await settled();
  const { Results } = await call('PUT /v1/apply', { body: { Files: [{ Name: 'site.yaml', Text: manifests }] } });
  const variable = { id: 'a/b', body: { Items: { key: 'value' } } };
  await call('PUT /v1/var/{path}', variable);
  await call('PUT /v1/var/{path}', { ...variable, query: { cas: '1' } }, 409);
  await call('PUT /v1/vars/import', { body: { Keys: [{ Key: 'k', Value: 'v' }] } });
  await call('PUT /v1/grants/variables', { body: { JobID: 'dns', Path: 'a/*' } });
  await call('PUT /v1/grants/role', { body: { JobID: 'dns', Role: 'read-only' } });
  await call('PUT /v1/acl/token', { body: { Name: 'ci', Role: 'deploy-only', ExpirationTTL: '1h' } });
  await call('PUT /v1/namespace', { body: { Name: 'media' } });
  await call('PUT /v1/node/pools', { body: { Name: 'gpu' } });
  await call('PUT /v1/webhook/{id}', {
    id: 'phone',
    body: { URL: cluster.url, Format: 'json', Events: ['node-degraded'] },
  });

  const node = (await cluster.node('pi')).ID;
  const [{ ID: allocation }] = await cluster.api.get<any[]>('/job/dns/allocations');
  const ids = [
    [/\/(job|service)\//, 'dns'],
    [/\/(namespace|pool)\//, 'default'],
    [/\/node\//, node],
    [/\/(allocation|fs)\//, allocation],
    [/\/deployment\//, DeploymentID],
    [/\/evaluation\//, EvalID],
    [/\/var\//, 'a/b'],
    [/\/token\//, 'ci'],
    [/\/frontend\//, 'site'],
  ] as const;
  const queries = [
    [/client\/(stats|metadata)/, { node_id: node }],
    [/fs\/(cat|readat|stream|stat)/, { path: 'serve/local/note' }],
    [/versions$/, { diffs: 'true' }],
    [/pods$/, { events: 'true' }],
    [/v1\/jobs$/, { meta: 'true', per_page: '1' }],
    [/v1\/nodes$/, { os: 'true' }],
    [/v1\/services$/, { all: 'true' }],
  ] as const;
  // These need a WebSocket, and a volume.
  const reads = [...operations.keys()].filter((name) => /^GET (?!.*\/(exec|volume\/\{id\})$)/.test(name));
  for (const name of reads) {
    const pick = (table) => table.find(([pattern]) => pattern.test(name))?.[1];
    await call(name, { id: pick(ids), query: pick(queries) });
  }
  await call('GET /v1/job/{job}', { id: 'none' }, 404);
  await call('GET /v1/job/{job}', { id: 'none', accept: 'application/vnd.roost+json' }, 404);

  const { OneTimeToken } = await call('PUT /v1/acl/token/onetime');
  const rolling = Results.find(({ Kind }) => Kind === 'Deployment').Job.DeploymentID;
  const changes: [string, string?, object?][] = [
    ['PUT /v1/acl/token/onetime/exchange', '', { OneTimeSecretID: OneTimeToken.OneTimeSecretID }],
    ['PUT /v1/search', '', { Prefix: '', Context: 'all' }],
    ['PUT /v1/deployment/pause/{id}', rolling, { Pause: true }],
    ['PUT /v1/deployment/fail/{id}', rolling],
    ['PUT /v1/deployment/retry/{id}', rolling],
    ['PUT /v1/job/{job}/scale', 'site', { Count: 2 }],
    ['PUT /v1/job/{job}/images', 'site', { Images: { c: 'site:2' } }],
    ['PUT /v1/job/{job}/undo', 'site', {}],
    ['PUT /v1/job/{job}/restart', 'site', {}],
    ['PUT /v1/job/{job}/pause', 'site', { Pause: true }],
    ['PUT /v1/job/{job}/evaluate', 'dns', {}],
    ['PUT /v1/client/allocation/{id}/signal', allocation, { Signal: 'SIGCONT' }],
    ['PUT /v1/allocation/{id}/stop', allocation],
    ['PUT /v1/job/{job}/revert', 'dns', { JobVersion: 0 }],
    ['PUT /v1/client/metadata', '', { NodeID: node, Meta: { rack: '1' } }],
    ['PUT /v1/node/{id}/labels', node, { Labels: { ring: 'canary', rack: null } }],
    ['PUT /v1/node/{id}/eligibility', node, { Eligibility: 'ineligible' }],
    ['PUT /v1/node/{id}/drain', node, { DrainSpec: { Deadline: 60e9 } }],
    ['GET /v1/node/{id}/drain', node],
    ['GET /v1/node/{id}', node],
    ['PUT /v1/node/pool/{id}/steer', 'gpu', { Action: 'pause' }],
    ['PUT /v1/node/pools/plan', '', {}],
    ['PUT /v1/operator/scheduler/configuration', '', { SchedulerAlgorithm: 'spread' }],
    ['PUT /v1/operator/autopilot/configuration', '', { MinQuorum: 3 }],
    ['PUT /v1/apply/delete', '', { Resources: [{ Kind: 'Service', Namespace: 'default', Name: 'site' }] }],
    ['DELETE /v1/job/{job}', 'dns'],
    ['DELETE /v1/var/{path}', 'a/b'],
    ['DELETE /v1/acl/token/{id}', 'ci'],
    ['DELETE /v1/namespace/{id}', 'media'],
    ['DELETE /v1/node/pool/{id}', 'gpu'],
    ['DELETE /v1/webhook/{id}', 'phone'],
    ['PUT /v1/system/gc'],
    ['PUT /v1/node/{id}/purge', node],
  ];
  for (const [name, id, body] of changes) await call(name, { id, body });
  expect(answered.size).toBeGreaterThan(operations.size * 0.75);
});
