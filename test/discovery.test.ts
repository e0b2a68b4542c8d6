import { execFileSync, spawn } from 'node:child_process';
import { Resolver } from 'node:dns/promises';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startUpstream } from '../packages/agent/src/discovery/testing/upstream.ts';
import { freePorts } from './support/free-ports.ts';
import { type LocalCluster, localCluster, Run } from './support/local-cluster.ts';
import { findProgram } from './support/programs.ts';

const traefik = findProgram('traefik');
const prometheus = findProgram('prometheus');

/** One of the example's jobs, with a process in place of its image. */
function exampleAsProcess(name: string, command: string) {
  return readFileSync(`examples/traefik/${name}.nomad.hcl`, 'utf8')
    .replace('"docker"', '"raw_exec"')
    .replace(/image = .*/, command)
    .replace(/^ *(ports|network_mode) = .*/gm, '');
}

async function succeeds(cluster: LocalCluster, ...args: string[]) {
  const { code, output } = await cluster.cli(...args);
  expect(code, output).toBe(0);
}

/** The app is slow to listen and dies at once, so a request that comes too early or too late fails. */
function runApp(cluster: LocalCluster, release: string, edit = (job: string) => job) {
  const app = `const { WHOAMI_NAME, WHOAMI_PORT_NUMBER } = process.env;
    const server = http.createServer((_, response) => response.end(WHOAMI_NAME));
    setTimeout(() => server.listen(WHOAMI_PORT_NUMBER, '127.0.0.1'), 500);`;
  const job = exampleAsProcess('whoami', `command = "${process.execPath}"\nargs = ["-e", ${JSON.stringify(app)}]`);
  return succeeds(cluster, 'job', 'run', '-var', `release=${release}`, cluster.write('whoami.hcl', edit(job)));
}

const quickly = (job: string) => job.replace(/"[34]s"/g, '"100ms"');

test.skipIf(!traefik).for(['nomad', 'consulCatalog'])(
  "the example's Traefik serves HTTPS by host name through a rolling update, by its %s provider",
  { timeout: 120_000 },
  async (provider) => {
    const cluster = await localCluster([]);
    const port = await freePorts(3);
    await cluster.startAgent('a', ['--allow', 'raw_exec', '--consul-api', `127.0.0.1:${port + 2}`]);
    const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=home.arpa -addext subjectAltName=DNS:*.home.arpa';
    execFileSync('openssl', `${request} -keyout key.pem -out cert.pem`.split(' '), {
      cwd: cluster.folder,
      stdio: 'pipe',
    });
    await succeeds(cluster, 'var', 'put', 'nomad/jobs/traefik', 'cert=@cert.pem', 'key=@key.pem');
    let job = exampleAsProcess('traefik', `command = "${traefik}"`);
    if (provider !== 'nomad') {
      job = job.replace(/unix:.*sock/, `127.0.0.1:${port + 2}`).replaceAll('providers.nomad', `providers.${provider}`);
    }
    const ports = ['-var', `https_port=${port}`, '-var', `http_port=${port + 1}`];
    await Promise.all([
      succeeds(cluster, 'job', 'run', '-detach', ...ports, cluster.write('traefik.hcl', job)),
      runApp(cluster, 'one'),
    ]);

    const agent = new https.Agent({ keepAlive: true, ca: readFileSync(path.join(cluster.folder, 'cert.pem')) });
    onTestFinished(() => agent.destroy());
    const ask = (host = 'whoami.home.arpa') =>
      once(https.get({ host: '127.0.0.1', port, agent, headers: { host } }), 'response').then(
        async ([response]) => `${response.statusCode} ${await text(response)}`,
        (error) => error.message,
      );
    const logs = async () => (await cluster.cli('alloc', 'logs', '-job', 'traefik')).output;
    await expect.poll(async () => ((await ask()) === '200 one' ? 'routed' : logs()), { interval: 300 }).toBe('routed');
    expect(await ask('other.home.arpa')).toMatch(/^404/);

    const answers: string[] = [];
    let isLoading = true;
    const clients = Array.from({ length: 4 }, async () => {
      for (; isLoading; await sleep(20)) answers.push(await ask());
    });
    try {
      await runApp(cluster, 'two');
      await expect.poll(() => cluster.processes().filter(({ env }) => env.WHOAMI_NAME === 'one')).toEqual([]);
      await sleep(500);
    } finally {
      isLoading = false;
      await Promise.all(clients);
    }
    expect(new Set(answers)).toEqual(new Set(['200 one', '200 two']));
    expect(answers.length).toBeGreaterThan(100);
  },
);

