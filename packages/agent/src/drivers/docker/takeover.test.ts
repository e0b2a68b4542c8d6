import { expect, test } from 'vitest';
import { StartBlocked } from '../driver.ts';
import { never } from '../testing/tasks.ts';
import { mockedDocker } from './testing/mock-engine.ts';

const composeLabels = (service: string) => ({
  'com.docker.compose.project': 'site',
  'com.docker.compose.service': service,
  'com.docker.compose.container-number': '1',
});
const mounts = [{ type: 'volume', source: 'site_db', target: '/db', isReadOnly: false }];
const Mounts = [{ Type: 'volume', Source: 'site_db', Target: '/var/db' }];
const ports = [{ label: 'dns', hostPort: 53, protocol: 'udp', address: '0.0.0.0' }];
const PortBindings = { '53/udp': [{ HostIp: '', HostPort: '53' }] };

test.each([
  ['writes to the volume "site_db"', { mounts }, { Mounts }, 'db'],
  ['has the name that the task asks for', { containerName: 'theirs' }, {}, 'db'],
  ['publishes port 53/udp', { ports: ['dns'] }, { PortBindings }, 'db'],
  ['runs the same service', { isPlain: true }, {}, 'front'],
])('a task waits while a container of Compose %s, and leaves it alone', async (what, config, HostConfig, service) => {
  const { engine, driver, launchOf } = await mockedDocker();
  const theirs = engine.run('theirs', { Labels: composeLabels(service), HostConfig });
  const task = launchOf(config, { ports });
  await driver.create(task, never);
  for (const _ of [1, 2]) {
    const error = await driver.start(task, never).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(StartBlocked);
    expect(error.message).toContain(`the container "theirs" ${what}. Run "docker compose down" (without -v)`);
  }
  expect(await driver.inspect(task, never)).toEqual({ state: 'created' });
  expect(engine.requests.filter(({ line }) => line.includes(theirs.Id) && !line.startsWith('GET'))).toEqual([]);
  engine.containers.delete('theirs');
  await driver.start(task, never);
  expect(await driver.inspect(task, never)).toMatchObject({ state: 'running' });
});

test('a reader, another protocol and a stopped writer are no obstacle, unless the engine will start it again', async () => {
  const { engine, driver, launchOf } = await mockedDocker();
  engine.run('backup', { HostConfig: { Mounts: [{ ...Mounts[0], ReadOnly: true }] } });
  engine.run('tcp', { HostConfig: { PortBindings: { '53/tcp': PortBindings['53/udp'] } } });
  const old = engine.run('old', { HostConfig: { Mounts, RestartPolicy: { Name: 'always' } } });
  engine.exit(old, 0);
  const task = launchOf({ mounts, ports: ['dns'] }, { ports });
  await expect(driver.start(task, never)).rejects.toThrow(/stopped container "old" writes.*docker rm old/);
  old.HostConfig.RestartPolicy.Name = 'unless-stopped';
  await driver.start(task, never);
  expect(engine.containers.get(`web-${task.allocationId}`).HostConfig.PortBindings).toEqual(PortBindings);
});

test('a container name passes from one allocation to the next, and the next agent finds both', async () => {
  const { engine, driver, openDriver, launchOf } = await mockedDocker();
  const [old, fresh] = [1, 2].map(() => launchOf({ containerName: 'db' }));
  await driver.start(old, never);
  await driver.create(fresh, never);
  const first = engine.containers.get('db');
  await expect(driver.start(fresh, never)).rejects.toThrow('"db" of another allocation has the name');
  engine.exit(first, 1);

  const next = await openDriver();
  await next.start(fresh, never);
  expect(engine.containers.get(`web-${old.allocationId}`)).toBe(first);
  expect(engine.containers.get('db').Config.Labels['roost.alloc_id']).toBe(fresh.allocationId);

  engine.run('committed', { Labels: engine.containers.get('db').Config.Labels });
  const third = await openDriver();
  await third.create(fresh, never);
  await third.start(fresh, never);
  expect([(await third.list(never)).length, engine.containers.size]).toEqual([2, 3]);
  expect(await (await openDriver()).inspect(fresh, never)).toMatchObject({ state: 'running' });
  await third.stop(fresh, never);
  expect(engine.containers.has('db')).toBe(false);
  await third.remove(fresh, never);
  expect(await third.list(never)).toEqual([{ allocationId: old.allocationId, task: 'web' }]);
  await expect(third.create(launchOf({ containerName: 'a b' }), never)).rejects.toThrow('container name "a b"');
});

test("anonymous volumes pass from Compose's container through every update, to one writer at a time", async () => {
  const { engine, driver, launchOf } = await mockedDocker();
  engine.images.set('sha256:1', { Config: { Volumes: { '/data': {} } } });
  const HostConfig = { Mounts: [{ Type: 'volume', Target: '/cache' }] };
  const theirs = engine.run('theirs', { Image: 'sha256:1', Labels: composeLabels('front'), HostConfig });
  const namesIn = ({ Mounts: found }) => found.map(({ Name }) => Name);
  const volumesOf = (task) => namesIn(engine.containers.get(`web-${task.allocationId}`));
  const config = { isPlain: true, mounts: [{ type: 'volume', source: '', target: '/cache', isReadOnly: false }] };
  const [first, second, replica] = ['0', '0', '1'].map((index) =>
    launchOf(config, { env: { NOMAD_ALLOC_INDEX: index } }),
  );
  await driver.create(first, never);
  engine.containers.delete('theirs');
  await driver.start({ ...first, user: 'changed' }, never);
  await expect(driver.start(second, never)).rejects.toThrow('of another allocation writes to the volume');
  await driver.remove(first, never);
  await driver.start(second, never);
  expect(volumesOf(second)).toEqual(namesIn(theirs));

  await driver.start(replica, never);
  expect(new Set([...volumesOf(second), ...volumesOf(replica)]).size).toBe(4);
  await driver.remove(replica, never);
  expect(engine.volumes.size).toBe(4);
});

test("a plain container has its health check, its domain and its user's labels, and none of Roost's folders", async () => {
  const { driver, launchOf, container } = await mockedDocker();
  const healthcheck = { test: ['CMD', 'true'], intervalMs: 1500, retries: 2 };
  const labels = { 'traefik.http.routers.a.rule': 'Host(`a`)' };
  await driver.create(launchOf({ isPlain: true, healthcheck, domainName: 'lan', labels }), never);
  expect(container().Config).toMatchObject({ Domainname: 'lan', Labels: labels, HostConfig: { Mounts: [] } });
  expect(container().Config.Healthcheck).toEqual({ Test: ['CMD', 'true'], Interval: 1_500_000_000, Retries: 2 });
});
