import { randomUUID } from 'node:crypto';
import type { Route } from '@roost/shared/frontend';
import { createLogger } from '@roost/shared/log';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { describe, expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../testing/scratch-folder.ts';
import type { RunTool } from './host-tools.ts';
import { Router, type RouterOptions } from './router.ts';
import { lacksPrivateNetworks, privateNetwork } from './testing/private-network.ts';

function route(protocol: Route['protocol'], address: string, ...ports: number[]): Route {
  return { address, protocol, port: 80, endpoints: ports.map((port) => ({ address: '192.0.2.1', port })) };
}

async function openRouter(run: RunTool, rest: Partial<RouterOptions> = {}) {
  const clock = new FakeClock();
  const options = {
    nodeId: randomUUID(),
    dataDir: scratchFolder(),
    isEnabled: true,
    docker: { publishers: async () => [], networkNamespaceOf: async () => undefined },
    log: createLogger('test', 'silent'),
    onAttributesChange() {},
    ...rest,
    run,
    clock,
  };
  const router = await Router.open(options);
  onTestFinished(() => router.close());
  await router.refresh();
  return { router, clock, options };
}

test('no tool is run before the first route, and a host that cannot route says why once, until it can', async () => {
  let calls = 0;
  let changes = 0;
  let isInstalled = false;
  const run = async () => {
    calls += 1;
    if (!isInstalled) throw new Error('Install nftables.');
    return '';
  };
  const { router, clock } = await openRouter(run, { onAttributesChange: () => void changes++ });
  await router.apply([]);
  expect(calls).toBe(0);
  await router.apply([route('tcp', '10.213.0.1', 8001)]);
  await router.apply([route('tcp', '10.213.0.1', 8002)]);
  expect([router.attributes()['network.routing.problem'], changes]).toEqual(['Install nftables.', 1]);
  isInstalled = true;
  await clock.advance(10_000);
  await expect.poll(() => router.attributes()).toEqual({ 'network.routing': 'on' });
});

describe.skipIf(lacksPrivateNetworks)('in a network namespace', () => {
  test('connections take the endpoints in turn, frontends share a port, and one with none refuses', async () => {
    const { run, ask } = await privateNetwork();
    const { router } = await openRouter(run);
    const closed = [route('tcp', '10.213.0.3'), route('udp', '10.213.0.3')];
    await router.apply([route('tcp', '10.213.0.1', 8001, 8002), route('tcp', '10.213.0.2', 8003), ...closed]);
    const answers = [];
    for (const last of [1, 1, 1, 1, 2, 3, 4]) answers.push(await ask('tcp', `10.213.0.${last}`, 80));
    expect(answers).toEqual(['8001', '8002', '8001', '8002', '8003', 'ECONNREFUSED', 'ECONNREFUSED']);
    expect(await ask('udp', '10.213.0.3', 80)).toBe('EPERM');
  });

  test('a UDP client stays with its endpoint until that leaves', async () => {
    const { run, ask } = await privateNetwork();
    const { router } = await openRouter(run);
    const askTwice = async () => [await ask('udp', '10.213.0.1', 80), await ask('udp', '10.213.0.1', 80)];
    await router.apply([route('udp', '10.213.0.1', 8001, 8002)]);
    expect(await askTwice()).toEqual(['8001', '8001']);
    await router.apply([route('udp', '10.213.0.1', 8002)]);
    expect(await askTwice()).toEqual(['8002', '8002']);
  });

  test('rules outlast the agent, and come back after a reload of the firewall or a reboot', async () => {
    const { run, ask } = await privateNetwork();
    const { router, clock, options } = await openRouter(run);
    await router.apply([route('tcp', '10.213.0.1', 8001)]);
    await run('nft', ['flush', 'ruleset']);
    await run('ip', ['route', 'flush', 'dev', 'lo']);
    expect(await ask('tcp', '10.213.0.1', 80)).toBe('ENETUNREACH');
    await clock.advance(10_000);
    await expect.poll(() => ask('tcp', '10.213.0.1', 80)).toBe('8001');
    await router.close();
    expect(await ask('tcp', '10.213.0.1', 80)).toBe('8001');

    const rebooted = await privateNetwork();
    await (await openRouter(rebooted.run, options)).router.close();
    expect(await rebooted.ask('tcp', '10.213.0.1', 80)).toBe('8001');
    await openRouter(rebooted.run, { ...options, isEnabled: false });
    expect([await rebooted.run('nft', ['list', 'ruleset']), await rebooted.ask('tcp', '10.213.0.1', 80)]).toEqual([
      '',
      'ENETUNREACH',
    ]);
  });

  test("a new agent goes before an abandoned one, and removes nothing of the other's", async () => {
    const { run, ask } = await privateNetwork();
    const [older, newer] = [await openRouter(run), await openRouter(run)];
    await older.router.apply([route('tcp', '10.213.0.1', 8001), route('tcp', '10.213.0.2', 8001)]);
    await newer.router.apply([route('tcp', '10.213.0.1', 8002), route('tcp', '10.213.0.2')]);
    expect([await ask('tcp', '10.213.0.1', 80), await ask('tcp', '10.213.0.2', 80)]).toEqual(['8002', 'ECONNREFUSED']);
    await newer.router.apply([]);
    expect(await ask('tcp', '10.213.0.1', 80)).toBe('8001');
  });
});
