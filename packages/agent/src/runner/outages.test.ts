import { expect, test } from 'vitest';
import { DriverUnavailable, RetryLater } from '../drivers/driver.ts';
import { assignment, httpCheck, noRestarts, service, task } from '../testing/assignments.ts';
import { fakeNode } from '../testing/fake-node.ts';

const tasks = [task({ restart: noRestarts })];
const ports = [{ label: 'http', hostPort: 20_001 }];

test('a task passes for a minute without its engine, and then no longer', async () => {
  const node = await fakeNode();
  const web = assignment({ tasks });
  await node.desire([web]);
  node.docker.setUp(false);
  await node.wait(59_000);
  expect(node.report(web)).toMatchObject({ isPassing: true, reason: expect.stringContaining('does not answer') });
  await node.wait(1000);
  expect(node.report(web)).toMatchObject({ phase: 'running', isPassing: false });
});

test('a service stays in the catalog without its engine for as long as its check passes', async () => {
  const node = await fakeNode();
  const web = assignment({ tasks, ports, services: [service(httpCheck())] });
  await node.desire([web]);
  node.docker.setUp(false);
  await node.wait(3_600_000);
  expect(node.report(web)).toMatchObject({ isPassing: true, services: [{ isHealthy: true }] });
  node.checkProblem = 'connection refused';
  await node.wait(30_000);
  expect(node.report(web)).toMatchObject({ isPassing: false, services: [] });
});

test('a restart of the engine neither fails a rollout nor passes it unseen', async () => {
  const node = await fakeNode();
  const web = assignment({ tasks, update: { healthyDeadlineMs: 30_000 } });
  await node.desire([web]);
  node.docker.setUp(false);
  node.docker.interruptAll();
  await node.wait(200_000);
  expect(node.report(web)?.verdict).toBeUndefined();
  node.docker.setUp(true);
  await node.wait(10_000);
  expect(node.report(web)).toMatchObject({ verdict: { isHealthy: true }, tasks: [{ restarts: 0 }] });
});

test('a rollout does not wait for ever on an engine that stays gone', async () => {
  const node = await fakeNode();
  const web = assignment({ tasks });
  node.docker.setUp(false);
  await node.desire([web]);
  await node.wait(600_000);
  expect(node.report(web)?.verdict).toMatchObject({ isHealthy: false, reason: expect.stringContaining('Docker') });
});

test('a liveness script that the engine keeps waiting restarts nothing', async () => {
  const node = await fakeNode();
  const check = { ...httpCheck(), type: 'script', command: 'true', args: [], task: '' } as const;
  const liveness = { check, initialDelayMs: 0, failureThreshold: 1, successThreshold: 1 };
  const web = assignment({ tasks: [task({ restart: noRestarts, probes: { liveness } })] });
  let asked = 0;
  node.docker.exec = (_launch, _command, signal?: AbortSignal) => {
    asked += 1;
    return new Promise((_, reject) => signal.addEventListener('abort', () => reject(new DriverUnavailable('hung'))));
  };
  await node.desire([web]);
  await node.wait(100_000);
  expect([asked, node.state(web), node.docker.get(web.id).starts]).toEqual([4, 'running', 1]);
});

test('a registry that is down is asked less and less often, at no cost in restarts', async () => {
  const node = await fakeNode();
  const web = assignment({ tasks });
  node.docker.badImages.set('dns:1', new RetryLater('connection refused', 0));
  await node.desire([web]);
  // At 0, 2, 6, 14, 30, 62, 122 and 182 s.
  await node.wait(200_000);
  expect(node.docker.pulls).toHaveLength(8);
  expect(node.report(web)).toMatchObject({ phase: 'preparing', reason: expect.stringContaining('connection refused') });
  node.docker.badImages.clear();
  await node.wait(60_000);
  expect(node.report(web)).toMatchObject({ verdict: { isHealthy: true }, tasks: [{ restarts: 0 }] });
});

test("a registry that stays down is named at the rollout's deadline", async () => {
  const node = await fakeNode();
  const web = assignment({ tasks, intent: 'prepare' });
  node.docker.badImages.set('dns:1', new RetryLater('connection refused', 0));
  await node.desire([web]);
  await node.wait(300_000);
  expect(node.report(web)?.verdict?.reason).toMatch(/healthy_deadline.*connection refused/);
});
