import type { Lifecycle, Task } from '@roost/shared/job';
import { describe, expect, test } from 'vitest';
import { assignment, noRestarts, task } from '../testing/assignments.ts';
import { fakeNode } from '../testing/fake-node.ts';

const hook = (name: string, kind: Lifecycle['hook'], rest: Partial<Lifecycle> = {}, patch: Partial<Task> = {}) =>
  task({ name, lifecycle: { hook: kind, isSidecar: false, ...rest }, ...patch });
const sidecar = (name: string, order?: number) => hook(name, 'prestart', { isSidecar: true, order });

describe('batch work', () => {
  test.each(['batch', 'sysbatch'] as const)('of type %s is complete once every main task is done', async (type) => {
    const node = await fakeNode();
    const job = assignment({ type, tasks: [task(), task({ name: 'second' }), sidecar('proxy')] });
    await node.desire([job]);
    await node.finish(job);
    expect(node.report(job)).toMatchObject({ phase: 'running', tasks: [{ state: 'dead', hasFailed: false }, {}, {}] });
    await node.finish(job, 'second');
    await node.wait(600_000);
    expect(node.report(job)).toMatchObject({ phase: 'complete', reason: undefined, verdict: undefined });
    expect(node.running(job)).toEqual([]);
  });

  test('that fails goes through its restart policy, and is not revived without a server', async () => {
    const node = await fakeNode();
    const job = assignment({ type: 'batch', tasks: [task({ restart: { ...noRestarts, attempts: 1 } })] });
    await node.desire([job]);
    node.runner.setConnected(false);
    await node.crash(job);
    await node.wait(1000);
    await node.crash(job);
    await node.restart({ reboots: true });
    await node.wait(3_600_000);
    expect([node.report(job)?.phase, node.docker.get(job.id).starts]).toEqual(['failed', 2]);
  });

  test('starts again after a reboot only where it was interrupted', async () => {
    const node = await fakeNode();
    const job = assignment({ type: 'batch', tasks: [hook('init', 'prestart'), task(), task({ name: 'slow' })] });
    await node.desire([job]);
    await node.finish(job, 'init');
    await node.finish(job);
    await node.restart({ reboots: true });
    await node.finish(job, 'init');
    expect(node.running(job)).toEqual(['slow']);
  });

  test('that finished while the agent was dead does not run twice, even once its container is gone', async () => {
    const node = await fakeNode();
    const job = assignment({ type: 'batch' });
    await node.desire([job]);
    await node.kill();
    node.docker.exit(job.id, { exitCode: 0 });
    await node.boot();
    node.docker.containers.clear();
    await node.restart();
    await node.wait(60_000);
    expect([node.report(job)?.phase, node.state(job)]).toEqual(['complete', 'missing']);
  });

  test('ends with its leader', async () => {
    const node = await fakeNode();
    const job = assignment({ type: 'batch', tasks: [task({ isLeader: true }), task({ name: 'shipper' })] });
    await node.desire([job]);
    await node.finish(job);
    expect([node.report(job)?.phase, node.running(job)]).toEqual(['complete', []]);
  });
});

