import { expect, test } from 'vitest';
import { never } from '../testing/tasks.ts';
import { answer, mockedDocker } from './testing/mock-engine.ts';

async function pod() {
  const docker = await mockedDocker();
  const ports = [{ label: 'http', hostPort: 20_001, to: 80 }];
  const rest = { sharedNetwork: 'bridge', ports, env: { NOMAD_JOB_NAME: 'site' } };
  const web = docker.launchOf({ hostname: 'pod', ports: ['http'] }, rest);
  const side = { ...web, task: 'side', config: { ...web.config, hostname: 'other' } };
  await Promise.all([docker.driver.create(web, never), docker.driver.create(side, never)]);
  const named = (prefix: string) => docker.engine.containers.get(`${prefix}${web.allocationId}`);
  return { ...docker, web, side, named, holder: () => named('roost-network.') };
}

test('one holder publishes the ports, starts with the first task, and is no task itself', async () => {
  const { driver, web, side, named, holder } = await pod();
  const published = [{ HostIp: '127.0.0.1', HostPort: '20001' }];
  expect(holder().HostConfig.PortBindings).toEqual({ '80/tcp': published, '80/udp': published });
  expect([holder().State.Running, holder().Config.Env, holder().Config.Hostname]).toEqual([false, undefined, 'pod']);
  expect(named('web-').Config.Hostname).toBeUndefined();
  expect(named('web-').HostConfig.PortBindings).toEqual({});
  expect(named('side-').HostConfig.NetworkMode).toBe(`container:${holder().Id}`);
  expect((await driver.list(never)).map(({ task }) => task).sort()).toEqual(['side', 'web']);

  await driver.start(side, never);
  holder().NetworkSettings = { Networks: { bridge: { IPAddress: '172.17.0.5' } } };
  expect(await driver.inspect(side, never)).toMatchObject({ state: 'running', address: '172.17.0.5' });
  await driver.stop(side, never);
  expect(holder().State.Running).toBe(true);
  await driver.releaseNetwork(web.allocationId, never);
  expect(holder()).toBeUndefined();
});

test.each(['stopped', 'restarted', 'removed'])('a task whose holder was %s starts again in a network', async (fate) => {
  const { engine, driver, heard, web, named, holder } = await pod();
  await driver.start(web, never);
  engine.now = '2026-01-01T02:00:00Z';
  engine.exit(holder(), 137);
  if (fate === 'restarted') Object.assign(holder().State, { Running: true, StartedAt: engine.now });
  if (fate === 'removed') engine.containers.delete(`roost-network.${web.allocationId}`);
  await expect.poll(() => heard.tasks).toContainEqual({ allocationId: web.allocationId, task: 'web' });
  expect(await driver.inspect(web, never)).toMatchObject({ state: 'exited', wasInterrupted: true });
  await driver.start(web, never);
  expect(await driver.inspect(web, never)).toMatchObject({ state: 'running' });
  expect(named('web-').HostConfig.NetworkMode).toBe(`container:${holder().Id}`);
});

test("the next agent removes a holder that has no task, and another node's agent does not", async () => {
  const { driver, openDriver, web, side, holder } = await pod();
  await driver.remove(web, never);
  await (await openDriver()).list(never);
  await driver.remove(side, never);
  const stranger = await openDriver({ nodeId: 'node-2' });
  await stranger.list(never);
  await stranger.releaseNetwork(web.allocationId, never);
  expect(holder()).toBeDefined();
  await (await openDriver()).list(never);
  expect(holder()).toBeUndefined();
});

test('a command that timed out and cannot be killed is not run again until it has ended', async () => {
  const { engine, driver, web } = await pod();
  const state = { Running: true, Pid: 0, ExitCode: 0 };
  const timeout = new AbortController();
  engine.overrides.set('/exec', (response) => answer(response, 201, { Id: 'e' }));
  engine.overrides.set('/e/json', (response) => answer(response, 200, state));
  engine.overrides.set('/e/start', (response) => (state.Running ? timeout.abort(new Error('late')) : response.end()));
  await expect(driver.exec(web, ['check'], timeout.signal)).rejects.toThrow('late');
  await expect(driver.exec(web, ['check'], never)).rejects.toThrow('has still not ended');
  state.Running = false;
  expect(await driver.exec(web, ['check'], never)).toEqual({ exitCode: 0, output: '' });
});
