import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { createLogger } from '@roost/shared/log';
import { expect, onTestFinished, test } from 'vitest';
import { startAgent } from './agent.ts';
import type { AgentSettings } from './settings.ts';
import { assignment, shellTask, task } from './testing/assignments.ts';
import { scratchFolder } from './testing/scratch-folder.ts';
import { file, order } from './testing/scratch-host.ts';
import { certificates, scriptedServer } from './testing/scripted-server.ts';

async function start(dataDir: string, settings: Partial<AgentSettings> = {}) {
  const dockerHost = `unix://${path.join(dataDir, 'no-docker.sock')}`;
  const all = { dataDir, servers: [], dockerHost, consents: ['raw_exec' as const], ...settings };
  const agent = await startAgent(all, createLogger('test', 'silent'));
  onTestFinished(() => agent.close({ stopTasks: true }));
  return agent;
}

async function joined(settings: Partial<AgentSettings> = {}) {
  const [server, dataDir] = [await scriptedServer(certificates()), scratchFolder()];
  const agent = await start(dataDir, { servers: [server.address], joinToken: server.token, ...settings });
  await agent.connected;
  return { server, dataDir, agent };
}

test('a process runs on through a restart of its agent, which needs neither server nor token again', async () => {
  const { server, dataDir, agent } = await joined({ name: 'pi-1' });
  const script = 'echo $$ >> "$NOMAD_ALLOC_DIR/pids"; exec sleep 600';
  const dns = assignment({ tasks: [shellTask(script)], update: { minHealthyTimeMs: 0 } });
  const pidsFile = path.join(dataDir, 'alloc', dns.id, 'alloc', 'pids');
  server.desire([dns]);
  await expect.poll(() => server.report(dns)?.verdict?.isHealthy).toBe(true);
  await expect.poll(() => readFileSync(pidsFile, 'utf8')).toMatch(/^\d+\n$/);
  const [pids, report] = [readFileSync(pidsFile, 'utf8'), server.report(dns)];
  await agent.close();

  const files = ['identity.json', 'state.json'].map((name) => path.join(dataDir, name));
  const inodes = () => files.map((file) => `${statSync(file).ino} ${statSync(file).mtimeMs}`);
  const [written, [hello]] = [inodes(), server.received('hello')];
  server.frames.length = 0;
  const again = await start(dataDir, { name: 'pi-1' });
  await expect.poll(() => server.report(dns)).toEqual(report);
  const { clusterId } = server;
  const presence = { ...hello.presence, runId: expect.not.stringContaining(hello.presence.runId) };
  const stamp = { clusterId, generation: 0, index: 1 };
  expect(server.received('hello')).toEqual([{ ...hello, clusterId, presence, stamp }]);
  expect([readFileSync(pidsFile, 'utf8'), inodes()]).toEqual([pids, written]);
  expect(files.map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);

  await again.close({ stopTasks: true });
  expect(existsSync(`/proc/${Number(pids)}`)).toBe(false);
  expect(readdirSync(path.join(dataDir, 'alloc'))).toEqual([]);
});

test('a process that keeps failing is followed through its restarts to the end', async () => {
  const { server } = await joined({ name: 'pi-1' });
  const restart = { attempts: 2, intervalMs: 3_600_000, delayMs: 10, mode: 'fail' } as const;
  const dns = assignment({ intent: 'prepare', tasks: [shellTask('echo on ${node.unique.name}; exit 7', { restart })] });
  const request = { kind: 'logs', allocationId: dns.id, source: 'stdout', follow: true, origin: 'start' } as const;
  server.desire([dns]);
  server.send({ type: 'stream-open', streamId: 1, request: { ...request, task: 'nope', offsetBytes: 0 } });
  server.send({ type: 'stream-open', streamId: 2, request: { ...request, task: 'main', offsetBytes: 0 } });
  server.desire([{ ...dns, intent: 'run' }]);

  await expect
    .poll(() => server.received('stream-end'))
    .toMatchObject([{ error: { code: 'not-found' } }, { streamId: 2 }]);
  const output = server.received('stream-data').map(({ base64 }) => atob(base64));
  expect(output.join('')).toBe('on pi-1\n'.repeat(3));
  await expect.poll(() => server.report(dns)?.phase).toBe('failed');
  expect(server.report(dns)?.reason).toContain('exited with code 7');
});

