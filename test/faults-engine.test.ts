import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { answer, MockEngine } from '../packages/agent/src/drivers/docker/testing/mock-engine.ts';
import { dockerJob, dockerNode, runningAfter } from './support/docker-job.ts';
import { localCluster } from './support/local-cluster.ts';
import { systemJob } from './support/system-job.ts';

const patiently = { timeout: 60_000 };

async function setUp() {
  const cluster = await localCluster([]);
  const engine = new MockEngine(path.join(cluster.folder, 'docker.sock'));
  engine.images.set('app:1', { Id: 'sha256:1' });
  onTestFinished(() => engine.shutDown());
  const running = () => [...engine.containers.values()].filter(({ State }) => State.Running);
  return { cluster, engine, running, ...dockerNode(cluster, `unix://${engine.socket}`) };
}

test('a hung engine costs no task and no heartbeat, and all goes on when it wakes', { timeout: 180_000 }, async () => {
  const { cluster, engine, running, flags, run, driver, deployment, status, summary } = await setUp();
  await engine.listen();
  await cluster.startAgent('a', flags);
  await run(dockerJob('web', 'app:1'));
  await expect.poll(() => deployment('web')).toBe('successful');

  const thaw = engine.freeze();
  await run(dockerJob('during', 'app:1'));
  await run(systemJob());
  await expect.poll(() => cluster.processes().length).toBeGreaterThan(0);
  await expect
    .poll(driver, patiently)
    .toMatchObject({ Healthy: false, HealthDescription: expect.stringContaining('did not answer') });
  await run(dockerJob('after', 'app:1'));
  expect(await status('after')).toContain('docker driver is unhealthy');
  expect(await summary('after')).toEqual([]);
  expect((await cluster.node('a')).Status).toBe('ready');
  expect(engine.openRequests).toBeLessThan(12);

  expect((await cluster.kill('a', 'SIGTERM')).code).toBe(0);
  await cluster.spawnAgent('a').says('Docker has not answered yet');
  await run(systemJob({ release: '2' }));
  await expect.poll(() => cluster.processes().map(({ env }) => env.RELEASE)).toContain('2');

  thaw();
  for (const job of ['web', 'during', 'after']) await expect.poll(() => summary(job)).toEqual(runningAfter(1));
  expect([running().length, engine.containers.size]).toEqual([3, 3]);
});

test('tasks outlast an engine that is late, restarted or wiped', { timeout: 180_000 }, async () => {
  const { cluster, engine, running, flags, run, driver, deployment, summary, allocations } = await setUp();
  const goAway = async () => {
    await engine.shutDown();
    await expect
      .poll(driver)
      .toMatchObject({ Healthy: false, HealthDescription: expect.stringContaining('not running') });
  };
  await engine.listen();
  await cluster.startAgent('a', flags);
  await run(dockerJob('web', 'app:1', { env: 'ENGINE = "${attr.driver.docker.version}"' }));
  await expect.poll(() => deployment('web')).toBe('successful');

  // With live-restore.
  await goAway();
  await engine.listen();
  await expect.poll(driver).toMatchObject({ Healthy: true });
  expect(await summary('web')).toEqual(runningAfter(1));

  await goAway();
  await engine.comeBack('2026-01-01T02:00:00Z');
  await expect.poll(() => summary('web')).toEqual(runningAfter(2));

  // The agent starts before an engine that has lost everything, while the registry is down.
  await goAway();
  await cluster.kill('a');
  await cluster.spawnAgent('a').says('must wait');
  engine.containers.clear();
  engine.images.clear();
  engine.overrides.set('/containers/create', (response) => answer(response, 404, { message: 'No such image' }));
  engine.overrides.set('/images/create', (response) => answer(response, 500, { message: 'connection refused' }));
  await engine.comeBack('2026-01-01T03:00:00Z');
  await expect.poll(async () => JSON.stringify(await allocations('web')), patiently).toContain('connection refused');
  engine.images.set('app:1', { Id: 'sha256:1' });
  engine.overrides.clear();
  await expect.poll(() => summary('web'), patiently).toMatchObject([{ state: 'running', restarts: 0 }]);
  expect(running().map(({ Config }) => Config.Env)).toEqual([expect.arrayContaining(['ENGINE=20.10.24'])]);
  expect(await deployment('web')).toBe('successful');
  await expect.poll(() => engine.subscribers.size).toBe(2);
});

test('a rollout waits for a registry, or fails at its deadline, and stops nothing', { timeout: 180_000 }, async () => {
  const { cluster, engine, running, flags, run, deployment, status } = await setUp();
  const images = () => running().map(({ Config }) => Config.Image);
  const message = 'received unexpected HTTP status: 503 Service Unavailable';
  engine.overrides.set('/images/create', (response) => answer(response, 500, { message }));
  await engine.listen();
  await cluster.startAgent('a', flags);
  await run(dockerJob('web', 'app:1', { config: 'force_pull = true' }));
  await expect.poll(() => deployment('web')).toBe('successful');

  await run(dockerJob('web', 'app:2', { update: 'healthy_deadline = "5s"\n progress_deadline = "7s"' }));
  await expect.poll(() => deployment('web')).toBe('failed');
  expect(await status('web')).toContain(message);
  expect(images()).toEqual(['sha256:1']);

  await run(dockerJob('web', 'app:3'));
  await expect.poll(() => status('web'), patiently).toContain(`app:3: ${message}`);
  expect(engine.requests.filter(({ line }) => line.endsWith('/stop'))).toEqual([]);
  engine.overrides.set('/images/create', (response) => {
    engine.images.set('app:3', { Id: 'sha256:3' });
    response.end();
  });
  await expect.poll(() => deployment('web'), patiently).toBe('successful');
  await expect.poll(images).toEqual(['sha256:3']);
});
