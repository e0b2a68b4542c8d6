import { expect } from 'vitest';
import type { LocalCluster } from './local-cluster.ts';
import { systemJob } from './system-job.ts';

/** The file of a system job whose task has a template and a token, and is restarted at once. */
export function lastingJob(cluster: LocalCluster, name = 'dns') {
  const script = `echo started; cat local/note >/dev/null; IS_TASK=${name} exec sleep 600`;
  const task = 'template {\n data = "note"\n destination = "local/note"\n}\nidentity {\n file = true\n}';
  const text = systemJob({ name, script, task }).replace('attempts = 0', 'attempts = 5\ndelay = "100ms"');
  return cluster.write(`${name}.hcl`, text);
}

export function taskPids(cluster: LocalCluster, name = 'dns') {
  return cluster
    .processes()
    .filter(({ env }) => env.IS_TASK === name)
    .map(({ pid }) => pid);
}

/** Kills the one task, and waits until exactly one other has taken its place. */
export async function expectRestart(cluster: LocalCluster) {
  const [pid, ...others] = taskPids(cluster);
  expect(others).toEqual([]);
  process.kill(pid, 'SIGKILL');
  await expect.poll(() => taskPids(cluster).map((each) => each === pid)).toEqual([false]);
}
