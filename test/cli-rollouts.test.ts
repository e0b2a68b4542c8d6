import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, inject, test } from 'vitest';
import { ending } from './support/ending.ts';
import { localCluster } from './support/local-cluster.ts';
import { systemJob } from './support/system-job.ts';

test('a canary is planned, run, inspected, promoted, reverted and stopped', async () => {
  const cluster = await localCluster(['a', 'b']);
  const file = (release) => cluster.write('dns.hcl', systemJob({ release, update: 'canary = 50' }));
  expect(await cluster.cli('job', 'run', file('1'))).toMatchObject(ending(0, '2 of 2 healthy'));
  expect(await cluster.cli('job', 'run', file('1'))).toMatchObject(ending(0, 'unchanged'));
  expect(await cluster.cli('job', 'plan', file('1'))).toMatchObject(ending(0, 'No changes'));
  expect(await cluster.cli('job', 'plan', file('2'))).toMatchObject(
    ending(1, /RELEASE.*"1" => "2"[\s\S]*1 canary first/),
  );
  expect(await cluster.cli('job', 'run', '-check-index=1', file('2'))).toMatchObject(ending(1, 'Plan it again'));

  const canary = await cluster.cli('job', 'run', file('2'));
  expect(canary).toMatchObject(ending(3, /roost deployment promote \w+\n$/));
  expect(canary.output).not.toContain('\u001b');
  expect(await cluster.cli('job', 'status', 'dn')).toMatchObject(ending(0, /1 \(canary\)[\s\S]*deployment promote/));
  expect(await cluster.cli('deployment', 'pause', 'dns')).toMatchObject(ending(0, 'Paused'));
  expect(await cluster.cli('deployment', 'status', 'dns')).toMatchObject(ending(0, 'roost deployment resume'));
  expect(await cluster.cli('deployment', 'resume', 'dns')).toMatchObject(ending(3, 'roost deployment promote'));
  expect(await cluster.cli('deployment', 'promote', '-group', 'main', 'dns')).toMatchObject(ending(0, 'successful'));

  expect(await cluster.cli('job', 'history', '-p', 'dns')).toMatchObject(ending(0, '"1" => "2"'));
  expect((await cluster.cli('inspect', '-hcl', '-version', '0', 'dns')).stdout).toBe(
    systemJob({ update: 'canary = 50' }),
  );
  expect(await cluster.cli('job', 'revert', '-detach', 'dns', '0')).toMatchObject(ending(0, 'version 2'));
  expect(await cluster.cli('stop', 'dn')).toMatchObject(ending(1, 'Stopped nothing'));
  expect(await cluster.cli('stop', 'dns', 'dnz')).toMatchObject(ending(1, /^Error.*\n.*Did you mean "dns"/));
  expect(await cluster.cli('stop', '-purge', 'dns')).toMatchObject(ending(0, 'has stopped'));
  expect(cluster.processes()).toEqual([]);
});

test('a failure stays a failure until it is retried, and status says why', async () => {
  const cluster = await localCluster(['a']);
  const script = `test -e ${cluster.folder}/fixed && exec sleep 600; echo no disk >&2; exit 7`;
  const file = cluster.write('dns.hcl', systemJob({ script }));
  expect(await cluster.cli('run', file)).toMatchObject(ending(1, 'roost deployment retry'));
  expect(await cluster.cli('run', file)).toMatchObject(ending(1, /unchanged[\s\S]*roost deployment retry/));

  const { ID } = (await cluster.api.get<any[]>('/allocations')).at(-1);
  const { stdout } = await cluster.cli('alloc', 'status', ID.slice(0, 4));
  const [, advice] = /Read its output: roost (.*)/.exec(stdout);
  expect((await cluster.cli(...advice.split(' '))).stdout).toBe('no disk\n');

  cluster.write('fixed', '');
  expect(await cluster.cli('deployment', 'retry', 'dns')).toMatchObject(ending(0, 'successful'));
});

test('an automatic revert is followed to its end, and is still a failure', async () => {
  const cluster = await localCluster(['a']);
  const run = (script?) =>
    cluster.cli('run', cluster.write('a.hcl', systemJob({ script, update: 'auto_revert = true' })));
  await run();
  expect(await run('exit 1')).toMatchObject(ending(1, /version 1: failed[\s\S]*version 2: successful/));
});

test('on a terminal, even one with no size, progress is redrawn in place', async () => {
  const cluster = await localCluster(['a']);
  cluster.write('dns.hcl', systemJob());
  const options = { cwd: cluster.folder, env: { ...cluster.env, ROOST: inject('roost') } };
  const { stdout } = await promisify(execFile)('script', ['-qec', '"$ROOST" run dns.hcl', '/dev/null'], options);
  const frames = stdout.split('\u001b[2K');
  expect(frames[0]).toContain('0 of 1 healthy');
  expect(frames.at(-1)).toMatch(/successful[\s\S]*█{20}/);
});

test('a job that fits nowhere says why, with its own exit code', async () => {
  const cluster = await localCluster(['a']);
  const file = cluster.write('a.hcl', systemJob({ task: 'resources { memory = 9000000 }' }));
  expect(await cluster.cli('plan', file)).toMatchObject(ending(1, /Nodes left out\n.*\na .*memory/));
  expect(await cluster.cli('run', file)).toMatchObject(ending(2, /could not be placed.*\n.*memory/));
  const [{ ID }] = await cluster.api.get<any[]>('/evaluations');
  expect(await cluster.cli('eval', 'status', ID)).toMatchObject(ending(0, 'could not be placed'));
  expect(await cluster.cli('node', 'eligibility', '-disable', 'a')).toMatchObject({ code: 0 });
  expect(await cluster.cli('node', 'status', 'a')).toMatchObject(ending(0, 'roost node eligibility -enable a'));
});

test('-wait follows through a restart of the server and a promotion from elsewhere', async () => {
  const cluster = await localCluster(['a']);
  const file = (release) => cluster.write('dns.hcl', systemJob({ release, update: 'canary = 50' }));
  await cluster.cli('run', file('1'));
  const follower = cluster.spawn(['run', '-wait', file('2')]);
  await follower.says('roost deployment promote');
  await cluster.kill('server');
  await follower.says('Lost the server');
  await (await cluster.startServer()).says('A node has connected');
  expect(await cluster.cli('deployment', 'promote', '-detach', 'dns')).toMatchObject({ code: 0 });
  expect(await follower.done).toMatchObject(ending(0, 'successful'));
});

test('logs are tailed by exact lines and followed, and a lost server is not a clean end', async () => {
  const cluster = await localCluster(['a']);
  const script = `seq 20000; until test -e ${cluster.folder}/go; do sleep 0.1; done; echo more; exec sleep 600`;
  await cluster.cli('run', cluster.write('dns.hcl', systemJob({ script })));
  const logs = async (...flags) => (await cluster.cli('logs', '-job', ...flags, 'dns')).stdout;
  expect(await logs('-tail', '-n', '2')).toBe('19999\n20000\n');
  expect(await logs('-tail', '-c', '3')).toBe('00\n');
  expect(await logs('-n', '15000')).toMatch(/^5001\n/);

  const follower = cluster.spawn(['logs', '-f', '-n', '1', '-job', 'dns']);
  await follower.says('20000\n');
  cluster.write('go', '');
  await follower.says('20000\nmore\n');
  await cluster.kill('server');
  expect(await follower.done).toMatchObject(ending(1, 'The log broke off'));
});
