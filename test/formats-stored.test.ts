import { readFileSync } from 'node:fs';
import path from 'node:path';
import { ownTaskOf } from '@roost/agent/drivers/docker/labels';
import { openJournal } from '@roost/agent/host/updates/journal';
import { agentFormats, filesMatching } from '@roost/agent/state/stored-formats';
import { openProgramsFile } from '@roost/agent/upgrades/programs-file';
import { tokenBehind } from '@roost/control/access/browser-session';
import { ensureEtcdCredentials } from '@roost/control/etcd/certificates';
import { hasEtcd } from '@roost/control/etcd/testing/has-etcd';
import { lead, ownEtcd, writeUnfenced } from '@roost/control/etcd/testing/local-etcd';
import { readMembership } from '@roost/control/servers/membership';
import { EmbeddedStore } from '@roost/control/store/embedded-store';
import { serverFormats } from '@roost/control/stored-formats';
import { ensureKeyring } from '@roost/control/variables/key-file';
import { World } from '@roost/control/world';
import { createLogger } from '@roost/shared/log';
import { expect, test } from 'vitest';
import { apiAt } from '../packages/cli/src/client/api.ts';
import { currentFixtures } from '../scripts/formats/current.ts';
import { listInterface } from '../scripts/formats/interface.ts';
import { runNetworkParts } from '../scripts/formats/network-files.ts';
import { isShelved, shelf } from '../scripts/formats/shelf.ts';
import { contentsOf, copyOf, fixtureJson, fixtureLines, fixturesOf, recordsIn } from './support/format-fixtures.ts';
import { type LocalCluster, localCluster } from './support/local-cluster.ts';

const recordAgain = 'Record it: npx tsx scripts/record-formats.ts';
const pairsIn = (fixture: string) => fixtureLines(fixture, 'pairs.jsonl').map((line) => JSON.parse(line));
const etcdRecordsIn = (fixture: string) =>
  pairsIn(fixture)
    .filter(({ key }) => key.startsWith('roost/records/'))
    .map((pair) => {
      const [table, key] = JSON.parse(pair.key.slice('roost/records/'.length));
      return { table, key, value: JSON.parse(pair.value) };
    });

test('every format has a fixture of its present version', () => {
  expect(
    Object.values(currentFixtures).filter((name) => !isShelved(name)),
    recordAgain,
  ).toEqual([]);
});

test('every table has a recorded record', () => {
  const source = readFileSync('packages/control/src/state/records.ts', 'utf8');
  const tables = [.../interface Records \{([^}]*)/.exec(source)[1].matchAll(/readonly (\w+):/g)].map(
    ([, name]) => name,
  );
  const tablesIn = (records: { table: string }[]) => [...new Set(records.map(({ table }) => table))].sort();
  expect(tablesIn(fixturesOf('etcd').flatMap(etcdRecordsIn)), recordAgain).toEqual(tables.toSorted());
  // A lone server keeps no list of servers.
  expect(tablesIn(fixturesOf('server').flatMap(recordsIn))).toEqual(tables.filter((name) => name !== 'servers').sort());
});

