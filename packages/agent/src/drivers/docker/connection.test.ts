import { inspect } from 'node:util';
import { expect, test, vi } from 'vitest';
import { DriverUnavailable } from '../driver.ts';
import { never } from '../testing/tasks.ts';
import { findEndpoints } from './endpoint.ts';
import { Engine } from './engine.ts';
import { mockedDocker } from './testing/mock-engine.ts';

test.each([
  ['1.41', '1.12', '1.41'],
  ['1.56', '1.44', '1.52'],
  ['1.70', '1.60', '1.60'],
])('an engine that speaks %s down to %s is asked in %s', async (ApiVersion, MinAPIVersion, agreed) => {
  const { engine, driver } = await mockedDocker((engine) =>
    Object.assign(engine.version, { ApiVersion, MinAPIVersion }),
  );
  await driver.list(never);
  expect(engine.requests.at(-1).url).toContain(`/v${agreed}/`);
});

test('the fingerprint follows the engine as it comes, goes and is upgraded', async () => {
  const { engine, driver, clock, heard } = await mockedDocker((engine) => engine.shutDown());
  const statusLater = () => clock.advance(1000).then(() => driver.fingerprint().status);
  expect(driver.fingerprint().status).toMatchObject({ isDetected: false, isHealthy: false });
  await expect(driver.list(never)).rejects.toThrow(DriverUnavailable);

  await engine.listen();
  await expect.poll(statusLater).toEqual({ isDetected: true, isHealthy: true, description: 'Healthy' });
  await engine.shutDown();
  await expect
    .poll(statusLater)
    .toEqual({ isDetected: true, isHealthy: false, description: expect.stringContaining('is not running') });

  engine.version.Version = '28.0.0';
  heard.tasks.length = 0;
  await engine.listen();
  await expect.poll(statusLater).toMatchObject({ isHealthy: true });
  expect(driver.fingerprint().attributes).toMatchObject({ 'driver.docker': '1', 'driver.docker.version': '28.0.0' });
  expect(heard.tasks).toEqual([undefined]);
});

test('an event stream that closes is no outage', async () => {
  const { engine, clock, heard } = await mockedDocker();
  for (const subscriber of engine.subscribers) subscriber.end();
  await expect.poll(() => clock.advance(100).then(() => heard.tasks.length)).toBe(2);
  expect(heard.fingerprints).toBe(1);
});

test('a hung engine fails its callers and becomes unhealthy', async () => {
  const { engine, driver, clock } = await mockedDocker();
  engine.overrides.set('', () => {});
  const failure = driver.list(never).catch((error) => error);
  await expect
    .poll(() => clock.advance(30_000).then(() => driver.fingerprint().status.description))
    .toContain('did not answer');
  await clock.advance(60_000);
  expect(await failure).toBeInstanceOf(DriverUnavailable);
});

test('an idle driver asks the engine nothing for a minute', async () => {
  const { engine, driver, clock } = await mockedDocker();
  engine.requests.length = 0;
  await clock.advance(59_000);
  // Only the first list looks for networks that an earlier agent left.
  await driver.list(never);
  await driver.list(never);
  expect(engine.requests.map(({ line }) => line)).toEqual([
    'GET /containers/json',
    'GET /networks',
    'GET /containers/json',
  ]);
});

test('a sweep is one list, and has the tasks inspected only when one has changed with no event', async () => {
  const { engine, driver, clock, heard, launchOf, container } = await mockedDocker();
  const task = launchOf();
  await driver.start(task, never);
  const sweepAfter = async (change = () => {}) => {
    await driver.inspect(task, never);
    engine.requests.length = 0;
    heard.tasks.length = 0;
    change();
    await clock.advance(60_000);
    await expect
      .poll(() => engine.requests.map(({ line }) => line))
      .toEqual(['GET /networks/bridge', 'GET /containers/json']);
    await driver.list(never);
    return heard.tasks;
  };
  expect(await sweepAfter()).toEqual([]);
  expect(await sweepAfter(() => Object.assign(container().State, { Health: { Status: 'unhealthy' } }))).toEqual([
    undefined,
  ]);
  expect(await sweepAfter()).toEqual([]);
  expect(await sweepAfter(() => Object.assign(container().State, { Running: false }))).toEqual([undefined]);
  expect(await sweepAfter(() => engine.containers.clear())).toEqual([undefined]);
});

test('a request does not pay for printing every open socket', async () => {
  const { engine, clock } = await mockedDocker();
  const [endpoint] = findEndpoints(engine.socket, {});
  const print = vi.fn();
  Object.assign(endpoint.options.agent.options, { [inspect.custom]: print });
  expect(await new Engine(endpoint, undefined, clock).call({ path: '/version' }, never)).toEqual(engine.version);
  expect(print).not.toHaveBeenCalled();
});

test('a missing memory cgroup is named, with its fix', async () => {
  const { driver } = await mockedDocker((engine) => Object.assign(engine.info, { MemoryLimit: false }));
  expect(driver.fingerprint().status).toMatchObject({
    isHealthy: true,
    description: expect.stringContaining('cgroup_enable=memory'),
  });
});

test.each([
  ['ssh://pi@127.0.0.1', 'cannot reach Docker over ssh://'],
  ['fd://', 'should look like unix://'],
])('the host %s is refused in words', async (host, words) => {
  const { openDriver } = await mockedDocker();
  expect((await openDriver({ host })).fingerprint().status.description).toContain(words);
});
