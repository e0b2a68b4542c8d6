import type { Service } from '@roost/shared/service';
import { expect, test } from 'vitest';
import { type AssignmentPatch, assignment, httpCheck, noRestarts, service, task } from '../testing/assignments.ts';
import { fakeNode } from '../testing/fake-node.ts';

const ports = [{ label: 'http', hostPort: 20_001, to: 80 }];
const restart = { limit: 3, graceMs: 60_000, ignoresWarnings: false };
const docker = (config: object, patch = {}) =>
  task({ config: { driver: 'docker', image: 'web:1', ...config }, ...patch });

async function running(patch: AssignmentPatch, checkProblem?: string) {
  const node = await fakeNode();
  const web = assignment({ ports, ...patch });
  node.checkProblem = checkProblem;
  await node.desire([web]);
  return { node, web, services: () => node.report(web)?.services };
}

test('names and tags have their runtime names filled in', async () => {
  const own = { ...service(), name: `$\{BASE}`, tags: [`host=$\{node.unique.name}`] };
  const shared = { ...service(), name: `$\{JOB}-$\{TASKGROUP}`, canaryTags: [`$\{NOMAD_DC}`] };
  const { services } = await running({ services: [shared], tasks: [task({ services: [own] })] });
  expect(services()).toMatchObject([
    { name: 'dns-server', canaryTags: ['dc1'], address: '127.0.0.1', port: 20_001, isHealthy: true },
    { name: 'dns-server-main', task: 'main', tags: ['host=pi-1'] },
  ]);
});

test.each<[string, Partial<Service>, object, string]>([
  ['the host', {}, {}, '127.0.0.1:20001'],
  ['the container', { addressMode: 'driver' }, {}, '172.17.0.9:80'],
  ['port_map', { addressMode: 'driver' }, { portMap: [{ label: 'http', to: 8080 }] }, '172.17.0.9:8080'],
  ['a number', { addressMode: 'driver', port: '53' }, {}, '172.17.0.9:53'],
  ['a macvlan', {}, { networkMode: 'lan' }, '172.17.0.9:80'],
  ['the host despite a macvlan', { addressMode: 'host' }, { networkMode: 'lan' }, '127.0.0.1:20001'],
  ['its address', { address: 'nas.lan' }, {}, 'nas.lan:20001'],
  ['a host network', { port: 'vpn' }, {}, '100.64.0.1:20002'],
  ['no port', { port: '' }, {}, '127.0.0.1:0'],
])('a service is advertised by %s', async (_, patch, config, expected) => {
  const { node, web, services } = await running({
    ports: [...ports, { label: 'vpn', hostPort: 20_002, address: '100.64.0.1' }],
    tasks: [docker(config, { services: [{ ...service(), ...patch }] })],
  });
  const container = node.docker.get(web.id);
  container.seen = { ...container.seen, address: '172.17.0.9' };
  await node.restart();
  expect(services()?.map(({ address, port }) => `${address}:${port}`)).toEqual([expected]);
});

test('each service is judged by its own checks, and by their thresholds', async () => {
  const check = httpCheck({ intervalMs: 10_000, failureThreshold: 2, successThreshold: 3 });
  const { node, services } = await running({ services: [service(check), { ...service(), name: 'plain' }] });
  const healthAfter = async (ms: number) => node.wait(ms).then(() => services()?.map((each) => each.isHealthy));
  expect(await healthAfter(30_000)).toEqual([true, true]);
  node.checkProblem = 'answered 500';
  expect(await healthAfter(10_000)).toEqual([true, true]);
  expect(await healthAfter(10_000)).toEqual([false, true]);
  node.checkProblem = undefined;
  expect(await healthAfter(20_000)).toEqual([false, true]);
  expect(await healthAfter(10_000)).toEqual([true, true]);
});

test("a service goes with its task, and a group's with the task that publishes its port", async () => {
  const helper = task({ name: 'helper', services: [{ ...service(), name: 'helper' }] });
  const tasks = [docker({ ports: ['http'] }), helper];
  const { node, web, services } = await running({ services: [service(httpCheck())], tasks });
  await node.crash(web, { task: 'helper' });
  expect(services()).toMatchObject([{ name: 'web', isHealthy: true }]);
  await node.wait(15_000);
  await node.crash(web);
  expect(services()).toMatchObject([{ name: 'helper' }]);
});

test('services are gone while shutdown_delay still runs', async () => {
  const { node, web, services } = await running({ services: [service()], group: { shutdownDelayMs: 5000 } });
  await node.desire([], { stopping: [web.id] });
  expect([node.state(web), services()]).toEqual(['running', []]);
});

test('a restart of the agent changes no service', async () => {
  const { node, services } = await running({ services: [service(httpCheck({ successThreshold: 2 }))] });
  await node.wait(30_000);
  const reports = node.sent.length;
  await node.restart();
  expect(node.sent.slice(reports)).toEqual([]);
  expect(services()).toMatchObject([{ isHealthy: true }]);
});

test("a group's check_restart waits out its grace and limit, and then restarts every task once", async () => {
  const services = [service(httpCheck({ intervalMs: 10_000, restart }))];
  const { node, web } = await running({ services, tasks: [task(), task({ name: 'other' })] }, 'answered 503');
  const restarts = () => node.report(web)?.tasks.map((each) => each.restarts);
  await node.wait(79_000);
  expect(restarts()).toEqual([0, 0]);
  await node.wait(3000);
  expect(restarts()).toEqual([1, 1]);
  expect(node.report(web)?.reason).toContain('check "ready" of "web" is failing: answered 503');
  expect(node.report(web)?.services).toEqual([]);
  await node.wait(60_000);
  expect([restarts(), node.running(web)]).toEqual([
    [1, 1],
    ['main', 'other'],
  ]);
});

test("a task's check_restart counts only failures in a row, and uses up the restart policy", async () => {
  const services = [service(httpCheck({ intervalMs: 10_000, restart: { ...restart, graceMs: 0 } }))];
  const { node, web } = await running({ tasks: [task({ services, restart: noRestarts })] });
  for (const problem of ['down', undefined, 'down']) {
    node.checkProblem = problem;
    await node.wait(20_000);
  }
  expect(node.report(web)?.phase).toBe('running');
  await node.wait(10_000);
  expect(node.report(web)?.phase).toBe('failed');
});

test.each([true, false])("a script's exit code 1 is a warning, with ignore_warnings = %s", async (ignoresWarnings) => {
  const check = { ...httpCheck({ restart: { limit: 1, graceMs: 0, ignoresWarnings } }), type: 'script' } as const;
  const { node, web } = await running({ services: [service({ ...check, command: 'probe', args: [] })] });
  node.docker.badCommands.set('probe', 'slow');
  await node.wait(30_000);
  expect(node.report(web)?.tasks[0]?.restarts).toBe(ignoresWarnings ? 0 : 1);
});