test('a command that is not on the host fails its allocation before the old one is stopped', async () => {
  const { server } = await joined();
  const dns = assignment({ intent: 'prepare', tasks: [task({ config: { driver: 'raw_exec', command: '/no/such' } })] });
  server.desire([dns]);
  await expect.poll(() => server.report(dns)?.phase).toBe('failed');
  expect(server.report(dns)).toMatchObject({ reason: expect.stringContaining('/no/such'), tasks: [{ restarts: 0 }] });
});

test('without consent raw_exec is neither offered nor run', async () => {
  const { server } = await joined({ consents: [], reserved: { cpuMhz: 100 }, total: { cpuMhz: 900 } });
  const { facts } = server.received('hello')[0];
  expect(facts).toMatchObject({ datacenter: 'dc1', pool: 'default', address: '127.0.0.1' });
  expect(facts.attributes).toMatchObject({ 'kernel.name': 'linux', 'cpu.usablecompute': '800' });
  expect([facts.drivers.raw_exec?.isDetected, facts.attributes['driver.raw_exec']]).toEqual([false, undefined]);
  const dns = assignment({ tasks: [shellTask('true')] });
  server.desire([dns]);
  await expect.poll(() => server.report(dns)?.phase).toBe('failed');
  expect(server.report(dns)?.reason).toContain('--allow raw_exec');
});

test('an agent with routing switched off says so, and still answers routes', async () => {
  const { server, dataDir } = await joined();
  server.send({
    type: 'routes',
    index: 7,
    routes: [{ address: '10.213.0.1', protocol: 'tcp', port: 80, endpoints: [] }],
  });
  await expect.poll(() => server.received('routed')).toEqual([{ type: 'routed', index: 7 }]);
  expect(server.received('hello')[0].facts.attributes['network.routing.problem']).toContain('--routing on');
  expect(readdirSync(dataDir)).not.toContain('routes.json');
});

test('a host order is carried out once, reported after each welcome, and ignored in a stale set', async () => {
  const root = scratchFolder();
  const { server, dataDir } = await joined({ consents: ['host_updates'], hostUpdates: { root } });
  expect(readdirSync(dataDir)).not.toContain('host');
  const hostOrder = order({ files: [file('/etc/motd', 'new')] });
  const done = { attemptId: hostOrder.attemptId, outcome: 'succeeded' };
  server.desire([], { hostOrder });
  await expect.poll(() => server.received('host-report').at(-1)?.report).toMatchObject(done);

  server.frames.length = 0;
  server.hangUp();
  await expect.poll(() => server.received('host-report')).toMatchObject([{ report: done }]);
  server.desire([], { hostOrder });
  const stamp = { clusterId: server.clusterId, generation: 0, index: 0 };
  server.desire([], { stamp, hostOrder: order({ files: [file('/etc/motd', 'stale')] }) });
  await new Promise((resolve) => setTimeout(resolve, 300));
  expect([server.received('host-report').length, readFileSync(`${root}/etc/motd`, 'utf8')]).toEqual([1, 'new']);
});

test('a second agent on a data directory is refused', async () => {
  const { dataDir } = await joined();
  await expect(start(dataDir)).rejects.toThrow('Another Roost process');
});

test.each([
  ['{"format":1,"content":{"nodeId":"s3cret"}}', 'identity.json: nodeId is missing or malformed.'],
  ['{"format":2,"content":{}}', 'has format 2, from a newer Roost. This one reads up to format 1.'],
  ['', 'it is not valid JSON'],
])('the identity file %j is refused and kept', async (content, message) => {
  const { dataDir, agent } = await joined();
  await agent.close();
  writeFileSync(path.join(dataDir, 'identity.json'), content);
  await expect(start(dataDir)).rejects.toThrow(message);
  expect(readFileSync(path.join(dataDir, 'identity.json'), 'utf8')).toBe(content);
});

test('an agent that has never joined says what it lacks', async () => {
  const dataDir = scratchFolder();
  await expect(start(dataDir)).rejects.toThrow('was given no server');
  await expect(start(dataDir, { servers: ['127.0.0.1'] })).rejects.toThrow('was given no join token');
});
