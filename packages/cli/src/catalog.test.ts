import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { commands, groupSummaries, shortcuts } from './catalog.ts';
import { normalizeFlags } from './flags.ts';

const docs = new URL('../../../docs/', import.meta.url);
const manual = readdirSync(docs)
  .filter((name) => name.endsWith('.md'))
  .map((name) => readFileSync(new URL(name, docs), 'utf8'))
  .join();

test.each([...commands])('"%s" is in the manual, and its examples use only flags that it has', async (name, load) => {
  const { examples, flags } = (await load()).command;
  expect(new RegExp(`\`(roost )?${name}\\b`).test(manual)).toBe(true);
  expect(examples).not.toEqual([]);
  for (const example of examples) {
    expect(example).toMatch(new RegExp(`^roost ${name}\\b`));
    expect(() => normalizeFlags(example.split(' '), flags, name)).not.toThrow();
  }
});

test('every shortcut leads to a command or a group', () => {
  expect([...shortcuts.values()].filter((name) => !commands.has(name) && !groupSummaries.has(name))).toEqual([]);
});
