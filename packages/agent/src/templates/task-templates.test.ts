import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { answerFrom, type Cluster } from '@roost/shared/template/testing/cluster';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { expect, onTestFinished, test, vi } from 'vitest';
import { diskFolders } from '../runner/folders.ts';
import { scratchFolder } from '../testing/scratch-folder.ts';
import { parseEnvFile } from './env-file.ts';
import { TaskTemplates } from './task-templates.ts';

const defaults = {
  ...{ text: '{{key "a"}}', destination: 'local/out', isEnv: false, mode: 0o644, isOnce: false, splayMs: 0 },
  ...{ leftDelimiter: '{{', rightDelimiter: '}}', failsOnMissingKey: false, reaction: { mode: 'restart' } },
};

async function taskWith(templates: object[], keys: Record<string, string> = { a: '1' }, mountSources: string[] = []) {
  const disk = diskFolders(scratchFolder());
  await disk.make('a', [{ task: 'web', hostUser: undefined }]);
  const folders = disk.locate('a', 'web');
  const cluster: Cluster = { variables: {}, instances: [] };
  const watches = new Set<any>();
  const put = (key: string, value: string) => {
    cluster.variables[`kv/${key}`] = { value };
    for (const { lookup, onChange } of watches) if (lookup.path === `kv/${key}`) onChange();
  };
  for (const [key, value] of Object.entries(keys)) put(key, value);
  const link = { isOnline: true };
  const watch = (lookup, onChange) => {
    const entry = { lookup, onChange };
    watches.add(entry);
    return {
      get answer() {
        return link.isOnline ? answerFrom(cluster, lookup) : undefined;
      },
      stop: () => watches.delete(entry),
    };
  };
  const [clock, onChange] = [new FakeClock(), vi.fn()];
  const open = async () => {
    const opened = await TaskTemplates.open({
      ...{ allocationId: 'a', task: 'web', namespace: 'default', nodeId: 'id-1', env: () => undefined },
      ...{ folders, mountSources, lookups: { watch }, clock, onChange },
      templates: templates.map((template) => ({ ...defaults, ...template })) as any,
    });
    onTestFinished(() => opened.stop());
    return opened;
  };
  const out = path.join(folders.local, 'out');
  const watched = () => [...watches].map(({ lookup }) => lookup.path).sort();
  return { open, put, link, clock, onChange, folders, out, watched, read: () => readFileSync(out, 'utf8') };
}

test('a task waits for a missing key, and is told once its file and environment are there', async () => {
  const task = await taskWith([{ text: 'A={{key "a"}}', isEnv: true, mode: 0o440 }], {});
  const templates = await task.open();
  expect([templates.isReady, existsSync(task.out)]).toEqual([false, false]);
  expect(templates.problem?.message).toContain('line 1 of the template for local/out, for the key "a"');
  task.put('a', '1');
  await vi.waitFor(() => expect(task.onChange).toHaveBeenCalled());
  expect(templates).toMatchObject({ isReady: true, problem: undefined, due: undefined, env: { A: '1' } });
  expect(statSync(task.out).mode & 0o777).toBe(0o440);
});

test('a reaction is due only for other content, outlives the agent, and is not repeated once done', async () => {
  const signal = { mode: 'signal', signal: 'SIGHUP' };
  const task = await taskWith([{ text: '{{key "a" | trimSpace}} {{timestamp}} {{sprig_uuidv4}}', reaction: signal }]);
  let templates = await task.open();
  const restartAgent = async () => {
    await templates.stop();
    await task.clock.advance(60_000);
    templates = await task.open();
  };
  await templates.markStarting();
  const { ino } = statSync(task.out);
  task.put('a', ' 1 ');
  await restartAgent();
  expect([templates.due, statSync(task.out).ino]).toEqual([undefined, ino]);

  task.put('a', '2');
  await vi.waitFor(() => expect(templates.due?.reactions).toEqual([signal]));
  expect(task.read()).toMatch(/^2 2026-01-01T00:01:00Z/);
  await restartAgent();
  expect(templates.due?.reactions).toEqual([signal]);
  await templates.markDone(templates.due as any);
  await restartAgent();
  expect(templates.due).toBeUndefined();
});

