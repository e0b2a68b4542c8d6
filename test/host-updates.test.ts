import { existsSync } from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { type LocalCluster, localCluster } from './support/local-cluster.ts';
import { simulatedHost } from './support/simulated-host.ts';

const webJob = (count: number) => `job "web" {
  group "web" {
    count          = ${count}
    shutdown_delay = "1s"
    update {
      min_healthy_time = "200ms"
      max_parallel     = ${count}
    }
    migrate { min_healthy_time = "200ms" }
    network {
      port "http" {}
    }
    service {
      name     = "web"
      provider = "nomad"
      port     = "http"
      check {
        type     = "http"
        path     = "/"
        interval = "1s"
        timeout  = "1s"
      }
    }
    task "web" {
      driver = "raw_exec"
      config {
        command = "${process.execPath}"
        args    = ["-e", "http.createServer((_, out) => out.end('hello')).listen(process.env.NOMAD_PORT_http, '127.0.0.1')"]
      }
      resources {
        cpu    = 20
        memory = 64
      }
    }
  }
}`;

const canaryPool = `apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata:
  name: worker-canary
spec:
  paused: true
  maxUnavailable: 1
  nodeSelector:
    matchLabels:
      node-role.kubernetes.io/worker-canary: ""
  machineConfigSelector:
    matchExpressions:
      - { key: machineconfiguration.openshift.io/role, operator: In, values: [worker, worker-canary] }
`;

const machineConfig = `apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: 50-motd
  labels:
    machineconfiguration.openshift.io/role: worker
spec:
  config:
    ignition: { version: 3.2.0 }
    storage:
      files:
        - { path: /etc/motd, mode: 0644, contents: { source: "data:,patched" } }
`;

const appConfig = (content: string, rest = '') => `host_config "50-app" {
  file "/etc/app.conf" { content = "${content}" }
  unit "app.service" { restart = true }
  verify {
    command = "grep -v bad etc/app.conf || { echo the app is unwell; false; }"
    timeout = "1s"
  }
  ${rest}
}`;

async function succeeds(cluster: LocalCluster, ...args: string[]) {
  const { code, output, stdout } = await cluster.cli(...args);
  expect(code, `roost ${args.join(' ')}\n${output}`).toBe(0);
  return stdout;
}

const updated = (cluster: LocalCluster, pool = 'default') =>
  succeeds(cluster, 'pool', 'status', '-watch', '-timeout', '40s', pool);

/** A row of `get mcp`, from UPDATED to DEGRADEDMACHINECOUNT. */
async function row(cluster: LocalCluster, pool: string) {
  const rows = (await succeeds(cluster, 'get', 'mcp')).split('\n').map((line) => line.split(/\s+/));
  return rows
    .find(([name]) => name === pool)
    .slice(2, 9)
    .join(' ');
}

/** Asks the listed instances in turn, as a proxy would that reads the list every 100 ms and never retries. */
function steadyLoad(cluster: LocalCluster) {
  const { api } = cluster;
  const tally = { answered: 0, failures: [] as string[], ports: new Set<number>() };
  const ask = (port: number) =>
    new Promise((resolve, reject) => {
      const options = { host: '127.0.0.1', port, agent: false, signal: AbortSignal.timeout(5000) };
      http.get(options, (response) => resolve(response.toArray().then(String))).on('error', reject);
    });
  let isOver = false;
  const running = (async () => {
    while (!isOver) {
      const instances = await api.get<any[]>('/service/web');
      if (instances.length === 0) tally.failures.push('no instance is listed');
      for (let turn = 0; turn < 10; turn++, await sleep(10)) {
        const port = instances[turn % instances.length]?.Port;
        if (!port) continue;
        tally.ports.add(port);
        const answer = await ask(port).catch(String);
        if (answer === 'hello') tally.answered++;
        else tally.failures.push(`${port}: ${answer}`);
      }
    }
    return tally;
  })();
  const stop = () => {
    isOver = true;
    return running;
  };
  onTestFinished(async () => void (await stop()));
  return stop;
}

test('a canary pool and then the rest are patched and rebooted under load, and no request fails', async () => {
  const cluster = await localCluster([]);
  const hosts = await Promise.all(['a', 'b', 'c'].map((name) => simulatedHost(cluster, name)));
  for (const host of hosts) host.write('etc/motd', 'original');
  const motds = () => hosts.map((host) => host.read('etc/motd'));
  const setPaused = (pool: string, paused: boolean) =>
    succeeds(cluster, 'patch', '--type=merge', `--patch={"spec":{"paused":${paused}}}`, `machineconfigpool/${pool}`);
  await succeeds(cluster, 'job', 'run', cluster.write('web.nomad.hcl', webJob(3)));
  const stopLoad = steadyLoad(cluster);

  await succeeds(cluster, 'get', 'clusterversion');
  expect(await row(cluster, 'default')).toBe('True False False 3 3 3 0');
  await succeeds(cluster, 'create', '-f', cluster.write('worker-canary.yaml', canaryPool));
  await succeeds(cluster, 'label', 'node', 'c', 'node-role.kubernetes.io/worker-canary=');
  expect(await succeeds(cluster, 'get', 'node')).toMatch(/^c .*worker,worker-canary/m);
  await setPaused('worker-canary', false);
  await setPaused('worker-canary', true);
  expect(await row(cluster, 'worker-canary')).toBe('True False False 1 1 1 0');

  await setPaused('worker', true);
  await succeeds(cluster, 'apply', '-f', cluster.write('motd.yaml', machineConfig));
  expect(await row(cluster, 'worker-canary')).toBe('False False False 1 0 0 0');
  await setPaused('worker-canary', false);
  await updated(cluster, 'worker-canary');
  expect(motds()).toEqual(['original', 'original', 'patched']);
  expect(await row(cluster, 'default')).toBe('False False False 2 0 0 0');

  await setPaused('worker', false);
  await updated(cluster);
  expect(motds()).toEqual(['patched', 'patched', 'patched']);
  expect(await row(cluster, 'default')).toBe('True False False 2 2 2 0');
  expect(hosts.map(({ casualties }) => casualties)).toEqual([[0], [0], [0]]);
  const { answered, failures, ports } = await stopLoad();
  expect(failures).toEqual([]);
  expect(answered).toBeGreaterThan(100);
  expect(ports.size).toBeGreaterThanOrEqual(6);
}, 120_000);

