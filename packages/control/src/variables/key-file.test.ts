import { readFile, rm, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, test } from 'vitest';
import { State } from '../state/state.ts';
import { scratchFolder } from '../testing/scratch-folder.ts';
import { ensureKeyring } from './key-file.ts';

const name = { namespace: 'default', path: 'secrets/db' };
const items = { password: 'hunter2' };

async function storedSecret() {
  const [dataDir, state] = [await scratchFolder(), new State()];
  const keyring = await ensureKeyring(dataDir, state);
  const stamps = { createdAtMs: 0, modifiedAtMs: 0, createIndex: 1, modifyIndex: 1 };
  const variable = { ...name, sealed: keyring.seal(name, items), itemCount: 1, ...stamps };
  state.write({ table: 'variables', key: 'default/secrets/db', before: undefined, value: variable });
  return { keyring, variable, file: path.join(dataDir, 'variables.key'), start: () => ensureKeyring(dataDir, state) };
}

test('a variable opens after a restart, but not under another name or once altered', async () => {
  const { variable, file, start } = await storedSecret();
  const keyring = await start();
  expect((await stat(file)).mode & 0o777).toBe(0o600);
  expect(keyring.open(variable)).toEqual(items);
  expect(keyring.open({ ...variable, namespace: 'other' })).toBeUndefined();
  expect(keyring.open({ ...variable, path: 'secrets/other' })).toBeUndefined();
  const sealed = { ...variable.sealed, base64: variable.sealed.base64.slice(0, -4) };
  expect(keyring.open({ ...variable, sealed })).toBeUndefined();
});

test('a missing, damaged, foreign or newer key file stops the start, and restoring it loses nothing', async () => {
  const { variable, file, start } = await storedSecret();
  const backup = await readFile(file, 'utf8');
  await rm(file);
  await expect(start()).rejects.toThrow(/variables.key is missing, so 1 variable cannot be decrypted/);
  for (const [content, message] of [
    ['', /is damaged/],
    [await readFile((await storedSecret()).file, 'utf8'), /holds the wrong key/],
    ['{"format":2}', /from a newer Roost/],
  ] as const) {
    await writeFile(file, content);
    await expect(start()).rejects.toThrow(message);
    expect(await readFile(file, 'utf8')).toBe(content);
  }
  await writeFile(file, backup);
  expect((await start()).open(variable)).toEqual(items);
});

test('a key that is declared lost is replaced, once', async () => {
  const { variable, file, start } = await storedSecret();
  await writeFile(file, 'lost\n');
  const sealed = (await start()).seal(name, items);
  const keyring = await start();
  expect([keyring.open(variable), keyring.open({ ...name, sealed })]).toEqual([undefined, items]);
});
