import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { expect, test } from 'vitest';
import { DriverUnavailable, RetryLater } from '../driver.ts';
import { never, readLogs } from '../testing/tasks.ts';
import { answer, frame, mockedDocker } from './testing/mock-engine.ts';

async function setUp() {
  const docker = await mockedDocker();
  const { engine, clock, driver } = docker;
  const asked = (ending: string) => engine.requests.filter(({ line }) => line.endsWith(ending)).length;
  /** Lets time pass, a step at a time, until the work has failed. */
  const failureOf = async (work: Promise<unknown>, stepMs: number) => {
    let failure: Error | undefined;
    work.catch((error) => {
      failure = error;
    });
    await expect.poll(() => clock.advance(stepMs).then(() => failure)).toBeDefined();
    return failure;
  };
  /** Lets a request run into its deadline, while the engine answers the question whether it is there. */
  const outwait = async (ending: string, work: Promise<unknown>) => {
    const failure = work.catch((error) => error);
    const before = asked(ending);
    await expect.poll(() => asked(ending)).toBeGreaterThan(before);
    let isOver = false;
    void failure.then(() => {
      isOver = true;
    });
    while (!isOver) {
      await clock.advance(10_000);
      await expect.poll(() => clock.advance(0).then(() => engine.openRequests), { interval: 2 }).toBeLessThan(3);
      await driver.list(never);
    }
    return failure;
  };
  const fetch = (image: string, options = {}) =>
    driver.fetch(
      { driver: 'docker', image },
      { digest: undefined, resolvesTag: false, onProgress() {}, ...options },
      never,
    );
  return { ...docker, asked, failureOf, outwait, fetch, status: () => driver.fingerprint().status };
}

test.each(['/create', '/start'])('a %s that took effect unanswered is named, and doubles nothing', async (ending) => {
  const { engine, driver, launchOf, container, outwait, status } = await setUp();
  const task = launchOf();
  engine.mutes.add(ending);
  expect(await outwait(ending, driver.start(task, never))).toBeInstanceOf(DriverUnavailable);
  expect(status()).toMatchObject({ isHealthy: false, description: expect.stringContaining(`${ending} within 3m`) });

  const { Id } = container();
  engine.mutes.clear();
  await driver.start(task, never);
  expect([...engine.containers.values()]).toMatchObject([{ Id, State: { Running: true } }]);
  expect(status().isHealthy).toBe(true);
});

test.each([
  ['/stop', (driver, task) => driver.stop(task, never)],
  ['/logs', (driver, task) => readLogs(driver, task)],
])('an engine that hangs only on %s is unhealthy until nothing has asked for a while', async (ending, call) => {
  const { engine, clock, driver, launchOf, outwait, status, asked } = await setUp();
  const task = launchOf();
  await driver.start(task, never);
  engine.overrides.set(ending, () => {});
  expect(await outwait(ending, call(driver, task))).toBeInstanceOf(DriverUnavailable);
  expect(status()).toMatchObject({ isHealthy: false, description: expect.stringContaining(ending) });
  // A slow engine is not made slower by new sessions.
  expect(asked('/info')).toBe(1);
  await expect.poll(() => clock.advance(5000).then(status)).toMatchObject({ isHealthy: true });
});

test('an inspection that hangs is named, until it is served', async () => {
  const { engine, driver, launchOf, outwait, status } = await setUp();
  const task = launchOf();
  const ending = `${task.allocationId}/json`;
  engine.mutes.add(ending);
  expect(await outwait(ending, driver.inspect(task, never))).toBeInstanceOf(DriverUnavailable);
  expect(status()).toMatchObject({ isHealthy: false, description: expect.stringContaining(ending) });
  engine.mutes.clear();
  await driver.inspect(task, never);
  expect(status().isHealthy).toBe(true);
});