test('an error, or a silent server after a restart, keeps the last good file and environment', async () => {
  const task = await taskWith([{ text: '\nA={{key "a" | parseInt}}', isEnv: true }]);
  const templates = await task.open();
  await templates.markStarting();
  task.put('a', 'hunter2');
  const message =
    'cannot render the template for local/out: line 2: parseInt: the text is not a whole number that fits';
  await vi.waitFor(() => expect(templates.problem).toEqual({ kind: 'failed', message }));
  expect(templates.due).toBeUndefined();
  await templates.stop();
  task.link.isOnline = false;
  expect(await task.open()).toMatchObject({ isReady: true, due: undefined, env: { A: '1' } });
  expect(task.read()).toBe('\nA=1');
});

test('lookups follow what is read, and a once template drops them when the task starts', async () => {
  const once = { text: '{{key "c"}}', destination: '/secrets/once', isOnce: true };
  const task = await taskWith([{ text: '{{key (key "a")}}' }, once], { a: 'b', b: 'B', c: 'C', d: 'D' });
  await (await task.open()).markStarting();
  expect(task.watched()).toEqual(['kv/a', 'kv/b']);
  task.put('c', 'changed');
  task.put('a', 'd');
  await vi.waitFor(() => expect(task.onChange).toHaveBeenCalled());
  expect([task.read(), task.watched()]).toEqual(['D', ['kv/a', 'kv/d']]);
  expect(readFileSync(path.join(task.folders.secrets, 'once'), 'utf8')).toBe('C');
});

test('wait holds a rendering back while changes keep coming, up to its maximum', async () => {
  const task = await taskWith([{ wait: { minMs: 1000, maxMs: 2000 } }]);
  const templates = await task.open();
  for (const value of ['2', '3', '4']) {
    task.put('a', value);
    await task.clock.advance(600);
  }
  await templates.markStarting();
  expect(task.read()).toBe('1');
  await task.clock.advance(200);
  await vi.waitFor(() => expect(task.read()).toBe('4'));
});

test('a file that is mounted alone keeps its inode, and binary content survives', async () => {
  const task = await taskWith([{ text: '{{key "a" | base64Decode}}', mode: 0o400 }], { a: 'bG9uZ2Vy' }, ['local/out']);
  await task.open();
  const { ino, mode } = statSync(task.out);
  task.put('a', '/wCA');
  await vi.waitFor(() => expect(task.onChange).toHaveBeenCalled());
  expect([...readFileSync(task.out)]).toEqual([255, 0, 128]);
  expect(statSync(task.out)).toMatchObject({ ino, mode });
});

test('a source is read from the task, and so is a file, which is then watched', async () => {
  const task = await taskWith([{ text: undefined, sourcePath: 'local/in.tpl' }]);
  writeFileSync(path.join(task.folders.local, 'in.tpl'), '\ufeff<{{file "/alloc/f"}}>\r\n');
  writeFileSync(path.join(task.folders.alloc, 'f'), 'one');
  await task.open();
  expect(task.read()).toBe('<one>\r\n');
  writeFileSync(path.join(task.folders.alloc, 'f'), 'two');
  await task.clock.advance(2000);
  await vi.waitFor(() => expect(task.read()).toBe('<two>\r\n'));
});

test.each([
  { destination: '../../out' },
  { destination: 'local/link/out' },
  { text: '{{file "local/link/private"}}' },
  { text: undefined, sourcePath: 'local/link/private' },
])("%j does not leave the allocation's folder", async (template) => {
  const task = await taskWith([template]);
  const outside = path.join(scratchFolder(), 'outside');
  mkdirSync(outside);
  writeFileSync(path.join(outside, 'private'), 'x');
  symlinkSync(outside, path.join(task.folders.local, 'link'));
  expect((await task.open()).problem?.message).toContain("outside the allocation's folder");
  expect([readdirSync(outside), existsSync(task.out)]).toEqual([['private'], false]);
});

test('an env file is read as Nomad reads it', () => {
  const lines = [
    '\ufeff# c',
    '',
    ' export A = b c # d',
    'B="x\\n\\u003c#" ',
    "C='\\n\"'z",
    'D=',
    'a.b=1=2',
    'E="a " # c',
  ];
  expect(parseEnvFile(lines.join('\r\n'))).toEqual({ A: 'b c', B: 'x\n<#', C: '\\n"z', D: '', 'a.b': '1=2', E: 'a ' });
});

test.each(['hunter2', '1hunter2=a', 'A="hunter2', 'A="hunter2\\q"', 'A=hunter2\0'])(
  'the env line %j is refused by number',
  (line) => {
    expect(() => parseEnvFile(`A=1\n${line}`)).toThrow(/^line 2 (?!.*hunter2)/);
  },
);
