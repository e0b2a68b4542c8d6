import { randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { RetryLater } from '../drivers/driver.ts';
import { assignment, noRestarts, task } from '../testing/assignments.ts';
import { fakeNode } from '../testing/fake-node.ts';

describe('a replacement', () => {
  test('is prepared beside the old allocation, and starts the moment that it has exited', async () => {
    const node = await fakeNode();
    const old = assignment();
    const next = assignment({ intent: 'prepare', tasks: [task({ image: 'dns:2-${attr.cpu.arch}' })] });
    await node.desire([old, next]);
    expect(node.report(next)).toMatchObject({ phase: 'prepared', digests: { 'dns:2-arm64': 'sha256:dns:2-arm64' } });
    expect([node.state(old), node.state(next)]).toEqual(['running', 'created']);

    node.docker.stopTakesMs = 3000;
    await node.desire([{ ...next, intent: 'run', startAfter: [old.id] }], { stopping: [old.id] });
    await node.wait(2999);
    expect(node.state(next)).toBe('created');
    expect(node.report(next)?.reason).toBe(`waiting for allocation ${old.id.slice(0, 8)} to stop`);
    await node.wait(1);
    expect([node.report(old)?.phase, node.report(next)?.phase]).toEqual(['complete', 'running']);
  });

  test('starts beside one with the same index that is still assigned, as a canary does', async () => {
    const node = await fakeNode();
    const [old, canary] = [assignment({ type: 'service' }), assignment({ type: 'service' })];
    await node.desire([old]);
    await node.desire([old, canary]);
    expect([node.state(old), node.state(canary)]).toEqual(['running', 'running']);
  });

  test('waits for a predecessor that the server has forgotten', async () => {
    const node = await fakeNode();
    const [old, next] = [assignment(), assignment()];
    await node.desire([old]);
    node.docker.stopTakesMs = 3000;
    await node.desire([next]);
    expect([node.state(old), node.state(next)]).toEqual(['running', 'created']);
    await node.wait(3000);
    expect([node.state(old), node.state(next)]).toEqual(['missing', 'running']);
  });

  test('is prepared again when its version settles on another digest, but not once it runs', async () => {
    const node = await fakeNode();
    const next = assignment({ intent: 'prepare', resolvesTags: true });
    await node.desire([next]);
    await node.desire([{ ...next, intent: 'run', digests: { 'dns:1': 'sha256:first' } }]);
    await node.desire([{ ...next, intent: 'run', digests: { 'dns:1': 'sha256:late' } }]);
    expect(node.docker.pulls).toEqual([
      { image: 'dns:1', digest: undefined, resolvesTag: true },
      { image: 'dns:1', digest: 'sha256:first', resolvesTag: false },
    ]);
    expect(node.docker.get(next.id)).toMatchObject({ imageId: 'sha256:first', starts: 1 });
  });

  test('whose image does not exist fails at once', async () => {
    const node = await fakeNode();
    node.docker.badImages.set('dns:1', new Error('manifest for dns:1 not found'));
    const next = assignment({ intent: 'prepare' });
    await node.desire([next]);
    const reason = 'task "main" could not get its image: manifest for dns:1 not found';
    expect(node.report(next)).toMatchObject({ phase: 'failed', reason, verdict: { isHealthy: false, reason } });
  });

  test("outlasts a registry's outage, and waits as long as a rate limit asks", async () => {
    const node = await fakeNode();
    const next = assignment({ intent: 'prepare' });
    node.docker.badImages.set('dns:1', new Error('connection refused'));
    await node.desire([next]);
    node.docker.badImages.set('dns:1', new RetryLater('toomanyrequests: denied', 120_000));
    await node.wait(15_000);
    node.docker.badImages.clear();
    await node.wait(119_999);
    expect(node.docker.pulls).toHaveLength(2);
    await node.wait(1);
    expect(node.report(next)).toMatchObject({ phase: 'prepared', reason: undefined });
  });

  test('can be stopped in the middle of a pull', async () => {
    const node = await fakeNode();
    node.docker.badImages.set('dns:1', 'hangs');
    const next = assignment();
    await node.desire([next]);
    await node.desire([], { stopping: [next.id] });
    expect(node.report(next)).toMatchObject({ phase: 'complete', tasks: [{ state: 'dead', restarts: 0 }] });
  });
});

describe('a task that exits', () => {
  test('is restarted after the delay, even with code 0, until it fails its allocation and stops its siblings', async () => {
    const node = await fakeNode();
    const dns = assignment({ tasks: [task(), task({ name: 'sidecar' })] });
    await node.desire([dns]);
    for (const exitCode of [0, 1]) {
      await node.crash(dns, { exitCode });
      await node.wait(14_999);
      expect(node.state(dns)).toBe('exited');
      await node.wait(1);
      expect(node.state(dns)).toBe('running');
    }
    node.docker.stopTakesMs = 1000;
    await node.crash(dns, { exitCode: 3 });
    expect(node.report(dns)?.phase).toBe('running');
    await node.wait(1000);
    expect(node.state(dns, 'sidecar')).toBe('exited');
    expect(node.report(dns)).toMatchObject({
      phase: 'failed',
      reason: 'task "main" exited with code 3, and has used up its restarts (2 in 30m)',
      tasks: [
        { state: 'dead', hasFailed: true, restarts: 2 },
        { state: 'dead', hasFailed: false, restarts: 0 },
      ],
    });
  });

  test('gets fresh attempts in each interval, which mode "delay" waits for', async () => {
    const node = await fakeNode();
    const restart = { attempts: 1, intervalMs: 60_000, delayMs: 1000, mode: 'delay' } as const;
    const dns = assignment({ tasks: [task({ restart })] });
    await node.desire([dns]);
    await node.crash(dns);
    await node.wait(2000);
    await node.crash(dns);
    await node.wait(57_999);
    expect(node.state(dns)).toBe('exited');
    await node.wait(1);
    await node.crash(dns);
    await node.wait(1000);
    expect(node.docker.get(dns.id).starts).toBe(4);
  });

  test('waits twice as long each time up to a longest delay, until it has had a long run', async () => {
    const node = await fakeNode();
    const restart = { ...noRestarts, delayMs: 2000, maxDelayMs: 5000, mode: 'delay' } as const;
    const web = assignment({ tasks: [task({ restart })], update: { minHealthyTimeMs: 60_000 } });
    await node.desire([web]);
    for (const [ranMs, delayMs] of [
      [0, 2000],
      [0, 4000],
      [0, 5000],
      [11_000, 2000],
    ] as const) {
      await node.wait(ranMs);
      await node.crash(web);
      await node.wait(delayMs - 1);
      expect(node.state(web)).toBe('exited');
      await node.wait(1);
      expect(node.state(web)).toBe('running');
    }
    expect(node.report(web)?.verdict).toBeUndefined();
  });

  test('is tried for ever while there is no server, and fails once there is one', async () => {
    const node = await fakeNode();
    const dns = assignment({ tasks: [task({ restart: noRestarts })] });
    await node.desire([dns]);
    node.runner.setConnected(false);
    for (const seconds of [5, 10, 20, 40, 80, 160, 300, 300]) {
      await node.crash(dns);
      await node.wait(seconds * 1000 - 1);
      expect(node.state(dns)).toBe('exited');
      await node.wait(1);
      expect(node.state(dns)).toBe('running');
    }
    expect(node.report(dns)).toMatchObject({ phase: 'running', verdict: { isHealthy: false } });
    node.runner.setConnected(true);
    await node.crash(dns);
    expect(node.report(dns)?.phase).toBe('failed');
  });

  test('comes back if the link turns out to have been dead when it failed', async () => {
    const node = await fakeNode();
    const dns = assignment({ tasks: [task({ restart: noRestarts }), task({ name: 'sidecar', restart: noRestarts })] });
    await node.desire([dns]);
    await node.crash(dns);
    expect(node.report(dns)?.phase).toBe('failed');
    node.runner.setConnected(false);
    await node.wait(5000);
    expect([node.state(dns), node.state(dns, 'sidecar')]).toEqual(['running', 'running']);
  });

  test('uses no attempt when Docker went away, and says what it waits for', async () => {
    const node = await fakeNode();
    const dns = assignment({ tasks: [task({ restart: noRestarts })] });
    await node.desire([dns]);
    node.docker.setUp(false);
    node.docker.interruptAll();
    await node.wait(100_000);
    const reason = 'task "main" is waiting for the docker driver: Docker does not answer';
    expect(node.report(dns)).toMatchObject({ phase: 'running', isPassing: false, reason });
    node.docker.setUp(true);
    await node.wait(0);
    expect(node.report(dns)).toMatchObject({ isPassing: true, reason: undefined, tasks: [{ restarts: 0 }] });
  });

  test('has its output followed from before its first start, across a restart, until it is stopped', async () => {
    const node = await fakeNode();
    const dns = assignment({ intent: 'prepare' });
    await node.desire([dns]);
    const request = { kind: 'logs', allocationId: dns.id, task: 'main', source: 'stdout', follow: true } as const;
    const reading = (async () => {
      let text = '';
      const chunks = node.runner.logs({ ...request, origin: 'end', offsetBytes: 0 }, new AbortController().signal);
      for await (const chunk of chunks) text += chunk;
      return text;
    })();
    await node.desire([{ ...dns, intent: 'run' }]);
    await node.crash(dns);
    await node.wait(15_000);
    await node.desire([], { stopping: [dns.id] });
    expect(await reading).toBe('run 1\nrun 2\n');
  });
});

test('a start that fails goes through the restart policy', async () => {
  const node = await fakeNode();
  const dns = assignment();
  node.docker.startError = new Error('port is already allocated');
  await node.desire([dns]);
  expect(node.report(dns)?.reason).toBe(
    'task "main" could not start: port is already allocated; it is tried again after 15s',
  );
  node.docker.startError = undefined;
  await node.wait(15_000);
  expect(node.report(dns)).toMatchObject({ phase: 'running', reason: undefined, tasks: [{ restarts: 1 }] });
});

test('a host path that appears only after interpolation needs consent', async () => {
  const node = await fakeNode();
  const dns = assignment({ tasks: [task({ config: { driver: 'docker', image: 'x', volumes: ['${meta.disk}:/d'] } })] });
  await node.desire([dns]);
  expect(node.report(dns)).toMatchObject({ phase: 'failed', reason: expect.stringContaining('--allow host_paths') });
  expect(node.docker.pulls).toEqual([]);
});

test('logs stay while an allocation is stopping or retained, and go when it is named nowhere', async () => {
  const node = await fakeNode();
  const [dns, unknown] = [assignment(), { id: randomUUID() }];
  await node.desire([dns]);
  await node.desire([], { stopping: [dns.id, unknown.id] });
  expect([node.report(dns)?.phase, node.report(unknown)?.phase]).toEqual(['complete', 'complete']);
  await node.desire([], { retained: [dns.id] });
  expect([node.state(dns), node.folders.size]).toEqual(['exited', 1]);
  await node.desire([]);
  expect([node.state(dns), node.folders.size]).toEqual(['missing', 0]);
});

test('an older desired set is ignored, and a restored server outranks any index', async () => {
  const node = await fakeNode();
  const dns = assignment();
  await node.desire([dns], { stamp: node.stamp(1, 10) });
  await node.desire([], { stamp: node.stamp(1, 9) });
  await node.desire([], { stamp: node.stamp(0, 99) });
  expect(node.state(dns)).toBe('running');
  await node.desire([], { stamp: node.stamp(2, 1) });
  expect(node.state(dns)).toBe('missing');
});

describe('an agent that starts again', () => {
  test('adopts what runs, with nothing new to store or to report', async () => {
    const node = await fakeNode();
    const dns = assignment({ tasks: [task(), task({ name: 'sidecar' })] });
    await node.desire([dns]);
    await node.wait(10_000);
    const before = [node.writes, node.sent.length];
    await node.kill();
    await node.boot();
    await node.wait(3_600_000);
    expect(node.docker.get(dns.id).starts).toBe(1);
    expect([node.writes, node.sent.length]).toEqual(before);
  });

  test('after a reboot needs no server, no pull and no attempt', async () => {
    const node = await fakeNode();
    const dns = assignment();
    await node.desire([dns]);
    await node.kill();
    node.docker.interruptAll();
    await node.boot();
    expect(node.report(dns)?.tasks).toMatchObject([{ state: 'running', restarts: 0 }]);
    expect([node.docker.pulls.length, node.docker.get(dns.id).starts]).toEqual([1, 2]);
  });

  test('counts an exit once, and waits no longer for a clock that went back', async () => {
    const node = await fakeNode();
    const dns = assignment();
    await node.desire([dns]);
    await node.crash(dns);
    await node.kill();
    node.clock.jump(-86_400_000);
    await node.boot();
    await node.wait(15_000);
    expect(node.report(dns)?.tasks).toMatchObject([{ state: 'running', restarts: 1 }]);
  });

  test('without its state touches nothing until a server has spoken', async () => {
    const node = await fakeNode();
    const [kept, stopped, stray] = [assignment(), assignment({ index: 1 }), assignment({ index: 2 })];
    await node.desire([kept, stopped, stray]);
    await node.kill();
    node.disk = undefined;
    await node.boot();
    node.docker.setUp(true);
    await node.wait(3_600_000);
    expect([kept, stopped, stray].map((each) => node.state(each))).toEqual(['running', 'running', 'running']);

    node.docker.stopTakesMs = 1000;
    await node.desire([kept], { stopping: [stopped.id] });
    expect(node.report(stopped)?.phase).toBe('running');
    await node.wait(1000);
    expect([kept, stopped, stray].map((each) => node.state(each))).toEqual(['running', 'exited', 'missing']);
    expect([node.report(stopped)?.phase, node.docker.get(kept.id).starts]).toEqual(['complete', 1]);
    expect(node.folders.has(stray.id)).toBe(false);
  });
});