test('events that never begin are named, and events that never come are caught up', async () => {
  const { engine, clock, heard, driver: first, launchOf, container, openDriver, asked } = await setUp();
  const task = launchOf();
  await first.start(task, never);
  await first.inspect(task, never);
  container().State.Running = false;
  heard.tasks.length = 0;
  await clock.advance(60_000);
  await expect.poll(() => heard.tasks).toEqual([undefined]);

  engine.overrides.set('/events', () => {});
  const opening = openDriver();
  await expect.poll(() => asked('/events')).toBe(2);
  await clock.advance(15_000);
  const driver = await opening;
  expect(driver.fingerprint().status).toMatchObject({
    isHealthy: false,
    description: expect.stringContaining('/events'),
  });
});

test('logs that stall half way end with an error', async () => {
  const { engine, driver, launchOf, failureOf, asked } = await setUp();
  const task = launchOf();
  await driver.start(task, never);
  engine.overrides.set('/logs', (response) => response.write(frame(1, 'a')));
  const logs = driver.logs(task, { source: 'stdout', follow: false, origin: 'start', offsetBytes: 0 }, never);
  const reader = logs[Symbol.asyncIterator]();
  await reader.next();
  expect((await failureOf(reader.next(), 10_000)).message).toContain('/logs within 1m');
  expect(asked('/logs')).toBe(1);
});

test('a frozen engine holds up neither the opening nor a caller that gives up', async () => {
  const { engine, clock, openDriver, launchOf, asked } = await setUp();
  const thaw = engine.freeze();
  const opening = openDriver();
  await expect.poll(() => asked('/version')).toBe(2);
  await clock.advance(3000);
  const driver = await opening;
  expect(driver.fingerprint().status).toMatchObject({ isDetected: true, isHealthy: false });
  const closing = new AbortController();
  const look = driver.inspect(launchOf(), closing.signal);
  closing.abort(new Error('closing'));
  await expect(look).rejects.toThrow('closing');
  thaw();
  await expect.poll(() => driver.fingerprint().status.isHealthy).toBe(true);
});

test.each([
  ['the engine', () => {}, true],
  ['the command', (response) => answer(response, 201, { Id: 'run' }), false],
])('a script check that %s keeps waiting is told apart', async (_, onCreate, isUnavailable) => {
  const { engine, driver, launchOf, asked } = await setUp();
  const task = launchOf();
  await driver.start(task, never);
  engine.overrides.set('/exec', onCreate).set('/run/start', (response) => response.flushHeaders());
  const timeout = new AbortController();
  const failure = driver.exec(task, ['true'], timeout.signal).catch((error) => error);
  await expect.poll(() => asked(isUnavailable ? '/exec' : '/run/start')).toBe(1);
  timeout.abort();
  expect((await failure) instanceof DriverUnavailable).toBe(isUnavailable);
});

test.each([
  [500, 'failed to create task: rpc error: code = Unavailable desc = connection error'],
  [502, 'Bad Gateway'],
])("a start that gets %i %s is not the task's fault", async (code, message) => {
  const { engine, driver, launchOf, status } = await setUp();
  const task = launchOf();
  engine.overrides.set('/start', (response) => answer(response, code, { message }));
  await expect(driver.start(task, never)).rejects.toBeInstanceOf(DriverUnavailable);
  expect(status()).toMatchObject({ isHealthy: false, description: expect.stringContaining(message) });
  engine.overrides.clear();
  await driver.start(task, never);
  expect(status().isHealthy).toBe(true);
});

test("a name that an unfinished create still holds is not the task's fault", async () => {
  const { engine, driver, launchOf, failureOf } = await setUp();
  engine.overrides.set('/containers/create', (response) => answer(response, 409, { message: 'name in use' }));
  const failure = await failureOf(driver.create(launchOf(), never), 1000);
  expect(failure).toBeInstanceOf(DriverUnavailable);
  expect(failure.message).toContain('still busy');
});

