import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { never, readLogs } from '../testing/tasks.ts';
import { answer, frame, mockedDocker } from './testing/mock-engine.ts';

test('creating, starting and stopping take one request each, and no secret is in a URL', async () => {
  const { engine, driver, launchOf, container } = await mockedDocker();
  const task = launchOf({}, { env: { PASSWORD: 'hunter2' }, killTimeoutMs: 2500 });
  engine.requests.length = 0;
  await driver.create(task, never);
  await driver.start(task, never);
  await driver.stop(task, never);
  expect(engine.requests.map(({ url }) => url)).toEqual([
    `/v1.41/containers/create?name=web-${task.allocationId}`,
    `/v1.41/containers/${container().Id}/start`,
    `/v1.41/containers/${container().Id}/stop?t=3`,
  ]);
});

test("every setting of a task reaches the engine, and a user's labels cannot change its owner", async () => {
  const { openDriver, launchOf, container } = await mockedDocker();
  const driver = await openDriver({ totalCpuMhz: 8000 });
  const digest = `sha256:${'a'.repeat(64)}`;
  const task = launchOf(
    {
      command: 'serve',
      args: ['-v'],
      entrypoint: ['/init'],
      workDir: '/srv',
      hostname: 'h',
      networkMode: 'lan',
      privileged: true,
      cpuHardLimit: true,
      memoryHardLimitMiB: 128,
      disableHealthcheck: true,
      ports: ['dns'],
      volumes: ['local/conf:/conf:ro', '/srv:/srv'],
      labels: { team: 'a', 'roost.node_id': 'other' },
    },
    {
      fetched: { digest },
      user: 'app',
      killSignal: 'quit',
      env: { A: '1' },
      ports: [{ label: 'dns', hostPort: 5353, to: 53 }],
    },
  );
  await driver.create(task, never);
  const published = [{ HostIp: '127.0.0.1', HostPort: '5353' }];
  expect(container().Config).toMatchObject({
    Image: `app:1@${digest}`,
    Cmd: ['serve', '-v'],
    Entrypoint: ['/init'],
    WorkingDir: '/srv',
    Hostname: 'h',
    User: 'app',
    Env: ['A=1'],
    StopSignal: 'SIGQUIT',
    Healthcheck: { Test: ['NONE'] },
    Labels: { team: 'a', 'roost.node_id': 'node-1', 'com.hashicorp.nomad.task_group_name': 'front' },
    HostConfig: {
      NetworkMode: 'lan',
      Privileged: true,
      CpuShares: 100,
      CpuQuota: 5000,
      Memory: 2 ** 27,
      MemoryReservation: 2 ** 26,
      PortBindings: { '53/tcp': published, '53/udp': published },
      Binds: [`${task.folders.local}/conf:/conf:ro`, '/srv:/srv'],
      LogConfig: { Type: 'json-file', Config: { 'max-size': '1m', 'max-file': '2' } },
    },
  });
});

test('mounts, a CPU limit in millicores and the lack of a memory limit reach the engine', async () => {
  const { driver, launchOf, container } = await mockedDocker();
  const mounts = [
    { type: 'volume', source: 'data', target: '/data', isReadOnly: false },
    { type: 'bind', source: '../alloc/keys', target: '/secrets/', isReadOnly: true },
  ];
  const task = launchOf({ mounts, cpuLimitMillicores: 1500, hasNoMemoryLimit: true });
  await driver.create(task, never);
  const { Mounts, Binds, CpuQuota, Memory } = container().HostConfig;
  expect(Mounts.map(({ Type, Target }) => `${Type} ${Target}`)).toEqual(['bind /alloc', 'bind /local', 'volume /data']);
  expect([Binds, CpuQuota, Memory]).toEqual([[`${task.folders.alloc}/keys:/secrets/:ro`], 150_000, undefined]);
});

test.each([
  [{ ports: ['http'] }, {}, '"http" is not in the group'],
  [{ volumes: ['/data'] }, {}, 'should be source:/target'],
  [{}, { resources: { cpuMhz: 100, memoryMiB: 4 } }, '6 MiB or more'],
])('%j %j is refused', async (config, rest, words) => {
  const { driver, launchOf } = await mockedDocker();
  await expect(driver.create(launchOf(config, rest), never)).rejects.toThrow(words);
});

test.each([
  { volumes: ['local/link/new:/host'] },
  { mounts: [{ type: 'bind', source: 'local/link', target: '/host', isReadOnly: true }] },
])("a link in the task's folder does not open the host's files to %j", async (config) => {
  const { root, driver, launchOf } = await mockedDocker();
  const task = launchOf(config);
  symlinkSync(root, path.join(task.folders.local, 'link'));
  await expect(driver.start(task, never)).rejects.toThrow("leads out of the allocation's folder");
});

test('every call can be repeated, by the next agent too, and a container that vanished is made again', async () => {
  const { engine, driver, openDriver, launchOf, container } = await mockedDocker();
  const task = launchOf();
  await driver.start(task, never);
  const { Id } = container();
  const next = await openDriver();
  await next.create(task, never);
  await next.start({ ...task, env: { CHANGED: '1' } }, never);
  expect(container().Id).toBe(Id);

  engine.containers.clear();
  await next.stop(task, never);
  await next.start(task, never);
  expect(await next.inspect(task, never)).toMatchObject({ state: 'running' });
  for (const call of ['stop', 'stop', 'remove', 'remove', 'stop']) await next[call](task, never);
  expect(await next.inspect(task, never)).toEqual({ state: 'missing' });
});

