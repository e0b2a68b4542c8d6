import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { startAgent } from '@roost/agent/agent';
import { agentFormats, filesMatching } from '@roost/agent/state/stored-formats';
import { startServer } from '@roost/control/server';
import { decodeSnapshot } from '@roost/control/snapshot/snapshot';
import { serverFormats } from '@roost/control/stored-formats';
import { parseJoinToken } from '@roost/shared/join-token';
import { createLogger } from '@roost/shared/log';
import { expect, test } from 'vitest';
import { currentFixtures } from '../scripts/formats/current.ts';
import { contentsOf, copyOf, fixtureBytes } from './support/format-fixtures.ts';
import { localCluster } from './support/local-cluster.ts';
import { runningTask } from './support/running-task.ts';

const log = createLogger('test', 'silent');
const unreadable = [
  '{"format":99}',
  '{"format":99,"checksum":{"blake3":"00"}}\n\x00\xff binary',
  '\x1eanother-kind-of-checksum {"format":99}\n',
  `\ufeff{\r\n  "content": "${'x'.repeat(300)}",\r\n  "format": 99\r\n}`,
  'roost99.of-another-shape\n',
];

async function expectRefusals(dataDir: string, file: string, start: () => Promise<{ close(): Promise<void> }>) {
  const renumbered = readFileSync(file, 'utf8').replace(/("format": ?|^roost)\d+/, (_, before) => `${before}99`);
  for (const text of [...unreadable, ...(/"format"|^roost99/.test(renumbered) ? [renumbered] : [])]) {
    writeFileSync(file, text);
    const before = contentsOf(dataDir);
    await expect(start().then((running) => running.close())).rejects.toMatchObject({
      code: 'unsupported',
      message: expect.stringContaining(`${file} has format 99, from a newer Roost`),
      hint: expect.stringContaining('Run the newer Roost'),
    });
    expect(contentsOf(dataDir)).toEqual(before);
  }
}

test.each(Object.keys(serverFormats))('a server refuses a newer %s, and changes no byte', async (name) => {
  const dataDir = copyOf(currentFixtures.server);
  if (/^(membership|etcd)/.test(name)) copyOf(currentFixtures.server, 'member', dataDir);
  await expectRefusals(dataDir, path.join(dataDir, name), () =>
    startServer({ dataDir, bind: '127.0.0.1', port: 0 }, log),
  );
});

test.each(Object.keys(agentFormats))('an agent refuses a newer %s, and changes no byte', async (pattern) => {
  const dataDir = copyOf(currentFixtures.agent);
  if (/^(routes|dns)/.test(pattern)) copyOf(currentFixtures.agent, 'network', dataDir);
  if (pattern === 'programs.json') copyOf(currentFixtures.agent, 'upgraded', dataDir);
  const [file] = await filesMatching(dataDir, pattern);
  await expectRefusals(dataDir, file, () =>
    startAgent({ dataDir, servers: [], dockerHost: `unix://${dataDir}/none` }, log),
  );
});

test('an agent that refuses newer data leaves its tasks running, and the right agent takes them back', async () => {
  const cluster = await localCluster(['a']);
  await runningTask(cluster);
  await cluster.kill('a');
  const pids = () => cluster.processes().map(({ pid }) => pid);
  const file = path.join(cluster.dataDir('a'), 'state.json');
  const [running, state] = [pids(), readFileSync(file)];
  expect(running).not.toEqual([]);
  writeFileSync(file, '{"format":99}');
  expect(await cluster.spawnAgent('a').done).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Run the newer Roost'),
  });
  expect(pids()).toEqual(running);
  writeFileSync(file, state);
  await cluster.startAgent('a');
  expect(pids()).toEqual(running);
});

test.each(['"Format"', '"StoreFormat"'])(
  'a backup with a newer %s is not called damaged for its checksums',
  async (field) => {
    const tar = gunzipSync(fixtureBytes(currentFixtures.backup, 'backup.snap')).toString('latin1');
    const newer = gzipSync(Buffer.from(tar.replace(new RegExp(`${field}:\\d`), `${field}:9`), 'latin1'));
    await expect(decodeSnapshot(newer)).rejects.toMatchObject({
      code: 'unsupported',
      hint: 'Upgrade Roost, then try again.',
    });
  },
);

test('a newer join token is not called incomplete', () => {
  expect(() => parseJoinToken('roost2.anything')).toThrow('from a newer Roost');
});
