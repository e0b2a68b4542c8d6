import { expect, test } from 'vitest';
import { placements, serviceJob, taskPids } from './support/host-faults.ts';
import { localCluster, quickHeartbeats, Run } from './support/local-cluster.ts';
import { roost, runningTask, startProgram } from './support/running-task.ts';
import { type Direction, stallingProxy } from './support/stalling-proxy.ts';

const connections = ({ output }: Run) => output.match(/Connected to/g)?.length ?? 0;

test('sockets that go silent together, in any direction or in the handshake, are replaced and freed, and nothing moves', async () => {
  const cluster = await localCluster([], quickHeartbeats);
  const directions: Direction[] = ['to the server', 'from the server', 'both ways'];
  const serverUrl = cluster.url;
  const hosts = [];
  for (const [index, direction] of directions.entries()) {
    const proxy = await stallingProxy(serverUrl);
    cluster.url = proxy.url;
    hosts.push({ direction, proxy, name: `n${index}`, agent: cluster.spawnAgent(`n${index}`) });
  }
  cluster.url = serverUrl;
  await Promise.all(hosts.map(({ agent }) => agent.says('Connected to')));
  await runningTask(cluster, serviceJob(3, { script: 'echo release; exec sleep 600' }));
  const [before, pids] = [await placements(cluster), taskPids(cluster)];

  const followers = before.flatMap((line) => [
    cluster.spawn(['alloc', 'logs', '-f', line.slice(0, 8)]),
    new Run(startProgram(cluster, roost('alloc', 'exec', line.slice(0, 8), 'sh', '-c', 'echo release; exec cat'))),
  ]);
  await Promise.all(followers.map((follower) => follower.says('release')));
  const counts = hosts.map(({ agent }) => connections(agent));
  // The next connection of one of them stops in the middle of TLS.
  hosts[0].proxy.stallNext('both ways', 1);
  const stalled = hosts.flatMap(({ proxy, direction }) => proxy.stall(direction));
  expect(stalled).toHaveLength(3);

  for (const follower of followers) {
    await expect.poll(() => follower.code).toBeGreaterThan(0);
    expect(follower.stderr).toMatch(/Node "n\d" has (fallen silent|disconnected)|the node went away/);
  }
  await expect.poll(() => stalled.filter(({ near, far }) => !near.destroyed || !far.destroyed)).toHaveLength(0);
  const hasReturned = () => hosts.map(({ agent }, index) => connections(agent) > counts[index]);
  await expect.poll(hasReturned, { timeout: 40_000 }).toEqual([true, true, true]);
  await expect.poll(() => placements(cluster)).toEqual(before);
  await expect.poll(() => taskPids(cluster)).toEqual(pids);
  expect(cluster.daemons.get('server').output).not.toContain('copy');
}, 120_000);
