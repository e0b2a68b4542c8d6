import { cpSync, mkdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { RoostError } from '@roost/shared/errors';
import { createLogger } from '@roost/shared/log';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openIdentity } from '../packages/agent/src/state/identity.ts';
import { apiAt } from '../packages/cli/src/client/api.ts';
import { startServer } from '../packages/control/src/server.ts';
import { readMembership, writeMembership } from '../packages/control/src/servers/membership.ts';
import { EmbeddedStore } from '../packages/control/src/store/embedded-store.ts';
import { damages, filesIn } from './support/damage.ts';
import { expectRestart, lastingJob, taskPids } from './support/lasting-task.ts';
import { localCluster } from './support/local-cluster.ts';

const silent = createLogger('test', 'silent');
const [seed, runs] = [Number(process.env.SEED ?? 1), Number(process.env.RUNS ?? 1)];

/** Does each damage to each file in turn. `open` must give what it gave before, or refuse well and alter nothing. */
async function expectSoundOrRefused(folder: string, open: () => Promise<unknown>, flips: number, only = /./) {
  const expected = await open();
  const backup = `${folder}.backup`;
  cpSync(folder, backup, { recursive: true });
  const cases = Object.keys(filesIn(folder))
    .filter((name) => only.test(name))
    .flatMap((name) => [...Object.keys(damages), ...Array(flips).fill('bit-flipped')].map((kind) => [name, kind]))
    .flatMap((each) => Array(runs).fill(each));
  const shares = fc.sample(fc.nat(9999), { seed, numRuns: cases.length, unbiased: true });
  expect(cases.length).toBeGreaterThan(0);
  for (const [at, [name, kind]] of cases.entries()) {
    const what = `${name} ${kind} at ${shares[at] / 100}%`;
    damages[kind](path.join(folder, name), shares[at] / 10_000);
    const before = filesIn(folder);
    const outcome = await open().catch((error) => error);
    if (outcome instanceof Error) {
      expect.soft(outcome, what).toBeInstanceOf(RoostError);
      expect.soft(outcome, what).toMatchObject({ message: expect.stringContaining(name), hint: expect.any(String) });
      expect.soft(filesIn(folder), what).toEqual(before);
    } else expect.soft(outcome, what).toEqual(expected);
    rmSync(folder, { recursive: true });
    cpSync(backup, folder, { recursive: true });
  }
}

test.each([1024 * 1024, 700])('a damaged store that compacts at %d bytes loses nothing unnoticed', async (floor) => {
  const folder = (await localCluster()).dataDir('store');
  const store = new EmbeddedStore(folder, silent, floor);
  await store.load();
  for (let index = 1; index <= 8; index++) {
    await store.write({ index, entries: [{ table: 'nodes', key: `${index}`, value: { index } }] });
  }
  await expectSoundOrRefused(folder, () => new EmbeddedStore(folder, silent).load(), 20);
});

test('a server with any damaged file keeps its state, CA and tokens, or says which it lacks', async () => {
  const dataDir = (await localCluster()).dataDir('server');
  let log = '';
  const logger = createLogger('server', 'warn', { write: (line) => (log += line) });
  const withServer = async (use) => {
    const server = await startServer({ dataDir, bind: '127.0.0.1', port: 0 }, logger);
    const secrets = { token: server.adminToken, caCert: readFileSync(server.caFile, 'utf8') };
    const api = apiAt({ url: new URL(server.localUrl), namespace: undefined, ...secrets });
    return use(api, server, secrets.caCert).finally(server.close);
  };
  const first = await withServer(async (api, server) => api.put('/var/a', { Items: { a: '1' } }).then(() => server));
  const tokensOf = ({ adminToken, joinToken, serverToken }) => [adminToken, joinToken, serverToken];
  const open = () => {
    log = '';
    return withServer(async (api, server, ca) => {
      const tokens = log.includes('A token has changed') ? tokensOf(first) : tokensOf(server);
      return { ca, tokens, variable: await api.get('/var/a') };
    });
  };
  await expectSoundOrRefused(dataDir, open, 0, /^(?!address|ca-key|server-key)/);
  rmSync(`${dataDir}.backup`, { recursive: true });
  await expectSoundOrRefused(dataDir, open, 10, /^(ca|server)-key/);
});

