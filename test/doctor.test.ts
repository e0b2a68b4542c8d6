import { once } from 'node:events';
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { MockEngine } from '../packages/agent/src/drivers/docker/testing/mock-engine.ts';
import { localCluster } from './support/local-cluster.ts';

async function doctor(cluster, args: string[], env = {}) {
  const run = await cluster.spawn(['doctor', '-json', ...args], { env }).done;
  const findings = JSON.parse(run.stdout);
  /** As "level: message fix". */
  const about = (topic: string) =>
    findings
      .filter(({ Topic }) => Topic === topic)
      .map(({ Level, Message, Fix }) => `${Level}: ${Message} ${Fix}`)
      .join('\n');
  return { code: run.code, about, problems: findings.filter(({ Level }) => Level === 'problem') };
}

async function silentListener() {
  const server = net.createServer((socket) => socket.on('error', () => {})).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return (server.address() as net.AddressInfo).port;
}

test('a healthy server and agent pass, and the agent keeps its connection', async () => {
  const cluster = await localCluster(['a']);
  const engine = new MockEngine(path.join(cluster.folder, 'engine.sock'));
  await engine.listen();
  onTestFinished(() => engine.shutDown());
  const { ModifyIndex } = await cluster.node('a');

  const agent = await doctor(cluster, ['--data-dir', cluster.dataDir('a')], { DOCKER_HOST: `unix://${engine.socket}` });
  expect([agent.code, agent.problems]).toEqual([0, []]);
  expect(agent.about('Docker')).toContain('ok: Docker 20.10.24 answers');
  expect(agent.about('Servers')).toContain('lets this agent in');
  expect((await cluster.node('a')).ModifyIndex).toBe(ModifyIndex);

  const server = await cluster.cli('doctor');
  expect(server.stdout).toMatch(/The server is running.*valid until.*accepts this CLI.*\n0 problems/s);
  expect(server.code).toBe(0);
});

test('a host that cannot work is told each cause and its fix, and its files are left as they are', async () => {
  const cluster = await localCluster(['a']);
  const fileOf = (name: string) => path.join(cluster.dataDir('a'), name);
  // The node is ready a moment before its agent has stored where it joined.
  await expect.poll(() => readFileSync(fileOf('identity.json'), 'utf8')).toContain('membership');
  await Promise.all([cluster.kill('a'), cluster.kill('server')]);
  writeFileSync(fileOf('state.json'), '{"format":1,"con', { mode: 0o600 });
  chmodSync(fileOf('identity.json'), 0o644);
  const shifted = { NODE_OPTIONS: `--import ${path.resolve('test/support/shifted-date.mjs')}` };

  const { code, about } = await doctor(cluster, ['--data-dir', cluster.dataDir('a')], {
    ...shifted,
    DATE_AT_START: '1970-01-01T00:01:00Z',
  });
  expect(code).toBe(1);
  expect(about('Roost')).toMatch(/warning: The agent .* is not running/);
  expect(about('Docker')).toMatch(/problem: Docker is not running.*systemctl enable --now docker/);
  expect(about('Clock')).toMatch(/problem: .*1970.*set-ntp true/);
  expect(about('Disk')).toMatch(/chmod 600 .*identity\.json\nproblem: Cannot read .*state\.json/);
  expect(about('Servers')).toMatch(/problem: Nothing listens at 127.0.0.1/);
  expect(readFileSync(fileOf('state.json'), 'utf8')).toBe('{"format":1,"con');
});

test('before a first start, a taken port is named with its holder', async () => {
  const cluster = await localCluster();
  const port = await silentListener();
  const { code, about } = await doctor(cluster, ['server', '--bind', '127.0.0.1', '--port', `${port}`]);
  expect(about('Ports')).toMatch(new RegExp(`problem: Port ${port}/tcp.*\\(process ${process.pid}\\).*--port`));
  expect(code).toBe(1);
});

test("a join is tried without joining, and another cluster's token is found out", async () => {
  const [cluster, other] = await Promise.all([localCluster([]), localCluster([])]);
  const join = (from) => doctor(cluster, ['--server', cluster.url, '--token', from.serverFile('agent.token')]);
  expect((await join(cluster)).about('Servers')).toMatch(/ok: .* lets this agent in/);
  expect((await join(other)).about('Servers')).toMatch(/^problem: .*(CA|fingerprint|cluster)/);
  expect(await cluster.api.get('/nodes')).toEqual([]);
});

test('an engine and a server that take connections and never answer are not waited for', async () => {
  const cluster = await localCluster([]);
  const port = await silentListener();
  const args = ['--server', `https://127.0.0.1:${port}`, '--token', cluster.serverFile('agent.token')];
  const { about } = await doctor(cluster, args, { DOCKER_HOST: `tcp://127.0.0.1:${port}` });
  expect(about('Docker')).toMatch(/problem: .* did not answer in 8s/);
  expect(about('Servers')).toMatch(/problem: .* did not answer in time/);
});
