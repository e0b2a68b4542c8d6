import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { hideSecrets } from './hide-secrets.ts';

test.each([
  ['a map', 'environment:\n  DB_PASSWORD: hunter2 and more\n  USER: kept'],
  ['a value with "=" in it', 'environment:\n  DB_PASSWORD: hunter2-pass==\n  USER: kept'],
  ['a list', 'environment:\n  - DB_PASSWORD=x hunter2\n  - USER=kept'],
  ['a flow map', 'environment: { API_KEY: "hunter2", USER: kept }'],
  ['a default', 'environment:\n  TOKEN: ${TOKEN:-hunter2}\n  USER: kept'],
  ['an anchor', 'x-shared: &shared hunter2\nenvironment:\n  SECRET: *shared\n  USER: kept'],
  ['a block', 'environment:\n  PRIVATE_KEY: |\n    one\n    hunter2\n  USER: kept'],
  ['a URL', 'environment:\n  URL: postgres://me:hunter2@db/kept'],
  ['a command', 'command: serve --token=hunter2 kept'],
  ['a comment', '# DB_PASSWORD=hunter2\r\nimage: kept\r\n'],
])('a secret in %s is hidden, and the rest stays YAML', (_, text) => {
  const hidden = hideSecrets(text);
  expect(hidden).not.toContain('hunter2');
  expect(JSON.stringify(parse(hidden))).toContain('kept');
});

test('what only says where a secret comes from stays', () => {
  const text = 'a:\n  TOKEN: ${TOKEN:?needed}\nb:\n  - PASSWORD=$PASSWORD\nsecrets:\n  key: { file: ./key }\n';
  expect(hideSecrets(text)).toBe(text);
});

test('text that is not YAML is not kept', () => {
  expect(hideSecrets('a: [\nPASSWORD: hunter2')).toBeUndefined();
});
