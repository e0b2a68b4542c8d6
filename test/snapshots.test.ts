import { cpSync, readFileSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { type LocalCluster, localCluster } from './support/local-cluster.ts';
import { systemJob } from './support/system-job.ts';

async function succeed(cluster: LocalCluster, ...args: string[]) {
  const run = await cluster.cli(...args);
  expect(run.code, run.output).toBe(0);
  return run;
}

const runJob = (cluster: LocalCluster, name: string, release = '1') =>
  succeed(cluster, 'job', 'run', cluster.write('job.hcl', systemJob({ name, release, script: 'exec sleep 600' })));

const releasesOf = (cluster: LocalCluster) =>
  [...new Set(cluster.processes().map(({ env }) => `${env.NOMAD_JOB_NAME} ${env.RELEASE}`))].sort();

const pidsOf = (cluster: LocalCluster, job: string) =>
  cluster.processes().flatMap(({ pid, env }) => (env.NOMAD_JOB_NAME === job ? [pid] : []));

const indexOf = async (cluster: LocalCluster) =>
  (await cluster.api.changed('/jobs', 0, new AbortController().signal)).index;

async function savedCluster() {
  const cluster = await localCluster(['a']);
  await runJob(cluster, 'dns');
  await runJob(cluster, 'web');
  await succeed(cluster, 'var', 'put', 'db', 'password=hunter2');
  await succeed(cluster, 'operator', 'snapshot', 'save', 'backup.snap');
  return { cluster, pids: pidsOf(cluster, 'dns') };
}

test('a restore undoes what came after the snapshot, and leaves alone what it still wants', async () => {
  const { cluster, pids } = await savedCluster();
  const file = path.join(cluster.folder, 'backup.snap');
  expect(statSync(file).mode & 0o777).toBe(0o600);
  await runJob(cluster, 'web', '2');
  await runJob(cluster, 'later');
  await succeed(cluster, 'var', 'purge', 'db');
  const index = await indexOf(cluster);
  await expect(cluster.api.put('/operator/snapshot', readFileSync(file).subarray(0, -9))).rejects.toThrow('damaged');
  expect(await indexOf(cluster)).toBe(index);

  await succeed(cluster, 'operator', 'snapshot', 'restore', 'backup.snap');
  await expect.poll(() => releasesOf(cluster)).toEqual(['dns 1', 'web 1']);
  expect(pidsOf(cluster, 'dns')).toEqual(pids);
  expect(await indexOf(cluster)).toBeGreaterThan(index);
  expect(await cluster.api.get('/var/db')).toMatchObject({ Items: { password: 'hunter2' } });
});

test('a fresh server becomes the lost cluster: variables are readable, and its agent returns by itself', async () => {
  const { cluster, pids } = await savedCluster();
  const [ca, index] = [cluster.serverFile('ca.pem'), await indexOf(cluster)];
  await cluster.kill('server');
  rmSync(cluster.dataDir('server'), { recursive: true });
  expect((await succeed(cluster, 'operator', 'snapshot', 'inspect', 'backup.snap')).stdout).toMatch(/jobs +2/);

  await cluster.startServer();
  await succeed(cluster, 'operator', 'snapshot', 'restore', 'backup.snap');
  expect(cluster.serverFile('ca.pem')).toBe(ca);
  await runJob(cluster, 'web', '2');
  await cluster.kill('server');
  await cluster.startServer();
  expect(await cluster.api.get('/var/db')).toMatchObject({ Items: { password: 'hunter2' } });
  expect(await indexOf(cluster)).toBeGreaterThan(index);
  expect(releasesOf(cluster)).toEqual(['dns 1', 'web 2']);
  expect(pidsOf(cluster, 'dns')).toEqual(pids);
});

test('agents obey a server whose data directory was put back from an older copy', async () => {
  const cluster = await localCluster(['a']);
  const [dataDir, copy] = [cluster.dataDir('server'), cluster.dataDir('copy')];
  cpSync(dataDir, copy, { recursive: true });
  await runJob(cluster, 'later');
  await cluster.kill('server');
  rmSync(dataDir, { recursive: true });
  cpSync(copy, dataDir, { recursive: true });
  await cluster.startServer();
  await expect.poll(() => releasesOf(cluster)).toEqual([]);
});
