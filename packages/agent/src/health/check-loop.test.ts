import type { Task } from '@roost/shared/job';
import type { Check, Probe } from '@roost/shared/service';
import { expect, test } from 'vitest';
import { assignment, httpCheck, service, task } from '../testing/assignments.ts';
import { fakeNode } from '../testing/fake-node.ts';

const script = (command: string): Check => ({
  ...httpCheck({ intervalMs: 10_000 }),
  type: 'script',
  command,
  args: [],
});
const probe = (command: string, patch: Partial<Probe> = {}): Probe => ({
  check: script(command),
  initialDelayMs: 0,
  failureThreshold: 3,
  successThreshold: 1,
  ...patch,
});

async function nodeWith(patch: Partial<Task>, ...badCommands: string[]) {
  const node = await fakeNode();
  const web = assignment({ tasks: [task(patch)] });
  for (const command of badCommands) node.docker.badCommands.set(command, 'no luck\n');
  await node.desire([web]);
  return { node, web };
}

test('a script check runs inside its task, and shows why it fails', async () => {
  const { node, web } = await nodeWith({ services: [service(script('check-${NOMAD_DC}'))] }, 'check-dc1');
  expect(node.report(web)).toMatchObject({ isPassing: false, checks: [{ output: 'exited with code 1: no luck' }] });
  node.docker.badCommands.clear();
  await node.wait(1000);
  expect(node.report(web)?.isPassing).toBe(true);
});

test('the check of a hook that is meant to end is shown, and does not count', async () => {
  const node = await fakeNode();
  const lifecycle = { hook: 'poststart', isSidecar: false } as const;
  const web = assignment({ tasks: [task(), task({ name: 'warm', lifecycle, services: [service(script('warm'))] })] });
  node.docker.badCommands.set('warm', '');
  await node.desire([web]);
  expect(node.report(web)).toMatchObject({ isPassing: true, checks: [{ task: 'warm', status: 'failing' }] });
});

test('readiness follows its initial delay and thresholds, and restarts nothing', async () => {
  const readiness = probe('ready', { initialDelayMs: 5000, successThreshold: 2 });
  const { node, web } = await nodeWith({ probes: { readiness } });
  await node.wait(14_999);
  expect(node.report(web)).toMatchObject({ isPassing: false, checks: [{ name: 'ready', status: 'pending' }] });
  await node.wait(1);
  node.docker.badCommands.set('ready', '');
  await node.wait(29_999);
  expect(node.report(web)?.isPassing).toBe(true);
  await node.wait(1);
  expect(node.report(web)).toMatchObject({ isPassing: false, tasks: [{ state: 'running', restarts: 0 }] });
});

test('a failed liveness probe restarts its task, though the agent is killed meanwhile', async () => {
  const { node, web } = await nodeWith({ probes: { liveness: probe('alive') } }, 'alive');
  node.docker.stopTakesMs = 1000;
  await node.wait(19_999);
  expect(node.report(web)).toMatchObject({ isPassing: true, checks: [] });
  await node.wait(1);
  node.docker.badCommands.clear();
  await node.restart();
  await node.wait(1000);
  expect(node.report(web)?.reason).toContain('failed its liveness probe: exited with code 1: no luck');
  await node.wait(15_000);
  expect(node.report(web)).toMatchObject({ isPassing: true, tasks: [{ restarts: 1 }] });
  expect(node.report(web)?.tasks[0]?.events.map(({ type }) => type)).toContain('Restart Signaled');
});

test('a startup probe holds the others off, restarts a task that never starts up, and then rests', async () => {
  const probes = { startup: probe('up'), liveness: probe('alive'), readiness: probe('ready') };
  const { node, web } = await nodeWith({ probes }, 'up');
  await node.wait(20_000);
  expect([node.docker.execs.splice(0), node.state(web)]).toEqual([['up', 'up', 'up'], 'exited']);
  node.docker.badCommands.clear();
  await node.wait(15_000);
  await node.restart();
  expect(node.docker.execs).toEqual(['up', 'ready', 'alive', 'ready', 'alive']);
  expect(node.report(web)?.isPassing).toBe(true);
});

test('a restart of the agent keeps a passing probe passing, until it has failed often enough', async () => {
  const { node, web } = await nodeWith({ probes: { readiness: probe('ready', { successThreshold: 3 }) } });
  await node.wait(60_000);
  const reports = node.sent.length;
  node.docker.badCommands.set('ready', '');
  await node.restart();
  await node.wait(19_999);
  expect(node.sent.slice(reports)).toEqual([]);
  await node.wait(1);
  expect(node.report(web)?.isPassing).toBe(false);
});

test.each([
  ['172.17.0.5', '172.17.0.5'],
  [undefined, '127.0.0.1'],
])("with the task's address %s, a probe's numeric port is reached at %s", async (address, host) => {
  const node = await fakeNode();
  node.docker.address = address;
  const readiness = probe('', { check: httpCheck({ port: '8080' }) });
  await node.desire([assignment({ tasks: [task({ probes: { readiness } })] })]);
  expect(node.lastEndpoint).toEqual({ host, port: 8080 });
});
