import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { createLogger } from '@roost/shared/log';
import { buildSync } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from '../testing/scratch-folder.ts';
import { EmbeddedStore, mostBytesInTurn } from './embedded-store.ts';
import { encodeRecord } from './journal.ts';
import { contentOf, put, testStoreContract } from './testing/contract.ts';

const open = (folder: string, floorBytes?: number) =>
  new EmbeddedStore(folder, createLogger('test', 'silent'), floorBytes);

describe.each([
  ['with only a journal', undefined],
  ['compacting at every chance', 1],
])('%s', (_, floorBytes) => {
  testStoreContract(async () => {
    const folder = scratchFolder();
    return () => open(folder, floorBytes);
  });
});

async function writeTo(folder: string, count: number, floorBytes?: number) {
  const store = open(folder, floorBytes);
  const { index } = await store.load();
  for (let step = 1; step <= count; step++) {
    expect(await store.write(put(index + step, `key-${(index + step) % 3}`))).toEqual({ kind: 'committed' });
  }
  await store.close();
}

async function written(count: number, floorBytes?: number) {
  const folder = path.join(scratchFolder(), 'store');
  await writeTo(folder, count, floorBytes);
  return { folder, journal: path.join(folder, 'journal'), snapshot: path.join(folder, 'snapshot.json') };
}

function edit(file: string, from: string, to: string) {
  writeFileSync(file, readFileSync(file, 'utf8').replace(from, to));
}

test('overlapping writes share one record', async () => {
  const { folder, journal } = await written(0);
  const store = open(folder);
  await store.load();
  await Promise.all([1, 2, 3].map((index) => store.write(put(index, 'a'))));
  expect(readFileSync(journal, 'utf8').match(/"firstIndex":\d,"lastIndex":\d/g)).toEqual([
    '"firstIndex":1,"lastIndex":3',
  ]);
});

test('the files stay small and private however much is written', async () => {
  const { folder, journal } = await written(60, 1000);
  expect(statSync(journal).size).toBeLessThanOrEqual(1000);
  expect(readdirSync(folder).map((name) => [name, statSync(path.join(folder, name)).mode & 0o777])).toEqual([
    ['acknowledged', 0o600],
    ['journal', 0o600],
    ['snapshot.json', 0o600],
  ]);
  expect((await open(folder).load()).index).toBe(60);
});

test('writes go on while a large snapshot is written, and the next journal keeps them', async () => {
  const { folder, journal, snapshot } = await written(0);
  const store = open(folder);
  await store.load();
  const value = { padding: 'x'.repeat(64 * 1024) };
  const entries = Array.from({ length: (4 * mostBytesInTurn) / value.padding.length }, (_, at) => ({
    table: 'jobs',
    key: `${at}`,
    value,
  }));
  await store.write({ index: 1, entries });
  expect(await store.write(put(2, 'meanwhile'))).toEqual({ kind: 'committed' });
  await store.close();
  expect(JSON.parse(readFileSync(snapshot, 'utf8'))).toMatchObject({ index: 1, entries });
  expect(statSync(journal).size).toBeLessThan(1000);
  expect(await contentOf(open(folder))).toMatchObject({ index: 2, records: { 'nodes/meanwhile': { index: 2 } } });
});

test('a load waits for a large snapshot, and writing goes on after both', async () => {
  const { folder } = await written(0);
  const store = open(folder);
  await store.load();
  await store.write(put(1, 'large', { padding: 'x'.repeat(mostBytesInTurn) }));
  await store.write(put(2, 'a'));
  expect((await store.load()).index).toBe(2);
  expect(await store.write(put(3, 'b'))).toEqual({ kind: 'committed' });
  await store.close();
  expect(Object.keys((await contentOf(open(folder))).records)).toEqual(['nodes/large', 'nodes/a', 'nodes/b']);
});

test('an unacknowledged last record that is cut short or has a hole is dropped, and writing goes on', async () => {
  const { folder, journal } = await written(2);
  const acknowledged = readFileSync(path.join(folder, 'acknowledged'));
  await writeTo(folder, 1);
  const whole = readFileSync(journal);
  const last = whole.lastIndexOf('\x1e');
  const cuts = [last + 1, last + 10, last + 40, whole.length - 1].map((end) => whole.subarray(0, end));
  const holes = [Buffer.from(whole).fill(0, last), Buffer.from(whole).fill(0, last, last + 30)];
  for (const torn of [...cuts, ...holes]) {
    writeFileSync(journal, torn);
    writeFileSync(path.join(folder, 'acknowledged'), acknowledged);
    await writeTo(folder, 2);
    expect((await open(folder).load()).index).toBe(4);
  }
});

