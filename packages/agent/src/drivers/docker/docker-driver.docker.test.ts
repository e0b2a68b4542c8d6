import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { systemClock } from '@roost/shared/clock';
import { createLogger } from '@roost/shared/log';
import { describe, expect, onTestFinished, test } from 'vitest';
import { taskKeyOf } from '../task-key.ts';
import { launchIn, never, readLogs, recordingListener, scratchFolder } from '../testing/tasks.ts';
import { DockerDriver } from './docker-driver.ts';
import { findEndpoints } from './endpoint.ts';
import { Engine } from './engine.ts';

const driverOf = (nodeId) =>
  new DockerDriver({ nodeId, nodeName: 'test', clock: systemClock, log: createLogger('test', 'silent') });

async function whyNoEngine() {
  if (!process.env.DOCKER_HOST) return 'DOCKER_HOST is not set';
  const driver = driverOf(randomUUID());
  await driver.open(recordingListener());
  await driver.close();
  const { status } = driver.fingerprint();
  return status.isHealthy ? undefined : status.description;
}

const excuse = await whyNoEngine();
if (excuse && process.env.ROOST_REQUIRE_DOCKER) throw new Error(`Docker is required, but ${excuse}`);
if (excuse) process.stderr.write(`\n*** SKIPPED: the docker driver was NOT tested on a real engine: ${excuse} ***\n\n`);

async function setUp(nodeId = randomUUID()) {
  const root = scratchFolder();
  const driver = driverOf(nodeId);
  const listener = recordingListener();
  await driver.open(listener);
  onTestFinished(async () => {
    for (const task of await driver.list(never)) await driver.remove(task, never);
    await driver.close();
  });
  const fetch = (image, digest?) =>
    driver.fetch({ driver: 'docker', image }, { digest, resolvesTag: false, onProgress() {} }, never);
  const launchOf = async (script, config = {}, rest = {}) => {
    const whole = { driver: 'docker', image: 'busybox:1.36', command: 'sh', args: ['-c', script], ...config } as const;
    return launchIn(root, whole, { fetched: await fetch(whole.image), ...rest });
  };
  return { nodeId, driver, heard: listener.heard, fetch, launchOf };
}

describe.skipIf(excuse)('on a real engine', () => {
  test('a task gets its settings, is adopted by the next agent, and stops on its kill_signal', async () => {
    const { nodeId, driver, launchOf } = await setUp();
    const script = 'trap "exit 3" USR1; echo "$A" >/data/a; echo out; echo err >&2; while :; do sleep 1; done';
    const config = {
      ports: ['http'],
      volumes: ['local/data:/data'],
      cpuHardLimit: true,
      labels: { 'roost.node_id': 'x' },
    };
    const ports = [{ label: 'http', hostPort: 28_431, to: 80 }];
    const task = await launchOf(script, config, { env: { A: 'a "b"' }, killSignal: 'SIGUSR1', ports });
    await driver.create(task, never);
    expect(await driver.inspect(task, never)).toEqual({ state: 'created' });
    await driver.start(task, never);
    await expect.poll(() => readLogs(driver, task, { source: 'stderr' })).toBe('err\n');
    expect(readFileSync(path.join(task.folders.local, 'data/a'), 'utf8')).toBe('a "b"\n');
    const running = await driver.inspect(task, never);
    expect(running).toMatchObject({ state: 'running', address: expect.stringMatching(/^\d+\./) });

    const engine = new Engine(findEndpoints(undefined, process.env)[0], undefined, systemClock, () => {});
    const published = [{ HostIp: '127.0.0.1', HostPort: '28431' }];
    expect(await engine.call({ path: `/containers/${taskKeyOf(task)}/json` }, never)).toMatchObject({
      NetworkSettings: { Ports: { '80/tcp': published, '80/udp': published } },
      HostConfig: { Memory: 64 * 1024 * 1024, CpuShares: 100, LogConfig: { Config: { 'max-size': '1m' } } },
    });

    const stranger = await setUp();
    await stranger.driver.remove(task, never);
    expect(await stranger.driver.list(never)).toEqual([]);
    const next = await setUp(nodeId);
    await next.driver.start(task, never);
    expect(await next.driver.inspect(task, never)).toEqual(running);
    const followed = readLogs(next.driver, task, { follow: true, origin: 'end', offsetBytes: 3 });
    await next.driver.stop(task, never);
    expect(await followed).toBe('ut\n');
    expect(await next.driver.inspect(task, never)).toMatchObject({
      state: 'exited',
      exitCode: 3,
      wasInterrupted: false,
    });
  });

  test('an exit comes as an event, and is no interruption even to an agent that missed it', async () => {
    const { nodeId, driver, heard, launchOf } = await setUp();
    const task = await launchOf('exit 255');
    await driver.start(task, never);
    await expect.poll(() => heard.tasks.filter((ref) => ref?.allocationId === task.allocationId).length).toBe(2);
    const next = await setUp(nodeId);
    expect(await next.driver.inspect(task, never)).toMatchObject({ exitCode: 255, wasInterrupted: false });
    await expect(driver.start(await launchOf('', { command: 'nope' }), never)).rejects.toThrow(/nope.*not found/);
  });

  test('a digest outranks the tag, and an unknown tag is named', async () => {
    const { fetch } = await setUp();
    const newer = await fetch('busybox:1.37');
    expect(newer.digest).toMatch(/^sha256:/);
    expect(await fetch('docker.io/library/busybox:1.36', newer.digest)).toEqual(newer);
    await expect(fetch('busybox:no-such-tag')).rejects.toThrow('Cannot pull busybox:no-such-tag');
  });
});
