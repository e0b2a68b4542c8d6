import { expect, test } from 'vitest';
import { assignment, noRestarts, task } from '../testing/assignments.ts';
import { fakeNode } from '../testing/fake-node.ts';

const disconnect = { lostAfterMs: 0, replaces: true, reconcile: 'best_score', stopOnAgentAfterMs: 60_000 } as const;

test("the kill signal waits for the group's shutdown delay and then the task's, but passing ends at once", async () => {
  const node = await fakeNode();
  const tasks = [task({ shutdownDelayMs: 2000 }), task({ name: 'quick' })];
  const web = assignment({ tasks, group: { shutdownDelayMs: 5000 } });
  await node.desire([web]);
  await node.desire([], { stopping: [web.id] });
  expect(node.report(web)).toMatchObject({ phase: 'running', isPassing: false });
  await node.wait(4999);
  await node.restart();
  expect(node.running(web)).toEqual(['main', 'quick']);
  await node.wait(2000);
  expect(node.running(web)).toEqual(['main']);
  await node.wait(1);
  expect(node.report(web)?.phase).toBe('complete');
});

test('an allocation that never started has no shutdown delay', async () => {
  const node = await fakeNode();
  const web = assignment({ intent: 'prepare', group: { shutdownDelayMs: 5000 } });
  await node.desire([web]);
  await node.desire([], { stopping: [web.id] });
  expect(node.report(web)?.phase).toBe('complete');
});

test('a long outage stops an allocation for good, counted across restarts of the agent', async () => {
  const node = await fakeNode();
  const web = assignment({ group: { disconnect } });
  await node.desire([web]);
  for (const isConnected of [false, true, false]) {
    node.runner.setConnected(isConnected);
    await node.wait(59_999);
  }
  await node.restart();
  expect(node.state(web)).toBe('running');
  await node.wait(1);
  await node.restart({ reboots: true });
  await node.wait(600_000);
  node.runner.setConnected(true);
  await node.desire([web]);
  const reason = 'stopped after 1m without a server, as its disconnect block asks';
  expect(node.report(web)).toMatchObject({ phase: 'failed', reason });
  expect(node.docker.get(web.id).starts).toBe(1);
});

test('an outage does not fail batch work that has finished', async () => {
  const node = await fakeNode();
  const job = assignment({ type: 'batch', group: { disconnect } });
  await node.desire([job]);
  node.runner.setConnected(false);
  await node.finish(job);
  await node.wait(600_000);
  expect(node.report(job)?.phase).toBe('complete');
});

test.each(['stopping', 'retained'])('a failed allocation that is listed as %s is never revived', async (list) => {
  const node = await fakeNode();
  const web = assignment({ tasks: [task({ restart: noRestarts })], group: { shutdownDelayMs: 1000 } });
  await node.desire([web]);
  await node.crash(web);
  await node.desire([], { [list]: [web.id] });
  node.runner.setConnected(false);
  await node.wait(600_000);
  await node.restart({ reboots: true });
  await node.wait(600_000);
  expect(node.docker.get(web.id).starts).toBe(1);
});
