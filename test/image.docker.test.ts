import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { whyNoEngine } from '../packages/agent/src/drivers/docker/testing/real-engine.ts';
import { tarOf } from '../packages/control/src/install/tar-writer.ts';
import { imageContext } from '../scripts/distribution/image-context.ts';
import { localNode } from '../scripts/distribution/node-build.ts';
import { dockerJob, dockerNode } from './support/docker-job.ts';
import { localCluster } from './support/local-cluster.ts';
import { launch } from './support/scratch-system.ts';

const docker = (args: string[], input?: Buffer) => execFileSync('docker', args, { input, encoding: 'utf8' }).trim();

/** Stands in for Debian's image, which would need a network: this host's shell, flock and C libraries. */
function baseSystem(node: string) {
  const programs = ['/bin/sh', '/usr/bin/flock'];
  const needed = execFileSync('ldd', [...programs, node], { encoding: 'utf8' }).match(/\/\S+(?= \(0x)/g);
  const files = [...programs, ...needed.filter((file) => !file.includes('/../'))];
  return tarOf(files.map((file) => ({ path: file.slice(1), content: readFileSync(file), isExecutable: true })));
}

test.skipIf(await whyNoEngine())('the image runs a server and an agent, and a task outlives the agent', async () => {
  const cluster = await localCluster();
  const name = `roost-test-${process.pid}`;
  const node = await localNode(process.env.NODE24 || process.execPath);
  docker(['import', '-', `${name}-base`], baseSystem(node.files.get('bin/node')));
  const build = [
    'build',
    '--network=none',
    `--build-arg=BASE=${name}-base`,
    '--build-arg=PACKAGES=',
    `--tag=${name}`,
    '-',
  ];
  docker(build, await imageContext(path.dirname(inject('roost')), node));
  const tasks = (...flags: string[]) => docker(['ps', '-q', ...flags, '--filter', 'label=roost.format']).split('\n');
  const others = tasks('-a');
  const ownTasks = () => tasks().filter((id) => id && !others.includes(id));
  onTestFinished(() => {
    docker(['rm', '-f', `${name}-server`, `${name}-agent`, ...ownTasks()]);
    docker(['rmi', name, `${name}-base`]);
  });
  const start = (role: string, options: string[], flags: string[]) => {
    const data = cluster.dataDir(role);
    const container = ['--name', `${name}-${role}`, '--network', 'host', '-v', `${data}:${data}`, ...options];
    return launch(['docker', 'run', ...container, name, role, '--data-dir', data, ...flags]);
  };

  await start('server', [], ['--bind', '127.0.0.1', '--port', '0']).says(/^roost agent .*\n/m);
  const socket = `${process.env.DOCKER_HOST.replace('unix://', '')}:/var/run/docker.sock`;
  const join = ['--server', cluster.serverFile('address'), '--token', cluster.serverFile('agent.token')];
  cluster.url = cluster.serverFile('address');
  const agent = start('agent', ['--pid', 'host', '-v', socket], [...join, '--name', 'a', '--routing', 'off']);
  await agent.says('Connected to');

  const config = 'command = "sh"\n args = ["-c", "echo here > /local/mark; exec sleep 3600"]\n network_mode = "none"';
  const file = cluster.write('web.hcl', dockerJob('web', 'busybox:1.36', { config }));
  const target = [
    '-address',
    cluster.url,
    '-token',
    cluster.serverFile('admin.token'),
    '-ca-cert',
    `${cluster.dataDir('server')}/ca.pem`,
  ];
  const run = await cluster.cli('job', 'run', '-detach', ...target, file);
  expect(run.code, run.output).toBe(0);
  const { deployment, allocations } = dockerNode(cluster, process.env.DOCKER_HOST);
  await expect.poll(() => deployment('web')).toBe('successful');
  const [{ ID }] = await allocations('web');
  const mark = path.join(cluster.dataDir('agent'), 'alloc', ID, 'serve/local/mark');
  await expect.poll(() => readFileSync(mark, 'utf8')).toBe('here\n');

  const running = ownTasks();
  expect(running).toHaveLength(1);
  docker(['stop', '-t', '120', `${name}-agent`]);
  expect((await agent.done).code).toBe(0);
  expect(ownTasks()).toEqual(running);
});
