import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { expectRestart, lastingJob, taskPids } from './support/lasting-task.ts';
import { quickHeartbeats } from './support/local-cluster.ts';
import { canMount, diskFaults, smallDiskCluster } from './support/small-disk.ts';

const store = (cluster, name: string) => cluster.api.put(`/var/${name}`, { Items: { value: name.padEnd(9000) } });
const stored = async (cluster) => (await cluster.api.get('/vars')).map(({ Path }) => Path).sort();
const count = (text: string, part: string) => text.split(part).length - 1;
const drafts = (folder: string) => readdirSync(folder, { recursive: true }).filter((name) => /\.tmp$/.test(`${name}`));
const allocations = (cluster) => cluster.api.get('/job/dns/allocations');
const restarts = async (cluster) => (await allocations(cluster)).map(({ TaskStates }) => TaskStates.serve.Restarts);

async function runningCluster(victim: string) {
  const cluster = await smallDiskCluster(victim, 4);
  await cluster.start(['a'], quickHeartbeats);
  expect((await cluster.cli('job', 'run', lastingJob(cluster))).code).toBe(0);
  return cluster;
}

describe.runIf(canMount).each(diskFaults)('a disk that is $name', ({ cause, fix, begin, end }) => {
  test('a lone server refuses changes, serves reads and agents, starts again, and recovers by itself', async () => {
    const cluster = await runningCluster('server');
    await store(cluster, 'before');
    cluster[begin]();
    await expect(store(cluster, 'refused')).rejects.toThrow(cause);
    expect(await stored(cluster)).toEqual(['before']);
    const refusal = await cluster.cli('job', 'stop', 'dns');
    expect(refusal.stderr).toMatch(new RegExp(`store/journal .*${cause}[^]*${fix}`));

    // The agent now has news that the server cannot store.
    await expectRestart(cluster);
    const [{ ID }] = await allocations(cluster);
    await expect.poll(async () => (await cluster.cli('alloc', 'logs', ID)).stdout).toBe('started\nstarted\n');
    const first = await cluster.kill('server');
    expect(count(first.stderr, '"level":"error"')).toBe(1);
    expect(count(first.stderr, 'A node has connected')).toBe(2);

    const second = await cluster.startServer();
    await second.says('A node has connected');
    await expect(store(cluster, 'refused')).rejects.toThrow(cause);
    expect(await stored(cluster)).toEqual(['before']);
    await expectRestart(cluster);
    const pids = taskPids(cluster);

    cluster[end]();
    await expect.poll(() => restarts(cluster)).toEqual([2]);
    await store(cluster, 'after');
    expect(first.stderr + second.stderr).not.toContain('A node is down');
    await cluster.kill('server');
    await cluster.startServer();
    expect(await stored(cluster)).toEqual(['after', 'before']);
    expect([taskPids(cluster), drafts(cluster.dataDir('server'))]).toEqual([pids, []]);
  });

  test('an agent stays connected, restarts its task, starts again, and recovers by itself', async () => {
    const cluster = await runningCluster('a');
    cluster[begin]();
    await expectRestart(cluster);
    await expect.poll(() => restarts(cluster)).toEqual([1]);
    const refusal = await cluster.cli('job', 'run', '-detach', lastingJob(cluster, 'new'));
    expect(refusal.code).toBe(0);
    await cluster.daemons.get('a').says(/The task could not /);
    const first = await cluster.kill('a');
    expect(first.stderr).toMatch(new RegExp(`state.json: .*${cause}.*${fix}`));
    expect(count(first.stderr, '"level":"error"')).toBe(1);
    expect(cluster.daemons.get('server').stderr).not.toContain('A node is down');
    await cluster.cli('job', 'stop', '-detach', 'new');

    const pids = taskPids(cluster);
    const second = cluster.spawnAgent('a');
    await second.says('Connected to');
    await second.says('The task has started');
    expect(taskPids(cluster)).toEqual(pids);
    await expectRestart(cluster);

    cluster[end]();
    expect((await cluster.cli('job', 'run', lastingJob(cluster, 'after'))).code).toBe(0);
    await second.says("The agent's state is stored again");
    await expectRestart(cluster);
    expect(await allocations(cluster)).toHaveLength(1);
    await expect.poll(() => drafts(cluster.dataDir('a'))).toEqual([]);
  });
});

test.runIf(canMount)('a server whose output is a file on the full disk starts, and logs again later', async () => {
  const cluster = await smallDiskCluster('server', 4);
  await cluster.start([]);
  await cluster.kill('server');
  cluster.fill();
  cluster.logsToDisk = true;
  const server = cluster.spawnServer('server', ['--port', new URL(cluster.url).port]);
  await expect.poll(() => store(cluster, 'refused').catch(({ message }) => message)).toContain('the disk is full');
  expect(await stored(cluster)).toEqual([]);
  cluster.free();
  await expect.poll(() => readFileSync(cluster.onDisk('log'), 'utf8')).toContain('The disk takes changes again');
  await store(cluster, 'after');
  expect((await server.kill('SIGTERM')).code).toBe(0);
});

test.runIf(canMount).each(['server', 'a'])(
  'a first start of %s on a full disk says so, and works later',
  async (name) => {
    const cluster = await smallDiskCluster(name, 1);
    if (name === 'a') await cluster.startServer();
    cluster.fill();
    const { code, stderr } = await (name === 'a' ? cluster.spawnAgent(name) : cluster.spawnServer(name)).done;
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/^Error: .*disk\/data.*the disk is full\.\s+Free some room/),
    ]);
    cluster.free();
    await (name === 'a' ? cluster.startAgent(name) : cluster.startServer());
  },
);
