import { expect } from 'vitest';
import type { LocalCluster } from './local-cluster.ts';
import { systemJob } from './system-job.ts';

/** What every way to install must do: a server, an agent, and a job that runs and is updated. */
export async function runMainJob(cluster: LocalCluster) {
  await cluster.start(['a']);
  for (const release of ['1', '2']) {
    const run = await cluster.cli('job', 'run', cluster.write('job.hcl', systemJob({ release })));
    expect(run.code, run.output).toBe(0);
    await expect.poll(() => cluster.processes().map(({ env }) => env.RELEASE)).toEqual([release]);
  }
}
