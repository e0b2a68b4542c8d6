import { expect, test } from 'vitest';
import { type AssignmentPatch, assignment, httpCheck, service, task } from '../testing/assignments.ts';
import { fakeNode } from '../testing/fake-node.ts';

const ports = [{ label: 'http', hostPort: 20_001 }];
const checked = (patch: AssignmentPatch = {}) => assignment({ ports, services: [service(httpCheck())], ...patch });

test('an allocation is healthy after min_healthy_time without a break, whatever the wall clock does', async () => {
  const node = await fakeNode();
  const web = assignment();
  await node.desire([web]);
  await node.wait(9000);
  await node.crash(web);
  node.clock.jump(86_400_000);
  await node.wait(15_000 + 9999);
  expect(node.report(web)).toMatchObject({ isPassing: true, verdict: undefined });
  await node.wait(1);
  expect(node.report(web)?.verdict).toEqual({ trial: 0, isHealthy: true });
});

test('a check is probed eagerly until it first passes, and at its interval afterwards', async () => {
  const node = await fakeNode();
  const web = checked();
  node.checkProblem = 'connection refused';
  await node.desire([web]);
  await node.wait(5000);
  expect(node.report(web)).toMatchObject({ isPassing: false, checks: [{ output: 'connection refused' }] });
  node.checkProblem = undefined;
  await node.wait(1000);
  expect(node.report(web)?.isPassing).toBe(true);
  node.probes = 0;
  await node.wait(90_000);
  expect(node.probes).toBe(3);
});

test('a verdict stands when its check fails later', async () => {
  const node = await fakeNode();
  const web = checked();
  await node.desire([web]);
  await node.wait(10_000);
  node.checkProblem = 'answered 500';
  await node.wait(600_000);
  expect(node.report(web)).toMatchObject({ isPassing: false, verdict: { isHealthy: true } });
});

test('healthy_deadline names the failing check, and leaves out the wait for the server', async () => {
  const node = await fakeNode();
  const web = checked({ intent: 'prepare' });
  node.checkProblem = 'answered 503';
  await node.desire([web]);
  await node.wait(3_600_000);
  await node.desire([{ ...web, intent: 'run' }]);
  await node.wait(299_999);
  expect(node.report(web)?.verdict).toBeUndefined();
  await node.wait(1);
  expect(node.report(web)?.verdict?.reason).toBe(
    'not healthy within healthy_deadline (5m): check "ready" of "web" is failing: answered 503',
  );
});

test('healthy_deadline includes the pull', async () => {
  const node = await fakeNode();
  const web = assignment({ intent: 'prepare' });
  node.docker.badImages.set('dns:1', 'hangs');
  await node.desire([web]);
  await node.wait(300_000);
  expect(node.report(web)?.verdict?.reason).toContain('task "main" is still getting its image');
});

test('an update in place restarts nothing, and keeps the time passed unless a check changed', async () => {
  const node = await fakeNode();
  const web = checked();
  await node.desire([web]);
  await node.wait(20_000);
  await node.desire([checked({ id: web.id, trial: 1, update: { minHealthyTimeMs: 15_000 } })]);
  expect(node.report(web)?.verdict).toEqual({ trial: 1, isHealthy: true });

  await node.desire([checked({ id: web.id, trial: 2, services: [service(httpCheck({ path: '/new' }))] })]);
  await node.wait(9999);
  expect(node.report(web)?.verdict?.trial).toBe(1);
  await node.wait(1);
  expect(node.report(web)?.verdict).toEqual({ trial: 2, isHealthy: true });
  expect(node.docker.get(web.id).starts).toBe(1);
});

test.each<[string, AssignmentPatch, boolean | undefined]>([
  ['counts on a task too', { services: [], tasks: [task({ services: [service(httpCheck())] })] }, false],
  ['is ignored by health_check "task_states"', { update: { healthCheck: 'task_states' } }, true],
  ['is ignored with on_update "ignore"', { services: [service(httpCheck({ onUpdate: 'ignore' }))] }, true],
  ['decides nothing under health_check "manual"', { update: { healthCheck: 'manual' } }, undefined],
])('a failing check %s', async (_, patch, isHealthy) => {
  const node = await fakeNode();
  const web = checked(patch);
  node.checkProblem = 'answered 503';
  await node.desire([web]);
  await node.wait(300_000);
  expect(node.report(web)?.checks).toMatchObject([{ status: 'failing' }]);
  expect(node.report(web)?.verdict?.isHealthy).toBe(isHealthy);
});

test("an image's HEALTHCHECK counts, and new output alone sends no report", async () => {
  const node = await fakeNode();
  const web = assignment();
  await node.desire([web]);
  for (const output of ['12:00 down', '12:01 down']) {
    node.docker.setHealth(web.id, 'failing', output);
    await node.wait(20_000);
  }
  expect(node.report(web)).toMatchObject({ verdict: undefined, checks: [{ output: '12:00 down' }] });
  node.docker.setHealth(web.id, 'passing');
  await node.wait(10_000);
  expect(node.report(web)?.verdict?.isHealthy).toBe(true);
});

test('a restart of the agent does not make a passing allocation look unavailable', async () => {
  const node = await fakeNode();
  await node.desire([checked()]);
  await node.wait(10_000);
  const reports = node.sent.length;
  await node.kill();
  await node.boot();
  expect(node.sent.slice(reports)).toEqual([]);
});
