import { expect, test } from 'vitest';
import { localCluster } from './support/local-cluster.ts';
import { systemJob } from './support/system-job.ts';

test('the line that the server prints joins an agent as it is, and signals end both cleanly', async () => {
  const cluster = await localCluster([]);
  const [program, ...args] = cluster.daemons.get('server').stdout.split('\n')[0].split(' ');
  expect(program).toBe('roost');
  const agent = cluster.spawn(args);
  await expect.poll(() => cluster.api.get('/nodes')).toMatchObject([{ Status: 'ready' }]);
  expect((await agent.kill('SIGINT')).code).toBe(0);
  expect((await cluster.kill('server', 'SIGTERM')).code).toBe(0);
  expect((await cluster.cli('job', 'status')).stderr).toContain(`Cannot reach the server at ${cluster.url}`);
});

test("an agent's flags win over its config file, and what has no effect is named", async () => {
  const cluster = await localCluster([]);
  const config =
    'name = "lost"\ndatacenter = "garage"\nconsul {}\nclient {\n meta { rack = "1" }\n memory_total_mb = 512\n}';
  const agent = await cluster.startAgent('pi', ['--config', cluster.write('a.hcl', config), '--meta', 'row=2']);
  expect(agent.stderr).toMatch(/Ignoring "consul".*\n {2}at a.hcl:3:1/);
  expect(JSON.parse((await cluster.cli('node', 'status', '-json', 'pi')).stdout)).toMatchObject({
    Datacenter: 'garage',
    Meta: { rack: '1', row: '2' },
    NodeResources: { Memory: { MemoryMB: 512 }, Cpu: { CpuShares: expect.any(Number) } },
  });
});

test('another host needs the address, the CA and the token, and is told which is missing', async () => {
  const cluster = await localCluster([]);
  const status = (env) =>
    cluster.spawn(['status'], { env: { XDG_STATE_HOME: `${cluster.folder}/other`, ...env } }).done;
  const address = { NOMAD_ADDR: cluster.url };
  const trusted = { ...address, NOMAD_CACERT: `${cluster.dataDir('server')}/ca.pem` };
  expect((await status(address)).stderr).toContain('ROOST_CACERT');
  expect((await status(trusted)).stderr).toContain('ROOST_TOKEN');
  expect(await status({ ...trusted, NOMAD_TOKEN: cluster.serverFile('admin.token') })).toMatchObject({ code: 0 });
});

test('roost dev runs a job with nothing set up, and takes its tasks with it', async () => {
  const host = await localCluster();
  const dev = host.spawn(['dev', '--port', '0'], { env: { TMPDIR: host.folder } });
  await dev.says('Roost is ready');
  expect(await host.cli('run', host.write('dns.hcl', systemJob()))).toMatchObject({ code: 0 });
  expect(host.processes()).not.toEqual([]);
  expect((await dev.kill('SIGINT')).code).toBe(0);
  expect(host.processes()).toEqual([]);
});
