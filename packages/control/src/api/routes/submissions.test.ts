import { expect, test } from 'vitest';
import { systemJob, testApi } from '../testing/test-api.ts';

test('a job keeps its versions, their text and their differences, and can go back', async () => {
  const api = await testApi();
  const Submission = { Source: 'job "dns" {}', Format: 'hcl2', VariableFlags: { constructor: 'x' }, Variables: '' };
  expect(await api.put('/v1/jobs', { Job: systemJob('dns'), Submission })).toMatchObject({
    Version: 0,
    IsNewVersion: true,
  });
  expect(await api.put('/v1/job/dns', { Job: systemJob('dns') })).toMatchObject({ Version: 0, IsNewVersion: false });
  expect(await api.put('/v1/jobs', { Job: systemJob('dns', { image: 'dns:2' }) })).toMatchObject({ Version: 1 });
  expect(await api.get('/v1/job/dns/submission?version=0')).toEqual(Submission);
  const { Versions, Diffs } = await api.get('/v1/job/dns/versions?diffs=true');
  expect(Versions).toMatchObject([{ Version: 1 }, { Version: 0 }]);
  expect(JSON.stringify(Diffs)).toMatch(/"Old":"dns:1"/);
  expect(await api.put('/v1/job/dns/revert', { JobID: 'dns', JobVersion: 0 })).toMatchObject({ Version: 2 });
  expect(await api.put('/v1/jobs', { Job: systemJob('dns'), Pull: true })).toMatchObject({ Version: 3 });
});

test('a job that was read can be sent back, and changes nothing', async () => {
  const api = await testApi();
  await api.put('/v1/jobs', { Job: systemJob('dns') });
  expect(await api.put('/v1/jobs', { Job: await api.get('/v1/job/dns') })).toMatchObject({
    IsNewVersion: false,
    Warnings: '',
  });
});

test('a plan changes nothing, and its index guards the run', async () => {
  const api = await testApi();
  await api.join('a');
  await api.join('b', { datacenter: 'dc2' });
  const Job = systemJob('dns', { Datacenters: ['dc1'] });
  const plan = await api.put('/v1/job/dns/plan', { Job, Diff: true });
  expect(plan).toMatchObject({
    Annotations: { DesiredTGUpdates: { web: { Place: 1 } } },
    Diff: { Type: 'Added', TaskGroups: [{ Updates: { create: 1 } }] },
    LeftOut: [{ NodeName: 'b' }],
  });
  expect(await api.get('/v1/jobs')).toEqual([]);
  const body = { Job, EnforceIndex: true, JobModifyIndex: plan.JobModifyIndex };
  await api.put('/v1/jobs', body);
  expect(await api.send('/v1/jobs', { body })).toMatchObject({
    status: 409,
    text: expect.stringMatching(/^Enforcing job/),
  });
});

test('a job that does not fit says so on its evaluation', async () => {
  const api = await testApi();
  await api.join('a', { total: { cpuMhz: 4000, memoryMiB: 16 } });
  const { EvalID } = await api.put('/v1/jobs', { Job: systemJob('dns') });
  expect((await api.get(`/v1/evaluation/${EvalID}`)).FailedTGAllocs).toMatchObject({ web: { NodesExhausted: 1 } });
  expect((await api.get('/v1/job/dns/summary')).Summary.web.Queued).toBe(1);
});

test.each(['a/b', 'a/versions', 'a/scale', '50%25?#é', '__proto__'])('a job can be called %s', async (id) => {
  const api = await testApi();
  const path = `/v1/job/${encodeURIComponent(id)}`;
  await api.put(path, { Job: systemJob(id) });
  expect((await api.get(path)).ID).toBe(id);
  expect((await api.get(`${path}/versions`)).Versions).toMatchObject([{ ID: id }]);
});

test('namespaces keep jobs apart, and a slash in an id need not be escaped', async () => {
  const api = await testApi();
  await api.put('/v1/namespace/lab', { Name: 'lab' });
  await api.put('/v1/jobs', { Job: systemJob('edge/dns') });
  await api.put('/v1/jobs?namespace=lab', { Job: systemJob('edge/dns') });
  await api.send('/v1/job/edge/dns?namespace=lab', { method: 'DELETE' });
  expect(await api.get('/v1/job/edge/dns/summary')).toMatchObject({ JobID: 'edge/dns', Namespace: 'default' });
  expect(await api.get('/v1/jobs?namespace=*&prefix=edge')).toMatchObject([
    { Namespace: 'default', Status: 'pending' },
    { Namespace: 'lab', Status: 'dead', Stop: true },
  ]);
  expect(await api.get('/v1/jobs?prefix=dns')).toEqual([]);
});

test('a body about another job than its path is refused', async () => {
  const api = await testApi();
  const response = await api.send('/v1/job/web', { body: { Job: systemJob('dns') } });
  expect(response).toMatchObject({ status: 400, text: expect.stringContaining('"dns"') });
});

test('validation reports problems in a successful answer', async () => {
  const api = await testApi();
  expect(await api.put('/v1/validate/job', { Job: systemJob('dns') })).toMatchObject({
    Error: '',
    ValidationErrors: null,
  });
  const invalid = await api.put('/v1/validate/job', { Job: systemJob('dns', { update: { Canary: 101 } }) });
  expect(invalid.Error).toMatch(/canary/i);
});

test("HCL is parsed with its variables, and cannot read the server's files", async () => {
  const api = await testApi();
  const parse = (value: string) => {
    const JobHCL = `variable "v" {}\njob "dns" {\n  meta {\n    a = ${value}\n  }\n}`;
    return api.send('/v1/jobs/parse', { body: { JobHCL, Variables: 'v = "given"' } });
  };
  expect((await parse('var.v')).body).toMatchObject({ ID: 'dns', Meta: { a: 'given' } });
  expect(await parse(`file(${JSON.stringify(import.meta.filename)})`)).toMatchObject({
    status: 400,
    text: expect.stringContaining('input.hcl:4:'),
  });
});

test('what has no effect is named, whether the job is run or only parsed', async () => {
  const api = await testApi();
  expect((await api.put('/v1/jobs', { Job: systemJob('dns', { AllAtOnce: true }) })).Warnings).toContain('all_at_once');
  const JobHCL = JSON.stringify(systemJob('dns', { AllAtOnce: true }));
  const { body, headers } = await api.send('/v1/jobs/parse', { body: { JobHCL, Canonicalize: true } });
  expect(body).toMatchObject({ Priority: 50, AllAtOnce: true });
  expect(decodeURIComponent(String(headers['x-roost-warnings']))).toMatch(/^input\.hcl:1:\d+: .*all_at_once/);
});

test('a checked parse takes variable flags, and gives the job as written with its notices', async () => {
  const api = await testApi();
  const check = (lines: string) => {
    const task = 'task "t" {\n driver = "docker"\n config {\n image = var.image\n }\n }';
    const JobHCL = `job "dns" {\n${lines}\n group "g" {\n ${task}\n }\n}\nvariable "image" {}`;
    return api.put('/v1/jobs/parse', { JobHCL, VariableFlags: { image: 'dns:2' }, Check: true });
  };
  expect(await check('all_at_once = true')).toMatchObject({
    ID: 'dns',
    Namespace: '',
    Format: 'hcl2',
    Job: { TaskGroups: [{ Tasks: [{ Config: { image: 'dns:2' } }] }] },
    Notices: [{ Message: expect.stringMatching(/^input\.hcl:2:\d+: .*all_at_once/) }],
  });
  expect(await check('namespace = "shop"')).toMatchObject({ Namespace: 'shop', Notices: [] });
});
