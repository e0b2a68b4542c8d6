import { execFileSync } from 'node:child_process';
import { renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { cutPower, placements, serviceJob, taskPids } from './support/host-faults.ts';
import { type LocalCluster, localCluster } from './support/local-cluster.ts';
import { runningTask } from './support/running-task.ts';
import { stallingProxy } from './support/stalling-proxy.ts';

async function clusterWithCopy() {
  const cluster = await localCluster(['pi']);
  await runningTask(cluster, serviceJob(1));
  execFileSync('cp', ['-a', cluster.dataDir('pi'), cluster.dataDir('copy')]);
  return { cluster, before: await placements(cluster), id: (await cluster.node('pi')).ID };
}

function startAs(cluster: LocalCluster, folder: string, ...flags: string[]) {
  const agent = cluster.spawn([
    'agent',
    '--data-dir',
    cluster.dataDir(folder),
    '--name',
    'pi',
    '--allow',
    'raw_exec',
    ...flags,
  ]);
  cluster.daemons.set(folder, agent);
  return agent;
}

async function nodes(cluster: LocalCluster) {
  return (await cluster.api.get<any[]>('/nodes')).map(({ Name, Status }) => `${Name} ${Status}`).sort();
}

const both = ['pi ready', expect.stringMatching(/^pi-[\da-f]{4} ready$/)];

test('a copy without a token says what to do, and with one becomes a node of its own; the original feels nothing', async () => {
  const { cluster, before, id } = await clusterWithCopy();
  const pids = taskPids(cluster);
  for (const _ of ['found out', 'started again']) {
    const refused = await startAs(cluster, 'copy', '--advertise', '127.0.0.9').done;
    expect(refused.code).toBe(1);
    expect(refused.output).toMatch(/is a copy of that of the node "pi".*roost agent --data-dir \S+ --token TOKEN/s);
  }
  expect((await cluster.cli('node', 'status', 'pi')).stdout).toContain('an agent at 127.0.0.9 with a copy');

  await startAs(cluster, 'copy', '--token', cluster.serverFile('agent.token')).says('Connected to');
  expect(await nodes(cluster)).toEqual(both);
  await cluster.kill('copy');
  await startAs(cluster, 'copy').says('Connected to');
  expect(await nodes(cluster)).toEqual(both);
  expect([(await cluster.node('pi')).ID, await placements(cluster), taskPids(cluster)]).toEqual([id, before, pids]);
  expect(cluster.daemons.get('pi').output).not.toContain('Not connected');
});

test('a copy that came up while the original was off hands everything back, and stops its second copy of the work', async () => {
  const { cluster, before, id } = await clusterWithCopy();
  await cutPower(cluster, 'pi');
  await startAs(cluster, 'copy', '--token', cluster.serverFile('agent.token')).says('Connected to');
  await expect.poll(() => taskPids(cluster, 'copy')).toHaveLength(1);

  cluster.spawnAgent('pi');
  await expect.poll(() => nodes(cluster)).toEqual(both);
  await expect.poll(() => [taskPids(cluster, 'pi').length, taskPids(cluster, 'copy').length]).toEqual([1, 0]);
  await expect.poll(() => placements(cluster)).toEqual(before);
  expect((await cluster.node('pi')).ID).toBe(id);
});

test('a card that is moved to a new board and address is the same node, though its old socket is still open', async () => {
  const cluster = await localCluster([]);
  const proxy = await stallingProxy(cluster.url);
  await startAs(cluster, 'old', '--server', proxy.url, '--token', cluster.serverFile('agent.token')).says(
    'Connected to',
  );
  await runningTask(cluster, serviceJob(1));
  const before = await placements(cluster);
  const [{ far }] = proxy.stall('both ways');
  await cutPower(cluster, 'old');
  renameSync(cluster.dataDir('old'), cluster.dataDir('new'));

  await startAs(cluster, 'new', '--advertise', '127.0.0.9').says('Connected to');
  await expect.poll(() => [far.destroyed, taskPids(cluster, 'new').length]).toEqual([true, 1]);
  await expect.poll(() => placements(cluster)).toEqual(before);
  expect(await cluster.api.get('/nodes')).toMatchObject([{ Name: 'pi', Address: '127.0.0.9', StatusDescription: '' }]);
});
