import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { localCluster } from './support/local-cluster.ts';
import { runningTask } from './support/running-task.ts';
import { systemJob } from './support/system-job.ts';

test("an allocation's files can be listed, read and followed, but not its secrets or anything outside", async () => {
  const cluster = await localCluster(['pi']);
  const outside = path.join(cluster.folder, cluster.write('outside', 'hidden'));
  const script = `echo hidden > secrets/key; cd local; seq 20 > list; mkfifo pipe; ln -s list alias;
    ln -s ../secrets/key key; ln -s ../secrets vault; ln -s ${outside} out; exec sleep 600`;
  const id = await runningTask(cluster, systemJob({ script }));
  const fs = (...args: string[]) => cluster.cli('alloc', 'fs', ...args);
  expect((await fs('-H', id, 'serve/local')).stdout).toMatch(/Lrwx.*alias\n.*-rw-.* 51 {2}.*list\n.*prw.*pipe\n/s);
  expect((await fs('-tail', '-n', '2', id, '/serve/local/alias')).stdout).toBe('19\n20\n');

  const refusals = {
    'serve/secrets/key': 'secrets folder is closed',
    'alloc/../serve/secrets/key': 'secrets folder is closed',
    'serve/local/key': 'secrets folder is closed',
    'serve/local/vault/key': 'secrets folder is closed',
    'serve/local/out': 'leads outside',
    '../../../../outside': 'leads outside',
    'serve/local/none': 'no such file',
  };
  const ask = (verb: string, path: string) => cluster.api.get({ path: `/client/fs/${verb}/${id}`, query: { path } });
  for (const [file, why] of Object.entries(refusals)) {
    for (const verb of ['ls', 'stat', 'cat', 'stream']) await expect(ask(verb, file), file).rejects.toThrow(why);
  }
  await expect(ask('ls', 'serve/local/vault')).rejects.toThrow('secrets folder is closed');
  await expect(ask('cat', 'serve/local/pipe')).rejects.toThrow('is not a file');

  const file = path.join(cluster.dataDir('pi'), 'alloc', id, 'serve/local/list');
  const following = cluster.spawn(['alloc', 'fs', '-f', '-n', '1', id, 'serve/local/list']);
  await following.says('20\n');
  appendFileSync(file, '21\n');
  await following.says('21\n');
  writeFileSync(file, 'anew\n');
  await following.says('anew\n');
  rmSync(file);
  expect(await following.done).toMatchObject({ output: '20\n21\nanew\n', code: 0 });
});

test('a task can be signalled, restarted and measured', async () => {
  const cluster = await localCluster(['pi']);
  const script = "trap 'echo reloaded' HUP; echo up; while :; do :; done";
  const id = await runningTask(cluster, systemJob({ script }));
  const { Tasks } = await cluster.api.get<any>(`/client/allocation/${id}/stats`);
  expect(Tasks.serve.ResourceUsage.CpuStats.Percent).toSatisfy((percent) => percent > 0 && percent < 130);
  expect(Tasks.serve.ResourceUsage.MemoryStats.RSS).toSatisfy((bytes) => bytes > 1e5 && bytes < 2e7);
  expect((await cluster.cli('alloc', 'status', '-stats', id)).stdout).toMatch(/serve\s+\d+\/100 MHz.*iB\/300 MiB/);
  const host = await cluster.api.get<any>(`/client/stats?node_id=${(await cluster.node('pi')).ID}`);
  expect(host.CPUTicksConsumed).toBeGreaterThan(0);

  expect((await cluster.cli('alloc', 'signal', '-s', 'SIGNOPE', id)).stderr).toContain('not a signal');
  expect((await cluster.cli('alloc', 'restart', id, 'serv')).stderr).toContain('Did you mean "serve"');
  expect((await cluster.cli('alloc', 'signal', '-s', 'hup', id)).code).toBe(0);
  expect((await cluster.cli('alloc', 'restart', id)).code).toBe(0);
  await expect.poll(async () => (await cluster.cli('alloc', 'logs', id)).stdout).toBe('up\nreloaded\nup\n');
});

test('a job restarts one healthy batch at a time, and stops at a batch that does not recover', async () => {
  const cluster = await localCluster(['pi-1', 'pi-2']);
  const broken = path.join(cluster.folder, 'broken');
  const task = `service {
    name = "dns"
    check {
      type     = "script"
      command  = "/bin/sh"
      args     = ["-c", "test -e local/ready || exit 2"]
      interval = "1s"
      timeout  = "1s"
    }
  }`;
  const script = `rm -f local/ready; sleep 0.5; test -e ${broken} || touch local/ready; exec sleep 600`;
  await runningTask(cluster, systemJob({ script, task }));
  const tasks = async () =>
    (await cluster.api.get<any[]>('/allocations'))
      .map((each) => each.TaskStates.serve)
      .filter((each) => each.State !== 'dead');
  const restart = (...flags: string[]) => cluster.cli('job', 'restart', ...flags, 'dns');

  expect((await restart('-group', 'man')).stderr).toContain('Did you mean "main"');
  expect(await restart('-task', 'serve')).toMatchObject({ stdout: 'Restarted 2 allocations.\n', code: 0 });
  const [one, other] = (await tasks()).map(({ StartedAt }) => Date.parse(StartedAt));
  expect(Math.abs(one - other)).toBeGreaterThan(700);
  expect(await restart('-reschedule', '-batch-size', '100%')).toMatchObject({ stdout: 'Replaced 2 allocations.\n' });
  expect(await tasks()).toMatchObject([{ Restarts: 0 }, { Restarts: 0 }]);

  cluster.write('broken', '');
  const failed = await restart('-timeout', '2s');
  expect(failed).toMatchObject({ code: 1, stderr: expect.stringMatching(/does not pass.*Left alone: 1 allocation/s) });
  expect((await tasks()).map(({ Restarts }) => Restarts).sort()).toEqual([0, 1]);
});
