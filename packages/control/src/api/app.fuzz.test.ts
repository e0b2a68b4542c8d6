import { busyChanges, sampleJob } from '@roost/jobspec/nomad/model/testing/sample-job';
import { Mutator } from '@roost/shared/testing/mutator';
import { expect, test } from 'vitest';
import { fuzzedApi } from './testing/fuzzed-api.ts';
import { systemJob } from './testing/test-api.ts';

const requestsPerCluster = 500;
const mutator = new Mutator(1000);
const rounds = Array.from({ length: Math.ceil(mutator.runs / requestsPerCluster) }, (_, round) => round);

const parameters =
  `all cas choose diff_version diffs filter follow format idempotency_token job kind limit meta namespace
  next_token node_id offset origin path per_page prefix pretty purge region reverse state status task type upload version
  wait id address node stale`.split(/\s+/);
const manifest = JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'web' }, data: { a: 'b' } });
const files = [{ Name: 'web.json', Path: 'web.json', Text: manifest }];
const resources = [{ Kind: 'ConfigMap', Namespace: 'default', Name: 'web' }];
const Meta = { a: 'b' };

function jobNamed(id: string) {
  const periodic = { Type: 'batch', Periodic: { Spec: '0 * * * *', TimeZone: 'UTC' }, update: null };
  const busy = { ...sampleJob(busyChanges), ID: id, Namespace: 'default' };
  return mutator.pick([busy, busy, systemJob(id, { update: { Canary: 50, MaxParallel: 1 } }), systemJob(id, periodic)]);
}

/** A body that the route takes. The first pattern that matches its path wins. */
const bodies: [RegExp, (id: string) => object][] = [
  [/parse$/, () => ({ JobHCL: 'job "a" {}', Variables: '', VariableFlags: Meta, Canonicalize: true, Check: true })],
  [/apply\/delete/, () => ({ Resources: resources, IgnoreNotFound: true, DryRun: false })],
  [
    /apply|pools?\/.*plan/,
    () => ({ Files: files, Plan: true, Set: 'a', Prune: true, PruneOnly: resources, Pool: 'web' }),
  ],
  [/(jobs|job|plan)$/, (id) => ({ Job: jobNamed(id), Diff: true, Submission: { Source: 'x', Format: 'hcl2' } })],
  [/revert/, () => ({ JobVersion: 0 })],
  [/scale/, () => ({ Count: 2, Target: { Group: 'web' } })],
  [/dispatch/, () => ({ Payload: 'aGk=', Meta, IdPrefixTemplate: 'a', Priority: 50 })],
  [/drain/, () => ({ DrainSpec: { Deadline: 1e9, IgnoreSystemJobs: true }, MarkEligible: false, Meta })],
  [/eligibility/, () => ({ Eligibility: 'eligible' })],
  [/label/, () => ({ Labels: { a: 'b', c: null } })],
  [/deployment/, () => ({ All: true, Groups: ['web'], Pause: true, HealthyAllocationIDs: ['a'] })],
  [
    /grant/,
    () => ({ JobID: 'web', Path: 'a/*', From: 'default', Write: true, Role: 'read-only', Namespaces: ['default'] }),
  ],
  [/token/, () => ({ Name: 'ci', Role: 'read-only', Namespaces: ['*'], ExpirationTTL: mutator.pick(['1h', 4e12]) })],
  [/import/, () => ({ Keys: [{ Key: 'a/b', Value: 'aGk=' }], Force: true })],
  [/\/var/, () => ({ Namespace: 'default', Items: Meta })],
  [/autopilot/, () => ({ CleanupDeadServers: true, MinQuorum: 3, LastContactThreshold: '1s', MaxTrailingLogs: 250 })],
  [/scheduler/, () => ({ SchedulerAlgorithm: 'spread', PreemptionConfig: { SystemSchedulerEnabled: false } })],
  [/search/, () => ({ Prefix: 'w', Context: 'all' })],
  [/webhook/, () => ({ Format: 'json', Token: 'secret', Events: [] })],
  [/pool/, () => ({ Name: 'web', Description: 'a', Meta, Action: 'patch', Nodes: ['pi-1'], MaxUnavailable: '50%' })],
  [/namespace/, () => ({ Name: 'web', Description: 'a', Meta })],
  [
    /./,
    () => ({ Pause: true, ToRevision: 1, Images: { '*': 'dns:3' }, ChangeCause: 'a', Source: manifest, Signal: 'HUP' }),
  ],
];

test.each(rounds)('no body, path or query makes a route fail, or spoils the state (%i)', async () => {
  const api = await fuzzedApi(mutator);
  const writes = api.routes.filter(({ method }) => method === 'PUT');
  const submissions = writes.filter(({ path }) => /^\/v1\/(jobs|job\/:job(\/plan)?)$/.test(path));
  let accepted = 0;
  for (let sent = 0; sent < requestsPerCluster; sent++) {
    const route = mutator.pick(mutator.pick([api.routes, writes, writes, submissions]));
    const id = mutator.below(8) === 0 ? mutator.word() : api.idFor(route);
    const pairs = Array.from({ length: mutator.below(3) }, () => [mutator.pick(parameters), mutator.word()]);
    const path = `${api.pathWith(route.path, id)}?${new URLSearchParams(pairs)}`;
    const sample = bodies.find(([pattern]) => pattern.test(route.path))[1](id);
    // A webhook's address is never left to chance.
    const damaged = route.path.includes('webhook')
      ? { ...mutator.structure(sample), URL: api.url }
      : mutator.text(sample);
    const body = route.method === 'PUT' ? damaged : undefined;
    const { status } = await api.send(path, { method: route.method, body });
    if (status === 200) accepted += 1;
    if (status === 500) api.errors.push(`${route.method} ${path} ${body}`);
  }
  expect(accepted).toBeGreaterThan(requestsPerCluster / 20);
  await api.expectSound();
});
