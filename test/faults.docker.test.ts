import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { dockerJob, dockerNode, runningAfter } from './support/docker-job.ts';
import { localCluster } from './support/local-cluster.ts';

// This starts an engine of its own and adds a bridge, so the host must be a throwaway one. DOCKER_HOST is not used.
const isAllowed = Boolean(process.env.IN_VM && process.env.ROOST_FAULT_ENGINE);
if (!isAllowed)
  process.stderr.write('\n*** SKIPPED: faults of a real engine need IN_VM and ROOST_FAULT_ENGINE ***\n\n');

const registryAddress = '127.0.0.1:5917';
const bridge = 'faults0';
const port = 18_917;

/** A child of this process, which is the only kind that is ever signalled here. */
function daemon(program: string, ...args: string[]) {
  let child: ChildProcess;
  let exited: Promise<unknown>;
  return {
    start(...more: string[]) {
      child = spawn(program, [...args, ...more], { stdio: 'ignore' });
      exited = once(child, 'exit');
    },
    signal: (name: NodeJS.Signals) => child?.kill(name),
    async stop() {
      child?.kill('SIGTERM');
      await exited;
    },
  };
}

async function ownEngine() {
  const folder = mkdtempSync(path.join(os.tmpdir(), 'faults-'));
  const host = `unix://${folder}/docker.sock`;
  const options = { cwd: folder, env: { ...process.env, DOCKER_HOST: host } };
  const shell = async (script: string) => (await promisify(execFile)('sh', ['-ec', script], options)).stdout.trim();
  const places = ['config-file', 'data-root', 'exec-root', 'pidfile'].map((name) => `--${name}=${folder}/${name}`);
  const engine = daemon('dockerd', ...places, `--host=${host}`, `--bridge=${bridge}`, '--iptables=false');
  const registry = daemon('docker-registry', 'serve', `${folder}/registry.yml`);
  onTestFinished(async () => {
    engine.signal('SIGCONT');
    await shell('docker ps -aq | xargs -r docker rm -f || true');
    await Promise.all([engine.stop(), registry.stop()]);
    await shell(`ip link delete ${bridge}; rm -rf --one-file-system ${folder} || true`);
  });
  await shell(`
    echo '{}' >config-file
    printf 'version: 0.1\\nstorage: {filesystem: {rootdirectory: ${folder}/images}}\\n' >registry.yml
    echo 'http: {addr: "${registryAddress}"}' >>registry.yml
    ip link add ${bridge} type bridge; ip address add 172.29.17.1/24 dev ${bridge}; ip link set ${bridge} up`);
  engine.start();
  registry.start();
  await expect.poll(() => shell('docker ps -q')).toBe('');
  await shell(`
    mkdir -p root/www; cp "$(command -v busybox)" root/
    for tag in latest 2; do
      echo $tag >root/www/index.html
      image=${registryAddress}/web:$tag
      tar -C root -c . | docker import - $image; docker push -q $image; docker rmi $image
    done`);
  return { host, shell, engine, registry };
}

test.skipIf(!isAllowed)(
  'a service outlasts a real engine that hangs and restarts, and a stopped registry',
  async () => {
    const { host, shell, engine, registry } = await ownEngine();
    const cluster = await localCluster([]);
    const { flags, run, driver, deployment, summary, allocations } = dockerNode(cluster, host);
    const web = (tag: string) =>
      dockerJob('web', `${registryAddress}/web:${tag}`, {
        group: `network {\n mode = "bridge"\n port "http" {\n static = ${port}\n to = 80\n }\n }`,
        config: 'command = "/busybox"\n args = ["sh", "-c", "echo up; exec /busybox httpd -f -h /www"]',
      });
    const page = async () => {
      const [response] = await once(http.get({ host: '127.0.0.1', port, agent: false }), 'response');
      return (await text(response)).trim();
    };
    const containers = () => shell('docker ps -aq | sort');
    const becomes = (Healthy: boolean) => expect.poll(driver).toMatchObject({ Healthy });
    await cluster.startAgent('a', flags);
    await run(web('latest'));
    await expect.poll(() => deployment('web')).toBe('successful');
    await registry.stop();
    const first = await containers();

    engine.signal('SIGSTOP');
    const [{ ID }] = await allocations('web');
    const logs = cluster.cli('alloc', 'logs', ID);
    await becomes(false);
    expect((await driver()).HealthDescription).toContain('did not answer');
    expect([await page(), (await cluster.node('a')).Status]).toEqual(['latest', 'ready']);
    engine.signal('SIGCONT');
    await becomes(true);
    await logs;
    expect(await summary('web')).toEqual(runningAfter(1));

    await engine.stop();
    await becomes(false);
    engine.start('--live-restore');
    await expect.poll(() => summary('web')).toEqual(runningAfter(2));
    await expect.poll(page).toBe('latest');

    await engine.stop();
    await becomes(false);
    engine.start('--live-restore');
    await becomes(true);
    await expect.poll(page).toBe('latest');
    expect((await cluster.cli('alloc', 'logs', ID)).stdout).toBe('up\nup\n');
    expect([await summary('web'), await containers()]).toEqual([runningAfter(2), first]);

    await run(web('2'));
    await expect.poll(async () => JSON.stringify(await allocations('web'))).toContain('connection refused');
    expect(await page()).toBe('latest');
    registry.start();
    await expect.poll(page).toBe('2');
    await expect.poll(() => deployment('web')).toBe('successful');
  },
);