test('a damaged identity or membership is never taken for another', async () => {
  const cluster = await localCluster();
  const [agent, server] = [cluster.dataDir('a'), cluster.dataDir('server')];
  for (const folder of [agent, server]) mkdirSync(folder, { recursive: true });
  await openIdentity(agent);
  for (const trace of [`${agent}/state.json`, `${server}/etcd-ca-key.pem`]) writeFileSync(trace, '');
  await expectSoundOrRefused(agent, async () => (await openIdentity(agent)).current(), 30, /identity/);
  const tokenHashes = { admin: 'a'.repeat(64), agent: 'b'.repeat(64), server: 'c'.repeat(64) };
  await writeMembership(server, { id: 'one', generation: 4, servers: [], tokenHashes });
  await expectSoundOrRefused(server, () => readMembership(server), 30, /membership/);
});

test("a server that has lost acknowledged changes stops, and its message's fixes work", async () => {
  const cluster = await localCluster([]);
  const dataDir = cluster.dataDir('server');
  const [journal, acknowledged] = ['journal', 'acknowledged'].map((name) => path.join(dataDir, 'store', name));
  const paths = async () => (await cluster.api.get<any[]>('/vars')).map(({ Path }) => Path);
  const refusal = async () => {
    await cluster.kill('server');
    const { code, stderr } = await cluster.cli('server', '--data-dir', dataDir, '--bind', '127.0.0.1', '--port', '0');
    expect([code, stderr.trim().split('\n').length]).toEqual([1, 2]);
    return stderr;
  };
  for (const name of ['a', 'b', 'c']) await cluster.api.put(`/var/${name}`, { Items: { name } });
  cpSync(dataDir, `${dataDir}.backup`, { recursive: true });

  truncateSync(journal, readFileSync(journal).length - 5);
  expect(await refusal()).toContain(`Or delete ${acknowledged} to go on`);
  rmSync(acknowledged);
  await cluster.startServer();
  expect(await paths()).toEqual(['a', 'b']);

  rmSync(path.dirname(journal), { recursive: true });
  expect(await refusal()).toMatch(/journal: it is missing.*\n.*Restore the data directory/);
  cpSync(`${dataDir}.backup`, dataDir, { recursive: true });
  await cluster.startServer();
  expect(await paths()).toEqual(['a', 'b', 'c']);
});

test('an agent whose files are all damaged keeps its one process, and without its identity it stops', async () => {
  const cluster = await localCluster(['a']);
  const dataDir = cluster.dataDir('a');
  await cluster.cli('job', 'run', lastingJob(cluster));
  const pids = taskPids(cluster);
  const status = async () => (await cluster.api.get<any[]>('/job/dns/allocations')).map((each) => each.ClientStatus);
  for (const [at, damage] of Object.values(damages).entries()) {
    await cluster.kill('a', 'SIGTERM');
    const names = Object.keys(filesIn(dataDir)).filter((name) => /(?<!identity)\.json$|\/run$/.test(name));
    expect(names.map((name) => path.basename(name))).toEqual(
      expect.arrayContaining(['state.json', 'task.json', 'run']),
    );
    for (const name of names) damage(path.join(dataDir, name), 0.3 + at / 20);
    const agent = cluster.spawnAgent('a');
    await agent.says('The task has started');
    await expect.poll(status).toEqual(['running']);
    expect(taskPids(cluster)).toEqual(pids);
  }

  await cluster.kill('a');
  const identity = path.join(dataDir, 'identity.json');
  cpSync(identity, `${dataDir}.identity`);
  rmSync(identity);
  expect((await cluster.spawnAgent('a').done).stderr).toMatch(/^Error: .*identity.json: it is missing.*\n +Restore it/);
  expect(taskPids(cluster)).toEqual(pids);
  cpSync(`${dataDir}.identity`, identity);
  await cluster.spawnAgent('a').says('Connected to');
  await cluster.cli('job', 'stop', 'dns');
  await expect.poll(() => taskPids(cluster)).toEqual([]);
  await cluster.cli('job', 'run', lastingJob(cluster));
  await expectRestart(cluster);
}, 120_000);