test('a restart that left the event stream open is noticed before an exit is blamed on the task', async () => {
  const { engine, driver, launchOf, container } = await setUp();
  const task = launchOf();
  await driver.start(task, never);
  engine.exit(container(), 143);
  engine.startedAt = '2026-01-01T02:00:00Z';
  await expect(driver.inspect(task, never)).rejects.toBeInstanceOf(DriverUnavailable);
  expect(await driver.inspect(task, never)).toMatchObject({ state: 'exited', wasInterrupted: true });
});

test('no connection is kept, since an engine that shuts down would still answer on it', async () => {
  const { engine, driver } = await setUp();
  await driver.list(never);
  expect(new Set(engine.requests.map(({ headers }) => headers.connection))).toEqual(new Set(['close']));
});

test('many tasks are created four at a time, and four that hang do not hold up the rest', async () => {
  const { engine, clock, driver, launchOf, asked } = await setUp();
  engine.mutes.add('/containers/create');
  const done = new AbortController();
  setMaxListeners(0, done.signal);
  const tasks = Array.from({ length: 14 }, () => launchOf({}, { allocationId: randomUUID() }));
  const results = Promise.allSettled(tasks.map((task) => driver.create(task, done.signal)));
  await expect.poll(() => asked('/create')).toBeGreaterThanOrEqual(4);
  await driver.list(never);
  expect(asked('/create')).toBe(4);
  engine.mutes.clear();
  await clock.advance(20_000);
  await expect.poll(() => engine.containers.size).toBe(14);
  done.abort();
  await results;
});

test.each([
  ['Get "http://registry.test/v2/": dial tcp 192.0.2.1:80: connect: connection refused', 0],
  ['Get "https://registry.test/v2/": net/http: request canceled while waiting for connection', 0],
  ['dial tcp: lookup registry.test: no such host', 0],
  ['received unexpected HTTP status: 503 Service Unavailable', 0],
  ['unexpected status from HEAD request to https://registry.test/v2/app/manifests/1: 521 ', 0],
  ['unexpected EOF', 0],
  ['toomanyrequests: slow down', 30_000],
  ['toomanyrequests: You have reached your unauthenticated pull rate limit.', 900_000],
  ['manifest for app:503 not found: manifest unknown', undefined],
  ['pull access denied for app', undefined],
  ['write /var/lib/docker/tmp/x: no space left on device', undefined],
])('"%s" asks for a wait of %s ms', async (message, delayMs) => {
  const { engine, fetch, status } = await setUp();
  engine.overrides.set('/images/create', (response) => answer(response, 500, { message }));
  const failure = await fetch('app:1').catch((error) => error);
  expect(failure.message).toContain(message.trim());
  expect(failure instanceof RetryLater ? failure.delayMs : undefined).toBe(delayMs);
  expect(status().isHealthy).toBe(true);
});

test('a task that gets its image back does not ask the registry about latest', async () => {
  const { engine, fetch, asked } = await setUp();
  engine.images.set('app:latest', { Id: 'sha256:1' });
  expect(await fetch('app', { isRestoring: true })).toMatchObject({ imageId: 'sha256:1' });
  expect(asked('/images/create')).toBe(0);
});

test('a pull that waits behind another is not stalled until that one is', async () => {
  const { engine, clock, driver, fetch, failureOf } = await setUp();
  const pulls = new Map<string, any>();
  engine.overrides.set('/images/create', (response, query) => {
    response.write('{"id":"layer","status":"Waiting"}\n');
    pulls.set(query.get('fromImage'), response);
  });
  let hasFailed = false;
  const [busy, queued] = [fetch('busy:1'), fetch('queued:1')];
  busy.catch(() => {});
  queued.catch(() => {
    hasFailed = true;
  });
  await expect.poll(() => pulls.size).toBe(2);
  for (let step = 0; step < 30; step++) {
    pulls.get('busy').write('{"id":"layer","status":"Downloading"}\n');
    await driver.list(never);
    await clock.advance(10_000);
  }
  expect(hasFailed).toBe(false);
  expect(await failureOf(queued, 10_000)).toBeInstanceOf(RetryLater);
});