test('a stopped container that was made from another image is replaced', async () => {
  const { driver, launchOf, container } = await mockedDocker();
  const task = launchOf();
  await driver.create(task, never);
  await driver.start({ ...task, fetched: { imageId: 'sha256:2' } }, never);
  expect(container()).toMatchObject({ Config: { Image: 'sha256:2' }, State: { Running: true } });
});

test('an image that was pruned after its fetch is pulled again', async () => {
  const { engine, driver, launchOf, container } = await mockedDocker();
  engine.overrides.set('/containers/create', (response) => answer(response, 404, { message: 'No such image' }));
  engine.overrides.set('/images/create', (response) => {
    engine.overrides.clear();
    engine.images.set('app:1', { Id: 'sha256:2' });
    response.end();
  });
  await driver.create(launchOf(), never);
  expect(container().Config.Image).toBe('sha256:2');
});

test('a removal that is already under way is waited for', async () => {
  const { engine, driver, clock, launchOf, container } = await mockedDocker();
  const task = launchOf();
  await driver.create(task, never);
  engine.overrides.set(container().Id, (response) => {
    engine.overrides.clear();
    answer(response, 409, { message: 'removal is already in progress' });
  });
  const removed = driver.remove(task, never);
  await expect.poll(() => clock.advance(25).then(() => engine.containers.size)).toBe(0);
  await removed;
});

test("another node's container is never touched, even under the same name", async () => {
  const { driver, openDriver, launchOf, container } = await mockedDocker();
  const task = launchOf();
  await (await openDriver({ nodeId: 'node-2' })).start(task, never);
  expect(await driver.list(never)).toEqual([]);
  expect(await driver.inspect(task, never)).toEqual({ state: 'missing' });
  await driver.stop(task, never);
  await driver.remove(task, never);
  await expect(driver.start(task, never)).rejects.toThrow("not this node's");
  expect(container().State.Running).toBe(true);
});

test('health is reported, and an exit comes as an event', async () => {
  const { engine, driver, heard, launchOf, container } = await mockedDocker();
  const task = launchOf();
  await driver.start(task, never);
  container().State.Health = { Status: 'unhealthy', Log: [{ Output: 'ok' }, { Output: 'refused\n' }] };
  expect(await driver.inspect(task, never)).toMatchObject({ health: { status: 'failing', output: 'refused' } });
  engine.exit(container(), 255);
  await expect.poll(() => heard.tasks).toContainEqual({ allocationId: task.allocationId, task: 'web' });
  expect(await driver.inspect(task, never)).toMatchObject({ state: 'exited', exitCode: 255, wasInterrupted: false });
});

test.each([
  ['as the engine shut down', '01:59:50', 0, true],
  ['when the engine came back from a crash', '02:00:01', 255, true],
  ['by itself, having outlived the restart', '02:00:01', 1, false],
  ['by a kill, long after the restart', '03:00:00', 137, false],
])(
  'an agent that was away knows whether a task that ended %s was interrupted',
  async (_, time, code, wasInterrupted) => {
    const { engine, driver, openDriver, launchOf, container } = await mockedDocker();
    const task = launchOf();
    await driver.start(task, never);
    Object.assign(engine, { startedAt: '2026-01-01T02:00:00Z', now: `2026-01-01T${time}Z` });
    engine.exit(container(), code);
    expect(await (await openDriver()).inspect(task, never)).toMatchObject({ wasInterrupted });
  },
);

test('logs are read from either end, with or without a TTY', async () => {
  const { engine, driver, launchOf, container } = await mockedDocker();
  const task = launchOf();
  await driver.start(task, never);
  engine.overrides.set('/logs', (response) => response.end(Buffer.concat([frame(1, 'one\n'), frame(1, 'two\n')])));
  expect(await readLogs(driver, task, { offsetBytes: 2 })).toBe('e\ntwo\n');
  expect(await readLogs(driver, task, { origin: 'end', offsetBytes: 3 })).toBe('wo\n');
  expect(await readLogs(driver, task, { origin: 'end', offsetBytes: 99 })).toBe('one\ntwo\n');
  container().Config.Tty = true;
  engine.overrides.set('/logs', (response) => response.end('plain'));
  expect(await readLogs(driver, task)).toBe('plain');
});

test('a follower of logs that gives up frees its connection', async () => {
  const { engine, driver, launchOf } = await mockedDocker();
  const task = launchOf();
  await driver.start(task, never);
  const hungUp = new Promise((resolve) =>
    engine.overrides.set('/logs', (response) => response.on('close', resolve).write(frame(1, 'a'))),
  );
  const stop = new AbortController();
  const logs = driver
    .logs(task, { source: 'stdout', follow: true, origin: 'start', offsetBytes: 0 }, stop.signal)
    [Symbol.asyncIterator]();
  await logs.next();
  const waiting = logs.next();
  stop.abort(new Error('gone'));
  await expect(waiting).rejects.toThrow('gone');
  await hungUp;
});