describe('hooks', () => {
  test('are all created first, start in order, and count for health only if they keep running', async () => {
    const node = await fakeNode();
    const inits = [hook('migrate', 'prestart', { order: 2 }), sidecar('proxy', 1), hook('fetch', 'prestart')];
    const web = assignment({ tasks: [task(), ...inits, hook('announce', 'poststart'), hook('clean', 'poststop')] });
    await node.desire([{ ...web, intent: 'prepare' }]);
    expect([node.report(web)?.phase, node.docker.containers.size]).toEqual(['prepared', 6]);
    await node.desire([web]);
    expect(node.running(web)).toEqual(['fetch']);
    await node.finish(web, 'fetch');
    await node.restart();
    expect([node.running(web), node.report(web)?.isPassing]).toEqual([['migrate', 'proxy'], false]);
    await node.finish(web, 'migrate');
    expect(node.running(web)).toEqual(['main', 'proxy', 'announce']);
    await node.finish(web, 'announce');
    await node.wait(60_000);
    expect([node.running(web), node.report(web)?.verdict?.isHealthy]).toEqual([['main', 'proxy'], true]);
  });

  test('that fail are restarted, and then fail the allocation before its main task starts', async () => {
    const node = await fakeNode();
    const init = hook('init', 'prestart', {}, { restart: { ...noRestarts, attempts: 1 } });
    const web = assignment({ tasks: [init, task(), hook('clean', 'poststop')] });
    await node.desire([web]);
    await node.crash(web, { task: 'init' });
    await node.wait(1000);
    await node.crash(web, { task: 'init' });
    expect([node.report(web)?.phase, node.running(web)]).toEqual(['running', ['clean']]);
    await node.finish(web, 'clean');
    expect([node.report(web)?.phase, node.state(web)]).toEqual(['failed', 'created']);
  });

  test('run again after a reboot, but not for a restart of the main task', async () => {
    const node = await fakeNode();
    const web = assignment({ tasks: [hook('init', 'prestart'), task(), task({ name: 'second' })] });
    await node.desire([web]);
    await node.finish(web, 'init');
    await node.crash(web);
    await node.wait(15_000);
    expect(node.running(web)).toEqual(['main', 'second']);
    await node.restart({ reboots: true });
    await node.restart();
    expect(node.running(web)).toEqual(['init']);
    await node.finish(web, 'init');
    expect([node.running(web), node.docker.get(web.id, 'init').starts]).toEqual([['main', 'second'], 2]);
  });

  test('stop after the leader and the main tasks, and poststop runs once, across kills of the agent', async () => {
    const node = await fakeNode();
    const mains = [task({ name: 'boss', isLeader: true }), task()];
    const web = assignment({ tasks: [...mains, sidecar('first', 0), sidecar('second', 1), hook('clean', 'poststop')] });
    await node.desire([web]);
    node.docker.stopTakesMs = 1000;
    await node.desire([], { stopping: [web.id] });
    for (const left of [['main', 'first', 'second'], ['first', 'second'], ['first'], ['clean']]) {
      await node.restart();
      await node.wait(1000);
      expect([node.running(web), node.report(web)?.phase]).toEqual([left, 'running']);
    }
    await node.finish(web, 'clean');
    await node.restart({ reboots: true });
    expect([node.report(web)?.phase, node.docker.get(web.id, 'clean').starts]).toEqual(['complete', 1]);
  });

  test('do not clean up after an allocation that never started', async () => {
    const node = await fakeNode();
    const web = assignment({ intent: 'prepare', tasks: [task(), hook('clean', 'poststop')] });
    await node.desire([web]);
    await node.desire([], { stopping: [web.id] });
    expect([node.report(web)?.phase, node.state(web, 'clean')]).toEqual(['complete', 'created']);
  });

  test('finish cleaning up before an allocation is revived, and clean up again later', async () => {
    const node = await fakeNode();
    const web = assignment({ tasks: [task({ restart: noRestarts }), hook('clean', 'poststop')] });
    await node.desire([web]);
    await node.crash(web);
    node.runner.setConnected(false);
    await node.wait(60_000);
    expect(node.running(web)).toEqual(['clean']);
    await node.finish(web, 'clean');
    await node.wait(5000);
    expect(node.running(web)).toEqual(['main']);
    await node.desire([], { stopping: [web.id] });
    expect(node.running(web)).toEqual(['clean']);
  });

  test('end even when a poststop task keeps failing under mode "delay"', async () => {
    const node = await fakeNode();
    const web = assignment({
      tasks: [task(), hook('clean', 'poststop', {}, { restart: { ...noRestarts, mode: 'delay' } })],
    });
    await node.desire([web]);
    await node.desire([], { stopping: [web.id] });
    await node.crash(web, { task: 'clean' });
    expect(node.report(web)).toMatchObject({ phase: 'failed', reason: expect.stringContaining('"clean" exited') });
  });
});
