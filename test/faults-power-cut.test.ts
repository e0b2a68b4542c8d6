import { describe, expect, test } from 'vitest';
import { hasEtcd } from '../packages/control/src/etcd/testing/has-etcd.ts';
import { cutPower, placements, serviceJob, taskPids } from './support/host-faults.ts';
import { type LocalCluster, localCluster, quickHeartbeats } from './support/local-cluster.ts';
import { runningTask } from './support/running-task.ts';
import { unstartedGroup } from './support/server-group.ts';

const statusOf = async (cluster: LocalCluster, name: string) => (await cluster.node(name)).Status;

async function expectAllBack(cluster: LocalCluster, before: string[]) {
  await expect.poll(() => taskPids(cluster)).toHaveLength(before.length);
  await expect.poll(() => placements(cluster)).toEqual(before);
  for (const { TaskStates } of await cluster.api.get<any[]>('/allocations')) {
    expect(TaskStates.serve).toMatchObject({ Restarts: 0, Failed: false });
  }
  expect(await cluster.api.get('/job/web/deployment')).toMatchObject({ Status: 'successful' });
}

test('after a power cut every allocation comes back in place, though one host is far later than the rest', async () => {
  const cluster = await localCluster(['a', 'b', 'c'], quickHeartbeats);
  await runningTask(cluster, serviceJob(3));
  const unfinished = serviceJob(3, { name: 'slow' }).replace('"200ms"', '"4m"');
  expect((await cluster.cli('job', 'run', '-detach', cluster.write('slow.hcl', unfinished))).code).toBe(0);
  const running = async () => (await placements(cluster)).map((line) => line.slice(37)).sort();
  await expect.poll(running).toEqual(['a', 'a', 'b', 'b', 'c', 'c'].map((name) => `${name} running`));
  const before = await placements(cluster);

  await cutPower(cluster, 'server', 'a', 'b', 'c');
  cluster.spawnAgent('a');
  await expect.poll(() => taskPids(cluster, 'a')).toHaveLength(2);
  cluster.spawnAgent('b');
  await cluster.startServer();
  await expect.poll(() => statusOf(cluster, 'c')).toBe('disconnected');
  const { stdout } = await cluster.cli('job', 'status', 'web');
  expect(stdout).toMatch(/which is disconnected.*its work waits for it until \d{4}-/s);

  await cluster.startAgent('c');
  await expectAllBack(cluster, before);
  expect(await cluster.api.get('/job/slow/deployment')).toMatchObject({ Status: 'running' });
}, 120_000);

describe.skipIf(!(await hasEtcd()))('with three servers', () => {
  test('the first node back is not handed the work of the others', async () => {
    const group = unstartedGroup();
    const config = [
      '--config',
      group.write(
        'quick.hcl',
        `${quickHeartbeats}autopilot {\n server_stabilization_time = "1s"\n last_contact_threshold = "1s"\n}\n`,
      ),
    ];
    await group.boot('server', config);
    group.url = group.urlOf('server');
    const servers = ['server', 's2', 's3'];
    await Promise.all(['s2', 's3'].map((name) => group.join(name, config)));
    await group.votersAre(servers);
    await Promise.all(['a', 'b'].map((name) => group.startAgent(name)));
    await runningTask(group, serviceJob(2));
    const before = await placements(group);

    for (const pid of servers.map((name) => group.etcdPid(name))) process.kill(pid, 'SIGKILL');
    await cutPower(group, ...servers, 'a', 'b');
    group.spawnAgent('a');
    await Promise.all(['s3', 'server'].map((name) => group.boot(name)));
    await expect.poll(() => statusOf(group, 'b'), { timeout: 45_000 }).toBe('disconnected');
    await Promise.all([group.boot('s2'), group.startAgent('b')]);
    await expectAllBack(group, before);
  }, 180_000);
});