test('a failed verify puts the files back, degrades the node and halts the pool, until a rollback', async () => {
  const cluster = await localCluster([]);
  const hosts = [await simulatedHost(cluster, 'a'), await simulatedHost(cluster, 'b')];
  await succeeds(cluster, 'apply', '-f', cluster.write('app.hcl', appConfig('good')));
  await updated(cluster);
  const untouched = hosts[1].log();

  await succeeds(cluster, 'apply', '-f', cluster.write('app.hcl', appConfig('bad')));
  const watch = await cluster.cli('pool', 'status', '-watch', '-timeout', '40s', 'default');
  expect([watch.code, watch.output]).toEqual([1, expect.stringContaining('the app is unwell')]);
  expect([hosts[0].read('etc/app.conf'), hosts[0].read('units/app.service.active')]).toEqual(['good', 'good']);
  expect(await row(cluster, 'default')).toMatch(/^False \w+ True 2 0 0 1$/);
  expect((await cluster.node('a')).SchedulingEligibility).toBe('ineligible');
  expect(hosts[1].log()).toEqual(untouched);

  await succeeds(cluster, 'pool', 'rollback', 'default');
  await updated(cluster);
  expect(await row(cluster, 'default')).toBe('True False False 2 2 2 0');
  expect((await cluster.node('a')).SchedulingEligibility).toBe('eligible');
  expect(hosts.map((host) => host.read('etc/app.conf'))).toEqual(['good', 'good']);
});

test('a lone server reboots its own host, and its work returns in place', async () => {
  const cluster = await localCluster([]);
  const host = await simulatedHost(cluster, 'only', { carriesServer: true });
  await succeeds(cluster, 'job', 'run', cluster.write('web.nomad.hcl', webJob(1)));
  await succeeds(cluster, 'apply', '-f', cluster.write('app.hcl', appConfig('good', 'reboot = "always"')));
  const blocked = await cluster.cli('pool', 'status', '-watch', '-timeout', '20s', 'default');
  expect([blocked.code, blocked.output]).toEqual([3, expect.stringContaining('allow_downtime')]);

  await succeeds(cluster, 'apply', '-f', cluster.write('pool.hcl', 'node_pool "default" { allow_downtime = true }'));
  await expect.poll(() => cluster.api.get<any>('/node/pool/default').then(({ Status }) => Status.Updated)).toBe(true);
  expect([host.read('etc/app.conf'), host.casualties]).toEqual(['good', [0]]);
  await expect.poll(() => cluster.api.get('/service/web')).toHaveLength(1);
});

test('an agent that is killed in an update command finishes the update while the server is away', async () => {
  const cluster = await localCluster([]);
  const host = await simulatedHost(cluster, 'a');
  const update = 'update { command = "echo start >> ../log; sleep 2; echo noise; echo end >> ../log" }';
  await succeeds(cluster, 'apply', '-f', cluster.write('app.hcl', appConfig('good', update)));
  await expect.poll(host.log).toContain('start');
  await Promise.all([cluster.kill('server'), cluster.kill('a')]);
  await expect.poll(() => cluster.daemons.get('a').output).toContain('verify succeeded');
  expect(host.log().filter((line) => /^(start|end)$/.test(line))).toEqual(['start', 'end', 'start', 'end']);
  await cluster.startServer();
  await updated(cluster);
});

test('the apt example reboots only for a new kernel, and the journal example restarts its service', async () => {
  const cluster = await localCluster([]);
  const host = await simulatedHost(cluster, 'a');
  const apply = (verb: string, name: string) => succeeds(cluster, verb, '-f', path.resolve('examples/hosts', name));
  await apply('apply', 'apt-upgrade.hcl');
  await updated(cluster);
  expect(host.log().join('\n')).toMatch(/^dpkg .*\napt-get update\napt-get -y .* upgrade\napt-get check$/);

  host.standIn('apt-get', 'case "$*" in *upgrade) : > boot/vmlinuz-9;; esac');
  await succeeds(cluster, 'pool', 'rerun', 'default');
  await updated(cluster);
  expect(host.casualties).toHaveLength(1);

  await apply('delete', 'apt-upgrade.hcl');
  await updated(cluster);
  host.write('../log', '');
  host.write('units/systemd-journald.service.active', '');
  await apply('apply', 'journal-size.hcl');
  await updated(cluster);
  expect(host.read('etc/systemd/journald.conf.d/size.conf')).toBe('[Journal]\nSystemMaxUse=200M\n');
  await apply('delete', 'journal-size.hcl');
  await updated(cluster);
  expect(existsSync(`${host.root}/etc/systemd`)).toBe(false);
  const restart = ['daemon-reload', 'restart systemd-journald.service'];
  expect(host.log()).toEqual([...restart, ...restart]);
});