test.each([
  ['server', serverFormats, ['data', 'member'], /^store\/acknowledged$/],
  ['agent', agentFormats, ['data', 'network', 'upgraded'], /\/(logs|local|contents)\//],
] as const)(
  "each of the %s's versioned files is recorded, and no other lacks a version",
  async (format, formats, parts, plain) => {
    const folders = parts.map((part) => path.join(shelf, currentFixtures[format], part));
    const versioned = [];
    for (const pattern of Object.keys(formats)) {
      const found = (await Promise.all(folders.map((folder) => filesMatching(folder, pattern)))).flat();
      expect(found, `${pattern}. ${recordAgain}`).not.toEqual([]);
      versioned.push(...found);
    }
    const others = folders.flatMap((folder) =>
      contentsOf(folder).filter(({ name, bytes }) => bytes !== null && !versioned.includes(path.join(folder, name))),
    );
    expect(others.map(({ name }) => name).filter((name) => !plain.test(name))).toEqual([]);
  },
);

test.each(fixturesOf('agent'))('the choice of program in %s is read', async (fixture) => {
  const { initial } = await openProgramsFile(copyOf(fixture, 'upgraded'), createLogger('test', 'silent'));
  expect(initial).toMatchObject({ current: { sha256: expect.stringMatching(/^\w{64}$/) }, installedVersion: '0.0.1' });
});

test('the agent opens no versioned file that its list of formats leaves out', () => {
  const sources = contentsOf('packages/agent/src').filter(({ name }) => !/test/.test(name));
  const named = sources.flatMap(({ bytes }) => [...(bytes ?? '').matchAll(/(?:dataDir|folder), '([\w-]+\.json)'/g)]);
  expect(named.length).toBeGreaterThan(5);
  const listed = Object.keys(agentFormats).map((pattern) => path.basename(pattern));
  expect(named.map(([, name]) => name).filter((name) => !listed.includes(name))).toEqual([]);
});

test.each(fixturesOf('interface'))('no command, flag or route of %s has gone', async (fixture) => {
  const today = new Set(await listInterface());
  const recorded = fixtureLines(fixture, 'interface.txt');
  expect(recorded).toEqual(expect.arrayContaining(['roost job run -detach', 'GET /v1/jobs']));
  expect(recorded.filter((line) => !today.has(line))).toEqual([]);
});

async function expectAnswersOf(fixture: string, { api }: LocalCluster) {
  for (const [route, answer] of Object.entries<object>(fixtureJson(fixture, 'answers.json'))) {
    expect(await api.get(route), route).toMatchObject(answer);
  }
  const { Versions } = await api.get<any>('/job/web/versions');
  expect(Versions.map((job) => [job.Version, job.TaskGroups[0].Tasks[0].Env.RELEASE])).toEqual([
    [1, '2'],
    [0, '1'],
  ]);
  expect(await api.get('/job/web/deployment')).toMatchObject({ JobVersion: 1, Status: 'successful' });
  expect(await api.get('/var/nomad/jobs/web')).toMatchObject({ Items: { password: 'for tests only' } });
}

test.each(fixturesOf('server'))(
  'a server starts on %s, and its jobs, variables and tokens are there',
  async (fixture) => {
    const cluster = await localCluster();
    copyOf(fixture, 'data', cluster.dataDir('server'));
    const joinToken = cluster.serverFile('agent.token');
    await cluster.startServer();
    await expectAnswersOf(fixture, cluster);
    const token = fixtureJson(fixture, 'tokens.json').named;
    const named = apiAt({
      url: new URL(cluster.url),
      namespace: undefined,
      token,
      caCert: cluster.serverFile('ca.pem'),
    });
    expect(await named.get('/acl/token/self')).toMatchObject({ Name: 'for tests only', Role: 'admin' });
    expect(cluster.serverFile('agent.token')).toBe(joinToken);
    await cluster.startAgent('newcomer', ['--datacenter', 'elsewhere']);
  },
);

test.each(fixturesOf('server'))("%s loads with no record dropped, and opens a browser's session", async (fixture) => {
  const dataDir = copyOf(fixture);
  const store = new EmbeddedStore(path.join(dataDir, 'store'), createLogger('test', 'silent'));
  const { state } = World.from(await store.load());
  await store.close();
  for (const { table, key, value } of recordsIn(fixture)) expect(state.table(table).get(key), key).toMatchObject(value);
  const { session, atMs } = fixtureJson(fixture, 'tokens.json');
  expect(tokenBehind(state, await ensureKeyring(dataDir, state), session, atMs)).toBe(
    'admin-token-that-is-for-tests-only',
  );
});

test.each(fixturesOf('server'))('the membership and etcd keys of %s are read whole', async (fixture) => {
  const dataDir = copyOf(fixture, 'member');
  const { format: _format, checksum: _checksum, ...recorded } = fixtureJson(fixture, 'member/membership.json');
  expect(await readMembership(dataDir)).toMatchObject({
    ...recorded,
    settings: { ...recorded.settings, name: 'server' },
  });
  const ca = readFileSync(path.join(dataDir, 'etcd-ca.pem'), 'utf8');
  expect((await ensureEtcdCredentials(dataDir, ['127.0.0.1'], Date.now())).ca).toBe(ca);
});

test.runIf(await hasEtcd()).each(fixturesOf('etcd'))(
  '%s loads from a real etcd whole, and is left alone once newer',
  async (fixture) => {
    const etcd = ownEtcd();
    const client = await etcd.client(await etcd.found());
    const put = (key: string, value: string) => writeUnfenced(client, { kind: 'put', key, value: Buffer.from(value) });
    for (const { key, value } of pairsIn(fixture)) await put(key, value);
    const store = await lead(client);
    const { state } = World.from(await store.load());
    await store.close();
    for (const { table, key, value } of etcdRecordsIn(fixture))
      expect(state.table(table).get(key), key).toMatchObject(value);
    expect(state.job('default/web')?.version).toBe(1);

    await put('roost/records/another layout', 'not JSON');
    const revision = await put('roost/epoch', '{"format":999,"all":"different"}');
    await expect(lead(client)).rejects.toThrow('format 999, from a newer Roost');
    expect((await client.range({ key: 'roost/epoch' })).revision).toBe(revision);
  },
);

test.each(fixturesOf('backup'))('%s is restored into a new cluster', async (fixture) => {
  const cluster = await localCluster([]);
  const run = await cluster.cli('operator', 'snapshot', 'restore', path.resolve(shelf, fixture, 'backup.snap'));
  expect(run.code, run.output).toBe(0);
  const { Versions } = fixtureJson(fixture, 'answers.json')['/job/web/versions'];
  const essence = ({ Version, Stable, TaskGroups }) => ({ Version, Stable, TaskGroups });
  expect(await cluster.api.get('/job/web/versions')).toMatchObject({ Versions: Versions.map(essence) });
  expect(await cluster.api.get('/var/nomad/jobs/web')).toMatchObject({ Items: { password: 'for tests only' } });
  expect(await cluster.node('pi')).toBeDefined();
});

test.each(fixturesOf('agent'))(
  'an agent on %s brings its task back with no server, as the same node',
  async (fixture) => {
    const cluster = await localCluster([]);
    await cluster.kill('server');
    const dataDir = copyOf(fixture, 'data', cluster.dataDir('pi'));
    const { nodeId, credential } = fixtureJson(fixture, 'data/identity.json').content;
    const { desired } = fixtureJson(fixture, 'data/state.json').content;
    const { id } = desired.assignments.find(({ job }) => job.id === 'web');
    cluster.spawn([
      'agent',
      '--data-dir',
      dataDir,
      '--server',
      cluster.url,
      '--advertise',
      '127.0.0.1',
      '--allow',
      'raw_exec',
    ]);
    await expect
      .poll(() => cluster.processes().map(({ env }) => env))
      .toContainEqual(expect.objectContaining({ NOMAD_ALLOC_ID: id, RELEASE: '2' }));
    const read = (file: string) => readFileSync(path.join(dataDir, file), 'utf8');
    await expect.poll(() => read(`raw_exec/work-${id}/logs/stdout.0`)).toBe('release 2\n'.repeat(3));
    expect(read(`alloc/${id}/work/local/password`)).toBe('for tests only');
    expect(JSON.parse(read('identity.json')).content).toMatchObject({ nodeId, credential, profile: { name: 'pi' } });
    expect(JSON.parse(read('state.json')).content.desired).toMatchObject(desired);
    for (const file of ['lookups.json', 'images.json']) {
      expect(JSON.parse(read(file)).content).toMatchObject(fixtureJson(fixture, `data/${file}`).content);
    }
    // A listing fails if the agent renames a file meanwhile.
    await expect.poll(() => contentsOf(dataDir).filter(({ name }) => name.endsWith('.damaged'))).toEqual([]);
  },
);

test.each(fixturesOf('agent'))('the host journal, routes and DNS of %s are taken up', async (fixture) => {
  const folder = copyOf(fixture, 'data/host');
  const journal = (await openJournal(folder)).current();
  expect(journal).toMatchObject(fixtureJson(fixture, 'data/host/journal.json').content);
  const [{ path: changed, entry }] = journal.originals.paths as any;
  expect([changed, readFileSync(path.join(folder, 'contents', entry.sha256), 'utf8')]).toEqual([
    '/etc/motd',
    'original\n',
  ]);
  const asked = (await runNetworkParts(copyOf(fixture, 'network'))).join('\n');
  expect(asked).toContain(fixtureJson(fixture, 'network/routes.json').content[0].address);
  expect(asked).toContain('nft list tables');
});

test.each(fixturesOf('labels'))(
  'a container with %s is known as its task, and one with newer labels is not',
  (fixture) => {
    const [labels] = fixtureJson(fixture, 'labels.json');
    const nodeId = labels['com.hashicorp.nomad.node_id'];
    expect(ownTaskOf(labels, nodeId)).toEqual({ allocationId: labels['com.hashicorp.nomad.alloc_id'], task: 'work' });
    expect(ownTaskOf({ ...labels, 'roost.format': '999' }, nodeId)).toBeUndefined();
  },
);

test.each(fixturesOf('volume'))('the archive %s is imported', async (fixture) => {
  const cluster = await localCluster(['a']);
  const run = await cluster.cli(
    'volume',
    'import',
    '-kind',
    'folder',
    'files',
    path.resolve(shelf, fixture, 'volume.tar'),
  );
  expect(run.code, run.output).toBe(0);
  expect(readFileSync(path.join(cluster.dataDir('a'), 'volumes/files/rows'), 'utf8')).toBe('for tests only\n');
});
