import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { whyNoEngine } from '../packages/agent/src/drivers/docker/testing/real-engine.ts';
import { localCluster } from './support/local-cluster.ts';
import { findProgram } from './support/programs.ts';

const compose = (await whyNoEngine()) ? undefined : findProgram('docker-compose');

const project = `stack${randomUUID().slice(0, 8)}`;
const stack = (readerTag: string) => `
name: ${project}
services:
  store:
    image: busybox:1.36
    command: [httpd, -f, -h, /data]
    volumes: ["data:/data"]
    stop_grace_period: 1s
  reader:
    image: busybox:${readerTag}
    command: [sh, -c, "cat /www/index.html; until wget -qO- http://store/note 2>/dev/null; do sleep 1; done; exec sleep 9999"]
    depends_on: [store]
    stop_grace_period: 1s
volumes:
  data:
`;

test.skipIf(!compose)(
  'a stack that Compose started keeps its data through a takeover, an update and a delete',
  async () => {
    const cluster = await localCluster([]);
    const shell = async (script: string) =>
      (await promisify(execFile)('sh', ['-c', script], { cwd: cluster.folder })).stdout.trim();
    const config = `plugin "docker" {\n config { endpoint = "${process.env.DOCKER_HOST}" }\n}`;
    await cluster.startAgent('a', ['--config', cluster.write('agent.hcl', config)]);
    const ours = `docker ps -q --filter label=roost.node_id=${(await cluster.node('a')).ID}`;
    onTestFinished(async () => {
      await cluster.kill('a');
      await shell(`${ours} -a | xargs -r docker rm -f; ${compose} down -v -t 0`);
    });
    const roost = async (...args: string[]) => {
      const run = await cluster.cli(...args);
      expect(run.code, run.output).toBe(0);
      return run.output;
    };
    const containerOf = (service: string) => `${ours} --filter label=roost.task=${service}`;
    const readerSays = () => shell(`${containerOf('reader')} | xargs -r -n 1 docker logs`);

    cluster.write('compose.yaml', stack('1.36'));
    await shell(`${compose} up -d --pull never && ${compose} exec -T store sh -c 'echo kept > /data/note' < /dev/null`);

    // Roost waits for Compose's containers to go, rather than write to a volume beside them.
    await roost('apply', '-f', 'compose.yaml');
    const events = async () => JSON.stringify(await cluster.api.get(`/job/${project}/allocations`));
    await expect.poll(events).toContain('docker compose down');
    expect(await shell(ours)).toBe('');
    await shell(`${compose} down`);
    await roost('rollout', 'status', project);
    await expect.poll(readerSays).toBe('1.36\nkept');
    const store = await shell(containerOf('store'));
    expect(store).toMatch(/^\w+$/);

    cluster.write('compose.yaml', stack('1.37'));
    expect(await roost('apply', '-f', 'compose.yaml')).toMatch(/store: 1 (left alone|to update in place)/);
    await roost('rollout', 'status', project);
    await expect.poll(readerSays).toBe('1.37\nkept');
    expect(await shell(containerOf('store'))).toBe(store);

    expect(await roost('delete', '-f', 'compose.yaml')).toContain(`${project}_data on a is kept`);
    await expect.poll(() => shell(`${ours} -a`)).toBe('');
    expect(await shell(`docker run --rm -v ${project}_data:/data busybox:1.36 cat /data/note`)).toBe('kept');
  },
);
