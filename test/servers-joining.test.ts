import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { hasEtcd } from '../packages/control/src/etcd/testing/has-etcd.ts';
import { serverGroup } from './support/server-group.ts';
import { systemJob } from './support/system-job.ts';

describe.skipIf(!(await hasEtcd()))('joining servers', () => {
  test('one server grows to three while jobs run, and the first can then be destroyed', async () => {
    const group = await serverGroup();
    await group.startAgent('a');
    expect(await group.cli('job', 'run', group.write('dns.hcl', systemJob()))).toMatchObject({ code: 0 });
    const tasks = group.processes();
    const writer = group.startWriting();

    await group.grow('two', 'three');
    expect(existsSync(`${group.dataDir('server')}/store.before-etcd`)).toBe(true);
    expect(await group.health()).toMatchObject({ Healthy: true, FailureTolerance: 1 });
    expect((await group.cliAt('three', 'alloc', 'logs', '-job', 'dns')).stdout).toBe('release 1\n');

    await group.kill('server');
    await writer.resumes();
    await expect
      .poll(async () => (await group.cliAt('two', 'alloc', 'logs', '-job', 'dns')).output)
      .toBe('release 1\n');
    expect(group.processes()).toEqual(tasks);
    await writer.verify();
  });
});