test('damage to any byte before the last record stops the load, and the file is left as it is', async () => {
  const { folder, journal } = await written(2);
  const whole = readFileSync(journal);
  for (let offset = 0; offset < whole.lastIndexOf('\x1e'); offset++) {
    const broken = Buffer.from(whole).fill(whole.readUInt8(offset) ^ 1, offset, offset + 1);
    writeFileSync(journal, broken);
    await expect(open(folder).load()).rejects.toMatchObject({
      message: expect.stringContaining(journal),
      hint: expect.stringContaining('backup'),
    });
    expect(readFileSync(journal).equals(broken)).toBe(true);
  }
});

test.each<[string, (files: { journal: string; snapshot: string }) => void, RegExp]>([
  ['an altered snapshot', ({ snapshot }) => edit(snapshot, 'key-1', 'key-9'), /does not match its checksum/],
  ['an empty snapshot', ({ snapshot }) => writeFileSync(snapshot, ''), /snapshot.json: it is not valid JSON/],
  ['a missing snapshot', ({ snapshot }) => rmSync(snapshot), /snapshot.json: it is missing/],
  ['a missing journal', ({ journal }) => rmSync(journal), /journal: it is missing/],
  ['an empty journal', ({ journal }) => writeFileSync(journal, ''), /journal: its first record is damaged/],
  ['a newer snapshot', ({ snapshot }) => writeFileSync(snapshot, '{"format":2}'), /format 2, from a newer Roost/],
  [
    'a newer journal',
    ({ journal }) => writeFileSync(journal, encodeRecord({ format: 2 } as any)),
    /format 2, from a newer Roost/,
  ],
  [
    'a gap in the journal',
    ({ journal }) => writeFileSync(journal, encodeRecord({ firstIndex: 9, lastIndex: 9, entries: [] }), { flag: 'a' }),
    /change 9 comes straight after change 1/,
  ],
])('%s stops the load', async (_, spoil, message) => {
  const files = await written(1, 1);
  spoil(files);
  await expect(open(files.folder).load()).rejects.toThrow(message);
});

test.each(['snapshot.json.tmp', 'journal.tmp'])('a compaction that fails at %s loses nothing', async (name) => {
  const { folder } = await written(2);
  mkdirSync(path.join(folder, name));
  await writeTo(folder, 1, 1);
  await writeTo(folder, 1);
  expect(await contentOf(open(folder))).toEqual({
    index: 4,
    records: { 'nodes/key-0': { index: 3 }, 'nodes/key-1': { index: 4 }, 'nodes/key-2': { index: 2 } },
  });
});

function buildWriter() {
  const outfile = path.join(scratchFolder(), 'writer.mjs');
  const banner = { js: "import{createRequire}from'node:module';const require=createRequire(import.meta.url);" };
  const entryPoints = [path.join(import.meta.dirname, 'testing/writer.ts')];
  buildSync({ entryPoints, outfile, banner, bundle: true, format: 'esm', platform: 'node' });
  return outfile;
}

test('a write that runs out of room is refused, and the journal takes the next one', async () => {
  const folder = scratchFolder();
  const limited = ['-c', 'ulimit -f 16 && exec "$@"', 'sh', process.execPath, buildWriter(), 'overflow', folder];
  expect(execFileSync('sh', limited, { encoding: 'utf8' })).toBe('committed 1\nrefused 2\ncommitted 2\n');
  expect((await contentOf(open(folder))).records['nodes/latest']).toEqual({ index: 2, padding: '' });
});

test('kill -9 of a writer, again and again, loses no acknowledged write and splits no transaction', async () => {
  const [writer, folder] = [buildWriter(), scratchFolder()];
  for (let round = 1; round <= 10; round++) {
    const child = spawn(process.execPath, [writer, 'forever', folder], { stdio: ['ignore', 'pipe', 'inherit'] });
    const exited = once(child, 'exit');
    const lines = [];
    for await (const line of createInterface(child.stdout)) {
      if (lines.push(line) === round * 3) child.kill('SIGKILL');
    }
    expect(await exited).toEqual([null, 'SIGKILL']);
    expect(lines.filter((line) => !line.startsWith('committed '))).toEqual([]);

    const { index, records } = await contentOf(open(folder));
    expect(index).toBeGreaterThanOrEqual(Number(lines.at(-1)?.split(' ')[1]));
    expect(records['nodes/latest']).toMatchObject({ index });
    for (let recent = Math.max(1, index - 4); recent <= index; recent++) {
      expect(records[`nodes/slot-${recent % 5}`]).toMatchObject({ index: recent });
    }
  }
});