test.skipIf(!prometheus).for(['consul', 'nomad'])('Prometheus follows targets by %s_sd', async (kind, { skip }) => {
  const cluster = await localCluster([]);
  const port = await freePorts(2);
  const consul = { server: `127.0.0.1:${port + 1}`, tags: ['traefik.enable=true'] };
  const nomad = {
    server: cluster.url,
    authorization: { credentials: cluster.serverFile('admin.token') },
    tls_config: { ca_file: path.join(cluster.dataDir('server'), 'ca.pem') },
  };
  const job = { job_name: kind, [`${kind}_sd_configs`]: [{ ...{ consul, nomad }[kind], refresh_interval: '1s' }] };
  const flags = [`--config.file=${cluster.write('prometheus.yml', JSON.stringify({ scrape_configs: [job] }))}`];
  flags.push(`--web.listen-address=127.0.0.1:${port}`, '--storage.tsdb.path=metrics');
  await cluster.startAgent('a', ['--allow', 'raw_exec', '--consul-api', consul.server]);
  const run = new Run(spawn(prometheus, flags, { cwd: cluster.folder, env: cluster.env }));
  onTestFinished(async () => void (await run.kill()));
  await run.says(/Server is ready|_sd_configs not found/);
  if (!run.output.includes('Server is ready')) {
    // Debian's has neither.
    process.stderr.write(`\n*** SKIPPED: ${prometheus} was built without ${kind}_sd; set PROMETHEUS ***\n\n`);
    skip();
  }

  const targets = async () => {
    const { data }: any = await (await globalThis.fetch(`http://127.0.0.1:${port}/api/v1/targets`)).json();
    const all = data.activeTargets.map(({ discoveredLabels }) => discoveredLabels);
    return all.map((labels) => `${labels[`__meta_${kind}_service`]} ${labels.__address__}`).sort();
  };
  await runApp(cluster, 'one', quickly);
  const expected = new Set(cluster.processes().map(({ env }) => `whoami 127.0.0.1:${env.WHOAMI_PORT_NUMBER}`));
  expect(expected.size).toBe(2);
  await expect.poll(targets, { interval: 250 }).toEqual([...expected].sort());
  await succeeds(cluster, 'job', 'stop', '-detach', 'whoami');
  await expect.poll(targets, { interval: 250 }).toEqual([]);
});

test("an agent's DNS follows a job, forwards other names, and answers with no server", async () => {
  const cluster = await localCluster([]);
  const port = await freePorts(2);
  onTestFinished((await startUpstream({ address: '127.0.0.1', port: port + 1 }, '203.0.113.1')).close);
  const config = `client {\n dns = "127.0.0.1:${port}"\n dns_upstreams = ["127.0.0.1:${port + 1}"]\n}`;
  await cluster.startAgent('a', ['--allow', 'raw_exec', '--config', cluster.write('agent.hcl', config)]);
  const resolver = new Resolver();
  resolver.setServers([`127.0.0.1:${port}`]);
  const ports = () =>
    resolver.resolveSrv('whoami.service.dc1.consul').then(
      (records) => new Set(records.map((record) => String(record.port))),
      (error) => error.code,
    );
  expect(await ports()).toBe('ENOTFOUND');
  expect(await resolver.resolve4('example.org')).toEqual(['203.0.113.1']);
  expect(await resolver.resolve4('a.node.roost')).toEqual(['127.0.0.1']);

  await runApp(cluster, 'one', quickly);
  const running = new Set(cluster.processes().map(({ env }) => env.WHOAMI_PORT_NUMBER));
  await expect.poll(ports).toEqual(running);
  await cluster.kill('server');
  await cluster.kill('a', 'SIGTERM');
  cluster.spawnAgent('a');
  await expect.poll(ports).toEqual(running);
  await cluster.startServer();
  await succeeds(cluster, 'job', 'stop', '-detach', 'whoami');
  await expect.poll(ports).toBe('ENOTFOUND');

  expect((await cluster.cli('agent', '--dns', 'localhost')).output).toContain('an IP address and a port');
});
