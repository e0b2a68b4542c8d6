import { expect, test } from 'vitest';
import { assignment, noRestarts, service, task } from '../testing/assignments.ts';
import { fakeNode } from '../testing/fake-node.ts';

test('a restart leaves the catalog, keeps shutdown_delay through a crash, and uses no attempt', async () => {
  const node = await fakeNode();
  const web = assignment({
    tasks: [task({ restart: noRestarts, shutdownDelayMs: 5000, services: [service()] })],
    ports: [{ label: 'http', hostPort: 80 }],
  });
  await node.desire([web]);
  expect(node.report(web)?.services).toHaveLength(1);
  await node.runner.restart(web.id);
  await node.wait(3000);
  expect(node.report(web)?.services).toEqual([]);
  await node.restart();
  node.runner.setConnected(true);
  await node.wait(1999);
  expect(node.docker.get(web.id).starts).toBe(1);
  await node.wait(1);
  expect(node.docker.get(web.id).starts).toBe(2);
  expect(node.report(web)).toMatchObject({ services: [{ name: 'web' }], tasks: [{ state: 'running', restarts: 1 }] });
});

test('a restart of all tasks runs the hooks again first, and a plain one does not', async () => {
  const node = await fakeNode();
  const web = assignment({
    tasks: [task({ name: 'init', lifecycle: { hook: 'prestart', isSidecar: false } }), task()],
  });
  await node.desire([web]);
  await node.finish(web, 'init');
  await node.runner.restart(web.id);
  await node.wait(2000);
  expect([node.running(web), node.docker.get(web.id).starts]).toEqual([['main'], 2]);

  node.docker.stopTakesMs = 3000;
  await node.runner.restart(web.id, undefined, true);
  await node.wait(2000);
  expect(node.running(web)).toEqual(['main']);
  await node.wait(2000);
  expect(node.running(web)).toEqual(['init']);
  await node.finish(web, 'init');
  expect(node.running(web)).toEqual(['main']);
});

test('a signal reaches the named task or all that run, and any other is refused', async () => {
  const node = await fakeNode();
  const web = assignment({ tasks: [task(), task({ name: 'side' })] });
  await node.desire([web]);
  const send = (name?: string) => node.runner.signal(web.id, name, 'SIGHUP', new AbortController().signal);
  await send('side');
  await node.crash(web, { task: 'side' });
  await send();
  expect(node.docker.signals).toEqual(['side SIGHUP', 'main SIGHUP']);
  await expect(send('side')).rejects.toThrow('"side" is not running');
  await expect(node.runner.restart(web.id, 'nope')).rejects.toThrow('no task "nope"');
});
