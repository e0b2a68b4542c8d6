import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { localCluster } from './support/local-cluster.ts';
import { systemJob } from './support/system-job.ts';

const agents = ['a', 'b', 'c'];
const tasksOf = (cluster) => cluster.processes().filter(({ env }) => env.IS_TASK);
const releases = (cluster) =>
  tasksOf(cluster)
    .map(({ env }) => `${env.NODE}:${env.RELEASE}`)
    .sort();
const pids = (cluster) => tasksOf(cluster).map(({ pid }) => pid);

/** Each start leaves a line in one file, so that a duplicate shows even if it lived for a moment. */
function jobFile(cluster, release, update = '') {
  const script = `echo "$NODE:$RELEASE" >> ${cluster.folder}/starts; IS_TASK=1 exec sleep 600`;
  return cluster.write('job.hcl', systemJob({ release, script, update }));
}

async function startsIn(cluster) {
  return (await readFile(`${cluster.folder}/starts`, 'utf8')).trim().split('\n').sort();
}

test('kill -9 of the server and every agent restarts nothing, and the waiting canary can still be promoted', async () => {
  const cluster = await localCluster(agents);
  await cluster.cli('job', 'run', jobFile(cluster, '1'));
  expect((await cluster.cli('job', 'run', jobFile(cluster, '2', 'canary = 30'))).code).toBe(3);
  const before = pids(cluster);

  await Promise.all(['server', ...agents].map((name) => cluster.kill(name)));
  await cluster.startServer();
  for (const name of agents) cluster.spawnAgent(name);
  await cluster.daemons.get('server').says(/(A node has connected[\s\S]*){3}/);
  expect(pids(cluster)).toEqual(before);

  expect((await cluster.cli('deployment', 'promote', 'dns')).code).toBe(0);
  expect(releases(cluster)).toEqual(['a:2', 'b:2', 'c:2']);
  expect(await startsIn(cluster)).toEqual(['a:1', 'a:2', 'b:1', 'b:2', 'c:1', 'c:2']);
});

test('kill -9 at arbitrary moments of rollouts loses no accepted version, and starts no task twice', async () => {
  const cluster = await localCluster(agents);
  const blow = fc.record({ victim: fc.constantFrom('server', ...agents), afterMs: fc.integer({ min: 0, max: 500 }) });
  const blows = fc.sample(blow, { seed: Number(process.env.SEED ?? 1), numRuns: 8, unbiased: true });
  const expected = [];
  for (const [version, { victim, afterMs }] of blows.entries()) {
    expect((await cluster.cli('job', 'run', '-detach', jobFile(cluster, String(version)))).code).toBe(0);
    await sleep(afterMs);
    await cluster.kill(victim);
    await (victim === 'server' ? cluster.startServer() : cluster.startAgent(victim));
    await expect
      .poll(() => cluster.api.get('/job/dns/deployment'))
      .toMatchObject({ JobVersion: version, Status: 'successful' });
    expect(releases(cluster)).toEqual(agents.map((name) => `${name}:${version}`));
    expected.push(...releases(cluster));
  }
  expect(await startsIn(cluster)).toEqual(expected.sort());
});

test('after a power cut an agent brings its tasks back with no server', async () => {
  const cluster = await localCluster(['a']);
  await cluster.cli('job', 'run', jobFile(cluster, '1'));
  await Promise.all(['server', 'a'].map((name) => cluster.kill(name)));
  for (const { pid } of cluster.processes()) process.kill(pid, 'SIGKILL');
  await expect.poll(() => cluster.processes()).toEqual([]);
  cluster.spawnAgent('a');
  await expect.poll(() => releases(cluster)).toEqual(['a:1']);
});
