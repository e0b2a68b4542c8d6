import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { whyNoEngine } from '../packages/agent/src/drivers/docker/testing/real-engine.ts';
import { localCluster } from './support/local-cluster.ts';

const shell = async (script: string) => (await promisify(execFile)('sh', ['-c', script])).stdout;

test.skipIf(await whyNoEngine())('a Docker volume survives export, delete and import, with its owners', async () => {
  const cluster = await localCluster([]);
  const config = cluster.write(
    'agent.hcl',
    `plugin "docker" {\n config { endpoint = "${process.env.DOCKER_HOST}" }\n}`,
  );
  await cluster.startAgent('a', ['--config', config]);
  const name = `roost-test-${process.pid}`;
  const inside = (script: string) =>
    shell(`docker run --rm --network none -v ${name}:/v busybox:1.36 sh -c '${script}'`);
  const volume = async (...args: string[]) => {
    const run = await cluster.cli('volume', ...args);
    expect(run.code, run.output).toBe(0);
  };

  await inside('echo kept > /v/note; chown 472:472 /v /v/note');
  await expect.poll(() => cluster.api.get('/volumes')).toContainEqual(expect.objectContaining({ Name: name }));
  await volume('export', name, 'saved.tgz');
  await volume('delete', '-yes', name);
  await volume('import', '-kind', 'volume', name, 'saved.tgz');
  expect(await inside('cat /v/note; stat -c %u /v /v/note')).toBe('kept\n472\n472\n');
  await shell(`docker volume rm ${name}`);
});
