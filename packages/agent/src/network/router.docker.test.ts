import { systemClock } from '@roost/shared/clock';
import { createLogger } from '@roost/shared/log';
import { expect, onTestFinished, test } from 'vitest';
import { realDocker, whyNoEngine } from '../drivers/docker/testing/real-engine.ts';
import { never } from '../drivers/testing/tasks.ts';
import { scratchFolder } from '../testing/scratch-folder.ts';
import { runHostTool } from './host-tools.ts';
import { Router } from './router.ts';

// This changes the firewall of the engine's host, so that must be a throwaway one.
const isSkipped = (await whyNoEngine()) || !process.env.IN_VM;

test.skipIf(isSkipped)('a container reaches its neighbour and itself through a frontend, in turn', async () => {
  const { nodeId, driver, launchOf } = await realDocker();
  const serve = async (hostname: string, hostPort: number) => {
    const rest = { sharedNetwork: 'bridge', ports: [{ label: 'http', hostPort, to: 80 }] };
    const task = await launchOf('hostname >/tmp/index.html; exec httpd -f -h /tmp', { hostname }, rest);
    await driver.start(task, never);
    return task;
  };
  const [a] = await Promise.all([serve('a', 28_441), serve('b', 28_442)]);
  const quiet = { clock: systemClock, log: createLogger('test', 'silent'), onAttributesChange() {} };
  const host = { nodeId, dataDir: scratchFolder(), isEnabled: true, docker: driver, run: runHostTool };
  const router = await Router.open({ ...host, ...quiet });
  onTestFinished(() => router.apply([]).then(() => router.close()));
  const endpoints = [28_441, 28_442].map((port) => ({ address: '127.0.0.1', port }));
  await router.apply([
    { address: '10.213.0.1', protocol: 'tcp', port: 80, endpoints },
    { address: '10.213.0.2', protocol: 'tcp', port: 80, endpoints: [] },
  ]);
  expect(router.attributes()).toEqual({ 'network.routing': 'on' });

  const inA = async (script: string) => (await driver.exec(a, ['sh', '-c', script], never)).output;
  const fourRequests = 'for i in 1 2 3 4; do timeout 10 wget -qO- 10.213.0.1; done | sort';
  await expect.poll(() => inA(fourRequests)).toBe('a\na\nb\nb\n');
  expect(await inA('wget -qO- 10.213.0.2')).toContain('Connection refused');
});
