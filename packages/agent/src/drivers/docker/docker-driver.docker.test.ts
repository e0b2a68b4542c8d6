import { readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { taskKeyOf } from '../task-key.ts';
import { never, readLogs } from '../testing/tasks.ts';
import { callEngine, realDocker as setUp, whyNoEngine } from './testing/real-engine.ts';

const excuse = await whyNoEngine();

describe.skipIf(excuse)('on a real engine', () => {
  test('a task gets its settings, is adopted by the next agent, and stops on its kill_signal', async () => {
    const { nodeId, driver, launchOf } = await setUp();
    const script = 'trap "exit 3" USR1; echo "$A" >/data/a; echo out; echo err >&2; while :; do sleep 1; done';
    const config = {
      ports: ['http'],
      volumes: ['local/data:/data'],
      cpuHardLimit: true,
      labels: { 'roost.node_id': 'x' },
    };
    const ports = [{ label: 'http', hostPort: 28_431, to: 80 }];
    const task = await launchOf(script, config, { env: { A: 'a "b"' }, killSignal: 'SIGUSR1', ports });
    await driver.create(task, never);
    expect(await driver.inspect(task, never)).toEqual({ state: 'created' });
    await driver.start(task, never);
    await expect.poll(() => readLogs(driver, task, { source: 'stderr' })).toBe('err\n');
    expect(readFileSync(path.join(task.folders.local, 'data/a'), 'utf8')).toBe('a "b"\n');
    const running = await driver.inspect(task, never);
    expect(running).toMatchObject({ state: 'running', address: expect.stringMatching(/^\d+\./) });

    const published = [{ HostIp: '127.0.0.1', HostPort: '28431' }];
    expect(await callEngine(`/containers/${taskKeyOf(task)}/json`)).toMatchObject({
      NetworkSettings: { Ports: { '80/tcp': published, '80/udp': published } },
      HostConfig: { Memory: 64 * 1024 * 1024, CpuShares: 100, LogConfig: { Config: { 'max-size': '1m' } } },
    });

    const stranger = await setUp();
    await stranger.driver.remove(task, never);
    expect(await stranger.driver.list(never)).toEqual([]);
    const next = await setUp(nodeId);
    await next.driver.start(task, never);
    expect(await next.driver.inspect(task, never)).toEqual(running);
    const followed = readLogs(next.driver, task, { follow: true, origin: 'end', offsetBytes: 3 });
    await next.driver.stop(task, never);
    expect(await followed).toBe('ut\n');
    expect(await next.driver.inspect(task, never)).toMatchObject({
      state: 'exited',
      exitCode: 3,
      wasInterrupted: false,
    });
  });

  test('an exit comes as an event, and is no interruption even to an agent that missed it', async () => {
    const { nodeId, driver, heard, launchOf } = await setUp();
    const task = await launchOf('exit 255');
    await driver.start(task, never);
    await expect.poll(() => heard.tasks.filter((ref) => ref?.allocationId === task.allocationId).length).toBe(2);
    const next = await setUp(nodeId);
    expect(await next.driver.inspect(task, never)).toMatchObject({ exitCode: 255, wasInterrupted: false });
    await expect(driver.start(await launchOf('', { command: 'nope' }), never)).rejects.toThrow(/nope.*not found/);
  });

  test('tasks share localhost through a holder that needs no registry, and get it back when it dies', async () => {
    const { nodeId, driver, launchOf } = await setUp();
    const shared = { sharedNetwork: 'bridge', killTimeoutMs: 0, ports: [{ label: 'http', hostPort: 28_432, to: 80 }] };
    const mounts = [{ type: 'tmpfs', source: '', target: '/scratch', isReadOnly: false }];
    const web = await launchOf('exec httpd -f -h /www', { hostname: 'pod', mounts }, shared);
    const side = { ...web, task: 'side', config: { ...web.config, args: ['-c', 'exec sleep 9999'] } };
    const holder = `/containers/roost-network.${web.allocationId}`;
    const inSide = (script, signal = never) => driver.exec(side, ['sh', '-c', script], signal);
    const visit = () => inSide('hostname; wget -qO- 127.0.0.1; touch /scratch/a && exit 4');
    await Promise.all([driver.create(web, never), driver.create(side, never)]);
    await Promise.all([driver.start(web, never), driver.start(side, never)]);
    await expect.poll(visit).toEqual({ exitCode: 4, output: 'pod\n1.36\n' });
    const { NetworkSettings } = await callEngine(`${holder}/json`);
    expect(await driver.inspect(side, never)).toMatchObject({ address: NetworkSettings.Networks.bridge.IPAddress });
    expect(await driver.list(never)).toHaveLength(2);

    for (const count of ['1', '2']) {
      const timeout = new AbortController();
      const hung = inSide('echo >>/scratch/runs; sleep 777; true', timeout.signal).catch(() => 'gave up');
      await expect.poll(() => inSide('wc -l </scratch/runs')).toMatchObject({ output: `${count}\n` });
      timeout.abort();
      expect(await hung).toBe('gave up');
    }
    expect((await inSide('ps -o args | grep -c "^sleep 777"')).output).toBe('1\n');

    await callEngine(`${holder}/stop`, 'POST');
    expect((await callEngine(`${holder}/json`)).State.ExitCode).toBe(0);
    const next = await setUp(nodeId);
    for (const task of [web, side]) {
      expect(await next.driver.inspect(task, never)).toMatchObject({ state: 'exited', wasInterrupted: true });
      await next.driver.start(task, never);
    }
    await expect.poll(visit).toEqual({ exitCode: 4, output: 'pod\n1.36\n' });
  });

  test('tasks meet by name on their networks, hand a name on, and wait for a stranger on their volume', async () => {
    const { nodeId, driver, launchOf } = await setUp();
    const [front, back] = ['front', 'back'].map((name) => ({ name: `${name}-${nodeId}`, aliases: [name] }));
    const volume = { type: 'volume', source: `data-${nodeId}`, target: '/data', isReadOnly: false };
    const quick = { killTimeoutMs: 0 };
    const config = { isPlain: true, containerName: `db-${nodeId}`, networks: [front, back] };
    const serve = () => launchOf('exec httpd -f -h /data', { ...config, mounts: [{ ...volume, subPath: 'a' }] }, quick);
    const stranger = await setUp();
    const theirs = await launchOf(
      'mkdir -p /data/a; echo kept >/data/a/file; exec sleep 999',
      { mounts: [volume] },
      quick,
    );
    await stranger.driver.start(theirs, never);
    const [old, fresh] = [await serve(), await serve()];
    await driver.create(old, never);
    await expect(driver.start(old, never)).rejects.toThrow('writes to the volume');
    await stranger.driver.remove(theirs, never);
    await callEngine(`/networks/${front.name}`, 'DELETE');
    await driver.start(old, never);
    await driver.create(fresh, never);
    await driver.stop(old, never);
    await driver.start(fresh, never);

    const client = await launchOf('exec sleep 999', { networks: [{ ...back, aliases: [] }] }, quick);
    await driver.start(client, never);
    const visit = () => driver.exec(client, ['wget', '-qO-', 'back/file', `${config.containerName}/file`], never);
    await expect.poll(visit).toEqual({ exitCode: 0, output: 'kept\nkept\n' });
    for (const task of [old, fresh, client]) await driver.remove(task, never);
    await expect(callEngine(`/networks/${back.name}`)).rejects.toThrow(/not found|No such/);
    await callEngine(`/volumes/${volume.source}`, 'DELETE');
  });

  test('a digest outranks the tag, and an unknown tag is named', async () => {
    const { fetch } = await setUp();
    const newer = await fetch('busybox:1.37');
    expect(newer.digest).toMatch(/^sha256:/);
    expect(await fetch('docker.io/library/busybox:1.36', newer.digest)).toEqual(newer);
    await expect(fetch('busybox:no-such-tag')).rejects.toThrow('Cannot pull busybox:no-such-tag');
  });
});
