import { expect, test } from 'vitest';
import { type LocalCluster, localCluster } from './support/local-cluster.ts';
import { systemJob } from './support/system-job.ts';

async function submit(cluster: LocalCluster, text: string) {
  const run = await cluster.cli('job', 'run', '-detach', cluster.write('job.hcl', text));
  expect(run.code, run.output).toBe(0);
}

test('rollout status exits 1 once the progress deadline has passed', async () => {
  const cluster = await localCluster(['a']);
  const update = 'healthy_deadline = "1s"\nprogress_deadline = "2s"';
  await submit(cluster, systemJob({ name: 'web', script: 'exit 1', update }).replace('"system"', '"service"'));
  expect(await cluster.cli('rollout', 'status', 'deployment/web')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('deployment "web" exceeded its progress deadline'),
  });
});

test('rollout status of a DaemonSet waits for promotion, and fails a rollout that was reverted', async () => {
  const cluster = await localCluster(['a', 'b']);
  const update = 'canary = 50\nauto_revert = true';
  const status = ['rollout', 'status', 'daemonset/dns'];
  const rolledOut = { code: 0, stdout: expect.stringMatching(/daemon set "dns" successfully rolled out\n$/) };
  const releases = () => cluster.processes().map(({ env }) => env.RELEASE);
  await submit(cluster, systemJob({ update }));
  expect(await cluster.cli(...status)).toMatchObject(rolledOut);

  await submit(cluster, systemJob({ update, release: '2' }));
  const watching = cluster.spawn(status);
  await watching.says('deployment promote');
  const glance = await cluster.cli(...status, '--watch=false');
  expect(glance).toMatchObject({ code: 0, stdout: expect.stringContaining('1 out of 2 new pods have been updated') });
  const [, id] = /deployment promote (\S+)/.exec(glance.stdout);
  expect((await cluster.cli('deployment', 'promote', '-detach', id)).code).toBe(0);
  expect(await watching.done).toMatchObject(rolledOut);
  expect(releases()).toEqual(['2', '2']);

  await submit(cluster, systemJob({ update, release: '3', script: 'exit 1' }));
  const failed = { code: 1, stderr: expect.stringContaining('daemon set "dns" failed to roll out') };
  expect(await cluster.cli(...status)).toMatchObject(failed);
  await expect.poll(releases).toEqual(['2', '2']);
  expect(await cluster.cli(...status)).toMatchObject(failed);
});

test('a plan for a paused job counts as a change, and says that it would wait', async () => {
  const cluster = await localCluster([]);
  await submit(cluster, systemJob());
  await cluster.cli('rollout', 'pause', 'dns');
  const plan = await cluster.cli('job', 'plan', cluster.write('next.hcl', systemJob({ release: '2' })));
  expect(plan).toMatchObject({ code: 1, stdout: expect.stringMatching(/Version 0 stays for now.*rollout resume/s) });
});
